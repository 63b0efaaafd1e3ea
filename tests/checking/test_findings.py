import pytest
import sympy

from symbpg import check
from symbpg.notation import *

v = Function("v")
scores = Sum(score(j), (j, 0, T - 1))
mean_return = Sum(rollout(k, G(0)), (k, 0, N - 1)) / N


def update(weight):
    return E(Sum(score(t) * weight, (t, 0, T - 1)))


def found(verdict, kind):
    return [str(finding) for finding in verdict.findings if finding.kind == kind]


@pytest.mark.parametrize(
    ("rhs", "factor"),
    [
        (E(rollout(0, scores) * (rollout(0, G(0)) - mean_return)), (N - 1) / N),
        (update(G(0) / T), 1 / T),
        (update(-2 * G(0)), -2),
        (update(G(0)) + lam * update(gamma**t * G(t)), 1 + lam),
        (update(G(0)) * Sum(gamma**k, (k, 0, T - 1)), (1 - gamma**T) / (1 - gamma)),
        (update(G(0)) * Sum(k, (k, 0, T - 1)), T * (T - 1) / 2),
    ],
)
def test_the_factor(rhs, factor):
    assert sympy.cancel(check(grad(J), rhs).factor - factor) == 0


@pytest.mark.parametrize("rhs", [update(G(t)), 0, Symbol("c") * grad(J), Min(T, 20) * grad(J), grad(J)], ids=str)
def test_no_factor(rhs):
    assert check(grad(J), rhs).factor is None


def test_a_dropped_discount():
    verdict = check(grad(J), update(G(t)))
    assert {"It is proved when γ = 1.", "It is proved when T = 1."} == set(found(verdict, "condition"))
    assert found(verdict, "nearby") == ["It is proved with the factor γ^t in the sum over t."]
    assert "(1 - γ^t)" in found(verdict, "bias")[0]
    (downhill,) = (finding.example for finding in verdict.findings if finding.kind == "downhill")
    assert downhill.lhs * downhill.rhs < 0


@pytest.mark.parametrize(
    ("lhs", "rhs", "where", "words"),
    [
        (grad(J), E(Sum(grad(pi(a[t], s[t])) * G(0), (t, 0, T - 1))), (), "∇log π(a_t|s_t) in place of ∇π(a_t|s_t)"),
        (grad(J), update(Sum(gamma**k * r[k], (k, t + 1, T - 1))), (), "k running from t to T - 1"),
        (grad(J), update(gamma**t * (r[t] + gamma * v(s[t + 1]))), (), "V_{t+1}(s_{t+1}) in place of v(s_{t+1})"),
        (E(r[k] * score(t)), 0, k <= t, "k < t in place of k ≤ t"),
    ],
)
def test_the_nearby_claim(lhs, rhs, where, words):
    assert words in found(check(lhs, rhs, where=where), "nearby")[0]


def test_on_policy_data_mends_a_missing_ratio():
    assert "It is proved when μ = π." in found(check(J, E(G(0), under=mu)), "condition")


def test_a_positive_multiple_never_points_downhill():
    assert found(check(grad(J), update(G(0) / T)), "downhill") == []


def test_a_factor_between_sums_of_logarithms():
    assert check(E(log(pi(a[0], s[0]))), E(log(pi(a[0], s[0]) ** 3))).factor == 3


def test_sums_of_exponentials_in_no_constant_ratio():
    assert check(E(exp(r[0])), exp(E(r[0]))).factor is None


def test_a_factor_is_not_claimed_at_its_pole():
    factor, bias = (str(finding) for finding in check((1 - gamma) * J, J).findings[:2])
    assert factor.endswith("unless γ - 1 = 0.") and bias == "The right side minus the left is γ J."


def test_a_condition_at_one_state_is_named_first():
    verdict = check(Sum(p0(y) * v(y), (y, States)) + v(x), J + V(0, x), where=Eq(v(x), V(0, x)))
    assert verdict.findings[0].kind == "everywhere" and "for all x" in str(verdict.findings[0])


def test_a_condition_at_one_theta_is_named_first():
    verdict = check(grad(v(theta, x)), grad(V(0, x)), where=Eq(v(theta, x), V(0, x)))
    assert verdict.findings[0].kind == "everywhere" and "present θ" in str(verdict.findings[0])


def test_a_condition_that_does_not_help_everywhere_is_not_named():
    assert not found(check(v(x), 2 * V(0, x), where=Eq(v(x), V(0, x))), "everywhere")


def test_a_bound_gets_the_constant_that_it_needs():
    # A fair coin has variance 1/4, and nothing in [0, 1] has more.
    verdict = check(Var(r[0]), Rational(1, 5), relation="<=", where=(Always(r[t] >= 0), Always(r[t] <= 1)))
    assert found(verdict, "constant") == ["On this model the constant 1/5 must be at least 1/4."]
    assert found(verdict, "nearby") == ["It is proved with 1/4 in place of 1/5."]


def test_a_bound_gets_its_missing_horizon():
    c = Symbol("c")
    verdict = check(Abs(V(x)), c, relation="<=", where=(Eq(T, oo), ForAll((y, u), Abs(reward(y, u)) <= c)))
    assert found(verdict, "nearby") == ["It is proved with the factor 1/(1 - γ) on c."]


def test_a_bound_gets_its_missing_sign():
    assert "It is proved when r_t ≥ 0 always." in found(check(E(r[0]), J, relation="<="), "condition")


def test_no_edit_is_offered_that_only_empties_a_sum():
    verdict = check(E(Sum(r[j], (j, 0, T - 1))), 0, where=Eq(T, 1))
    assert not any("running from" in words for words in found(verdict, "nearby"))


def test_a_sum_that_lacks_one_term_is_off_by_that_term():
    verdict = check(Sum(r[k], (k, t, T - 1)), Sum(r[j], (j, t + 1, T - 1)))
    assert "The right side minus the left is -r_t." in map(str, verdict.findings)


def test_a_forgotten_mean_is_found():
    verdict = check(grad(J), Sum(gamma**t * score(t) * G(t), (t, 0, T - 1)))
    assert "It is proved with E around the right side." in map(str, verdict.findings)
