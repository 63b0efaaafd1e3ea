"""Policies, and the model's quantities."""

from typing import Any

from symbpg.errors import NotationError
from symbpg.notation import tables, variables
from symbpg.notation.printing import source
from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.lowering.ranges import before_horizon, up_to_horizon
from symbpg.terms.lowering.surroundings import Surroundings
from symbpg.terms.orders import reads_direction
from symbpg.terms.quantities import TABLE

_STATE, _ACTION = n.Sort.STATE, n.Sort.ACTION
QUANTITIES: dict[type, Any] = {written: node for node, row in TABLE.items() for written in row.written}
QUANTITIES[tables.A] = n.Value


def policy(here: Surroundings, written: tables.Policy) -> n.Policy:
    if written.formula is None:
        name = here.same_policy.get(written.name, written.name)
        return n.Policy(name, frozen=name == n.PI.name != written.name)
    slots = {variables.POLICY_ACTION: n.POLICY_ACTION, variables.POLICY_STATE: n.POLICY_STATE}
    read = {symbol: variable for symbol, variable in here.bound.items() if symbol in written.free_symbols}
    names = tuple(variable.name for variable in read.values())
    own = {"bound": read | slots, "bound_names": names, "mark": "°", "acting": tables.pi, "gradients": 0}
    with here.inside(**own, direction=n.DIRECTION):
        formula = here.real(written.formula, written)
    if formula.is_random or reads_direction(formula):
        fault = "is random" if formula.is_random else "is a vector, not a number"
        raise NotationError(f"the formula of the policy {written.name} {fault}")
    return n.Policy(written.name, formula)


def quantity(here: Surroundings, e: Any) -> n.Term:
    kind = QUANTITIES[type(e)]
    if isinstance(e, tables.PolicyAt):
        under, *arguments = e.args
    elif isinstance(e, tables.OfPolicy):
        under, arguments = e.under, e.place if isinstance(e, tables.TimedValue) else e.arguments
    else:
        under, arguments = tables.pi, e.args
    places = [here.of_sort(argument, sort, e) for argument, sort in zip(arguments, TABLE[kind].sorts, strict=False)]
    times = [_time_of_value(here, e)] if isinstance(e, tables.TimedValue) else []
    acting = policy(here, under)
    unfrozen = n.Policy(acting.name, acting.formula)
    term: n.Term
    if kind is n.PolicyProbability:
        term = n.PolicyProbability(unfrozen, places[0], places[1])
    else:
        term = kind(*times, *places, **({"policy": unfrozen} if TABLE[kind].follows_policy else {}))
    if isinstance(e, tables.A):
        term = build.subtract(term, n.Value(times[0], places[0], None, unfrozen))
    return n.StopGradient(term) if acting.frozen else term


def _time_of_value(here: Surroundings, e: Any) -> n.Term:
    if e.time is None and not here.infinite:
        raise NotationError(f"{source(e)} depends on the time left: write {e.spelling}(t, ...) or where=Eq(T, oo)")
    extent = before_horizon("action values") if e.place[1:] else up_to_horizon("state values")
    return n.ZERO if e.time is None else here.time(e.time, extent, e)
