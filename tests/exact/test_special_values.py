"""Claims on one model that fail, or apply, only at special values of its symbols."""

import pytest
import sympy

from symbpg import MDP, Sigmoid, check
from symbpg.errors import RangeError
from symbpg.models import bandit, short_corridor
from symbpg.notation import *

c, q, w = sympy.symbols("c q w")
# It pays 1, -1, 1, ..., so J = 1/(1 + γ).
alternating = MDP([[[0, 1]], [[1, 0]]], [[1], [-1]], horizon=oo)
sigmoid_coin = bandit([1, 0], gamma=1, policy=Sigmoid([w]))
one_or_two = MDP([[[1]]], [[{1: q, 2: 1 - q}]], horizon=1, gamma=1)
up_to_two = MDP([[[1]]], [[{1: q, 0: c, 2: 1 - q - c}]], horizon=1, gamma=1)


@pytest.mark.parametrize(
    ("lhs", "relation", "rhs", "model", "where"),
    [
        (J, ">=", 0.501, alternating, ()),
        (J, ">=", 0.50000001, alternating, ()),
        # The best value is -6 - 4√2 = -11.65685.
        (J, "<=", -11.657, short_corridor(), ()),
        (J, "<=", 0.999999, sigmoid_coin, ()),
        (c, "==", 17, sigmoid_coin, Eq(c**2, 289)),
        # Only at c = 17 does the reward not tell the action.
        (E(E(indicator(Eq(a[0], 0)), given=r[0]) ** 2), "==", 0.5, bandit([c, 17], gamma=1, policy=[[0.5, 0.5]]), ()),
    ],
)
def test_a_claim_that_fails_in_a_narrow_range_is_refuted(lhs, relation, rhs, model, where):
    assert check(lhs, rhs, relation=relation, on=model, where=where).status == "refuted"


def test_the_sharp_bound_stands():
    assert check(J, 0.5, relation=">=", on=alternating).status == "proved"
    assert check(J, -11.656, relation="<=", on=short_corridor()).status != "refuted"


@pytest.mark.parametrize(
    ("lhs", "rhs", "model", "status"),
    [
        (J, 1, one_or_two, "proved"),
        (J, 2, one_or_two, "refuted"),
        (Var(r[0]), J * (1 - J), up_to_two, "proved"),
        (J, 1, up_to_two, "refuted"),
    ],
)
def test_a_hypothesis_may_need_a_symbolic_probability_to_be_0(lhs, rhs, model, status):
    assert check(lhs, rhs, on=model, where=binary(r[0])).status == status


def test_a_hypothesis_that_no_probability_can_save_is_refused():
    with pytest.raises(RangeError, match="fails on this model"):
        check(J, 1, on=one_or_two, where=binary(r[0] + 5))


@pytest.mark.parametrize("where", [lam > 0, Eq(grad(J) * lam, 0), ForAll(theta, lam * J >= 0)])
def test_a_hypothesis_does_not_straighten_a_free_policy(where):
    curvature = grad(grad(E(Function("f")(a[0]))))
    assert check(curvature, 0, where=where, on=bandit([1, 0]), method="summation").status != "proved"
