"""The model's quantities, arbitrary functions and the coordinates of θ.

Most are one atom each. reward(x, u) becomes Σ_{y,r} P(y, r|x, u)·r, and values are written out by `values`. A
hypothesis that gives a quantity's value is used here, before an atom is made.
"""

import itertools
from fractions import Fraction
from typing import TypeAlias, assert_never

from symbpg.notation.restrictions import Restriction
from symbpg.prover.averaging.means import as_pass_rate
from symbpg.prover.expanding import values
from symbpg.prover.expanding.arguments import items
from symbpg.prover.expanding.formulas import written_out
from symbpg.prover.expanding.indices import policy_name
from symbpg.prover.expanding.substitutions import places, substituted
from symbpg.prover.forms.atoms import (
    FunctionAtom,
    FunctionName,
    OptimalValueAtom,
    OverlapAtom,
    PolicyAtom,
    RewardAtom,
    StartAtom,
    StationaryAtom,
    TerminalAtom,
    TransitionAtom,
)
from symbpg.prover.forms.context import Context, Expand
from symbpg.prover.forms.definitions import horizon
from symbpg.prover.forms.items import FOREVER, Item
from symbpg.prover.forms.monomials import Polynomial, constant, of_atom, within
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine
from symbpg.terms.quantities import row

# fmt: off
Leaf: TypeAlias = (
    n.PolicyProbability | n.StartProbability | n.TransitionProbability | n.MeanReward | n.Terminal | n.Reward
    | n.Value | n.OptimalValue | n.Stationary | n.RelativeValue | n.Apply | n.Component | n.Parameter | n.Overlap
)
# fmt: on

THETA = FunctionName("θ#", is_vector=True)


def quantity(term: Leaf, context: Context, expand: Expand) -> Polynomial:
    if isinstance(term, n.Reward) and _rewards_follow_from_actions(context):
        return expand(n.MeanReward(n.State(term.time), n.Action(term.time)), context)
    if isinstance(term, n.OptimalValue) and term.action is not None:
        return _optimal_action_value(term, context, expand)
    result, directions = [], term.directions if isinstance(term, n.Smooth) else ()
    for known, args in items([*places(term), *directions], context, expand):
        there, own, along = context.given(known), args[: len(places(term))], args[len(places(term)) :]
        if (value := substituted(term, own, along, there, expand)) is None:
            # Derivatives commute, so each order of the directions gets an equal share.
            orders = list(dict.fromkeys(itertools.permutations(along)))
            value = [m.scaled(Fraction(1, len(orders))) for o in orders for m in _at(term, own, o, there, expand)]
        result += within(value, known)
    return result


def _rewards_follow_from_actions(context: Context) -> bool:
    """`over=` may redraw a[t] and keep r[t], which is then not reward(s[t], a[t])."""
    return Restriction.REWARD_BY_ACTION in context.session.restrictions and context.session.episodes_are_possible


def _optimal_action_value(term: n.OptimalValue, context: Context, expand: Expand) -> Polynomial:
    equation = row(term).equation
    assert equation is not None
    is_running = n.ONE if context.session.infinite else n.Indicator(term.time, "<", n.HORIZON)
    return expand(n.Mul((is_running, context.session.prepared(equation(term)))), context)


def _at(term: Leaf, args: tuple[Item, ...], along: tuple[Item, ...], context: Context, expand: Expand) -> Polynomial:
    match term:
        case n.PolicyProbability():
            atom = PolicyAtom(policy_name(term.policy, context, of_derivative=bool(along)), args[1], args[0], along)
            return (
                written_out(atom, context.ended[args[1]], context, expand)
                if args[1] in context.ended
                else [of_atom(atom)]
            )
        case n.Reward():
            return [of_atom(RewardAtom(*args))]
        case n.Apply() | n.Component():
            name = FunctionName(term.name, term.signature, term.partials, is_vector=isinstance(term, n.Component))
            return [of_atom(FunctionAtom(name, args + along))]
        case n.Parameter():
            return [of_atom(FunctionAtom(THETA, args))]
        case n.Overlap():
            return [of_atom(OverlapAtom(*args))]
        case n.StartProbability():
            return [] if context.ended.get(args[0]) else [of_atom(StartAtom(*args))]
        case n.TransitionProbability():
            return [of_atom(TransitionAtom(args[1], args[0], args[2]))]
        case n.MeanReward():
            return [] if context.ended.get(args[0]) else [values.mean_reward(args[0], args[1], context)]
        case n.Terminal():
            if Restriction.NO_TERMINAL_STATES in context.session.restrictions:
                return []
            return constant(context.ended[args[0]]) if args[0] in context.ended else [of_atom(TerminalAtom(args[0]))]
        case n.OptimalValue():
            return [] if context.ended.get(args[1]) else _optimal_value(args[0], args[1], context)
        case n.Value() | n.Stationary() | n.RelativeValue():
            acting = policy_name(term.policy, context)
            moving = policy_name(term.policy, context, of_derivative=bool(along))
            return values.derivative(_of_policy(term, args, context, expand), acting, moving, along, context)
        case _:
            assert_never(term)


def _optimal_value(time: Item, x: Item, context: Context) -> Polynomial:
    assert isinstance(time, Affine)
    if (end := horizon(context)) == FOREVER:
        return [of_atom(OptimalValueAtom(x, Affine()))]
    return context.tidy(of_atom(OptimalValueAtom(x, time)).within([end - time - 1]))


def _of_policy(
    term: n.Value | n.Stationary | n.RelativeValue, args: tuple[Item, ...], context: Context, expand: Expand
) -> Polynomial:
    acting = policy_name(term.policy, context)
    if isinstance(term, n.Value):
        time, x, *u = args
        assert isinstance(time, Affine)
        if context.ended.get(x):
            return []

        def paid(_: Affine, state: Item, action: Item) -> Polynomial:
            return [values.mean_reward(state, action, context)]

        start = Affine() if context.session.infinite else time
        value = values.value(acting, paid, start, x, next(iter(u), None), context, expand)
        return value if u or term.directions else as_pass_rate(value, acting, x, context)
    if context.certain:
        context.session.unichains.add(acting)
    if isinstance(term, n.Stationary):
        return [of_atom(StationaryAtom(acting, args[0]))]
    return values.relative_value(acting, args[0], next(iter(args[1:]), None), context)
