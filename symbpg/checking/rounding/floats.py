"""What a Python float may stand for: how far rounding can have moved it, and the exact number that it looks like.

`0.95 - 0.9` is 0.04999999999999993, which lies within its margin of 1/20. SymPy turns `sqrt(0.5 * X)` into
`0.707106781186548 * sqrt(X)`, and that number lies within its margin of `sqrt(1/2)`.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

import sympy

from symbpg.rationals import is_typed, simple_fraction

DOUBLE_BITS, SINGLE_BITS = 53, 24
ROUNDINGS = 8
SHORT_DIGITS = 14
COMPUTED_ERROR = Fraction(1, 10**10)
"""Relative. It leaves room for a cancellation of six digits, as in `1 / (1 - 0.999999)`."""
LARGEST_RESIDUE = Fraction(1, 2**44)
MOST_DIGITS = 5
LARGEST_DENOMINATOR = 1000
HIGHEST_POWER = 1000


def margin(number: sympy.Float) -> Fraction:
    """How far from `number` the value may lie that its author meant. No gap within it refutes a claim."""
    is_short = is_typed(float(number), SHORT_DIGITS)
    return max(_likely_error(number), Fraction(0) if is_short else abs(Fraction(float(number))) * COMPUTED_ERROR)


def _likely_error(number: sympy.Float) -> Fraction:
    """A few roundings. Even a short decimal may have had one: `1 - 0.5**60` is 1.0."""
    exact = abs(Fraction(float(number)))
    errors: list[Fraction] = [exact * ROUNDINGS / 2 ** min(number._prec, DOUBLE_BITS)]
    if not is_typed(float(number), SHORT_DIGITS):
        errors += [exact / 2**SINGLE_BITS] if exact.numerator.bit_length() <= SINGLE_BITS else []
        # What a cancellation leaves, as of 0.1 * 3 - 0.3, ends at the last bit of the numbers that cancelled.
        errors += [residue] if (residue := Fraction(ROUNDINGS, exact.denominator)) <= LARGEST_RESIDUE else []
    return max(errors)


def meant(number: sympy.Float) -> sympy.Expr | None:
    """A simple number, or a root, logarithm, exponential or power of one, that would round to about this."""
    value, reach = float(number), _likely_error(number)
    if is_typed(value) and number._prec >= DOUBLE_BITS:
        return sympy.Rational(simple_fraction(value))
    near = (form for form in _forms(abs(value)) if abs(float(form) - abs(value)) <= reach)
    found = next(chain(near, _powers(abs(value))), None)
    return found if found is None or value > 0 else -found


def _forms(value: float) -> Iterator[sympy.Expr]:
    yield from (sympy.S.Zero, *_simple(value))
    if not 1e-100 < value < 1e100:
        return
    yield from map(sympy.sqrt, _simple(value**2))
    yield from map(sympy.exp, _simple(math.log(value)))
    if value < math.log(LARGEST_DENOMINATOR**2):
        yield from map(sympy.log, _simple(math.exp(value)))
        yield from (-sympy.log(base) for base in _simple(math.exp(-value)) if base)


def _powers(value: float) -> Iterator[sympy.Expr]:
    """Python's `0.99**100` is the power of the float nearest to 0.99, whose error it multiplies."""
    for power in range(2, HIGHEST_POWER + 1):
        base = round(value ** (1 / power), MOST_DIGITS - 1)
        if base != 1 and math.isclose(base**power, value, rel_tol=power * ROUNDINGS / 2**DOUBLE_BITS):
            yield sympy.Rational(str(base)) ** power


def _simple(value: float) -> list[sympy.Rational]:
    """The nearest fraction with a small denominator, and the nearest short decimal."""
    nearest = Fraction(value).limit_denominator(LARGEST_DENOMINATOR), Fraction(f"{value:.{MOST_DIGITS}g}")
    return list(map(sympy.Rational, nearest))
