"""Maxima over states, actions or a range.

max_u (c + γ·q(u)) becomes c + γ·GREATEST(Σ_u ELEMENT(q(u))). The sum binds u, so equal maxima get equal names.
"""

from collections.abc import Callable

from symbpg.prover.forms.atoms import ElementAtom, GreatestAtom, IndicatorAtom, is_nonnegative
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, of_atom
from symbpg.prover.functions.naming import by_cases, common_factor, common_scalars, divided, name, normalised


def greatest(body: Polynomial, over: Monomial, context: Context) -> Polynomial:
    """`over` is the sum of 1 over the variable or the range, which is not empty."""

    def moves(atom: Atom) -> bool:
        return not (over.variables.isdisjoint(atom.leaves) and atom.index_names.isdisjoint(over.sums))

    inside = context.given(over.region)
    terms = normalised(body, inside)
    fixed = [m for m in terms if not any(map(moves, m.factors)) and m.free_indices().isdisjoint(over.sums)]
    if not (moving := [monomial for monomial in terms if monomial not in fixed]):
        return fixed
    scale = _nonnegative_factor(moving, moves, inside)
    elements = [
        of_atom(ElementAtom(name(case, inside.given(cell)))).within(cell).times(over)
        for cell, case in by_cases(divided(moving, scale), inside)
    ]
    return [*fixed, scale.with_atoms(GreatestAtom(name(normalised(elements, context), context)))]


def _nonnegative_factor(polynomial: Polynomial, moves: Callable[[Atom], bool], context: Context) -> Monomial:
    """Only such a factor comes out: max(c·q) is c·min(q) for c < 0."""
    signs = context.session.constants.least_sign
    scalars = [(base, n) for base, n in common_scalars(polynomial, context).items() if signs(base) >= 0]
    shared = [
        (atom, exponent)
        for atom, exponent in polynomial[0].factors.items()
        if is_nonnegative(atom) and not moves(atom) and not isinstance(atom, IndicatorAtom)
        if all(atom in monomial.free_atoms() and monomial.factors[atom] == exponent for monomial in polynomial)
    ]
    return UNIT.scaled(common_factor(polynomial).coefficient).with_scalars(scalars).with_factors(shared)
