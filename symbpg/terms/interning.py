"""Hash-consing: immutable records of which equal ones are one object.

`Add((x, y)) is Add((x, y))`. So comparing or hashing a tree costs the same however large it is, and what one copy has
cached, such as its free variables, every copy has.
"""

import dataclasses
from collections import deque
from collections.abc import Callable
from threading import RLock
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform
from weakref import WeakValueDictionary

SomeClass = TypeVar("SomeClass", bound="type[Interned]")
Value = TypeVar("Value")

_ALIVE: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()
_RECENT: deque[object] = deque(maxlen=20_000)
"""Keeps the newest alive, since most are made again soon after they are dropped."""
_LOCK = RLock()


class Interned:
    """Decorate each subclass with `record`. Fields must be hashable, and values that are equal interchangeable."""

    _names: ClassVar[tuple[str, ...]] = ()
    _defaults: ClassVar[dict[str, Any]] = {}
    fields: tuple[Any, ...]
    """The values of its fields, with those that are given by keyword only at the end."""

    def __new__(cls, *fields: Any, **named: Any) -> Self:
        if named or len(fields) != len(cls._names):
            fields = cls._completed(fields, named)
        if (found := _ALIVE.get(key := (cls, *fields))) is None:
            made = object.__new__(cls)
            made.__dict__.update(zip(cls._names, fields, strict=True), fields=fields)
            with _LOCK:
                found = _ALIVE.setdefault(key, made)
            _RECENT.append(found)
        return found  # type: ignore[no-any-return]

    @classmethod
    def _completed(cls, fields: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        rest = [named.pop(name) if name in named else cls._defaults[name] for name in cls._names[len(fields) :]]
        if named:
            raise TypeError(f"{cls.__name__} cannot take {', '.join(named)}")
        return (*fields, *rest)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self.fields


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def record(cls: SomeClass) -> SomeClass:
    """Makes a subclass of `Interned` a frozen dataclass."""
    dataclasses.dataclass(frozen=True, eq=False, init=False)(cls)
    fields = sorted(dataclasses.fields(cls), key=lambda field: bool(field.kw_only))  # type: ignore[arg-type]
    cls._names = tuple(field.name for field in fields)
    cls._defaults = {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}
    return cls


class cached(Generic[Value]):
    """`functools.cached_property` without the lock that it takes before Python 3.12, which costs more than a miss."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: object, owner: type) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._name] = self._compute(instance)
        return value
