"""The proofs that are found: their form, their truth and the rules that a textbook would cite."""

import re
from pathlib import Path
from random import Random
from typing import get_args

import pytest

from symbpg import Claim, Derivation, check
from symbpg.checking import verdict as verdicts
from symbpg.models import bandit
from symbpg.notation import *
from symbpg.proofs import Rule, chains
from symbpg.terms.lowering import lower_claim
from tests.proofs.claims import parts, read, rules, verdict
from tests.prover.textbook import points_confirmed

PAST = ["tower", "known factor", "zero-mean score"]
PROOFS = {
    "E(r[k] * score(t)) == 0 where k < t": PAST,
    "grad(J) == pg(G(t))": ["score function", "reindexing", *PAST],
    "pg(Q(s[t], a[t])) == pg(G(t))": ["definition", "tower"],
    "pg(gae(t)) == pg(A(s[t], a[t]))": ["Bellman", "reindexing", "Bellman"],
    "E(steps_(gamma**t * A(s[t], a[t])), under=mu) == E(G(0), under=mu) - J": [
        *("Bellman", "tower", "telescoping", "change of measure", "tower")
    ],
    "group_pg(R(i) - (group(R(l), l) - R(i)) / (N - 1)) == grad(J)": [
        *("reindexing", "independence", "symmetry", *PAST, "score function")
    ],
    "states(stationary(x) * actions(grad(pi(u, x)) * relative_Q(x, u))) == grad(average_reward)": [
        *("Bellman", "Bellman", "calculus", "stationarity", "total probability")
    ],
    "Var(R(i) - (group(R(l), l) - R(i)) / (N - 1), given=s[0]) == N / (N - 1) * Var(G(0), given=s[0])": [
        *("reindexing", "independence", "symmetry", "algebra")
    ],
    "E(ratios(0, t) * r[t], under=mu) == E(r[t])": ["change of measure"],
    "E(G(t), given=history(t)) == E(G(t), given=s[t])": ["Markov"],
    "states(at(t) * f(x)) == E(f(s[t]))": ["total probability"],
    "states(states(actions(P(z, x, u) * Abs(f(x, u)))), z) == states(actions(Abs(f(x, u))))": ["total probability"],
    "indicator(Eq(done(t), 0)) == 1 - done(t)": ["definition"],
    "Var(G(0)) == Var(V(s[0])) + steps_(gamma ** (2 * t) * E((r[t] + gamma * V(s[t + 1]) - V(s[t])) ** 2))": [
        *("tower", "definition", "definition", "telescoping", "tower", "Bellman", "linearity")
    ],
    "done(t) * r[t] == 0": ["terminal state"],
    "(1 - gamma) * steps_(gamma**t) == 1 - gamma**T": ["geometric series"],
    "log(ratios(0, t)) == Sum(log(rho(k)), (k, 0, t))": ["logarithm"],
    "Min(r[t], c) + Max(r[t], c) == r[t] + c": ["cases"],
    "E((r[t] + c) ** 2) == E(r[t] ** 2 + 2 * c * r[t] + c**2)": ["algebra"],
    "E(steps_(r[t] + c)) == steps_(E(r[t])) + c * T": ["linearity"],
    "steps_(Sum(r[k], (k, 0, t))) == steps_(Sum(r[k], (t, k, T - 1)), k)": ["reindexing"],
    "steps_(r[t] * (t + 1)) - steps_(Sum(r[k], (k, t + 1, T - 1))) == steps_(r[t])": ["collecting terms"],
    "E(G(0) ** 3) == E(G(0)) where binary(G(0))": ["hypothesis"],
    "v(x) == V(x) where for_ever, ForAll(y, Eq(v(y), actions(pi(u, y) * backup(v, y, u))))": ["contraction"],
}


def assert_is_a_chain(steps, lhs, rhs):
    assert [lhs, *(step.rhs for step in steps)] == [*(step.lhs for step in steps), rhs]


@pytest.mark.parametrize("line", PROOFS)
def test_a_proof_takes_the_textbook_s_moves(line):
    lhs, rhs, where = parts(line)
    steps = verdict(line).steps
    assert_is_a_chain(steps, lhs, rhs)
    assert rules(steps) == PROOFS[line]
    for step in steps:
        statement = lower_claim(step.lhs, step.rhs, where)
        assert any(points_confirmed(statement, Random(seed), worlds=1) for seed in range(1, 9))


