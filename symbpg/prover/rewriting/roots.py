"""Roots of numbers and of index expressions, and powers of a pass rate, in one form: √12 is 2·√3."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor
from typing import cast

from flint import fmpz

from symbpg.prover.forms.atoms import Atom, Exponent, rate_in
from symbpg.prover.forms.binomials import rate_power
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.kinds import Kind
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, of_scalar
from symbpg.prover.rewriting.rules import Network
from symbpg.terms.affine import Affine

TRIAL_PRIMES = 100


def primes_of(number: Fraction) -> Iterator[tuple[Atom, int]]:
    """A positive number's factors, with their exponents. A large one may be left whole."""
    for part, sign in ((number.numerator, 1), (number.denominator, -1)):
        for prime, times in fmpz(part).factor(TRIAL_PRIMES):
            yield Atom(Kind.PRIME, int(prime), ()), sign * int(times)


def root_of(number: Fraction, exponent: Exponent) -> Monomial:
    """A power of a positive number, as a fraction times roots of primes."""
    result = UNIT
    for prime, times in primes_of(number):
        whole, rest = divmod(exponent * times, 1)
        result = result.times(of_scalar(_base(prime), whole)).with_factors([(prime, rest)])
    return result


def _base(atom: Atom) -> Affine:
    return Affine() + atom.name if isinstance(atom.name, int) else cast(Affine, atom.args[0])


def proper_roots(network: Network, context: Context) -> Polynomial | None:
    """k^(3/2) = k·√k, so that each root of an index expression or of a prime has an exponent between 0 and 1.

    The base is not negative, and where it is 0 so is the monomial.
    """
    for atom in network.atoms(Kind.NUMBER, Kind.PRIME):
        base, exponent, monomial = _base(atom), network.monomial.factors[atom], network.monomial
        if not 0 < exponent < 1:
            return [monomial.with_factors([(atom, -floor(exponent))]).times(of_scalar(base, floor(exponent)))]
        if not context.given(monomial.region).implies(base - 1):
            return context.tidy(monomial.within([base - 1]))
        if atom.kind is Kind.NUMBER and not base.coefficients:
            return [monomial.without(atom).times(root_of(Fraction(base.constant), exponent))]
    return None


def merged_powers(network: Network, context: Context) -> Polynomial | None:
    """p^a·p^b = p^(a+b), unless one is a divisor that is sealed."""
    monomial, powers = network.monomial, {}
    for atom in network.atoms(Kind.POWER):
        if (rate := rate_in(atom)) is not None and not atom.guard and monomial.factors[atom] % 1 == 0:
            powers[atom] = rate
    for rate in powers.values():
        own = [atom for atom in powers if powers[atom] == rate]
        if own[1:]:
            total = sum((atom.exponent * int(monomial.factors[atom]) for atom in own), Affine())
            return [monomial.without(*own).times(rate_power(rate, total))]
    return None
