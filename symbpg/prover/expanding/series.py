"""Sums, products and maxima over a range of indices.

Sum(X, (k, t, T - 1)) gives each monomial of X a new index k, with the constraints k - t ≥ 0 and T - 1 - k ≥ 0. A range
of a few terms, such as (k, t, t + 1), is written out.
"""

from symbpg.errors import UnsupportedError
from symbpg.prover.expanding.arguments import argument
from symbpg.prover.expanding.indices import times
from symbpg.prover.forms.context import Context, Expand
from symbpg.prover.forms.items import FOREVER
from symbpg.prover.forms.monomials import UNIT, Polynomial, constant, within
from symbpg.prover.functions.maxima import greatest
from symbpg.prover.functions.products import product, unopened
from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine
from symbpg.terms.substitution import substitute

LONGEST_UNROLLED = 4


def series(term: n.Sum | n.Product | n.Greatest, context: Context, expand: Expand) -> Polynomial:
    result = []
    for known, (low, high) in times([term.low, term.high], context):
        there, count = context.given(known), high - low + 1
        if count.coefficients or count.constant > LONGEST_UNROLLED:
            result += within(_bound(term, low, high, there, expand), known)
        else:
            result += within(_unrolled(term, low, count.constant, there, expand), known)
    return result


def _unrolled(term: n.RangeBinder, low: Affine, count: int, context: Context, expand: Expand) -> Polynomial:
    if isinstance(term, n.Greatest) and count > 1:
        arms = (substitute(term.body, {term.variable: build.shift(term.low, step)}) for step in range(count))
        return expand(n.Extremum("max", tuple(arms)), context)
    places = (context._replace(indices={**context.indices, term.variable.name: low + step}) for step in range(count))
    parts = [expand(term.body, place) for place in places]
    return context.product(parts) if isinstance(term, n.Product) else [m for part in parts for m in part]


def _bound(term: n.RangeBinder, low: Affine, high: Affine, context: Context, expand: Expand) -> Polynomial:
    time = Affine.of(index := context.session.fresh(term.variable.name))
    bounds = [time - low] if high == FOREVER else [time - low, high - time]
    if context.excludes(bounds):
        return constant(isinstance(term, n.Product))
    # An empty sum evaluates nothing: Sum(1/c, (k, 1, T - 1)) does not say that c ≠ 0 at T = 1.
    certain = context.certain and (high == FOREVER or context.implies(high - low))
    inside = context.given(bounds)._replace(indices={**context.indices, term.variable.name: time}, certain=certain)
    if isinstance(term, n.Sum):
        return [tidied for m in expand(term.body, inside) for tidied in context.tidy(m.summed(index, *bounds))]
    if isinstance(term, n.Greatest):
        return greatest(argument(term.body, inside, expand), UNIT.summed(index, *bounds), context)
    if high == FOREVER:
        raise UnsupportedError("the rules do not cover an endless product")
    factors = term.body.factors if isinstance(term.body, n.Mul) else (term.body,)

    def product_of(factor: n.Term) -> Polynomial:
        if (opened := product(expand(factor, inside), index, low, high, context)) is not None:
            return opened
        whole = n.Product(term.variable, term.low, term.high, factor)
        return expand(unopened(whole, context.session.products), context)

    return [tidied for monomial in context.product(map(product_of, factors)) for tidied in context.tidy(monomial)]
