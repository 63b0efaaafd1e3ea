"""V, Q, the stationary distribution and the relative values, from their definitions, and their derivatives."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from symbpg.errors import UnsupportedError
from symbpg.prover.forms.atoms import FOREVER, Atom, Item, kernel, policy, transition
from symbpg.prover.forms.context import Context, Expand
from symbpg.prover.forms.definitions import horizon
from symbpg.prover.forms.kinds import Kind, PolicyName, Sort
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, of_atom, within
from symbpg.prover.functions.powers import index_power
from symbpg.terms.affine import Affine
from symbpg.terms.nodes import GAMMA

Payment: TypeAlias = Callable[[Affine, Item, Item], Polynomial]
"""What is paid at a time, in a state, for an action."""


def mean_reward(x: Item, u: Item, context: Context) -> Monomial:
    y, r = context.session.variable(Sort.STATE), context.session.variable(Sort.REWARD)
    return UNIT.binding(y, r).with_atoms(Atom(Kind.OUTCOME, None, (x, y, u, r)), Atom(Kind.REWARD, None, (r,)))


def discount(steps: Affine, context: Context, expand: Expand) -> Polynomial:
    weight = index_power(expand(context.session.prepared(GAMMA), context), steps)
    if weight is None:
        raise UnsupportedError("the discount is no product of constants")
    return weight


def value(
    acting: PolicyName, paid: Payment, time: Affine, x: Item, u: Item | None, context: Context, expand: Expand
) -> Polynomial:
    """V or Q: the payments of each later step k, times gamma^(k - time)."""
    k, end = Affine.of(index := context.session.fresh("k")), horizon(context)
    y, z, v = (context.session.variable(sort) for sort in (Sort.STATE, Sort.STATE, Sort.ACTION))
    acted = (
        UNIT.binding(z, v).with_atoms(policy(acting, z, v)).summed(index, *([] if end == FOREVER else [end - k - 1]))
    )
    if u is None:
        later, now = acted.with_atoms(kernel(acting, x, z, k - time)).within([k - time]), []
    else:
        later = acted.binding(y).with_atoms(transition(x, y, u), kernel(acting, y, z, k - time - 1))
        later, now = later.within([k - time - 1]), within(paid(time, x, u), [] if end == FOREVER else [end - time - 1])
    return now + [
        payment.times(later).times(w) for payment in paid(k, z, v) for w in discount(k - time, context, expand)
    ]


def stationary(acting: PolicyName, x: Item) -> Atom:
    return Atom(Kind.STATIONARY, acting, (x,))


def deviation(acting: PolicyName, x: Item, y: Item) -> Atom:
    return Atom(Kind.DEVIATION, acting, (x, y))


def relative_value(acting: PolicyName, x: Item, u: Item | None, context: Context) -> Polynomial:
    """h = D·r, and Q = r - d·r + P·h."""
    y, z, v = (context.session.variable(sort) for sort in (Sort.STATE, Sort.STATE, Sort.ACTION))
    paid = mean_reward(z, v, context).binding(z, v).with_atoms(policy(acting, z, v))
    if u is None:
        return [paid.with_atoms(deviation(acting, x, z))]
    later = paid.binding(y).with_atoms(transition(x, y, u), deviation(acting, y, z))
    return [mean_reward(x, u, context), paid.with_atoms(stationary(acting, z)).scaled(-1), later]


def derivative(
    polynomial: Polynomial, acting: PolicyName, moving: PolicyName, directions: Sequence[Item], context: Context
) -> Polynomial:
    """The product rule, for what this module builds. `moving` names the derivatives of the policy `acting`."""
    for direction in directions:
        context.session.spend(20 * len(polynomial))
        polynomial = [
            monomial.with_factors([(atom, -1)]).scaled(exponent).times(change)
            for monomial in polynomial
            for atom, exponent in monomial.factors.items()
            for change in _atom_derivative(atom, acting, moving, direction, context)
        ]
    return polynomial


def _atom_derivative(atom: Atom, acting: PolicyName, moving: PolicyName, along: Item, context: Context) -> Polynomial:
    if atom.kind is Kind.POLICY:
        return [of_atom(policy(moving, *atom.args, along))]
    v, w, z = (context.session.variable(Sort.STATE) for _ in range(3))
    u = context.session.variable(Sort.ACTION)
    varied = UNIT.binding(v, w, u).with_atoms(policy(moving, v, u, along), transition(v, w, u))
    match atom.kind, atom.args:
        case Kind.KERNEL, (x, y, Affine() as length):
            before = Affine.of(index := context.session.fresh("j"))
            after = length - before - 1
            split = varied.with_atoms(kernel(acting, x, v, before), kernel(acting, w, y, after))
            return [split.summed(index, before, after)]
        case Kind.STATIONARY, (y,):
            return [varied.with_atoms(stationary(acting, v), deviation(acting, w, y))]
        case Kind.DEVIATION, (x, y):
            drift = varied.binding(z).with_atoms(
                stationary(acting, v), deviation(acting, w, z), deviation(acting, z, y)
            )
            return [varied.with_atoms(deviation(acting, x, v), deviation(acting, w, y)), drift.scaled(-1)]
    return []
