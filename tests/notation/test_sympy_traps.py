"""What SymPy's own binders and relations get wrong, and what is assumed of those that are kept."""

import itertools
import random

import pytest
import sympy

from symbpg import SymbpgError, check
from symbpg.notation import *


def test_a_bound_index_is_not_free():
    assert Sum(r[k], (k, t, j)).free_symbols == {t, j}
    assert Sum(r[k], (k, 0, k)).free_symbols == {k}


def test_subs_does_not_capture():
    renamed = Sum(r[k] * r[t], (k, 0, t)).subs(t, k)
    inner = renamed.variable
    assert inner != k and renamed == Sum(r[inner] * r[k], (inner, 0, k))
    assert Sum(r[k], (k, 0, k)).subs(k, 2) == Sum(r[k], (k, 0, 2))


def test_simplify_leaves_a_free_index_outside_the_sum():
    product = r[k] * Sum(r[k], (k, 0, t))
    assert sympy.simplify(product) == product


@pytest.mark.parametrize("attempt", [lambda: G(t).subs(gamma, 1), lambda: J.subs(T, 3), lambda: J.diff(theta)])
def test_what_sympy_cannot_see_is_refused_not_ignored(attempt):
    with pytest.raises(SymbpgError):
        attempt()


def test_the_policy_is_part_of_an_expectation():
    assert E(r[t]) != E(r[t], under=mu) != E(r[t], under=Policy("ref"))


def test_relations_stay_unevaluated():
    assert Eq(T, oo).args == (T, oo)
    with pytest.raises(SymbpgError):
        bool(Eq(t, t))


def test_nested_minima_keep_their_value_when_sympy_rewrites_them():
    rng = random.Random(0)
    leaves = [r[0], r[1], r[2], sympy.Integer(0), sympy.Integer(1)]

    def tree(depth):
        if depth == 0 or rng.random() < 0.2:
            leaf = rng.choice(leaves)
            return leaf, lambda values: leaf.xreplace(values)
        built, plain = rng.choice([(Min, min), (Max, max)])
        parts = [tree(depth - 1) for _ in range(2)]
        return built(*(part for part, _ in parts)), lambda values: plain(value(values) for _, value in parts)

    for _ in range(25):
        expression, value = tree(3)
        for numbers in itertools.permutations([-1, Rational(1, 2), 2]):
            values = dict(zip(leaves, map(sympy.sympify, numbers), strict=False))
            assert expression.xreplace(values) == value(values)


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: G[0], r"write G\(time\)"),
        (lambda: pi(a, s), r"a\[t\], or the variable u"),
        (lambda: check(J <= 1), "relation="),
    ],
)
def test_a_newcomer_s_slip_is_told_what_to_write(slip, advice):
    with pytest.raises(SymbpgError, match=advice):
        slip()
