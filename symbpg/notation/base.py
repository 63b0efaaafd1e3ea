"""What every object of the notation shares."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

import sympy
from sympy.printing.pretty.stringpict import prettyForm

from symbpg.errors import NotationError


class Printable:
    """Routes SymPy's printers to the notation's own."""

    __slots__ = ()

    printers: ClassVar[dict[str, Callable[[object], str]]] = {}
    """`printing` fills this in. It knows every class of the notation, so no class can import it."""

    def _latex(self, printer: Any) -> str:
        return self.printers["latex"](self)

    def _sympystr(self, printer: Any) -> str:
        return self.printers["text"](self)

    def _pretty(self, printer: Any) -> prettyForm:
        is_loose = getattr(self, "precedence", None) is not None
        return prettyForm(self._sympystr(printer), binding=prettyForm.ADD if is_loose else prettyForm.ATOM)


class Notation(Printable, sympy.Expr):
    """An unevaluated real expression. All its state is in `args`, which SymPy's cache relies on."""

    is_commutative = True
    is_real = True
    is_number = False

    spelling: ClassVar[str]
    """Its name in a script."""
    parameters: ClassVar[tuple[str, ...]] = ()
    implicit: ClassVar[frozenset[sympy.Symbol]] = frozenset()
    """Symbols that it depends on without showing them."""

    def __new__(cls, *args: object) -> Any:
        if len(args) != len(cls.parameters):
            raise NotationError(f"write {cls.spelling}({', '.join(cls.parameters)})")
        return cls.of(*(as_basic(arg, cls.spelling) for arg in args))

    def __class_getitem__(cls, item: object) -> Any:
        raise NotationError(f"{cls.spelling} takes round brackets: write {cls.spelling}({', '.join(cls.parameters)})")

    @classmethod
    def of(cls, *args: sympy.Basic) -> Any:
        return _shared(cls, args)  # type: ignore[arg-type]

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        # Without the implicit ones, SymPy's diff would answer 0.
        return set(self.implicit).union(*(arg.free_symbols for arg in self.args))

    def _eval_subs(self, old: sympy.Basic, new: sympy.Basic) -> Any:
        if old in self.implicit:
            raise NotationError(f"subs cannot reach the {old} inside {self}: write where=Eq({old}, {new})")

    def _eval_derivative(self, symbol: sympy.Basic) -> Any:
        raise NotationError(f"SymPy's diff cannot differentiate {self}: write grad(X) for the derivative in θ")


@lru_cache(maxsize=16384)
def _shared(cls: Any, args: tuple[sympy.Basic, ...]) -> Any:
    """SymPy compares one object with itself at once, and two equal ones part by part."""
    return sympy.Expr.__new__(cls, *args)


def as_basic(value: object, place: str) -> Any:
    """`value` as a SymPy object. Strings are never parsed."""
    if isinstance(value, bool):
        raise NotationError(
            f"{place} was given Python's {value}, as == and != give: write Eq(left, right) or Ne(left, right)"
        )
    if isinstance(value, sympy.Basic):
        return value
    try:
        return sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        advice = getattr(value, "advice", "")
        raise NotationError(f"{place} needs an expression of the notation, not {value!r}{advice}") from None


def as_tuple(value: object, place: str) -> tuple[Any, ...]:
    """One item, or a tuple or list of them."""
    items = value if isinstance(value, tuple | list | sympy.Tuple) else (value,)
    return tuple(as_basic(item, place) for item in items)
