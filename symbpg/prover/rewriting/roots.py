"""Roots of numbers and of index expressions, and powers of a pass rate, in one form: √12 is 2·√3."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor

from flint import fmpz

from symbpg.prover.forms.atoms import Exponent, IndexAtom, PowerAtom, PrimeAtom, RateAtom
from symbpg.prover.forms.binomials import rate_power
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, of_scalar
from symbpg.prover.rewriting.graph import FactorGraph
from symbpg.terms.affine import Affine

TRIAL_PRIMES = 100


def primes_of(number: Fraction) -> Iterator[tuple[PrimeAtom, int]]:
    """A positive number's factors, with their exponents. A large one may be left whole."""
    for part, sign in ((number.numerator, 1), (number.denominator, -1)):
        for prime, times in fmpz(part).factor(TRIAL_PRIMES):
            yield PrimeAtom(int(prime)), sign * int(times)


def root_of(number: Fraction, exponent: Exponent) -> Monomial:
    """A power of a positive number, as a fraction times roots of primes."""
    result = UNIT
    for prime, times in primes_of(number):
        whole, rest = divmod(exponent * times, 1)
        result = result.times(of_scalar(_base(prime), whole)).with_factors([(prime, rest)])
    return result


def _base(atom: PrimeAtom | IndexAtom) -> Affine:
    return Affine() + atom.prime if isinstance(atom, PrimeAtom) else atom.value


def proper_roots(graph: FactorGraph, context: Context) -> Polynomial | None:
    """k^(3/2) = k·√k, so that each root of an index expression or of a prime has an exponent between 0 and 1.

    The base is not negative, and where it is 0 so is the monomial.
    """
    numbers: list[IndexAtom | PrimeAtom] = [*graph.atoms(IndexAtom), *graph.atoms(PrimeAtom)]
    for atom in numbers:
        base, exponent, monomial = _base(atom), graph.monomial.factors[atom], graph.monomial
        if not 0 < exponent < 1:
            return [monomial.with_factors([(atom, -floor(exponent))]).times(of_scalar(base, floor(exponent)))]
        if not context.given(monomial.region).implies(base - 1):
            return context.tidy(monomial.within([base - 1]))
        if isinstance(atom, IndexAtom) and not base.coefficients:
            return [monomial.without(atom).times(root_of(Fraction(base.constant), exponent))]
    return None


def merged_powers(graph: FactorGraph, context: Context) -> Polynomial | None:
    """p^a·p^b = p^(a+b), unless one is a divisor that is sealed."""
    monomial = graph.monomial
    exponents: dict[RateAtom, dict[Atom, Affine]] = {}
    for atom in graph.atoms(PowerAtom):
        match atom.base, atom.exponent, monomial.factors[atom]:
            case RateAtom() as rate, Affine() as exponent, times if not atom.guard and times % 1 == 0:
                exponents.setdefault(rate, {})[atom] = exponent * int(times)
    for rate, own in exponents.items():
        if len(own) > 1:
            return [monomial.without(*own).times(rate_power(rate, sum(own.values(), Affine())))]
    return None
