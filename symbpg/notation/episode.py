"""The random variables of an episode."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.symbol import Str

from symbpg.errors import NotationError
from symbpg.notation.base import Notation, as_basic
from symbpg.notation.variables import T


class StateAt(Notation):
    spelling, parameters = "s", ("time",)


class ActionAt(Notation):
    spelling, parameters = "a", ("time",)


class RewardAt(Notation):
    """The reward that follows a[time], written as `letter` with the index time + `first`."""

    spelling, parameters = "r", ("time", "first", "letter")


class history(Notation):
    """Everything up to and including s[time]."""

    spelling, parameters = "history", ("time",)


class done(Notation):
    """1 if s[time] is terminal, else 0."""

    spelling, parameters = "done", ("time",)


class steps(Notation):
    """For `over=`: everything from a[low] to s[high]."""

    spelling, parameters = "steps", ("low", "high")


class rollout(Notation):
    """`body` on the `index`-th of N episodes, which share s[0] unless `shared_start` is False."""

    spelling = "rollout"

    def __new__(cls, index: object, body: object, shared_start: object = True) -> Any:
        return cls.of(as_basic(index, "rollout"), as_basic(body, "rollout"), sympy.Integer(bool(shared_start)))


class prompt(Notation):
    """`body`, which may hold rollouts, on the `index`-th of M independent groups."""

    spelling, parameters = "prompt", ("m", "X")


class Series:
    """A variable that takes a time in square brackets."""

    # Python would otherwise iterate over s[0], s[1], ... for ever.
    __iter__ = None

    def __init__(self, letter: str, at: Callable[[Any], Any]) -> None:
        self._letter, self._at = letter, at

    def __getitem__(self, time: object) -> Any:
        if isinstance(time, slice | tuple):
            raise NotationError(f"{self._letter}[...] takes one time: write history(t), or steps(lo, hi) for over=")
        return self._at(as_basic(time, f"{self._letter}[...]"))

    def __call__(self, *arguments: object) -> Any:
        raise NotationError(f"{self._letter} takes its time in square brackets: write {self._letter}[t]")

    @property
    def advice(self) -> str:
        """For whoever writes it without its time."""
        variable = {"s": ", or the variable x for any state", "a": ", or the variable u for any action"}
        return f": write {self._letter}[t]{variable.get(self._letter, '')}"

    def __repr__(self) -> str:
        return self._letter


def reward_indexing(first: int = 1, letter: str = "r") -> Series:
    """Rewards numbered from `first`: with `R = reward_indexing(1)`, `R[t + 1]` is `r[t]` and prints as r_{t+1}."""
    if first not in (0, 1):
        raise NotationError(f"the first reward is numbered 0 or 1, not {first!r}")
    return Series(letter, lambda number: RewardAt(number - first, first, Str(letter)))


@lru_cache(maxsize=256)
def _rewards_in(expression: sympy.Basic) -> frozenset[Any]:
    return frozenset(expression.atoms(RewardAt))


def rewards_written_as(expression: Any, *examples: sympy.Basic) -> Any:
    """`expression` with its rewards numbered as in `examples`, if those all number them in one way."""
    styles = {reward.args[1:] for example in examples for reward in _rewards_in(example)}
    if len(styles) != 1:
        return expression
    (style,) = styles
    return expression.xreplace({reward: RewardAt(reward.args[0], *style) for reward in expression.atoms(RewardAt)})


s = Series("s", StateAt)
a = Series("a", ActionAt)
r = reward_indexing(0)
tau = history(T)
