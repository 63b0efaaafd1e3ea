"""Binomial coefficients, and powers of a pass rate.

C(N, 2) becomes the scalar N·(N - 1)/2. C(N, k) stays an atom, in the region 0 ≤ k ≤ N.
"""

from fractions import Fraction
from math import comb, factorial

from symbpg.prover.forms.atoms import BinomialAtom, PowerAtom
from symbpg.prover.forms.items import Atom
from symbpg.prover.forms.monomials import UNIT, Monomial, Polynomial, constant, of_atom
from symbpg.terms.affine import Affine

MOST_FALLING_FACTORS = 4
LARGEST_TOP = 10_000


def binomial(top: Affine, bottom: Affine) -> Polynomial:
    """The number of ways to choose `bottom` of `top` things, which is 0 unless 0 <= bottom <= top."""
    inside = [bottom, top - bottom]
    if any(not bound.coefficients and bound.constant < 0 for bound in inside):
        return []
    if not top.coefficients and not bottom.coefficients and top.constant <= LARGEST_TOP:
        return constant(comb(top.constant, bottom.constant))
    for few in inside:
        if not few.coefficients and few.constant <= MOST_FALLING_FACTORS:
            falling = ((top - drop, Affine() + 1) for drop in range(few.constant))
            return [UNIT.with_scalars(falling).scaled(Fraction(1, factorial(few.constant))).within(inside)]
    return [of_atom(BinomialAtom(top, bottom)).within(inside)]


def rate_power(rate: Atom, exponent: Affine) -> Monomial:
    if exponent.coefficients:
        return of_atom(PowerAtom(rate, exponent))
    return of_atom(rate, exponent.constant)
