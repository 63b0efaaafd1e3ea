"""`bind` takes the keywords of `MDP`, or refuses them."""

import pytest

from symbpg import evaluate
from symbpg.errors import ModelError
from symbpg.models import bandit, chain
from symbpg.notation import *

HALF = Rational(1, 2)
LINE = chain(3, horizon=2, gamma=1, policy=[[HALF, HALF]] * 3)


@pytest.mark.parametrize(
    ("keywords", "chance_of_arriving"),
    [
        ({}, Rational(1, 4)),
        ({"horizon": 3}, Rational(3, 8)),
        ({"policy": [[0.1, 0.9]] * 3}, Rational(81, 100)),
        ({"start": 1}, HALF),
        ({"p0": [HALF, HALF, 0]}, Rational(3, 8)),
        ({"start": {0: 1 - Symbol("c"), 1: Symbol("c")}, "c": 1}, HALF),
    ],
)
def test_a_keyword_of_the_model_changes_it(keywords, chance_of_arriving):
    assert evaluate(J, on=LINE.bind(**keywords)) == chance_of_arriving


@pytest.mark.parametrize("keyword", ["transitions", "rewards", "outcomes", "terminal"])
def test_the_dynamics_cannot_be_bound(keyword):
    with pytest.raises(ModelError, match=f"cannot change a model's {keyword}"):
        LINE.bind(**{keyword: [1]})


def test_a_bad_start_is_an_error():
    with pytest.raises(ModelError, match="terminal"):
        LINE.bind(start=2)


def test_a_symbol_of_the_same_name_can_still_be_bound():
    model = bandit([Symbol("horizon"), 0], policy=[[HALF, HALF]]).bind(horizon=6)
    assert (model.horizon, evaluate(J, on=model)) == (1, 3)
    assert evaluate(Symbol("start"), on=LINE.bind({Symbol("start"): 7})) == 7


@pytest.mark.parametrize(
    ("slip", "meant"), [("gama", "gamma"), ("horizn", "horizon"), ("discount", "gamma"), ("lamda", "lam")]
)
def test_a_misspelt_keyword_is_refused(slip, meant):
    with pytest.raises(ModelError, match=f"write {meant}="):
        bandit([1, 0]).bind(**{slip: 1})


def test_names_near_a_keyword_can_be_the_users_own():
    names = ["gamma2", "gamma_bar", "beta", "zeta", "eta", "state"]
    model = bandit([1, 0]).bind({Symbol("gama"): 1}, **dict.fromkeys(names, 1))
    assert evaluate(sum(map(Symbol, [*names, "gama"])), on=model) == 7


def test_a_misspelt_constant_is_refused_where_the_right_one_is_read():
    with pytest.raises(ModelError, match="alpah a value, which nothing reads, and none to alpha"):
        evaluate(Symbol("alpha") * J, on=bandit([1, 0]).bind(alpah=2))
