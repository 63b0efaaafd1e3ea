from fractions import Fraction

import pytest

from symbpg import MDP, Claim, Derivation
from symbpg.notation import *
from symbpg.report.composing.sections import Author

TO_GO = E(Sum(gamma**t * score(t) * G(t), (t, 0, T - 1)))


def example(claim, author=None):
    return (author or Author()).section(claim.check()).example


def numbers(claim):
    """The last columns of each episode's row, and the two means."""
    table = example(claim).table
    count = sum("probability" in str(cell) for cell in table.header) + 2
    rows = [[Fraction(cell[0].latex) for cell in row[-count:]] for row in table.rows]
    return rows, [Fraction(cell[0].latex) for cell in table.totals[0][-2:]]


def test_the_variables_differ_by_episode_and_agree_in_a_mean_that_is_not_zero():
    rows, means = numbers(Claim("Reward-to-go", grad(J), TO_GO))
    assert sum(chance for chance, _, _ in rows) == 1
    assert any(first != second for _, first, second in rows)
    assert [sum(row[0] * row[column] for row in rows) for column in (1, 2)] == means
    assert means[0] == means[1] != 0


def test_a_bandit_summed_by_hand():
    bandit = MDP([[[1], [1]]], [[4, 1]], horizon=1, policy=[[0.25, 0.75]])
    rows, means = numbers(Claim("Mean", E(r[0]), E(5 - r[0] - Rational(3, 2)), on=bandit))
    assert rows == [[0.25, 4, -0.5], [0.75, 1, 2.5]]
    assert means == [1.75, 1.75]


def test_each_policy_has_its_probabilities():
    ratio = Product(pi(a[t], s[t]) / mu(a[t], s[t]), (t, 0, T - 1))
    rows, _ = numbers(Claim("Importance", J, E(ratio * G(0), under=mu)))
    assert any(under_pi != under_mu for under_pi, under_mu, _, _ in rows)
    assert all(under_pi * first == under_mu * second for under_pi, under_mu, first, second in rows)


@pytest.mark.parametrize(
    "claim",
    [
        Claim("Zero", E(score(t)), 0),
        Claim("Zero twice", E(score(0)), E(2 * score(0))),
        Claim("The same variable", J, E(Sum(gamma**t * r[t], (t, 0, T - 1)))),
        Claim("Endless", grad(J), TO_GO, where=Eq(T, oo)),
        Claim("Wrong", E(r[0]), E(2 * r[0])),
    ],
)
def test_no_table_where_it_would_teach_nothing(claim):
    assert example(claim) is None


def test_a_file_has_one_example():
    author, chain = Author(), Derivation("Reward-to-go", grad(J)).step(TO_GO)
    assert [example(chain, author) is None for _ in range(2)] == [False, True]
