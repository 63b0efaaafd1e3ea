"""Nothing false is proved."""

from random import Random

import pytest

from symbpg.prover import prove
from tests.oracle.claims import mutated_claim
from tests.prover.textbook import TEXTBOOK, Written, mutant, tally_of, violation

FALSE_AT_AN_EDGE = (
    # Empty ranges, and gamma = 0
    "Sum(1, (k, t, j)) == j - t + 1",
    "Sum(1 / (T - 1), (k, 1, T - 1)) == 1",
    "Product(gamma, (j, t, k)) == gamma ** (k - t + 1)",
    "ratios(t, k) * ratios(k + 1, T - 1) == ratios(t, T - 1)",
    "gamma**t == 0 where Eq(gamma, 0)",
    "indicator(G(t) > 0) * indicator(Eq(gamma**t * G(t), 0)) == 0",
    # Unreachable states
    "E(1 / P(s[1], s[0], a[0])) == states(1)",
    "E(1 / p0(s[0])) == states(1)",
    "E(Product(1 / P(s[j + 1], s[j], a[j]), (j, t, T - 1)), given=history(T - 1)) == states(1) where Eq(t, T - 1)",
    "E(Pr(Eq(a[t], u), given=(s[t], s[t + 1])) / P(s[t + 1], s[t], u)) == E(pi(u, s[t])) * states(1)",
    "E(actions(pi(u, s[t]) * E(f(s[0]), given=s[t]) / states(indicator(Eq(s[t], x)) * "
    "E(f(s[0]) * indicator(Eq(s[t], x)))))) == states(1) where t >= 1",
    "indicator(t <= 0) * E(g(s[j]) * E(f(s[k]), given=s[t])) == indicator(t <= 0) * states(f(x) * g(x)) "
    "where Restriction.FIXED_START, k <= t, j <= t",
    # What over= holds may be impossible
    "E(done(t) * r[t], over=s[t]) == 0",
    "E(Product(1 - done(j), (j, t, T)), over=s[t]) == E(1 - done(T), over=s[t])",
    "E(r[t], over=a[t]) == E(reward(s[t], a[t]), over=a[t]) where Restriction.REWARD_BY_ACTION",
    "E(Product(f(s[j], a[j]), (j, 0, T - 1)), over=s[t]) == Product(f(s[j], a[j]), (j, 0, T - 1))",
    "E(f(s[k]), over=s[t]) == f(s[k])",
    # Roots, logarithms and ties
    "sqrt(f(x) ** 2) == f(x)",
    "exp(log(f(x) ** 2) / 2) == f(x)",
    "indicator(r[t] > 0) + indicator(r[t] < 0) == 1",
    # Functions that are nearly the same
    "sqrt(1 + V(t, x) ** 2) == sqrt(1 + V(t + 1, x) ** 2)",
    "exp(f(s[k]) * g(s[t])) == exp(f(s[t]) * g(s[k]))",
    "E(Abs(G(t)), given=history(t + 1)) == E(Abs(G(t)), given=s[t + 1])",
    # Groups
    "E(R(0) * R(1)) == J**2",
    "E(R(i) * R(l)) == E(V(s[0]) ** 2)",
    "E(Abs(group(R(i))), given=s[0]) * p0(s[0]) == E(Abs(group(R(i))))",
    "E(Abs(group(R(i)))) == E(Abs(group(R(i))), under=mu)",
    # A baseline that reads its own rollout
    "E(rollout(0, scores) * sqrt(group(R(l) ** 2, l))) == 0",
    "E(rollout(i, scores) * sqrt(Sum(R(l) ** 2, (l, 1, N - 1)))) == 0",
    "E(rollout(i, scores) * sqrt(group(R(l) ** 2, l) - R(i) ** 2) * R(l)) == 0",
    "E(rollout(0, scores) * sqrt(1 + Sum(sqrt(R(k) ** 2 + mean_R**2), (k, 1, N - 1)))) == 0",
    "E(rollout(0, scores) * exp(Abs(mean_R))) == 0",
    "E(rollout(0, scores) * Abs(Sum(R(l), (l, 1, N - 1))), given=mean_R > 0) == 0",
    "E(rollout(0, scores) * Abs(Sum(R(l), (l, 1, N - 1))), under=mu) == 0",
    # Equal integrands under unlike means
    "E(r[t]) + E(r[k], under=mu) == E(r[t] + r[k])",
    "E(r[t], given=s[k]) == E(r[t], given=s[j])",
    "E(r[t], given=Eq(s[t], x)) == E(r[t], given=Eq(s[t], y))",
    "E(r[t]) * E(r[k]) == E(r[t] * r[k])",
    "E(r[t]) * (1 + E(r[k])) == E(r[t] * (1 + r[k]))",
    "E(r[t]) * r[k] == E(r[t] * r[k])",
    "E(r[t]) + r[k] == E(r[t] + r[k])",
    "E(r[t]) + r[k] == E(r[t])",
    "E(Abs(r[t]), given=s[t]) == E(r[t], given=s[t]) where r[t] > 0",
    "E(done(t) * r[t], over=s[t]) + 1 == 1",
    "Sum(r[k], (k, 0, t)) == steps_(r[k], k)",
    "states(1) == actions(1)",
    # Products
    "Product(b(j), (j, t, k)) == b(t) * Product(b(j), (j, t + 1, k))",
    "Product(b(j), (j, t, k)) == b(k) * Product(b(j), (j, t, k - 1))",
    "Product(b(j) + f(j), (j, 0, t)) == Product(b(j), (j, 0, t)) + Product(f(j), (j, 0, t))",
    "Product(indicator(j < k), (j, 0, t)) == 1",
    "E(steps_(Product(b(j, s[j + 1]), (j, t, k)) * td(k), k, t), given=s[t]) == 0",
    "E(sqrt(Product(f(s[j], a[j]), (j, 0, t)) ** 2)) == E(Product(f(s[j], a[j]), (j, 0, t)))",
    "E(g(ratios(0, t)) * score(t)) == 0",
    "E(score(t + n) * sqrt(Sum(r[k] ** 2, (k, t, t + n)))) == 0",
)

