"""The enumerator against values worked out by hand, and the generators against the enumerator."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from flint import fmpq

from symbpg.errors import UndefinedError
from symbpg.exact.world import World
from symbpg.notation import *
from symbpg.terms.derivative import differentiate
from symbpg.terms.lowering import lower_claim, lower_expression
from symbpg.terms.statement import Scope, Statement
from tests.oracle.claims import expression_claim, mutated_claim, true_claim
from tests.oracle.enumerator import BeyondOracle, comparisons, evaluate, faults, first_violation, tolerance
from tests.oracle.worlds import random_world

HALF = fmpq(1, 2)
# In state 0, action 0 (probability p = 1/3 + θ) pays 3 and stays; action 1 pays 0 or 2 and ends the episode.
STAY_OR_GO = World(
    outcomes=[
        [[(fmpq(1), 0, fmpq(3))], [(HALF, 1, fmpq(0)), (HALF, 1, fmpq(2))]],
        [[(fmpq(1), 1, fmpq(0))], [(fmpq(1), 1, fmpq(0))]],
    ],
    start=[fmpq(1), fmpq(0)],
    terminal=frozenset({1}),
    horizon=2,
    group_size=2,
    policies={
        ("pi", ()): [[fmpq(1, 3), fmpq(2, 3)], [HALF, HALF]],
        ("pi", (0,)): [[fmpq(1), fmpq(-1)], [fmpq(0), fmpq(0)]],
        ("mu", ()): [[HALF, HALF], [HALF, HALF]],
    },
    constants={"gamma": HALF},
    function=lambda point: fmpq(10 ** len(point.axes)),
)
SQUARED = Policy("squared", lambda u, x: pi(u, x) ** 2 / (pi(0, x) ** 2 + pi(1, x) ** 2))


def value(expression, world=STAY_OR_GO, where=(), episodes=()):
    return evaluate(lower_expression(expression, where)[0], world, episodes=episodes)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        # One step pays 1 + 2p, so J = (1 + 2p)(1 + p/2) = 1 + 5p/2 + p².
        (J, "35/18"),
        (V(0, 0), "35/18"),
        (grad(J), "19/6"),
        (grad(grad(V(0, 0))), "2"),
        (grad(J * stop_gradient(J)), "665/108"),
        (Q(0, 0, 0), "23/6"),
        (E(G(0), under=mu), "5/2"),
        (Var(r[0]), "14/9"),
        # Staying pays 3 at each of two steps. Squaring pi gives p = 1/5, and p' = 36/25.
        (optimal_V(0, 0), "9/2"),
        (V(0, 0, under=SQUARED), "77/50"),
        (grad(SQUARED(0, 0)), "36/25"),
        (Maximum(Q(0, 0, u), (u, Actions)), "23/6"),
        (dot(grad(J), grad(J)), "361/36"),
        # Every function is 1, and so is each of its slopes in a number.
        (grad(Function("f")(J)), "19/6"),
        (E(binomial(r[0], 2)), "4/3"),
        (E(score(0) ** 2), "9/2"),
        (E(r[0], given=Eq(s[1], 1)), "1"),
        (E(length), "4/3"),
        (E(Max(rollout(0, r[0]), rollout(1, r[0]))), "21/9"),
        (grad(Function("v")(theta) ** 2), "20"),
        (Sum(r[k], (k, 1, 0)) + Product(r[k], (k, 1, 0)), "1"),
    ],
    ids=str,
)
def test_values_worked_by_hand(expression, expected):
    assert value(expression) == Fraction(expected)


def test_over_holds_the_rest_of_the_episode_and_a_history_redraws_it():
    episodes = [(0, 0, 3, 0, 0, 3, 0)]
    assert value(E(r[0] + r[1], over=a[0]), episodes=episodes) == 6
    assert value(E(r[0] + r[1], over=steps(0, 1)), episodes=episodes) == Fraction(5, 3) + 3
    assert value(E(r[0] + r[1], given=history(1)), episodes=episodes) == 3 + Fraction(5, 3)


@pytest.mark.parametrize("expression", [E(1 / r[0]), E(r[0], given=Eq(s[0], 1)), grad(Abs(3 * pi(0, 0) - 1))], ids=str)
def test_what_has_no_value(expression):
    with pytest.raises(UndefinedError):
        value(expression)


def test_the_infinite_horizon_is_within_its_tolerance():
    discount = Fraction(1, 1000)
    world = replace(STAY_OR_GO, horizon=None, constants={"gamma": fmpq(1, 1000)})
    term, _ = lower_expression(J, Eq(T, oo))
    exact = Fraction(5, 3) / (1 - discount / 3)
    assert abs(evaluate(term, world) - exact) < tolerance(term, world) < Fraction(1, 100)
    assert value(V(0, 0), world, Eq(T, oo)) == exact


def test_long_run_shares_and_relative_values():
    # State 0 is left with probability 2/3, for a reward of 1; state 1 is left at once.
    back = [(fmpq(1), 0, fmpq(0))]
    outcomes = [[back, [(fmpq(1), 1, fmpq(1))]], [back, back]]
    world = replace(STAY_OR_GO, outcomes=outcomes, terminal=frozenset())
    assert [value(stationary(0), world), value(average_reward, world)] == [Fraction(3, 5), Fraction(2, 5)]
    assert [value(relative_V(state), world) for state in (0, 1)] == [Fraction(4, 25), Fraction(-6, 25)]


def test_a_violation_names_its_point():
    found = first_violation(lower_claim(E(r[k] * score(t)), 0, where=k <= t), STAY_OR_GO)
    assert (found.point.assignment, found.lhs) == ({"k": 0, "t": 0}, 2)
    assert first_violation(lower_claim(E(r[k] * score(t)), 0, where=k < t), STAY_OR_GO) is None


def test_random_worlds_are_in_scope():
    for seed in range(200):
        rng = Random(seed)
        scope = Scope(hypotheses=tuple(rng.sample(list(Restriction), seed % 3)), infinite=seed % 5 == 0)
        assert not faults(random_world(rng, scope), scope)


def outcome(statement, rng):
    """On one random world: "fails", "holds", or None if there was no point to compare at."""
    world = random_world(rng, statement.scope, most_episodes=16)
    try:
        if first_violation(statement, world, budget=8_000):
            return "fails"
        return "holds" if next(comparisons(statement, world, budget=8_000), None) else None
    except BeyondOracle:
        return None


def test_true_claims_hold_and_many_mutations_do_not():
    rng = Random(0)
    outcomes = [outcome(true_claim(rng).statement, rng) for _ in range(50)]
    assert "fails" not in outcomes and outcomes.count("holds") >= 35
    assert [outcome(mutated_claim(rng).statement, rng) for _ in range(30)].count("fails") >= 8


def test_differentiating_the_tree_agrees_with_perturbing_theta():
    rng = Random(1)
    lowered = (lower_expression(grad(expression_claim(rng, depth=2).sides[0])) for _ in range(60))
    outcomes = [outcome(Statement(term, differentiate(term, False), scope), rng) for term, scope in lowered]
    assert "fails" not in outcomes and outcomes.count("holds") >= 45


def test_two_prompts_halve_the_variance_of_a_mean():
    mean = Sum(prompt(m, rollout(0, r[0])), (m, 0, M - 1)) / M
    assert value(Var(mean), replace(STAY_OR_GO, horizon=1, batch_size=2)) == Fraction(7, 9)


def test_a_hypothesis_that_fails_leaves_nothing_to_compare():
    assert first_violation(lower_claim(J, 0, Always(r[t] <= 3)), STAY_OR_GO)
    assert not first_violation(lower_claim(J, 0, Always(r[t] <= 2)), STAY_OR_GO)
    assert not first_violation(lower_claim(grad(J), 0, ForAll(theta, Eq(pi(0, 0), Rational(1, 3)))), STAY_OR_GO)
