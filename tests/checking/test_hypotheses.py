import re

import pytest

from symbpg import Claim, Derivation, SymbpgError, check
from symbpg.errors import NotationError, RangeError
from symbpg.models import bandit
from symbpg.notation import *
from symbpg.notation.printing import plain
from symbpg.prover import prove
from symbpg.terms.lowering import lower_claim

b, f = Function("b"), Function("f")
c = Symbol("c")
alpha = Symbol("alpha", positive=True)
mix = Policy("mix", lambda u, x: (1 - alpha) * pi(u, x) + alpha * mu(u, x))


@pytest.mark.parametrize(
    "where",
    [
        (ForAll(x, f(x) > 1), ForAll(y, f(y) < 0)),
        (Always(r[t] >= 1), E(r[0]) <= 0),
        (Var(G(0)) < 0,),
        (Eq(Sum(pi(u, 0), (u, Actions)), 2),),
        (c > alpha, alpha > c + 1),
    ],
    ids=str,
)
def test_hypotheses_that_cannot_hold_are_an_error(where):
    with pytest.raises(RangeError, match="leaves nothing to check"):
        check(J, J + 1, where=where)


@pytest.mark.parametrize(
    ("policy", "fault"), [(Policy("twice", lambda u, x: 2 * pi(u, x)), "need not sum to 1"), (mix, "can be negative")]
)
def test_a_formula_that_is_no_distribution_is_an_error(policy, fault):
    with pytest.raises(NotationError, match=fault):
        check(E(r[0], under=policy), E(r[0], under=policy))


def test_a_hypothesis_can_make_a_formula_a_distribution():
    mean = (1 - alpha) * E(r[0]) + alpha * E(r[0], under=mu)
    assert check(E(r[0], under=mix), mean, where=alpha <= 1).status == "proved"


def test_a_policy_that_is_differentiated_must_be_one_for_every_theta():
    """With θ itself as the probabilities, their partial derivatives sum to 1, and not to 0."""
    direct = Policy("direct", lambda u, x: theta[x, u])
    at_present = ForAll((y, u), theta[y, u] > 0), ForAll(y, Eq(Sum(theta[y, u], (u, Actions)), 1))
    with pytest.raises(NotationError, match="for every θ"):
        check(Sum(grad(direct(u, x)), (u, Actions)), 0, where=at_present)


def test_a_bound_for_every_theta_is_not_met_by_holding_nearby():
    """θ·w ≥ 0 for every θ forces w = 0, and at one θ it does not."""
    w = Vector("w")
    assert check(dot(w, w), 0, where=ForAll(theta, dot(theta, w) >= 0)).status != "refuted"
    assert check(dot(w, w), 0, where=dot(theta, w) >= 0).status == "refuted"


def test_an_identity_may_need_an_order():
    assert check(E(Abs(r[t])), E(r[t]), where=Always(r[k] >= 0)).status == "proved"


def test_a_lemma_that_is_false_is_not_used():
    false = Claim("Nothing pays", E(r[t]), 0)
    verdict = check(E(r[0]), 0, using=[false])
    assert verdict.status == "refuted"
    assert "'Nothing pays' was not used: it is refuted" in plain(verdict.notes[0].text)


def test_a_chain_is_a_lemma_between_its_ends():
    chain = Derivation("Jensen", Abs(J)).step(Abs(E(G(0)))).step(E(Abs(G(0))), relation="<=")
    lemma = chain.as_lemma()
    assert (lemma.lhs, lemma.relation, lemma.rhs) == (Abs(J), "<=", E(Abs(G(0))))


def test_a_chain_through_an_undefined_line_is_no_lemma():
    """Each step holds wherever it is defined, but the ends differ at c = 0."""
    chain = Derivation("Division", indicator(Ne(c, 0)))
    chain.step(Min(1, 1 / c**2) * Max(1, c**2), relation=">=").step(1, relation=">=")
    assert chain.check()
    assert "may have no value" in chain.as_lemma()


@pytest.mark.parametrize(
    ("using", "message"),
    [
        ([J], "takes a list of Claims"),
        ([Claim("Here", J, J, on=bandit([1, 0]))], "about one model"),
        ([Derivation("Both", c).step(c + 1, relation="<=").step(c - 1, relation=">=")], "both <= and >="),
    ],
)
def test_what_cannot_be_a_lemma_is_refused(using, message):
    with pytest.raises(SymbpgError, match=re.escape(message)):
        check(J, J, using=using)


def test_a_chain_cannot_cite_itself():
    chain = Derivation("Circle", J)
    chain.step(2 * J, using=[chain])
    with pytest.raises(SymbpgError, match="its own proof"):
        chain.check()


def test_the_scope_has_the_hypotheses_as_written_and_no_bound_function():
    assert "G_0 ∈ {0, 1}" in plain(check(E(G(0) ** 2), J, where=binary(G(0))).scope)
    assert "every function" not in plain(check(E(b(a[0])), 3, on=bandit([0, 1]).bind(b=[3, 3])).scope)


def test_a_chain_through_a_named_state_says_nothing_of_models_without_it():
    """With one state the hypotheses say only that its reward is 0, and f(γ) is free."""
    value = Function("f")(gamma)
    where = (ForAll(y, Eq(reward(y, 0), value * indicator(Ne(y, 0)))), ForAll(y, Eq(reward(y, 0), 0)))
    chain = Derivation("Through state 1", value, where=where).step(reward(1, 0)).step(0)
    assert chain.check()
    verdict = check(value, 0, where=where, using=[chain])
    assert verdict.status != "proved"
    assert "names a state or action" in str(verdict)


def test_a_bound_on_a_multiple_of_a_constant_gives_its_sign():
    c = Symbol("c")
    proved = [bool(prove(lower_claim(Abs(c), c, bound))) for bound in (2 * c >= 1, 2 * c >= -1, 2 * c <= 1)]
    assert proved == [True, False, False]


def test_a_condition_on_a_group_s_count_is_used():
    passes = Sum(rollout(k, G(0)), (k, 0, N - 1))
    statuses = [check(rollout(i, G(0)), 1, where=(binary(G(0)), Eq(passes, count))).status for count in (N, N - 1)]
    assert statuses == ["proved", "refuted"]
