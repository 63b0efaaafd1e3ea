"""Polynomials in a pass rate p, of any degree, compared by their Bernstein coefficients.

With q = 1 - p, a term p^a·q^b times (p + q)^(n-a-b) is Σ_j C(n-a-b, j)·p^(a+j)·q^(n-a-j). Once all terms have one
degree n, the coefficients of each p^j·q^(n-j) must cancel. For pass@K that is C(N, j)·C(N-j, K)/C(N, K) = C(N-K, j).
"""

from collections import defaultdict
from collections.abc import Iterator
from math import floor

from symbpg.errors import UnsupportedError
from symbpg.prover.comparing.cancellation import leftovers
from symbpg.prover.comparing.factorials import factorials
from symbpg.prover.forms.atoms import (
    BinomialAtom,
    FactorialAtom,
    FunctionAtom,
    FunctionName,
    PassRateAtom,
    PowerAtom,
    StartAtom,
    rate_in,
)
from symbpg.prover.forms.binomials import binomial
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom, Guard, Sort
from symbpg.prover.forms.monomials import Monomial, Polynomial
from symbpg.terms.affine import Affine
from symbpg.terms.nodes import GROUP_SIZE

LONGEST_UNROLLED = 200

Powers = dict[PassRateAtom, tuple[Affine, Affine]]
"""For each pass rate, the exponents of p and of q."""


def has_equal_coefficients(polynomial: Polynomial, context: Context) -> bool:
    """Whether it is 0, by these coefficients and by the factorials in its binomial coefficients."""
    if not any(rate_in(atom) or isinstance(atom, BinomialAtom) for monomial in polynomial for atom in monomial.factors):
        return False
    terms = _with_every_rate([_powers(monomial) for monomial in polynomial], context)
    if (degree := _common_degree(terms, context)) is None:
        return False
    raised = [term for monomial, powers in terms for term in _raised(monomial, powers, degree, context)]
    is_numeric = not any(power.coefficients for _, powers in raised for power in powers.values())
    basis = [_by_factorials(m).with_atoms(*(_basis(*pair, is_numeric) for pair in own.items())) for m, own in raised]
    try:
        rest = leftovers([tidied for monomial in basis for tidied in context.tidy(monomial)], context)
        if rest and leftovers([_term_by_term(monomial) for monomial in rest], context):
            return False
    except UnsupportedError:
        return False
    context.session.use("bernstein")
    return True


def _powers(monomial: Monomial) -> tuple[Monomial, Powers]:
    """Without its whole powers of rates. A sealed divisor stays, and so does a root."""
    powers: Powers = defaultdict(lambda: (Affine(), Affine()))
    for atom, n in list(monomial.factors.items()):
        rate, own = rate_in(atom), atom.exponent if isinstance(atom, PowerAtom) else Affine() + 1
        if rate is None or atom.guard is Guard.SEALED or not isinstance(own, Affine):
            continue
        if n % 1 and own.coefficients:
            continue
        monomial = monomial.with_factors([(atom, -floor(n))])
        a, b = powers[key := PassRateAtom(rate.policy, rate.start)]
        powers[key] = (a + own * floor(n), b) if isinstance(rate, PassRateAtom) else (a, b + own * floor(n))
    return monomial, dict(powers)


def _with_every_rate(terms: list[tuple[Monomial, Powers]], context: Context) -> list[tuple[Monomial, Powers]]:
    """Each term with each rate, if only to the power 0. One that sums over too few starts gains Σ_x p0(x) = 1."""
    free = {rate: None for m, powers in terms for rate in powers if m.variables.isdisjoint(rate.leaves)}
    summed = {rate.policy: None for m, powers in terms for rate in powers if rate not in free}
    most = max(len(_starts(monomial)) for monomial, _ in terms) if summed else 0
    result = []
    for monomial, powers in terms:
        while len(_starts(monomial)) < most:
            start = context.session.variable(Sort.STATE)
            monomial = monomial.binding(start).with_atoms(StartAtom(start))
        rates = [*free, *(PassRateAtom(policy, start.state) for policy in summed for start in _starts(monomial))]
        result.append((monomial, dict.fromkeys(rates, (Affine(), Affine())) | powers))
    return result


def _starts(monomial: Monomial) -> list[StartAtom]:
    return [atom for atom in monomial.factors if isinstance(atom, StartAtom) and atom.state in monomial.variables]


def _common_degree(terms: list[tuple[Monomial, Powers]], context: Context) -> Affine | None:
    degrees = [(a + b, monomial) for monomial, powers in terms for a, b in powers.values()]
    size = Affine.of(GROUP_SIZE.name).substitute(context.session.fixed)
    own = {degree for degree, monomial in degrees if degree.names.isdisjoint(monomial.sums)}
    limits = {
        bound + degree for degree, m in degrees for bound in m.region if (bound + degree).names.isdisjoint(m.sums)
    }
    for candidate in (*sorted(own), *sorted(limits - own), size, Affine()):
        if all(context.given(monomial.region).implies(candidate - degree) for degree, monomial in degrees):
            return candidate
    return None


def _raised(
    monomial: Monomial, powers: Powers, degree: Affine, context: Context
) -> list[tuple[Monomial, dict[Atom, Affine]]]:
    """Its terms of that degree, each with the exponent of each p."""
    terms: list[tuple[Monomial, dict[Atom, Affine]]] = [(monomial, {})]
    for rate, (a, b) in powers.items():
        steps = list(_binomial_terms(degree - a - b, context))
        context.session.spend(len(terms) * len(steps))
        terms = [(term.times(ways), {**own, rate: a + j}) for term, own in terms for j, ways in steps]
    return terms


def _binomial_terms(gap: Affine, context: Context) -> Iterator[tuple[Affine, Monomial]]:
    if not gap.coefficients and gap.constant <= LONGEST_UNROLLED:
        yield from ((Affine() + j, ways) for j in range(gap.constant + 1) for ways in binomial(gap, Affine() + j))
    else:
        j = Affine.of(index := context.session.fresh("j"))
        yield from ((j, ways.summed(index)) for ways in binomial(gap, j))


def _basis(rate: Atom, exponent: Affine, is_numeric: bool) -> Atom:
    """p^exponent·q^(degree - exponent). Numbers are quicker to compare as parts of names."""
    if is_numeric:
        return FunctionAtom(FunctionName(f"bernstein#{exponent.constant}"), (rate,))
    return FunctionAtom(FunctionName("bernstein#"), (rate, exponent))


def _by_factorials(monomial: Monomial) -> Monomial:
    for atom, n in monomial.factors.items():
        match atom:
            case BinomialAtom(top, bottom) if n % 1 == 0:
                parts = [(FactorialAtom(top), n), (FactorialAtom(bottom), -n), (FactorialAtom(top - bottom), -n)]
                monomial = monomial.without(atom).with_factors(parts).within([bottom, top - bottom])
    return monomial


def _term_by_term(monomial: Monomial) -> Monomial:
    """Sums with no closed form may still have equal terms. Any function of an index, 1 included, may weigh them."""
    loose = {name for argument in factorials(monomial) for name in argument.names}.intersection(monomial.sums)
    for form in (leaf for atom in monomial.factors if not isinstance(atom, FactorialAtom) for leaf in atom.leaves):
        # Each parameter of the shape fixes one index. That of a raised degree was summed last.
        own = [index for index in monomial.sums if index in loose and isinstance(form, Affine) and index in form.names]
        loose.difference_update(own[-1:])
    return monomial.with_atoms(*(FunctionAtom(FunctionName("one#"), (Affine.of(i),)) for i in sorted(loose)))
