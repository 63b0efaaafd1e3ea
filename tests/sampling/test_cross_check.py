import numpy as np
import pytest
import scipy.stats

from symbpg import MDP, Softmax, cross_check, sample
from symbpg.errors import LimitError, ModelError
from symbpg.exact.results import evaluation, rounding
from symbpg.models import bandit, gridworld, random_mdp
from symbpg.notation import *
from symbpg.sampling import cross_checking
from symbpg.sampling.variable import RandomVariable

MODEL = random_mdp(3, 2, horizon=4, gamma=0.5, policy=Softmax([[0, 1], [0.5, 0], [0, 0]]))
REINFORCE = Sum(gamma**t * score(t) * G(t), (t, 0, T - 1))
SCORES = Sum(score(t), (t, 0, T - 1))


def lottery(rewards):
    return bandit([rewards], gamma=1, policy=[[1]])


@pytest.fixture
def remembered_exact_values(monkeypatch):
    """Many seeds need the same exact value."""
    values, evaluate = {}, cross_checking.evaluate

    def remembering(expression, on, tolerance):
        if expression not in values:
            values[expression] = np.asarray(evaluate(expression, on=on, tolerance=tolerance))
        return values[expression]

    monkeypatch.setattr(cross_checking, "evaluate", remembering)


@pytest.mark.parametrize(
    "expression",
    [
        G(0),
        REINFORCE,
        grad(J),
        Pr(Eq(s[0], 0)),
        G(0) * (SCORES**2 + grad(SCORES)),
        E(G(0) * Product(pi(a[t], s[t]) / mu(a[t], s[t]), (t, 0, T - 1)), under=mu),
        Sum(rollout(i, SCORES) * (rollout(i, G(0)) - rollout(0, G(0))), (i, 0, N - 1)),
    ],
)
def test_the_two_engines_agree(expression):
    assert cross_check(expression, on=MODEL.bind(mu=[[0.5, 0.5]] * 3, N=3), episodes=20_000)


def test_a_dropped_discount_is_caught():
    assert cross_check(REINFORCE, on=MODEL, against=grad(J))
    result = cross_check(Sum(score(t) * G(t), (t, 0, T - 1)), on=MODEL, against=grad(J))
    assert (result.status, result.agrees, bool(result)) == ("disagrees", False, False)
    assert "entry [" in repr(result)


@pytest.mark.usefixtures("remembered_exact_values")
@pytest.mark.parametrize(
    ("expression", "model", "fewest"),
    [(G(0), MODEL, 25), (REINFORCE, MODEL, 8), (r[0], lottery({0: 0.98, 1: 0.02}), 5)],
)
def test_false_alarms_come_at_the_stated_rate(expression, model, fewest):
    # At most 60 of 300 are expected, give or take 7. Bonferroni's correction and the skew allowance make it fewer.
    results = [cross_check(expression, on=model, episodes=2000, seed=seed, false_alarm=0.2) for seed in range(300)]
    assert fewest <= sum(result.status == "disagrees" for result in results) <= 75


def test_too_few_episodes_are_not_agreement():
    result = cross_check(REINFORCE, on=MODEL, episodes=10)
    assert (result.status, bool(result)) == ("inconclusive", False)
    assert "too few episodes" in repr(result)


@pytest.mark.parametrize("rewards", [{0: 0.999999, 10**6: 0.000001}, {0: 0.5, 1: 0.499999, 10**6: 0.000001}])
def test_a_missed_jackpot_is_neither_agreement_nor_alarm(rewards):
    assert cross_check(r[0], on=lottery(rewards), episodes=5000).status == "inconclusive"


def test_a_constant_sample_of_a_variable_that_varies_confirms_nothing():
    model = lottery({0: 0.999999, 10**6: 0.000001})
    assert cross_check(r[0], on=model, episodes=5000, against=0).status == "inconclusive"


def test_entries_without_variance():
    assert cross_check(r[0], on=lottery(0.1), episodes=200)
    assert cross_check(r[0], on=lottery(0.1), episodes=200, against=0.1001).status == "disagrees"
    telescoped = Sum(gamma**t * (r[t] + gamma * V(s[t + 1]) - V(s[t])), (t, 0, T - 1)) - G(0) + V(s[0])
    assert cross_check(telescoped, on=MODEL, episodes=200)


def test_rarely_visited_states_do_not_block_agreement():
    model = gridworld(["GS......"], horizon=9, gamma=0.9, policy=Softmax(np.zeros((8, 4))))
    assert cross_check(REINFORCE, on=model, episodes=20_000)


def test_the_target_must_have_the_samples_shape():
    with pytest.raises(ModelError, match="shape"):
        cross_check(REINFORCE, on=MODEL, against=J)


def road(states, rewards, discount, *, speed=1, is_loop=False):
    """Each step moves on with probability `speed`, and is paid for leaving the states in `rewards`."""

    def law(here):
        onward = (here + 1) % states if is_loop else min(here + 1, states - 1)
        return [(speed, onward, rewards.get(here, 0)), (1 - speed, here, 0)]

    laws = [[law(here)] * 2 for here in range(states)]
    return MDP.from_outcomes(laws, horizon=oo, gamma=discount, policy=Softmax(np.zeros((states, 2))))


@pytest.mark.parametrize(
    ("expression", "model", "expected"),
    [
        (G(0), road(70, {0: 1, 68: 1}, 1), 2),
        (G(0), road(7, {0: 1, 5: 1}, 1, speed=0.002), 2),
        (G(0), road(102, {100: 2**100}, 0.5), 1),
        (G(0), road(102, {0: 1, 100: 2**100}, 0.5), 2),
        (Sum(indicator(Eq(s[t], 90)), (t, 0, T - 1)), road(92, {}, 0.5), 1),
    ],
)
def test_an_infinite_sum_is_not_cut_while_it_waits(expression, model, expected):
    result = cross_check(expression, on=model, episodes=100)
    assert result and result.sample.mean == pytest.approx(expected) and result.tolerance < 1e-6


def test_a_slow_road_to_a_large_reward():
    model = road(31, {29: 10**10}, 0.9, speed=0.1)
    arrival = np.arange(1, 2000)
    variable = RandomVariable(G(0), model)
    late = 0.9 ** (arrival - 1) * scipy.stats.nbinom.pmf(arrival - 30, 30, 0.1)
    assert late[variable.first_cut :].sum() < 1e-7 * late.sum()


def test_a_long_lap_that_pays_diverges():
    with pytest.raises(LimitError, match="may diverge"):
        sample(G(0), on=road(2000, {1999: 1}, 1, is_loop=True), episodes=10)


def test_a_mean_of_zero_that_floats_cannot_settle(monkeypatch):
    monkeypatch.setattr(rounding, "DEFAULT_STEPS", 0)
    monkeypatch.setattr(evaluation, "DEFAULT_STEPS", 0)
    monkeypatch.setattr(evaluation, "_STEPS_BEFORE_FLOATS", 0)
    model = bandit([1, 0], horizon=10, gamma=1, policy=Softmax([[0.3, 0]]))
    assert cross_check(G(0) - J, on=model, episodes=1000)
