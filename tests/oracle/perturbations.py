"""Numbers with nilpotent parts, from which the enumerator reads derivatives.

Under nested gradients along d₀, d₁, ..., θ is moved by ε₀ d₀ + ε₁ d₁ + ..., where each ε squares to 0.
A number that no ε reaches stays a plain `Fraction`.
"""

import itertools
from fractions import Fraction
from math import factorial, prod

import mpmath

from symbpg.errors import UndefinedError

PRECISE = mpmath.mp.clone()
PRECISE.prec = 256
ROUNDING = Fraction(1, 10**50)
"""Numbers this close are taken as equal: log, exp and roots are rounded, some twenty digits further down."""


class BeyondOracle(Exception):
    """The enumerator cannot tell: the work is too large, or a world does not hold what is asked."""


class Perturbed:
    """`parts[mask]` multiplies the product of the ε whose bits are set in `mask`."""

    def __init__(self, parts):
        self.parts = parts

    def __add__(self, other):
        total = dict(self.parts)
        for mask, part in parts_of(other).items():
            total[mask] = total[mask] + part if mask in total else part
        return Perturbed(total)

    def __mul__(self, other):
        total = {}
        for mask, part in self.parts.items():
            for other_mask, other_part in parts_of(other).items():
                if not mask & other_mask:
                    both = mask | other_mask
                    total[both] = total[both] + part * other_part if both in total else part * other_part
        return Perturbed(total)

    __radd__ = __add__
    __rmul__ = __mul__


def parts_of(number):
    return number.parts if isinstance(number, Perturbed) else {0: number}


def plain(number):
    return number.parts[0] if isinstance(number, Perturbed) else number


def perturbed(derivative, moves):
    """A smooth function of θ at the moved θ, from `derivative(axes)`, its partial derivative in those coordinates."""
    if not moves:
        return derivative(())

    def along(chosen):
        steps = itertools.product(*([(axis, step) for axis, step in enumerate(move) if step] for move in chosen))
        return sum(prod(s for _, s in each) * derivative(tuple(sorted(axis for axis, _ in each))) for each in steps)

    masks = range(2 ** len(moves))
    return Perturbed({mask: Fraction(along([m for bit, m in enumerate(moves) if mask >> bit & 1])) for mask in masks})


def slope(number, depth):
    """What multiplies ε_depth, the innermost ε."""
    bit = 1 << depth
    parts = {mask ^ bit: part for mask, part in parts_of(number).items() if mask & bit}
    return Perturbed(parts) if len(parts) > 1 else parts.get(0, Fraction(0))


def sign(number):
    value = plain(number)
    return 0 if abs(value) < ROUNDING else 1 if value > 0 else -1


def minus(left, right):
    return left + -1 * right


def same(left, right):
    """Whether they are equal, derivatives included."""
    return all(sign(part) == 0 for part in parts_of(minus(left, right)).values())


def power(base, exponent):
    if isinstance(exponent, Perturbed):
        return exp(exponent * log(base))
    if exponent.denominator == 1 and exponent >= 0:
        return prod([base] * int(exponent), start=Fraction(1))
    return _taylor(base, lambda x, n: prod(exponent - m for m in range(n)) * _plain_power(x, exponent - n))


def log(number):
    if sign(number) <= 0:
        raise UndefinedError("the logarithm of a number that is not positive")
    return _taylor(number, lambda x, n: -factorial(n - 1) / Fraction(-x) ** n if n else _rounded(PRECISE.log, x))


def exp(number):
    if abs(plain(number)) > 60:
        raise BeyondOracle("the rounding of this exponential would pass the tolerance")
    return _taylor(number, lambda x, _: _rounded(PRECISE.exp, x))


def asin(number):
    if abs(plain(number)) > 1 or (abs(plain(number)) == 1 and not same(number, plain(number))):
        raise UndefinedError("the arcsine of a number outside [-1, 1], or its slope at an end")
    if same(number, plain(number)):
        return _rounded(PRECISE.asin, Fraction(plain(number)))
    return _taylor(number, lambda x, n: _rounded(lambda at: PRECISE.diff(PRECISE.asin, at, n), Fraction(x)))


def _taylor(number, derivative):
    """f(number), from `derivative(x, n)`, the n-th derivative of f at x."""
    x = plain(number)
    total, step = derivative(x, 0), 1
    for n in range(1, max(parts_of(number)).bit_count() + 1):
        step = step * minus(number, x)
        total = total + step * (Fraction(derivative(x, n)) / factorial(n))
    return total


def _plain_power(base, exponent):
    if sign(base) == 0:
        if exponent < 0:
            raise UndefinedError("a division by zero")
        return Fraction(0)
    if exponent.denominator == 1:
        return Fraction(base) ** int(exponent)
    if base < 0:
        raise UndefinedError("a root of a negative number")
    return _rounded(PRECISE.power, base, exponent)


def rounded_fraction(expression):
    """Of an irrational SymPy number."""
    return Fraction(*map(int, mpmath.libmp.to_rational(expression.evalf(80)._mpf_)))


def _rounded(function, *arguments):
    value = function(*(PRECISE.mpf(argument.numerator) / argument.denominator for argument in arguments))
    return Fraction(*map(int, mpmath.libmp.to_rational(value._mpf_)))
