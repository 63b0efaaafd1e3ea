"""V, Q, the stationary distribution and the relative values, from their definitions, and their derivatives.

    V(t, x) = Σ_{k≥t} γ^(k-t) Σ_{z,v} Kᵏ⁻ᵗ(x, z)·π(v|z)·reward(z, v)

Its derivative follows by the product rule, with ∇Kⁿ = Σ_{j<n} Kʲ·∇K·Kⁿ⁻ʲ⁻¹, ∇d = d·∇K·D and ∇D = D·∇K·D - 1·d·∇K·D².
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from symbpg.errors import UnsupportedError
from symbpg.prover.forms.atoms import (
    DeviationAtom,
    KernelAtom,
    OutcomeAtom,
    PolicyAtom,
    PolicyName,
    RewardAtom,
    StationaryAtom,
    TransitionAtom,
    kernel,
)
from symbpg.prover.forms.context import Context, Expand
from symbpg.prover.forms.definitions import horizon
from symbpg.prover.forms.items import FOREVER, Atom, Item, Sort
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, of_atom, within
from symbpg.prover.functions.powers import index_power
from symbpg.terms.affine import Affine
from symbpg.terms.nodes import GAMMA

Payment: TypeAlias = Callable[[Affine, Item, Item], Polynomial]
"""What is paid at a time, in a state, for an action."""


def mean_reward(x: Item, u: Item, context: Context) -> Monomial:
    y, r = context.session.variable(Sort.STATE), context.session.variable(Sort.REWARD)
    return UNIT.binding(y, r).with_atoms(OutcomeAtom(x, y, u, r), RewardAtom(r))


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
        UNIT.binding(z, v)
        .with_atoms(PolicyAtom(acting, z, v))
        .summed(index, *([] if end == FOREVER else [end - k - 1]))
    )
    if u is None:
        later, now = acted.with_atoms(kernel(acting, x, z, k - time)).within([k - time]), []
    else:
        later = acted.binding(y).with_atoms(TransitionAtom(x, y, u), kernel(acting, y, z, k - time - 1))
        later, now = later.within([k - time - 1]), within(paid(time, x, u), [] if end == FOREVER else [end - time - 1])
    return now + [
        payment.times(later).times(w) for payment in paid(k, z, v) for w in discount(k - time, context, expand)
    ]


def relative_value(acting: PolicyName, x: Item, u: Item | None, context: Context) -> Polynomial:
    """h = D·r, and Q = r - d·r + P·h."""
    y, z, v = (context.session.variable(sort) for sort in (Sort.STATE, Sort.STATE, Sort.ACTION))
    paid = mean_reward(z, v, context).binding(z, v).with_atoms(PolicyAtom(acting, z, v))
    if u is None:
        return [paid.with_atoms(DeviationAtom(acting, x, z))]
    later = paid.binding(y).with_atoms(TransitionAtom(x, y, u), DeviationAtom(acting, y, z))
    return [mean_reward(x, u, context), paid.with_atoms(StationaryAtom(acting, z)).scaled(-1), later]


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
    if isinstance(atom, PolicyAtom):
        return [of_atom(PolicyAtom(moving, atom.state, atom.action, (*atom.directions, along)))]
    v, w, z = (context.session.variable(Sort.STATE) for _ in range(3))
    u = context.session.variable(Sort.ACTION)
    varied = UNIT.binding(v, w, u).with_atoms(PolicyAtom(moving, v, u, (along,)), TransitionAtom(v, w, u))
    match atom:
        case KernelAtom(_, x, y, length, None):
            before = Affine.of(index := context.session.fresh("j"))
            after = length - before - 1
            split = varied.with_atoms(kernel(acting, x, v, before), kernel(acting, w, y, after))
            return [split.summed(index, before, after)]
        case StationaryAtom(_, y):
            return [varied.with_atoms(StationaryAtom(acting, v), DeviationAtom(acting, w, y))]
        case DeviationAtom(_, x, y):
            drift = varied.binding(z).with_atoms(
                StationaryAtom(acting, v), DeviationAtom(acting, w, z), DeviationAtom(acting, z, y)
            )
            return [varied.with_atoms(DeviationAtom(acting, x, v), DeviationAtom(acting, w, y)), drift.scaled(-1)]
    return []
