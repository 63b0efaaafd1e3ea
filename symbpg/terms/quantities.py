"""One row for each quantity of a model: how it is written, its sorts, its sign, and the equation that defines it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from symbpg.notation import tables
from symbpg.terms import nodes as n
from symbpg.terms.build import add, mul, shift, subtract
from symbpg.terms.substitution import fresh_variable

_STATE, _ACTION = n.Sort.STATE, n.Sort.ACTION


class Range(Enum):
    """Where the quantity itself lies. Its derivatives may lie anywhere."""

    ANY = "any number"
    PROBABILITY = "from 0 to 1"


@dataclass(frozen=True)
class QuantityRow:
    written: tuple[Any, ...]
    """The notation's class for it, and then the one for it with an action, if it may have one."""
    sorts: tuple[n.Sort, ...]
    """Of its places, after the time if it has one."""
    range: Range = Range.ANY
    follows_policy: bool = False
    """Whether it depends on θ where its policy does. No other row depends on θ."""
    equation: Callable[[Any], n.Term] | None = None
    """What it equals one step further on: before the horizon, and without derivatives."""


def _after_step(value: n.Value | n.OptimalValue | n.RelativeValue, action: n.Term, later: Any, rate: n.Term) -> n.Term:
    following = fresh_variable(n.StateVariable("y"), value)
    moved = mul(n.TransitionProbability(following, value.state, action), later(following))
    return add(n.MeanReward(value.state, action), mul(rate, n.SumOver(following, moved)))


def _over_actions(policy: n.Policy, state: n.Term, of_action: Callable[[n.Term], n.Term], *beside: n.Term) -> n.Term:
    action = fresh_variable(n.ActionVariable("u"), policy, state, *beside)
    return n.SumOver(action, mul(n.PolicyProbability(policy, action, state), of_action(action)))


def _bellman(v: n.Value) -> n.Term:
    """V = Σ π Q, and Q = r + γ Σ P V."""
    if v.action is None:
        return _over_actions(v.policy, v.state, lambda u: n.Value(v.time, v.state, u, v.policy), v)
    return _after_step(v, v.action, lambda y: n.Value(shift(v.time, 1), y, None, v.policy), n.GAMMA)


def _bellman_optimality(v: n.OptimalValue) -> n.Term:
    """V* = max Q*, and Q* = r + γ Σ P V*."""
    if v.action is None:
        action = fresh_variable(n.ActionVariable("u"), v)
        return n.GreatestOver(action, n.OptimalValue(v.time, v.state, action))
    return _after_step(v, v.action, lambda y: n.OptimalValue(shift(v.time, 1), y), n.GAMMA)


def _poisson(h: n.RelativeValue) -> n.Term:
    """h = Σ π q, and q = r - the average reward + Σ P h."""
    if h.action is None:
        return _over_actions(h.policy, h.state, lambda u: n.RelativeValue(h.state, u, h.policy), h)
    x = fresh_variable(n.StateVariable("x"), h)
    gain = n.SumOver(x, mul(n.Stationary(x, h.policy), _over_actions(h.policy, x, lambda u: n.MeanReward(x, u), h)))
    return subtract(_after_step(h, h.action, lambda y: n.RelativeValue(y, None, h.policy), n.ONE), gain)


def _balance(d: n.Stationary) -> n.Term:
    """d = d P."""
    x = fresh_variable(n.StateVariable("x"), d)
    moved = _over_actions(d.policy, x, lambda u: n.TransitionProbability(d.state, x, u), d)
    return n.SumOver(x, mul(n.Stationary(x, d.policy), moved))


TABLE: dict[type[n.Quantity], QuantityRow] = {
    n.PolicyProbability: QuantityRow((tables.PolicyAt,), (_ACTION, _STATE), Range.PROBABILITY, True),
    n.StartProbability: QuantityRow((tables.p0,), (_STATE,), Range.PROBABILITY),
    n.TransitionProbability: QuantityRow((tables.P,), (_STATE, _STATE, _ACTION), Range.PROBABILITY),
    n.MeanReward: QuantityRow((tables.reward,), (_STATE, _ACTION)),
    n.Terminal: QuantityRow((tables.terminal,), (_STATE,), Range.PROBABILITY),
    n.Value: QuantityRow((tables.V, tables.Q), (_STATE, _ACTION), Range.ANY, True, _bellman),
    n.OptimalValue: QuantityRow(
        (tables.optimal_V, tables.optimal_Q), (_STATE, _ACTION), Range.ANY, False, _bellman_optimality
    ),
    n.Stationary: QuantityRow((tables.stationary,), (_STATE,), Range.PROBABILITY, True, _balance),
    n.RelativeValue: QuantityRow((tables.relative_V, tables.relative_Q), (_STATE, _ACTION), Range.ANY, True, _poisson),
}


def row(quantity: n.Quantity) -> QuantityRow:
    return TABLE[type(quantity)]


def is_probability(term: n.Term) -> bool:
    is_plain = not (isinstance(term, n.Smooth) and term.directions)
    return isinstance(term, n.Quantity) and type(term) in TABLE and is_plain and row(term).range is Range.PROBABILITY
