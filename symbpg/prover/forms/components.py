"""A monomial as a product of independent sums.

c·Σ_{x,y,u} p0(x)·f(x)·π(u|y) has the outside c, and the two parts Σ_x p0(x)·f(x) and Σ_{y,u} π(u|y).
"""

from collections.abc import Hashable, Iterable, Iterator

from symbpg.prover.forms.context import Context
from symbpg.prover.forms.monomials import UNIT, Monomial, of_atom, of_scalar
from symbpg.terms.affine import Affine


def components(
    monomial: Monomial, context: Context, boundary: Iterable[Hashable] = ()
) -> tuple[Monomial, list[Monomial]]:
    """What reads no bound name outside `boundary`, and the parts that do, no two of which share such a name."""
    private = set[Hashable]((*monomial.variables, *monomial.sums)).difference(boundary)
    outside = Monomial(monomial.coefficient)
    parts: list[tuple[set[Hashable], Monomial]] = []
    for read, piece in _pieces(monomial, context):
        if not (names := private.intersection(read)):
            outside = outside.times(piece)
            continue
        for joined in [part for part in parts if part[0] & names]:
            parts.remove(joined)
            names, piece = names | joined[0], piece.times(joined[1])
        parts.append((names, piece))
    return outside, [part for _, part in parts]


def _pieces(monomial: Monomial, context: Context) -> Iterator[tuple[Iterable[Hashable], Monomial]]:
    """Each piece, with the names that it reads."""
    yield from (([index], UNIT.summed(index)) for index in monomial.sums)
    yield from (([variable], UNIT.binding(variable)) for variable in sorted(monomial.variables))
    yield from (([*atom.leaves, *atom.index_names], of_atom(atom, n)) for atom, n in monomial.factors.items())
    yield from ((bound.names, UNIT.within([bound])) for bound in monomial.region)
    for base, exponent in monomial.scalars.items():
        # At gamma = 0, gamma^(k - t) is not gamma^k·gamma^-t.
        summands = [Affine((), exponent.constant), *(Affine((term,)) for term in exponent.coefficients)]
        can_split = bool(monomial.sums) and all(map(context.given(monomial.region).implies, summands))
        for part in summands if can_split else [exponent]:
            yield part.names | (base.names if isinstance(base, Affine) else set()), of_scalar(base, part)
