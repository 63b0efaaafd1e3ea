"""The infinite horizon: sums are reordered only if they converge absolutely on every model."""

from collections.abc import Iterator

from symbpg.prover.forms.atoms import Atom, Label, Read, Var, is_stochastic, leaves, times_of
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.kinds import ExtremumName, Kind
from symbpg.prover.forms.monomials import Base, Monomial
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine
from symbpg.terms.regions import is_empty


def converges(monomial: Monomial, context: Context) -> bool:
    """Whether, along every endless direction of its region, it falls geometrically and all else is polynomial."""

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
    return isinstance(size, n.Term) and context.session.constants.is_share(size, below_one=below_one)


def unbounded_in(monomial: Monomial) -> Iterator[Affine]:
    """The index expressions on which the factors' size may depend. States, actions and rewards are finitely many."""
    read = {leaf for atom in monomial.factors if atom.kind not in (Kind.KERNEL, Kind.TEST) for leaf in leaves(atom)}
    for atom, exponent in monomial.factors.items():
        if atom.kind is Kind.KERNEL:
            passages = [item for item in atom.passage if isinstance(item, Var)]
            if exponent >= 1 and _is_substochastic(atom.label) and read.isdisjoint(passages):
                continue
        elif atom.kind is Kind.PRODUCT and exponent > 0 and _is_share(atom.step_factor):
            continue
        yield from (time for leaf in leaves(atom) if not isinstance(leaf, Read) for time in times_of(leaf))


def _is_share(atom: Atom) -> bool:
    return isinstance(atom.name, ExtremumName) and atom.name.is_share


def _is_substochastic(label: Label) -> bool:
    return is_stochastic(frozenset((atom, power) for atom, power in label if not (power > 0 and _is_share(atom))))
