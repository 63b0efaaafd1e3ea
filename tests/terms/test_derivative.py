"""The enumerator differentiates by perturbation, so it is an independent check of the rules."""

import random
from dataclasses import replace

import pytest

from symbpg.errors import NotationError, UnsupportedError
from symbpg.notation import *
from symbpg.terms import nodes
from symbpg.terms.derivative import differentiate
from symbpg.terms.lowering import lower_claim
from symbpg.terms.raising import to_notation
from tests.oracle.claims import read
from tests.oracle.enumerator import BeyondOracle, comparisons, first_violation
from tests.oracle.expressions import random_expression
from tests.oracle.worlds import random_world

b, other = Function("b"), action_variables("other")


def agrees_with_the_enumerator(expression, rng, where=(), **sizes):
    """Whether there was anything to compare."""
    statement = lower_claim(expression, 0, where)
    derived = differentiate(statement.lhs, False)
    assert not any(isinstance(part, nodes.Grad | nodes.StopGradient) for part in derived.walk())
    world = random_world(rng, statement.scope, **sizes)
    assert first_violation(replace(statement, rhs=derived), world) is None
    return any(True for _ in comparisons(replace(statement, rhs=derived), world))


@pytest.mark.parametrize(
    "body",
    [
        E(G(0), given=s[t]),
        E(G(0), given=(s[t], a[t])),
        E(G(0), given=(history(t), a[t])),
        E(G(0), given=(history(t), history(k), s[T])),
        E(G(0), given=Eq(a[t], 0)),
        E(b(tau), over=(a[t], steps(k, T), s[j])),
        E(pi(a[t], s[t]) * r[t], under=mu),
        Var(rollout(0, G(0)) * rollout(1, r[0])),
        Product(V(s[j]), (j, 0, t)),
        Maximum(pi(a[j], s[j]) + j, (j, 0, t)) * Maximum(pi(u, x) * (1 + b(x, u) ** 2) + b(x, u), (u, Actions)),
        Product(pi(a[j], s[j]) * r[j], (j, 0, t)),
        log(Product(pi(a[j], s[j]) ** 2 / mu(a[j], s[j]), (j, 0, t))),
        Min(pi(a[t], s[t]), Rational(7, 17), b(theta, s[t])) * Max(J, A(s[t], a[t]) + Rational(1, 97)),
        pi(a[t], s[t]) ** J * stop_gradient(J),
    ],
    ids=str,
)
@pytest.mark.parametrize("order", [1, 2])
def test_each_rule(body, order):
    expression = grad(body) if order == 1 else grad(grad(body))
    rng = random.Random(order)
    assert any(agrees_with_the_enumerator(expression, rng, horizon=2, actions=2, most_episodes=16) for _ in range(3))


def test_random_expressions():
    compared = 0
    for seed in range(50):
        rng = random.Random(seed)
        try:
            compared += agrees_with_the_enumerator(grad(read(random_expression(rng, 2))), rng, most_episodes=16)
        except (NotationError, BeyondOracle):
            continue
    assert compared > 25


def test_a_policy_equal_to_pi_is_not_differentiated():
    statement = lower_claim(grad(E(r[t] * mu(a[t], s[t]), under=mu)), 0, Eq(mu, pi))
    assert to_notation(differentiate(statement.lhs, False)) == 0


def test_the_derivative_of_a_logarithm_is_undefined_where_the_logarithm_is():
    statement = lower_claim(grad(log(-pi(u, x))), 0)
    derived = replace(statement, lhs=differentiate(statement.lhs, False))
    assert list(comparisons(derived, random_world(random.Random(0)))) == []


def test_a_mean_under_a_policy_that_may_be_zero_has_a_first_derivative_only():
    """With π = θ², an action that is never taken at θ = 0 adds curvature."""
    squared = Policy("squared", lambda u, x: b(theta, u) ** 2 / Sum(b(theta, other) ** 2, (other, Actions)))
    mean = E(r[0] * score(0) * grad(squared(u, x)), under=squared)
    assert differentiate(lower_claim(grad(mean), 0).lhs, False) != nodes.ZERO
    with pytest.raises(UnsupportedError, match="never 0"):
        differentiate(lower_claim(grad(grad(mean)), 0).lhs, False)
