"""A bound callable that gets an argument with symbols is read as a formula, or refused."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy

from symbpg import check, evaluate
from symbpg.errors import ModelError
from symbpg.models import bandit
from symbpg.notation import *

c, p = sympy.symbols("c p")
f = Function("f")
coin = bandit([1, 0], gamma=1, policy=[[p, 1 - p]])


def one_at_one(z):
    try:
        return int(z == 1)
    except TypeError:
        return 0


class OneAtFractions:
    def __call__(self, z):
        return int(isinstance(z, Fraction))


def exponential(z):
    return sympy.exp(z)


def geometric_sum(z, terms=2):
    return sum(exponential(z) ** power for power in range(terms))


@pytest.mark.parametrize(
    "function",
    [
        lambda z: 0 if sympy.sin(z - 170) else 1,
        lambda z: int(str(z) == "170"),
        lambda z: int(f"{z}" == "170"),
        lambda z: int(type(z) is int and z == 170),
        lambda z: int(isinstance(z, int) and z == 170),
        lambda z: int(z > 170),
        lambda z: {170: 1}.get(z, 0),
    ],
)
def test_a_function_that_is_not_0_at_one_far_value_is_not_proved_to_be_0(function):
    with pytest.raises(ModelError, match="which has symbols"):
        check(f(c), 0, on=coin.bind(f=function))


@pytest.mark.parametrize("function", [one_at_one, OneAtFractions(), lambda z: sympy.degree(z), math.exp])
def test_what_is_no_formula_has_no_closed_form(function):
    with pytest.raises(ModelError, match="which has symbols"):
        evaluate(f(c), on=coin.bind(f=function))


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (geometric_sum, 1 + exp(c)),
        (sympy.exp, exp(c)),
        (sympy.Lambda(p, p**2), c**2),
        (functools.partial(lambda power, z: z**power, 3), c**3),
        (lambda z: 0.1 * z + Fraction(1, 2) * z + Rational(1, 5) * z + np.float64(0.2) * z, c),
        (lambda z: Max(z, 0) - abs(-z), Max(c, 0) - Abs(c)),
    ],
)
def test_arithmetic_and_sympys_functions_make_a_formula(function, formula):
    assert check(f(c), formula, on=coin.bind(f=function)).status == "proved"


def test_an_argument_without_symbols_may_be_tested_beside_one_with():
    model = coin.bind(f=lambda action, z: z if action == 0 else 2 * z)
    assert evaluate(E(f(a[0], c)), on=model) == p * c + (1 - p) * 2 * c