def test_a_deep_proof_is_found_and_can_be_checked_as_a_derivation():
    found = verdict(
        "grad(J, theta[x, u]) == visitation(x) * pi(u, x) * A(x, u) / (1 - gamma) where for_ever, Eq(pi, tabular)"
    )
    assert "normal form" not in rules(found.steps) and len(found.steps) <= 12
    chain = Derivation("again", found.lhs, where=found.where)
    for step in found.steps:
        chain.step(step.rhs)
    assert chain.check()


def test_a_group_of_bits_is_summed_by_its_count():
    count, chance = read("group(R(l), l)"), E(G(0), given=s[0])
    found = check(E(1 - binomial(N - count, 2) / binomial(N, 2)), E(1 - (1 - chance) ** 2), where=binary(G(0)))
    assert rules(found.steps) == ["total probability", "collecting terms"]


def test_a_long_proof_gives_a_stretch_to_a_lemma(monkeypatch):
    monkeypatch.setattr(chains, "MOST_STEPS", 4)
    found = verdict("grad(J) == pg(A(s[t], a[t]))")
    first = found.steps[0]
    assert len(found.steps) <= 4 and first.rule == "lemma" and first.lemma.status == "proved"
    assert_is_a_chain(found.steps, found.lhs, found.rhs)
    assert_is_a_chain(first.lemma.steps, first.lhs, first.rhs)


def test_only_the_gap_is_left_to_the_normal_form():
    found = verdict("states(stationary(x) * V(x)) + E(score(t)) == average_reward / (1 - gamma) where for_ever")
    assert rules(found.steps) == ["zero-mean score", "normal form"]
    assert "no shorter reason was found" in found.steps[1].reason


def test_sums_that_agree_only_at_some_horizons_are_not_called_regrouped():
    found = verdict("steps_(indicator(t > 20) * E(score(t))) == steps_(indicator(t > 30) * E(A(s[t], a[t])))")
    assert sorted(rules(found.steps)) == ["Bellman", "zero-mean score"]


def test_a_given_lemma_is_used_at_other_values_of_its_variables():
    lemma = Claim("Bellman", V(t, x), read("actions(pi(u, x) * Q(t, x, u))"))
    (step,) = verdict("E(V(s[k]) ** 2) == E(actions(pi(u, s[k]) * Q(s[k], u)) ** 2)", using=[lemma]).steps
    assert (step.rule, step.lemma.lhs, rules(step.lemma.steps)) == ("lemma", V(t, x), ["Bellman"])


def test_a_bound_cites_a_verdict_and_has_its_identities_explained():
    lemma = Claim("Jensen", J**2, E(G(0) ** 2), relation="<=")
    steps = check(J**2 + 1, E(G(0) ** 2) + 1, relation="<=", using=[lemma]).steps
    assert [step.lemma.status for step in steps if step.rule == "lemma"] == ["proved"]
    scores = read("scores")
    steps = check(grad(J) ** 2, E(scores**2) * E(G(0) ** 2), relation="<=").steps
    assert {"score function", "Cauchy-Schwarz"} <= set(rules(steps)) and "normal form" not in rules(steps)


def test_one_move_needs_no_proof():
    assert verdict("pg(G(t) - b(s[t])) == pg(G(t))").move.rule == "zero-mean score"
    assert verdict("grad(J) == pg(G(t))").move is None


def test_only_a_proved_claim_about_every_model_has_steps():
    assert verdict("E(r[t] * score(t)) == 0").steps == []
    assert check(J, pi(0, 0), on=bandit([1, 0])).steps == []


def test_a_status_does_not_wait_for_the_search(monkeypatch):
    monkeypatch.setattr(verdicts, "explain", None)
    assert verdict("grad(J) == pg(G(t))").status == "proved"


def test_the_manual_lists_every_rule():
    page = (Path(__file__).parents[2] / "docs" / "proofs.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `([^`]+)` \|", page.partition("## The rules")[2], re.MULTILINE)
    assert sorted(listed) == sorted(get_args(Rule))
