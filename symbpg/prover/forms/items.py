"""Items: what the factors of a monomial read.

Before a mean is taken, π(a[t] | s[t]) reads two parts of an episode, `Read(path, Sort.ACTION, t)` and
`Read(path, Sort.STATE, t)`. The mean turns each into a `Variable` that is summed over. An item may also be an index
expression, or another atom, as the argument of a logarithm is. `atoms.py` has the kinds of atom.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from symbpg.terms.affine import Affine
from symbpg.terms.interning import Interned, cached, record


class Sort(StrEnum):
    STATE = "state"
    ACTION = "action"
    REWARD = "reward"
    PASSAGE = "passage"
    """A run of whole steps: (action, reward, next state), any number of times."""
    GROUP = "group"
    """All the rollouts at once."""
    BATCH = "batch"
    """All the prompts' groups at once."""
    RESULT = "result"
    """Whether an episode passes, or how many of a group do."""
    DIRECTION = "direction"
    """Any vector of θ's shape."""
    AXIS = "axis"
    """The unit vector of a coordinate of θ."""


class Variable(NamedTuple):
    """A variable or, when `name` is an integer, the state or action with that number."""

    name: str | int
    sort: Sort


class Path(NamedTuple):
    """A sample path: an episode that no mean has summed over yet, or one rollout of such a group or batch."""

    name: str
    rollout: Affine | None = None
    prompt: Affine | None = None

    @property
    def numbers(self) -> tuple[Affine, ...]:
        return tuple([number for number in (self.prompt, self.rollout) if number is not None])

    @property
    def group(self) -> Path:
        return Path(self.name, None, self.prompt)


class Read(NamedTuple):
    """The state, the action or the reward of a path at one time."""

    path: Path
    sort: Sort
    time: Affine


class Span(NamedTuple):
    """The passage of a path from a[low] to s[high], where low <= high."""

    path: Path
    low: Affine
    high: Affine


class Guard(StrEnum):
    """What is known of an atom that is a divisor. It does not change the atom's value."""

    NONZERO = ""
    """It is nonzero wherever the monomial's region holds, so it may cancel."""
    DOMINATED = "dominated"
    """It is the Pr(C) of E[X | C] = E[X·1_C] / Pr(C). Where it is 0, so are the numerator and the weight of C in the
    mean around it. So one of those two may cancel, and the other keeps the term 0."""
    SEALED = "sealed"
    """It may be 0 where the rest of the monomial is 0, so it never cancels. E[1/p0(s[0])] is Σ_x p0(x)/p0(x), which
    counts the possible starts. Cancelling would say that it counts all states."""


@record
class Atom(Interned):
    """A factor of a monomial.

    A kind of atom has first the fields that say which function it is, and then those that hold its arguments. Of
    these, the last may be None or a tuple of any length. Code that treats all kinds alike reads `head` and `args`.
    """

    guard: Guard = field(default=Guard.NONZERO, kw_only=True, repr=False)

    head_size: ClassVar[int] = 0
    """How many fields come before the arguments."""
    is_variadic: ClassVar[bool] = False
    """Whether the last field is a tuple of arguments."""

    @cached
    def head(self) -> tuple[object, ...]:
        """Atoms with one head are one function, so they are equal if their arguments are."""
        return type(self), *self.fields[: self.head_size]

    @cached
    def args(self) -> tuple[Item, ...]:
        own = self.fields[self.head_size : -1]
        return (*own[:-1], *own[-1]) if self.is_variadic else tuple([item for item in own if item is not None])

    @cached
    def leaves(self) -> tuple[Leaf, ...]:
        return tuple([leaf for item in self.args for leaf in (item.leaves if isinstance(item, Atom) else (item,))])

    @cached
    def index_names(self) -> frozenset[str]:
        return frozenset([name for leaf in self.leaves for time in times_of(leaf) for name, _ in time.coefficients])

    def with_args(self, args: Sequence[Item]) -> Self:
        own: Sequence[Any] = args
        missing = len(self.fields) - 1 - self.head_size - len(args)
        if self.is_variadic:
            fixed = len(args) + missing - 1
            own, missing = (*args[:fixed], tuple(args[fixed:])), 0
        return self._of(*self.fields[: self.head_size], *own, *[None] * missing, self.guard)

    def with_guard(self, guard: Guard) -> Self:
        return self if guard is self.guard else self._of(*self.fields[:-1], guard)

    def rewritten(self, change: Callable[[Leaf], Item]) -> Self:
        args = tuple([item.rewritten(change) if isinstance(item, Atom) else change(item) for item in self.args])
        return self if args == self.args else self.with_args(args)

    @classmethod
    def _of(cls, *fields: Any) -> Self:
        return cls(*fields)


Leaf: TypeAlias = Variable | Read | Span | Affine
Item: TypeAlias = Leaf | Atom

FOREVER = Affine.of("∞")
DIRECTION = Variable("·d", Sort.DIRECTION)
"""The claim's own."""


def result_of(path: Path) -> Read:
    return Read(path, Sort.RESULT, Affine())


def is_group(item: Item) -> bool:
    return isinstance(item, Read) and item.sort in (Sort.GROUP, Sort.BATCH)


def is_label(item: Item) -> bool:
    """Whether it is a state or an action that is given by its number."""
    return isinstance(item, Variable) and isinstance(item.name, int)


def times_of(leaf: Leaf) -> tuple[Affine, ...]:
    """Every index expression in it, the numbers of its prompt and its rollout first."""
    if isinstance(leaf, Variable):
        return ()
    if isinstance(leaf, Affine):
        return (leaf,)
    times = (leaf.time,) if isinstance(leaf, Read) else (leaf.low, leaf.high)
    return (*leaf.path.numbers, *times)


def reindex(leaf: Leaf, values: dict[str, Affine]) -> Leaf:
    if isinstance(leaf, Variable):
        return leaf
    if isinstance(leaf, Affine):
        return leaf.substitute(values)
    name, rollout, prompt = leaf.path
    path = Path(name, rollout and rollout.substitute(values), prompt and prompt.substitute(values))
    if isinstance(leaf, Read):
        return Read(path, leaf.sort, leaf.time.substitute(values))
    return Span(path, leaf.low.substitute(values), leaf.high.substitute(values))
