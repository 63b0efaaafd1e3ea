"""Optimal values: by backward induction over a finite horizon, and by policy iteration over an infinite one.

With one state whose actions pay 1 and 2, V* is 2 with one step left and 2 + 2γ with two. With no horizon, the uniform
policy is worth 1.5/(1 - γ), and improves to the second action, which is worth 2/(1 - γ) and cannot be improved.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from symbpg.errors import UndefinedError, UnsupportedError
from symbpg.exact.budget import check_span
from symbpg.exact.interpreting.frame import Frame
from symbpg.exact.scalars import Scalar, operations
from symbpg.exact.scalars.growth import Growth
from symbpg.exact.scalars.signs import sign
from symbpg.exact.values.of_a_policy import ValueFunctions, after_action
from symbpg.terms.nodes import GAMMA

# Policy iteration in floats could circle among actions that only rounding tells apart.
_LEAST_GAIN_IN_FLOATS = 1e-13


class OptimalValues:
    def __init__(self, frame: Frame) -> None:
        self.frame, self.gamma = frame, frame.world.constants[GAMMA.name]
        self._by_steps_left = [[frame.zero for _ in frame.states]]
        self._growth = Growth(frame.world.horizon or 0)

    def value(self, time: int, x: int, u: int | None) -> Scalar:
        horizon = self.frame.world.horizon
        if horizon is not None and time >= horizon:
            return self.frame.zero
        if u is not None:
            return after_action(self.frame, x, u, lambda y: self.value(time + 1, y, None), self.gamma)
        return self._endless[x] if horizon is None else self._finite(horizon - time)[x]

    def _action_values(self, x: int, later: Sequence[Scalar]) -> list[Scalar]:
        self.frame.budget.spend(len(self.frame.actions) * self._growth.width)
        return [after_action(self.frame, x, u, later.__getitem__, self.gamma) for u in self.frame.actions]

    def _finite(self, steps_left: int) -> list[Scalar]:
        check_span(steps_left)
        tables = self._by_steps_left
        while len(tables) <= steps_left:
            tables.append([operations.greatest(self._action_values(x, tables[-1])) for x in self.frame.states])
            self._growth.observe(tables[-1])
        return tables[steps_left]

    @cached_property
    def _endless(self) -> list[Scalar]:
        """Starts from the uniform policy, whose episodes end if those of any policy do."""
        frame = self.frame
        policy = [[frame.one / len(frame.actions)] * len(frame.actions) for _ in frame.states]
        while True:
            values = self._values_of(policy)
            gains = [self._gains(x, values) for x in frame.states]
            better = {x: _best(row) for x, row in enumerate(gains) if 1 in map(sign, row)}
            if not better:
                self._check_nothing_is_gained_by_never_ending(values, gains)
                return values
            for x, best in better.items():
                policy[x] = [frame.one if u == best else frame.zero for u in frame.actions]

    def _values_of(self, policy: Sequence[Sequence[Scalar]]) -> list[Scalar]:
        values = ValueFunctions(self.frame, lambda _: policy)
        try:
            return [values.value((), 0, x, None) for x in self.frame.states]
        except UndefinedError:
            raise UnsupportedError("optimal values need gamma < 1 on this model, where some returns diverge") from None

    def _gains(self, x: int, values: Sequence[Scalar]) -> list[Scalar]:
        gains = [q - values[x] for q in self._action_values(x, values)]
        if self.frame.number is float:
            least = _LEAST_GAIN_IN_FLOATS * max(map(abs, values))
            return [gain if abs(gain) > least else 0.0 for gain in gains]
        if None in map(sign, gains):
            raise UnsupportedError("which action is best depends on the model's symbols: give them values")
        return gains

    def _check_nothing_is_gained_by_never_ending(
        self, values: Sequence[Scalar], gains: Sequence[Sequence[Scalar]]
    ) -> None:
        """With γ = 1, leaving at a cost of 1 solves Bellman's equation even where staying for ever costs nothing."""
        if self.gamma != 1:
            return
        laws = self.frame.world.outcomes
        lasting = set(self.frame.states) - self.frame.world.terminal
        while True:
            ties = ((x, laws[x][u]) for x in lasting for u, gain in enumerate(gains[x]) if sign(gain) == 0)
            if (kept := {x for x, law in ties if all(y in lasting for _, y, _ in law)}) == lasting:
                break
            lasting = kept
        if any(sign(values[x]) not in (0, 1) for x in lasting):
            raise UnsupportedError("optimal values need gamma < 1 on this model, where never ending may be best")


def _best(gains: Sequence[Scalar]) -> int:
    """An action that gains, and that no other evidently beats."""
    best = next(u for u, gain in enumerate(gains) if sign(gain) == 1)
    for u, gain in enumerate(gains):
        best = u if sign(gain - gains[best]) == 1 else best
    return best
