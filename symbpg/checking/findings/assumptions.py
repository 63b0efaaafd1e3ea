"""Hypotheses that the author of a refuted claim may have had in mind.

where=Eq(v(x), V(x)) speaks of one state, and ForAll(x, Eq(v(x), V(x))) of all.
"""

from collections.abc import Iterator
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from symbpg.checking.question import Question
from symbpg.notation import Always, Eq, ForAll, Policy, gamma, lam, r, reward, t, theta, u, x
from symbpg.notation.episode import ActionAt, RewardAt, StateAt
from symbpg.notation.relations import RELATIONS
from symbpg.notation.variables import ActionSymbol, IndexSymbol, StateSymbol, fresh
from symbpg.terms import nodes as n
from symbpg.terms.raising import as_written

_VARIABLES = (StateSymbol, ActionSymbol, IndexSymbol)


def widened(question: Question) -> Iterator[tuple[dict[Any, Any], str]]:
    """Each maps some conditions to the same at every state, at every θ, or both, and says where they held before."""
    items = [item for item in question.where if isinstance(item, (*RELATIONS, ForAll, Always))]
    placed = {item: _at_every_place(item) for item in items}
    is_on_episodes = all(isinstance(item, Always) for item, wider in placed.items() if wider != item)
    options = [(placed, "where episodes go" if is_on_episodes else "at one point")]
    if any(isinstance(part, n.Grad) for term in question.statement.terms() for part in term.walk()):
        moved = {item: _at_every_theta(item) for item in items}
        both = {item: _at_every_theta(placed[item]) for item in items if item not in (placed[item], moved[item])}
        options += [(moved, "at the present θ"), (both, "at one point and at the present θ")]
    for wider, reach in options:
        changes = {item: new for item, new in wider.items() if new != item}
        yield from (({item: new}, reach) for item, new in changes.items())
        yield from [(changes, reach)] if len(changes) > 1 else []


def _at_every_place(item: Any) -> Any:
    if isinstance(item, Always):
        return _off_the_episodes(item)
    free = sorted((symbol for symbol in item.free_symbols if isinstance(symbol, _VARIABLES)), key=str)
    if not free or all(isinstance(side, sympy.Symbol | sympy.Number) or side.is_integer for side in item.args):
        return item
    if item.has(StateAt, ActionAt, RewardAt) and not isinstance(item, ForAll) and all(s.is_integer for s in free):
        return Always(item)
    return _for_all(free, item)


def _off_the_episodes(item: Always) -> Any:
    """What it says of one step, said of every state and action, reachable or not."""
    drawn = item.body.atoms(StateAt, ActionAt, RewardAt)
    if len({variable.args for variable in drawn}) != 1:
        return item
    state, action = fresh(x, item), fresh(u, item)
    places = {StateAt: state, ActionAt: action, RewardAt: reward(state, action)}
    body = item.body.xreplace({variable: places[type(variable)] for variable in drawn})
    return ForAll([v for v in (*item.bound, state, action) if v in body.free_symbols], body)


def _at_every_theta(item: Any) -> Any:
    if isinstance(item, Always) or any(isinstance(side, Policy) for side in item.args) or not item.has(Eq):
        return item
    is_moving = theta in item.free_symbols and not getattr(item, "every_theta", False)
    return _for_all([theta], item) if is_moving else item


def _for_all(variables: list[Any], item: Any) -> Any:
    return ForAll((*variables, *item.args[0]), item.body) if isinstance(item, ForAll) else ForAll(variables, item)


def signs(question: Question) -> Iterator[Any]:
    """The ranges that a bound may take for granted: of the rewards, its constants and its functions."""
    statement = question.statement
    parts = {part for side in (statement.lhs, statement.rhs) for part in side.walk()}
    constants = sorted((as_written(p, statement.scope) for p in parts if isinstance(p, n.Constant)), key=str)
    constants = [constant for constant in constants if constant not in (gamma, lam)]
    yield from (constant >= 0 for constant in constants if not constant.is_nonnegative)
    if any(isinstance(part, n.Reward) for part in parts):
        yield from (Always(r[t] >= 0), Always(sympy.Abs(r[t]) <= 1))
    if any(isinstance(part, n.MeanReward | n.Value | n.OptimalValue) for part in parts):
        yield from (ForAll((x, u), bound) for bound in (reward(x, u) >= 0, sympy.Abs(reward(x, u)) <= 1))
    yield from (bound for constant in constants for bound in (constant <= 1, constant >= 1))
    for value in sorted(question.lhs.atoms(AppliedUndef) | question.rhs.atoms(AppliedUndef), key=str):
        bound = [symbol for symbol in value.args if isinstance(symbol, _VARIABLES)]
        if value.has(StateAt, ActionAt, RewardAt):
            yield Always(value >= 0)
        else:
            yield ForAll(bound, value >= 0) if bound else value >= 0
