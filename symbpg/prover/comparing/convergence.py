"""The infinite horizon: sums are reordered only if they converge absolutely on every model.

Σ_{t≥0} Σ_{k≥t} γ^k·r[k] runs over the cone 0 ≤ t ≤ k. Along every endless direction of that cone k grows, so γ^k falls
and the sum converges. With γ^(k-t) it does not, since t and k can grow together.
"""

from collections.abc import Iterator

from symbpg.prover.forms.atoms import ExtremumAtom, KernelAtom, ProductAtom, StepWeight, TestFunctionAtom, acting_policy
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom, Read, Variable, times_of
from symbpg.prover.forms.monomials import Base, Monomial
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine
from symbpg.terms.regions import is_empty


def converges(monomial: Monomial, context: Context) -> bool:
    """Whether, along every endless direction of its region, it falls geometrically and all else is polynomial.

    No other power may grow, nor the argument of a function: Σ γ^t·2^t and Σ γ^t·f(t) may diverge.
    """

    # Indices are named by their places, so that like sums are asked about once.
    places = {index: str(place) for place, index in enumerate(monomial.sums)}

    def direction(form: Affine) -> Affine:
        return Affine(tuple(sorted([(places[index], n) for index, n in form.coefficients if index in places])))

    cone = [direction(bound) for bound in monomial.region]
    decay, growth = Affine(), [sign for time in unbounded_in(monomial) for sign in (time, -time)]
    for base, exponent in monomial.scalars.items():
        if (rate := direction(exponent)).coefficients:
            decay += rate if _is_small(base, context, below_one=True) else 0
            growth += [-exponent] if _is_small(base, context, below_one=False) else [exponent, -exponent]
    growing = frozenset(direction(form) for form in growth)
    if (question := (frozenset(cone), len(places), decay, growing)) not in (known := context.session.convergence):
        escapes = [[-decay, Affine.of(index) * sign - 1] for index in places.values() for sign in (1, -1)]
        escapes += [[form - 1] for form in growing if form.coefficients]
        context.session.spend(len(cone) * len(escapes))
        known[question] = all(is_empty(cone + escape) for escape in escapes)
    return known[question]


def _is_small(base: Base, context: Context, *, below_one: bool) -> bool:
    size = n.Number(abs(base.value)) if isinstance(base, n.Number) else base
    return isinstance(size, n.Term) and context.session.constants.is_in_unit_interval(size, below_one=below_one)


def unbounded_in(monomial: Monomial) -> Iterator[Affine]:
    """The index expressions on which the factors' size may depend. States, actions and rewards are finitely many."""
    readers = (atom for atom in monomial.factors if not isinstance(atom, KernelAtom | TestFunctionAtom))
    read = {leaf for atom in readers for leaf in atom.leaves}
    for atom, exponent in monomial.factors.items():
        if isinstance(atom, KernelAtom):
            is_read = isinstance(atom.passage, Variable) and atom.passage in read
            if exponent >= 1 and _is_substochastic(atom.step_weight) and not is_read:
                continue
        elif isinstance(atom, ProductAtom) and exponent > 0 and _is_in_unit_interval(atom.step_factor):
            continue
        yield from (time for leaf in atom.leaves if not isinstance(leaf, Read) for time in times_of(leaf))


def _is_in_unit_interval(atom: Atom) -> bool:
    return isinstance(atom, ExtremumAtom) and atom.is_in_unit_interval


def _is_substochastic(weight: StepWeight) -> bool:
    """Whether it is one policy times factors in [0, 1]. The kernels of π²/μ grow geometrically, and may outgrow γ^t."""
    rest = frozenset((atom, power) for atom, power in weight if not (power > 0 and _is_in_unit_interval(atom)))
    return acting_policy(rest) is not None
