"""A lemma is used at other values of its variables, and only where its own scope holds.

The prover takes lemmas as proved, so these are facts about an arbitrary function that it could not know otherwise.
"""

from dataclasses import replace

import pytest

from symbpg.prover import prove
from tests.prover.textbook import Written

ODD = "f(x) + g(x) == 0"
FIRST = "Policy('first', lambda u, x: indicator(Eq(u, 0)))"
NO_WAY = "E(E(indicator(Eq(P(s[1], s[0], a[0]), 0)), over=a[0]))"
GIVEN_A_STEP = "E(E(E(r[0], given=(s[0], a[0], s[1])), over=a[0]))"


def follows(claim, lemma):
    statement = Written.read(claim).statement
    assert not prove(statement)
    return prove(replace(statement, lemmas=(Written.read(lemma).statement,))).proved


@pytest.mark.parametrize(
    ("claim", "lemma"),
    [
        ("states(p0(y) * (f(y) + g(y)), y) == 0", ODD),
        ("E(steps_(f(s[t]) + g(s[t]))) == 0", ODD),
        ("E(G(0) * (r[k] + g(s[k]))) == 0", "r[t] + g(s[t]) == 0"),
        ("f(y) + g(y) == 0 where c > 0", f"{ODD} where c > 0"),
        ("f(y) + g(y) == 0 where ForAll(z, b(z) > 0)", f"{ODD} where ForAll(y, b(y) > 0)"),
        ("Sum(f(k) + g(k), (k, 1, T - 1)) == 0", "f(t) + g(t) == 0 where t >= 1"),
        ("E(G(0), under=mu) == J", "mu(u, x) == pi(u, x)"),
        ("pi(2, x) * (f(x) + g(x)) == 0", "f(x) + g(x) == terminal(x) * reward(x, 1)"),
        ("2 * g(x) / f(x) == 2", "g(x) / f(x) == 1"),
        ("2 * log(f(t)) == 2 * g(t)", "log(f(t)) == g(t)"),
        ("2 / r[t] == 2 * g(s[t])", "1 / r[t] == g(s[t])"),
        ("f(y) + g(y) + theta[y, u] == theta[y, u]", ODD),
        ("f(x) + g(x) == 0 where ForAll(y, b(x, y) > 0)", f"{ODD} where ForAll(y, b(x, y) > 0)"),
        ("indicator(b(y) > 0) * (f(y) + g(y)) == 0", f"{ODD} where b(x) > 0"),
        ("tabular(u, x) + g(x) == 0", "tabular(u, x) + g(x) == 0 where T > 0"),
    ],
)
def test_a_lemma_is_used_within_its_scope(claim, lemma):
    assert follows(claim, lemma)


@pytest.mark.parametrize(
    ("claim", "lemma"),
    [
        ("f(y) + g(y) == 0", f"{ODD} where c > 0"),
        ("f(y) + g(y) == 0", f"{ODD} where forever"),
        ("f(y) + g(y) == 0", f"{ODD} where no_ends"),
        ("f(y) + g(y) == 0", f"{ODD} where ForAll(y, b(y) > 0)"),
        ("f(y) + g(y) + b(x) == b(x) where b(x) > 0", f"{ODD} where b(x) > 0"),
        ("steps_(f(t) + g(t)) == 0", "f(t) + g(t) == 0 where t >= 1"),
        ("E(r[t] + g(s[t])) == 0", "r[t] + g(s[t]) == 0 where r[t] > 0"),
        ("g(x) == f(x)", "g(x) / f(x) == 1"),
        ("g(x) / f(x) == 1", "g(x) / f(x) == 1 where b(x) > 0"),
        ("f(y) + g(y) == 0", "f(x) + g(x) + theta[x, u] == stop_gradient(theta[x, u])"),
        ("f(y) + g(y) + b(x) == b(x) where ForAll(y, b(x, y) > 0)", f"{ODD} where ForAll(y, b(x, y) > 0)"),
        ("r[t] + E(r[t] + g(s[t])) == r[t] where r[t] > 0", "r[t] + g(s[t]) == 0 where r[t] > 0"),
        ("f(y) + g(y) == 0", "f(x) + g(x) ≤ 0"),
        ("indicator(Eq(a[0], 0)) == 1", f"E(indicator(Eq(a[0], 0)), given=a[0], under={FIRST}) == 1"),
        (f"{NO_WAY} == 0", f"{NO_WAY} + {GIVEN_A_STEP} == {GIVEN_A_STEP}"),
        ("E(r[0], under=mu) == E(r[0])", "mu(u, x) == pi(u, x) where Eq(T, 1)"),
        ("pi(u, x) == q(x, u) ** 2", "pi(u, x) == q(x, u) ** 2 where T > 1"),
        ("indicator(states(1) > 1) == 1", "indicator(states(1) > 1) == indicator(p0(1) >= 0)"),
        ("grad(f(theta) + g(theta)) == 0 where Eq(b(theta), 0)", "f(theta) + g(theta) == 0 where Eq(b(theta), 0)"),
    ],
)
def test_a_lemma_is_not_used_outside_it(claim, lemma):
    assert not follows(claim, lemma)


def test_a_formula_that_reads_the_bound_state_is_not_one_policy():
    """The hypothesis says only that pi is the softmax of q, which may differ from state to state."""
    entries = "ForAll((w, x), Eq(pi(w, x), softmax(lambda action, _: q(x, action))(w, x)))"
    assert not prove(Written.read(f"pi(u, y) == pi(u, z) where no_ends, {entries}").statement)


@pytest.mark.parametrize("size", ["T", "c"])
def test_a_lemmas_formula_sums_to_one_only_under_its_conditions(size):
    """The claim assumes that the sum is `size`, which may be 2."""
    weights = "Policy('weights', lambda action, state: exp(q(state, action)))"
    assumed = f"no_ends, ForAll(y, Eq(Sum(exp(q(y, u)), (u, Actions)), {size}))"
    lemma = f"{weights}(u, x) == exp(q(x, u)) where {assumed}, Eq({size}, 1)"
    assert not follows(f"Sum(exp(q(x, u)), (u, Actions)) == 1 where {assumed}", lemma)


def test_a_lemmas_formula_does_not_keep_the_index_that_the_claim_fixes():
    """At t = 0 the logits are f(0, u), which are unrelated to f(k, u)."""
    entry, share = "softmax(lambda action, _: f(t, action))(u, x)", "exp(f({0}, u)) / Sum(exp(f({0}, w)), (w, Actions))"
    lemma = f"{entry} == {share.format('t')} where no_ends"
    assert not follows(f"{entry} == {share.format('k')} where no_ends, Eq(t, 0)", lemma)
