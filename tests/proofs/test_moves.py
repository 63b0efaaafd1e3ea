"""A move is right by its own side conditions, before the prover has seen it."""

from contextlib import suppress
from random import Random

import pytest

from symbpg.checking.answers import ask
from symbpg.checking.deciding.identities import setting_of
from symbpg.errors import SymbpgError
from symbpg.proofs.moves.sites import replaced, whole
from symbpg.proofs.search import moves_at
from symbpg.terms.lowering import lower_claim
from tests.oracle.rewriting import mutate
from tests.proofs.claims import parts, read
from tests.prover.textbook import TEXTBOOK, points_confirmed


def offered(line, other, where=()):
    claim = ask(line, other, "==", where, None, 1)
    root = whole(claim.lhs, setting_of(claim))
    for moves, _ in moves_at(root):
        yield next(iter(moves.values())).rule, replaced(root.part, {path: move.result for path, move in moves.items()})


@pytest.mark.parametrize(
    "tempting",
    [
        "E(score(t) * r[t]) == 0",
        "E(score(t) * r[k]) == 0 where k <= t",
        "E(score(t) * b(s[t + 1])) == 0",
        "E(score(t), under=mu) == 0",
        "E(score(t), given=s[t + 1]) == 0",
        "E(A(s[t], a[t]) * f(a[t])) == 0",
        "E(r[t] * Q(s[t], a[t])) == E(r[t] * G(t))",
        "E(Q(s[t], a[t]), under=mu) == E(G(t), under=mu)",
        "E(f(a[0]) * E(r[0], given=s[0])) == E(f(a[0]) * r[0])",
        "E(E(r[0], given=s[1]) * E(r[1], given=s[1])) == E(r[0] * r[1])",
        "E(G(0), given=history(t)) == E(G(0), given=s[t])",
        "E(rho(t) * r[t], under=mu) == E(r[t])",
        "E(ratios(0, t - 1) * r[t], under=mu) == E(r[t])",
        "E(rollout(i, scores) * R(l)) == E(rollout(i, scores) * E(G(0), given=s[0]))",
        "Var(mean_R) == group(Var(R(l)), l) / N**2",
        "grad(stop_gradient(J)) == grad(J)",
        "steps_(0 ** (k - t) * td(k, v), k, t) == steps_(0 ** (k - t) * r[k], k, t) - v(s[t])",
        "states(stationary(x) * f(x) * actions(pi(u, x) * states(P(y, x, u) * v(y), y)))"
        " == states(stationary(x) * f(x) * actions(pi(u, x) * v(x)))",
    ],
)
def test_a_side_condition_stops_a_false_move(tempting):
    lhs, rhs, where = parts(tempting)
    assert rhs not in [line for _, line in offered(lhs, rhs, where)]


def test_the_moves_on_mistaken_lines_hold_on_every_episode_of_a_small_model():
    rng, tried = Random(5), set()
    for claim in rng.sample(TEXTBOOK, 40):
        with suppress(SymbpgError):
            line, other, where = read(mutate(claim.rhs, rng)), read(claim.lhs), read(f"[{claim.where}]")
            for rule, result in list(offered(line, other, where))[:4]:
                if points_confirmed(lower_claim(line, result, where), rng, worlds=1):
                    tried.add(rule)
    assert len(tried) >= 6
