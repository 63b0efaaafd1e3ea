"""False claims that one slip in the kernel would prove, and true ones that one slip would lose."""

from random import Random

import pytest

from symbpg.prover import prove
from tests.prover.textbook import Written, points_confirmed, violation

FALSE = (
    "Product(f(s[j], s[0]), (j, 0, t)) == Product(f(s[j], s[j]), (j, 0, t))",
    "Sum(indicator(2 * k <= t), (k, 0, t)) == t + 1",
    "E(f(a[t], r[t], s[t + 1])) == E(g(a[t], r[t], s[t + 1]))",
    "E(done(t) * Product(score(j), (j, t, T - 1))) == E(done(t))",
    "f(x) ** b(t) == f(x)",
    "log(2 * pi(u, x)) + log(pi(u, x) / 4) == 2 * log(pi(u, x))",
    "Product(f(s[j + 1]), (j, 1, t)) == f(s[2]) * Product(f(s[j]), (j, 1, t + 1)) where t >= 1",
    "Product(r[j + 1], (j, 0, t)) == Product(r[j], (j, 1, t - 1)) where t >= 2, t < T - 1",
    "exp(Sum(log(f(x) ** 2), (k, 0, 0)) / 2) == f(x)",
    "indicator(r[t] + 1 > 0) == 1 where r[t] < 0",
    "E(score(T - 1) * Product(f(s[j], r[j + 1]), (j, 0, T - 2))) == 0",
    "E(done(t), under=mu) == E(done(t))",
)

# The comment gives a model on which the sums converge, but not to the right side.
FALSE_FOR_EVER = (
    "E(steps_((-1) ** t * (f(s[t]) + f(s[t + 1])))) == E(f(s[0]))",  # f(s[t]) = (-1)**t
    # A lazy walk round three states, from a uniform start. f is 1 from each state to the next, and pi is uniform.
    "E(steps_(steps_((f(s[t], s[k]) - f(s[k], s[t])) * pi(a[t], s[t]) * pi(a[k], s[k]), k))) == 0",
)

TRUE = (
    "E(done(t) * Product(rho(j) ** 2, (j, t, T - 1)), under=mu) == E(done(t), under=mu)",
    "f(x) ** Sum(1, (k, 0, 1)) == f(x) ** 2",
    "g(1 + Sum(r[j], (j, t, t + 1)) - r[t]) == g(1 + r[t + 1])",
    "(1 + gamma**c) ** t == 2**t where Eq(c, 0)",
    "(1 + c) * log(f(x) - f(y)) == log(f(x) - f(y)) + c * log(f(x) - f(y))",
    "sqrt(states(f(x) ** 2)) ** 3 * (steps_(at(t, y)) - p0(y)) "
    "== sqrt(states(f(x) ** 2)) ** 3 * Sum(at(t, y), (t, 1, T - 1))",
    "E(r[t] / (r[t] + c)) + E(R(0)) == 1 - E(c / (r[t] + c)) + E(R(1))",
    "(f(x) / (f(x) + c) + c / (f(x) + c)) / (1 + b(t) ** 2) == 1 / (1 + b(t) ** 2)",
    "Product(f(s[j + 1]), (j, 0, t)) == Product(f(s[j]), (j, 1, t + 1))",
    "Product(r[j + 1], (j, 0, t)) == Product(r[j], (j, 1, t + 1)) where t < T - 1",
    "J * E(rollout(0, Sum(score(k) * r[k], (k, 0, n)) - Sum(score(k) * r[k], (k, 0, n - 1)) - score(n) * r[n]) "
    "* rollout(1, steps_(score(t) ** 2))) == 0 where Eq(T, oo)",
    "grad(Max(f(theta, x), 0)) == indicator(f(theta, x) > 0) * grad(f(theta, x))",
    "E(sqrt(1 + group(R(i)) ** 2)) ** 2 == E(sqrt(1 + group(R(l), l) ** 2)) ** 2",
    "done(t) * E(f(tau), given=history(t), under=mu) == done(t) * E(f(tau), given=history(t))",
    "indicator(pi(u, x) ** 2 + mu(u, x) ** 2 >= 2 * pi(u, x) * mu(u, x)) == 1",
    "Sum(2 * k - t, (k, 0, t)) == 0",
    "steps_(lam**t) == 1 / (1 - gamma) where Eq(T, oo), Eq(lam, gamma)",
    "sqrt(Sum(2 * pi(u, x), (k, 0, 1))) == 2 * sqrt(pi(u, x))",
    "2 * log(sqrt(Sum(pi(u, x), (k, 0, 1)))) == log(2 * pi(u, x))",
    "exp(E(f(s[k]) * g(s[t]), given=history(t))) == exp(f(s[k]) * g(s[t])) where k < t",
    "steps_(E(r[t] / (r[t] + c)) + E(c / (r[t] + c)) - 1) == 0",
    "done(0) == 0",
    "(Min(r[t], c) + Max(r[t], c)) / sqrt(1 + f(x) ** 2) == (r[t] + c) / sqrt(1 + f(x) ** 2)",
    "Sum(log(pi(u, x)), (k, t, Max(t, T))) == (T - t + 1) * log(pi(u, x))",
    "2 * log(1 + f(x, y, z, u, w, a[t]) ** 2) == Sum(log(1 + f(x, y, z, u, w, a[t]) ** 2), (k, 0, 1))",
    "indicator(f(x) > g(x)) * indicator(g(x) + 1 > f(x)) == indicator(f(x) > g(x)) + indicator(g(x) + 1 > f(x)) - 1",
)


@pytest.mark.parametrize("line", FALSE)
def test_a_false_claim_is_not_proved(line):
    statement = Written.read(line).statement
    assert violation(statement, Random(0), worlds=80) is not None
    assert not prove(statement)


@pytest.mark.parametrize("line", FALSE_FOR_EVER)
def test_a_false_claim_about_endless_sums_is_not_proved(line):
    assert "converge" in prove(Written.read(f"{line} where Eq(T, oo)").statement).obstacle


@pytest.mark.parametrize("line", TRUE)
def test_a_true_claim_is_proved(line):
    statement = Written.read(line).statement
    assert prove(statement)
    assert any(points_confirmed(statement, rng, worlds=2) for rng in map(Random, range(20)))


def test_the_largest_exponent_is_allowed():
    assert prove(Written.read("Sum(2**k, (k, 0, 9_999)) == 2**10_000 - 1").statement)


@pytest.mark.parametrize("power", ["(1 + gamma) ** 201", "(1 + gamma + lam) ** 30 * (1 + c + eps) ** 30"])
def test_a_huge_polynomial_in_the_constants_is_not_expanded(power):
    assert "too large to expand" in prove(Written.read(f"{power} == 1").statement).obstacle


def test_a_divisor_in_an_arm_that_is_not_taken_may_be_zero():
    # At t = 0 the total is 0, the maximum is constant, and the sum of the shares is empty.
    total = "Sum(f(theta, j), (j, 0, t - 1))"
    slope, shares = f"grad(Max(sqrt({total}), 1))", f"Sum(f(theta, k) / {total}, (k, 0, t - 1))"
    assert not prove(Written(f"{shares} + {slope}", f"1 + {slope}").statement)
    assert prove(Written(f"{shares} + {slope}", f"1 + {slope}", "t >= 1").statement)


def test_a_corner_that_the_conditions_make_certain_stops_the_proof():
    assert "arms" in prove(Written("grad(Max(f(theta, x), 0))", "0", "Eq(f(theta, x), 0)").statement).obstacle
