import pytest

from symbpg.counterexamples import searching, shrink
from symbpg.notation import *
from symbpg.terms.lowering import lower_claim

c = Symbol("c")
ENTROPY = -Sum(pi(u, x) * log(pi(u, x)), (u, Actions))


def far_out(lhs, rhs, where=()):
    statement = lower_claim(lhs, rhs, where=where, relation="<=")
    return statement, searching._far_out(statement, searching.SEARCH_WORK, None)


@pytest.mark.parametrize(
    ("lhs", "rhs", "where"),
    [
        (log(c), 20, c > 0),
        (J, 100, Always(Abs(r[t]) <= 1)),
        (log(N), 4, ()),
        (-Sum(p0(x) * log(p0(x)), (x, States)), 4, ()),
        (-log(pi(u, x)), 50, ()),
    ],
)
def test_a_bound_that_fails_only_far_out_is_refuted(lhs, rhs, where):
    assert far_out(lhs, rhs, where)[1] is not None


def test_many_actions_are_cut_down_to_the_fewest():
    # log 54 < 4 < log 55.
    assert len(shrink(*far_out(ENTROPY, 4)).outcomes[0]) == 55


def test_a_true_bound_holds_far_out():
    assert far_out(J, T, Always(Abs(r[t]) <= 1))[1] is None
