"""Means that look as if a shortcut of exact summation applied, held to the enumerator."""

from random import Random

import pytest

from symbpg.exact.comparison import sides, to_sympy
from symbpg.terms.lowering import lower_claim
from tests.oracle import enumerator
from tests.oracle.worlds import random_world
from tests.prover.textbook import read

OTHERS = "(Sum({0}, (l, 0, i - 1)) + Sum({1}, (l, i + 1, N - {2})))"
EPISODES = [
    "E(steps_(Sum(r[t + k] * r[t], (k, 0, T - 1 - t))))",
    "E(steps_(r[Min(2 * k, T - 1)] * k, k))",
    "E(steps_(r[T - 1 - t] * f(t)) ** 2)",
    "E(steps_(steps_(f(t, k) * r[t] * r[k], k)))",
    "E(steps_(upto(f(s[k], Min(k, 1)) * r[t], t)))",
    "E(steps_(prod_(r[j] + t, 0, t)) + prod_(r[0], 0, T - 1) + prod_(r[T - 1 - j], 1, T - 1))",
    "E(prod_(r[j], 0, Min(1, T - 1)) * steps_(prod_(1 / (c**2 + 1), 1, t) * r[t]))",
    "E(sqrt(steps_(r[t]) ** 2 * (1 + r[0] ** 2)) + (rho(0) * rho(1)) ** Rational(1, 2) + 1 / (rho(0) * rho(2)))",
    "E(steps_((1 / (c**2 + 1)) ** t * r[t]) + steps_(gamma ** Min(t, 1) * r[t]))",
    "E(steps_(r[t] * E(r[0]) * E(r[t], given=s[t]) * E(f(s[t + 1]), over=s[t + 1])))",
    "E(steps_(E(r[t], given=history(t)) * E(f(s[0]), over=s[0])))",
    "E(E(f(s[2], a[0]), over=steps(1, 2)) * r[2])",
    "E(r[2], given=(r[0] > 0, s[1]))",
    "E(steps_(r[t] / first(a[t], s[t])), under=first)",
    "grad(E(steps_(r[t]), under=Policy('half', lambda u, x: (pi(u, x) + first(u, x)) / 2)))",
    "dot(grad(J), vec) * dot(score(0), score(1))",
    "grad(E(Max(r[0], pi(a[0], s[0])) * Min(r[1], 0)))",
]
GROUPS = [
    f"E(group(R(i) * Abs({OTHERS.format('R(l)', 'R(l)', 1)})))",
    f"E(group(R(i) * Abs({OTHERS.format('R(l)', 'R(l) ** 2', 1)})))",
    f"E(group(R(i) * Abs({OTHERS.format('R(l)', 'R(l)', 2)})))",
    f"E(group(R(i) * Abs({OTHERS.format('1 / (1 + R(l) ** 2)', '1 / (1 + R(l) ** 2)', 1)})))",
    "E(group(group(indicator(l < i) * R(i) * Abs(R(l) + mean_R), l)))",
    "E(group(R(i) * upto(R(k), i)) * Abs(mean_R))",
    "E(group(R(Min(i, 1)) * upto(indicator(Eq(k, i)), 1)) * Abs(mean_R))",
    "E(Product(R(l) + mean_R, (l, 0, N - 1)) + Abs(Product(mean_R * R(l), (l, 1, N - 1))))",
    "E(Abs(prod_(group(rollout(l, r[j]), l), 0, T - 1)) + best(group(rollout(l, f(u, r[0])), l)))",
    "E(states(R(0) * f(x, R(1)) * Abs(mean_R)) + Min(mean_R, R(1)) * indicator(Eq(mean_R, R(0))))",
    "E(R(0) / mean_R, given=Ne(mean_R, 0)) + E(R(1) * R(0), given=R(0) > 0)",
    "E(Abs(mean_R) * E(R(0), given=R(1)))",
    "grad(E(Abs(mean_R) * R(i)))",
    "R(i) * Abs(mean_R) + R(0)",
]


@pytest.mark.parametrize("source", EPISODES + GROUPS)
def test_summation_agrees_with_the_enumerator(source):
    statement, is_group = lower_claim(read(source), 0), source in GROUPS
    sizes = {"horizon": 2, "most_episodes": 4} if is_group else {"horizon": 3, "most_episodes": 16}
    world = random_world(Random(3), statement.scope, states=2, actions=2, group_size=3, **sizes)
    listed = {round(float(lhs), 9) for _, lhs, _ in enumerator.comparisons(statement, world)}
    assert listed
    assert {round(float(to_sympy(point.lhs)), 9) for point in sides(statement, world)} == listed