# Each telescopes or cancels formally. The comment says when the remainder does not tend to 0.
FALSE_FOR_EVER = (
    "E(steps_(done(t + 1) - done(t))) == 0",  # episodes end
    "steps_((1 - lam) * lam**t) == 1",  # lam = 1
    "steps_(gamma**t * (1 - gamma * c) * c**t) == 1",  # c = 1/gamma
    "steps_(gamma**t * (b(t) - gamma * b(t + 1))) == b(0)",  # b(t) = gamma**-t
    "E(steps_(gamma**t * (f(history(t)) - gamma * f(history(t + 1))))) == E(f(history(0)))",  # likewise
    "E(steps_(gamma**t * (ratios(0, t - 1) ** 2 - gamma * ratios(0, t) ** 2)), under=mu) == 1",  # E[rho²] = 1/gamma
    "steps_(Sum(indicator(Eq(k, t)) - indicator(Eq(t, k + 1)), (k, 0, oo))) == 0",  # always: it is 1
    # The mean of score(t)**2 may tend to a positive limit.
    "E(steps_(score(t) ** 2 - score(t + 1) ** 2)) == E(score(0) ** 2)",
    "E(steps_(score(t) ** 2 - Sum(indicator(Eq(k, t + 1)) * score(k) ** 2, (k, 0, oo)))) == E(score(0) ** 2)",
    "E(steps_(score(t) ** 2 / (t + 1) - Sum(indicator(Eq(t, 2 * k)) * score(k) ** 2 / (k + 1), (k, 0, t)))) == 0",
    "E(steps_(steps_((f(t, k) - f(k, t)) * score(t) ** 2 * score(k) ** 2, k))) == 0",  # f(t, k) = 1 if k = t + 1
    # On a lazy walk round three states, with f(x, y) = 1 if y is the state after x.
    "E(steps_(steps_((f(s[t], s[k]) - f(s[k], s[t])) * score(t) ** 2 * score(k) ** 2, k))) == 0",
)


@pytest.mark.parametrize("line", FALSE_AT_AN_EDGE)
def test_a_claim_that_fails_only_at_an_edge_is_not_proved(line):
    statement = Written.read(line).statement
    assert violation(statement, Random(0), worlds=200) is not None
    assert not prove(statement).proved


@pytest.mark.parametrize("line", FALSE_FOR_EVER)
def test_an_endless_sum_is_reordered_only_if_it_converges_absolutely(line):
    attempt = prove(Written.read(f"{line} where Eq(T, oo)").statement)
    assert not attempt.proved
    assert "converge" in attempt.obstacle


def test_a_mutated_textbook_identity_is_proved_only_if_the_enumerator_agrees():
    rng = Random(0)
    left_alone, confirmed = tally_of([mutant(rng.choice(TEXTBOOK), rng) for _ in range(60)], rng)
    assert left_alone >= 30 and confirmed >= 6


def test_a_mutated_random_claim_is_proved_only_if_the_enumerator_agrees():
    rng = Random(0)
    left_alone, confirmed = tally_of([mutated_claim(rng, infinite=n % 5 == 0).statement for n in range(40)], rng)
    assert left_alone >= 15 and confirmed >= 6
