"""Each rule, held to exact summation: where it applies, and where its side condition just fails."""

from random import Random

import pytest

from symbpg.prover import prove
from symbpg.prover.rewriting.simplification import RULES
from tests.prover.textbook import Written, mutant, points_confirmed, tally_of, violation

# For each rule, an identity that needs it, then false claims that it would prove without its side condition.
CLAIMS = {
    "substitute_equals": (
        "states(indicator(Eq(s[t], x)) * f(x)) == f(s[t])",
        "indicator(Eq(x, 0)) + indicator(Eq(x, 1)) == 1",
        "f(s[t]) == f(x) where Ne(x, 0)",
    ),
    "empty_kernel": ("V(T - 1, x) == actions(pi(u, x) * reward(x, u))", "E(f(s[t])) == E(f(s[0]))"),
    "marginalise": (
        "E(f(s[t + 1]), given=(s[t], a[t])) == states(P(y, s[t], a[t]) * f(y), y)",
        "E(r[t] ** 2) == E(reward(s[t], a[t]) ** 2)",
    ),
    "zero_mean_score": (
        "E(score(t) * b(history(t))) == 0",
        "E(score(t) * b(history(t + 1))) == 0",
        "E(score(t) ** 2) == 0",
        "E(score(t) * sqrt(Sum(r[k] ** 2, (k, 0, t)))) == 0",
    ),
    "total_probability": (
        "E(ratios(0, t), under=mu) == 1",
        "E(ratios(0, t) ** 2, under=mu) == 1",
        "states(P(y, x, u) ** 2, y) == 1",
        "states(P(y, x, u)) == 1",
        "E(Product(pi(a[j], s[j + 1]) / mu(a[j], s[j]), (j, 0, T - 1)), under=mu) == 1",
    ),
    "chapman_kolmogorov": (
        "E(E(f(tau), given=history(t))) == E(f(tau))",
        "E(b(history(t)) * f(tau)) == E(b(history(k)) * f(tau))",
        "E(E(f(s[T]), given=history(t), under=mu)) == E(f(s[T]))",
    ),
    "fold_step": (
        "at(t + 1, y) == states(at(t) * actions(pi(u, x) * P(y, x, u)))",
        "at(t + 1, y) == states(at(t) * actions(pi(u, x) * P(y, x, u) * f(x, u)))",
        "E(ratios(0, t - 1) * r[t], under=mu) == E(r[t])",
    ),
    "nothing_after_the_end": ("terminal(x) * V(t, x) == 0", "E(done(t + 1) * r[t]) == 0"),
    "ended_episode": (
        "rollout(i, done(t) * G(t)) == 0",
        "done(k) * done(t) == done(k)",
        "rollout(i, done(t)) * rollout(l, r[t]) == 0",
        "E(done(t) * done(t + 1), over=s[t]) == E(done(t), over=s[t])",
    ),
    "absorption": (
        "terminal(x) * P(y, x, u) == terminal(x) * indicator(Eq(x, y))",
        "terminal(y) * P(y, x, u) == terminal(x) * P(y, x, u)",
    ),
    "stay_at_the_end": ("done(t) * rho(t) * f(s[T]) == done(t) * f(s[t])", "done(t + 1) * rho(t) == done(t + 1)"),
    "implied_signs": (
        "indicator(rho(t) > 1) * indicator(rho(t) > 2) == indicator(rho(t) > 2)",
        "indicator(rho(t) > 1) * indicator(rho(t) > 2) == indicator(rho(t) > 1)",
        "indicator(r[t] > 1) * indicator(r[t] > f(s[t])) == indicator(r[t] > 1)",
        "indicator(r[t] > eps) * indicator(r[t] > -eps) == indicator(r[t] > eps)",
    ),
    "moving_action": (
        "E(grad(log(masked(a[t], s[t]))), under=masked) == 0",
        "E(pi(a[t], s[t]) / masked(a[t], s[t]), under=masked) == 1",
        "E(Product(pi(a[j], s[j]) / masked(a[j], s[j]), (j, 0, T - 1)), under=masked) == 1",
    ),
    "orthonormal_axes": (
        "dot(grad(dot(theta, phi(x))), phi(y)) == dot(phi(x), phi(y))",
        "dot(grad(dot(theta, phi(x))), phi(y)) == dot(phi(x), phi(x))",
    ),
    "contract": (
        "grad(dot(theta, phi(x))) == phi(x)",
        "grad(dot(theta, phi(x))) * dot(theta, phi(y)) == phi(x) * dot(theta, phi(x))",
    ),
    "proper_roots": (
        "sqrt(T) * sqrt(4 * T + 4 * T**2) == 2 * T * sqrt(T + 1)",
        "sqrt((t - k) ** 2 * T) == (t - k) * sqrt(T)",
    ),
    "merged_powers": (
        "E(R(i), given=(s[0], passes)) == passes / N where passing",
        "E(R(i), given=(s[0], passes)) == passes / (N + 1) where passing",
    ),
    "one_start_state": ("Var(f(s[0])) == 0 where Restriction.FIXED_START", "Var(f(s[0])) == 0"),
    "balance": (
        "states(stationary(x) * actions(pi(u, x) * P(y, x, u))) == stationary(y) where Eq(T, oo)",
        "states(stationary(x) * actions(mu(u, x) * P(y, x, u))) == stationary(y) where Eq(T, oo)",
    ),
    "centred_deviation": (
        "states(stationary(x) * relative_V(x)) == 0 where Eq(T, oo)",
        "states(p0(x) * relative_V(x)) == 0 where Eq(T, oo)",
    ),
    "poisson_equation": (
        "relative_V(x) == actions(pi(u, x) * relative_Q(x, u)) where Eq(T, oo)",
        "relative_V(x) == actions(mu(u, x) * relative_Q(x, u)) where Eq(T, oo)",
    ),
    "cancel_divisor": (
        "E(E(G(0), given=s[t]) * f(s[t])) == E(G(0) * f(s[t]))",
        "E(G(k), given=(s[k], s[t])) == V(s[k]) where k < t",
        "E(1 / states(p0(x) * actions(pi(u, x) * P(s[1], x, u)))) == states(1)",
        "Sum(r[k] / Sum(r[j], (j, 0, t - 1)), (k, 0, t - 1)) == 1",
    ),
    "clear_divisors": (
        "(1 - gamma) * states(visits()) / (1 - gamma**T) == 1",
        "Sum(1 + E(r[k]), (k, 1, T - 1)) * Sum(1 / Sum(1 + E(r[j]), (j, 1, T - 1)), (k, 1, T - 1)) == T",
        "steps_(b(t) / (b(t) + c)) + steps_(c / (b(t) + c)) == 1",
    ),
    "unfold": ("Min(r[t], c) + Max(r[t], c) == r[t] + c", "Max(c * r[t], 0) == c * Max(r[t], 0)"),
    "split_kernels": (
        "steps_(at(t, y)) == p0(y) + Sum(at(t, y), (t, 1, T - 1))",
        "steps_(at(t, y)) == p0(y) + Sum(at(t, y), (t, 2, T - 1))",
    ),
    "test_function": ("ratios(0, t) == rho(t) * ratios(0, t - 1)", "r[t] == reward(s[t], a[t])"),
}


def test_every_rule_has_claims():
    assert {rule.__name__ for rule in RULES} <= CLAIMS.keys()


@pytest.mark.parametrize("rule", CLAIMS)
def test_a_rule_proves_what_the_enumerator_confirms(rule):
    statement = Written.read(CLAIMS[rule][0]).statement
    attempt = prove(statement)
    assert attempt.proved
    assert rule in attempt.rules
    assert points_confirmed(statement, Random(0), worlds=6)


@pytest.mark.parametrize("line", [line for _, *near_misses in CLAIMS.values() for line in near_misses])
def test_a_rule_keeps_to_its_side_condition(line):
    statement = Written.read(line).statement
    assert violation(statement, Random(0), worlds=80) is not None
    assert not prove(statement).proved


def test_no_rule_proves_a_false_neighbour():
    rng = Random(0)
    neighbours = [mutant(Written.read(rng.choice(lines)), rng) for lines in CLAIMS.values() for _ in range(3)]
    left_alone, confirmed = tally_of(neighbours, rng)
    assert left_alone >= 40 and confirmed >= 4
