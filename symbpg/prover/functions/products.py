"""Products over a range of indices. A mean can take one apart if its factors each read one step.

Π_{k=0}^{t} π(a[k]|s[k])/μ(a[k]|s[k]) becomes two `ProductAtom`s over the span from 0 to t + 1. A mean under μ
multiplies them into its kernel's step weight, which μ·π/μ turns into π.
"""

from collections.abc import Sequence
from dataclasses import replace

from symbpg.prover.forms.atoms import STEP, Exponent, PowerAtom, ProductAtom, TerminalAtom
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom, Item, Read, Sort, Span
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, of_atom, within
from symbpg.prover.functions.naming import by_cases, factorised, name
from symbpg.prover.functions.powers import index_power
from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine, cases, is_index

EXPONENTIAL, LOGARITHM = "exp#", "log#"
"""Two arbitrary functions. For some choice of them, the first of a sum of the second is the product."""

_X, _Y, _U, _R = STEP
_PARTS = (Sort.STATE, Sort.ACTION, Sort.REWARD)


def product(body: Polynomial, index: str, low: Affine, high: Affine, context: Context) -> Polynomial | None:
    """Π body for index from low to high. None if the body changes its form, or reads the index or a second step."""
    time = Affine.of(index)
    inside = context.given([time - low, high - time])
    (cell, case), *others = by_cases(body, inside)
    if cell or others:
        return None
    result: Polynomial | None
    if _is_running(case, index) and context.session.episodes_are_possible:
        # Terminal states absorb, so the last factor settles the product. Under `over=` an episode may leave one again.
        result = [monomial.reindexed({index: high}) for monomial in case]
    else:
        result = _product(factorised(case, inside) if case else None, index, low, high, context)
    return None if result is None else [*within(result, [high - low]), UNIT.within([low - high - 1])]


def _is_running(body: Polynomial, index: str) -> bool:
    """Whether it is 1 - done(index + c)."""
    ended = [monomial.scaled(-1) for monomial in body if monomial != UNIT]
    if len(body) != 2 or len(ended) != 1 or len(ended[0].factors) != 1:
        return False
    (atom,) = ended[0].factors
    return isinstance(atom, TerminalAtom) and ended[0] == of_atom(atom) and _offsets(atom, index) is not None


def _product(body: Monomial | None, index: str, low: Affine, high: Affine, context: Context) -> Polynomial | None:
    result = index_power([] if body is None else [body._replace(factors={})], high - low + 1)
    for atom, exponent in () if body is None else body.factors.items():
        if result is None or (own := _atom_product(atom, exponent, index, low, high, context)) is None:
            return None
        result = context.multiply(result, [own])
    return result


def _offsets(atom: Atom, index: str) -> dict[Read, int] | None:
    """How far after the index each thing that the atom reads lies. None unless they are all on one episode."""
    reads = [leaf for leaf in atom.leaves if isinstance(leaf, Read) and leaf.sort in _PARTS]
    paths = {read.path for read in reads}
    if len(reads) != len(list(atom.leaves)) or len(paths) != 1:
        return None
    if any(index in number.names for number in paths.pop().numbers):
        return None
    offsets = {read: read.time - Affine.of(index) for read in reads}
    return None if any(gap.coefficients for gap in offsets.values()) else {r: g.constant for r, g in offsets.items()}


def _atom_product(
    atom: Atom, exponent: Exponent, index: str, low: Affine, high: Affine, context: Context
) -> Monomial | None:
    if index not in atom.index_names:
        return of_atom(PowerAtom(name([of_atom(atom, exponent)], context), high - low + 1))
    if (offsets := _offsets(atom, index)) is None:
        return None
    first, path = min(offsets.values()), next(iter(offsets)).path
    if all(read.sort is Sort.STATE and offset == first for read, offset in offsets.items()):
        # The last state starts no step, so each state but the first is read as the end of one.
        later = ProductAtom(atom.rewritten(lambda _: _Y), Span(path, low + first, high + first))
        return of_atom(atom, exponent).reindexed({index: low}).with_factors([(later, exponent)])
    roles = {(Sort.STATE, 0): _X, (Sort.STATE, 1): _Y, (Sort.ACTION, 0): _U, (Sort.REWARD, 0): _R}
    if any((read.sort, offset - first) not in roles for read, offset in offsets.items()):
        return None
    formal: dict[Item, Item] = {read: roles[read.sort, offset - first] for read, offset in offsets.items()}
    span = Span(path, low + first, high + first + 1)
    return of_atom(ProductAtom(atom.rewritten(formal.__getitem__), span), exponent)


def unopened(term: n.Product, others: Sequence[n.Product]) -> n.Term:
    """A finite product as a function of its factors. Its ends come off until its limits match those of `others`."""
    index, low, high = term.variable, term.low, term.high
    others = [other for other in others if _length(other) != _length(term)]
    # Each is a range of one index, or of none where the product is empty.
    first, last = (low, n.Extremum("min", (low, high))), (n.Extremum("max", (low, high)), high)
    if any(_is_just_after(other.low, low) for other in others):
        filled = n.Sum(index, *first, build.mul(term.body, replace(term, low=build.shift(low, 1))))
    elif any(_is_just_after(high, other.high) for other in others):
        filled = n.Sum(index, *last, build.mul(term.body, replace(term, high=build.shift(high, -1))))
    else:
        logarithms = n.Sum(index, low, high, n.Apply(LOGARITHM, (term.body,)))
        filled = n.Sum(index, *first, n.Apply(EXPONENTIAL, (logarithms,)))
    return build.add(n.Indicator(high, "<", low), filled)


def _length(product: n.Product) -> object:
    return None if isinstance(product.high, n.Infinity) else cases(build.subtract(product.high, product.low))


def _is_just_after(later: n.Term, earlier: n.Term) -> bool:
    gap = build.subtract(later, earlier)
    return is_index(gap) and all(value in (Affine() + 1, Affine() + 2) for _, value in cases(gap))
