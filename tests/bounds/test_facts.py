"""The facts that the solver is given about a gap: the expected ones are among them, and all hold on small models."""

from functools import cache

import pytest

from symbpg.bounds import estimates
from symbpg.bounds.algebra import atoms, canonical, factored
from symbpg.bounds.elimination import rewritings
from symbpg.bounds.search import known
from symbpg.terms.build import subtract
from symbpg.terms.nodes import Sort
from tests.bounds.test_knowledge import lowered

SIZED = "Always(Abs(r[k]) <= cap)"
# A gap, and the smaller and the larger side of one fact about it.
FACTS = {
    "Jensen": [
        "exp(E(r[t]) + c); exp(E(r[t]) + c); E(exp(r[t] + c))",
        "log(on_pi(exp(f(u)))); on_pi(f(u)); log(on_pi(exp(f(u))))",
        "upto(r[k], t) ** 2; upto(r[k], t) ** 2; upto(((t + 1) * r[k]) ** 2, t) / (t + 1)",
        "exp(actions(f(u))); exp(actions(f(u))); actions(exp(actions(1, w) * f(u))) / actions(1)",
        "exp(on_pi(f(u)) + actions(g(u))); exp(on_pi(f(u)) + actions(g(u))); "
        "on_pi(exp((pi(u, x) * f(u) + g(u)) / pi(u, x)))",
        "1 / E(1 + r[t] ** 2); 1 / E(1 + r[t] ** 2); E(1 / (1 + r[t] ** 2))",
        "sqrt(E(Abs(r[t]))); E(sqrt(Abs(r[t]))); sqrt(E(Abs(r[t])))",
        "E(r[t] ** 4); E(r[t]) ** 4; E(r[t] ** 4)",
        "on_pi(mu(u, x) ** 3); on_pi(mu(u, x)) ** 3; on_pi(mu(u, x) ** 3)",
        "on_pi(exp(f(u))); exp(on_pi(f(u))); on_pi(exp(f(u)))",
        "states(p0(x) * on_pi(f(x, u) ** 2)); states(p0(x) * on_pi(f(x, u))) ** 2; states(p0(x) * on_pi(f(x, u) ** 2))",
        "on_pi(log(pi(u, x))); -log(actions(1)); on_pi(log(pi(u, x)))",
    ],
    "Gibbs": [
        "kl_at(pi, mu); 0; kl_at(pi, mu)",
        "E(log(rho(t)), under=mu); E(log(rho(t)), under=mu); 0",
        "actions(f(u) ** 2 * log(pi(u, x))); actions(f(u) ** 2) - actions(f(u) ** 2 / pi(u, x)); "
        "actions(f(u) ** 2 * log(pi(u, x)))",
    ],
    "Pinsker": ["kl_at(pi, mu); actions(Abs(pi(u, x) - mu(u, x))) ** 2 / 2; kl_at(pi, mu)"],
    "Cauchy-Schwarz": [
        "E(r[0] ** 2) * E(r[t] ** 2); E(r[0] * r[t]) ** 2; E(r[0] ** 2) * E(r[t] ** 2)",
        "E(r[0] ** 2) * E(r[t] ** 2); E(r[0] * r[t]); sqrt(E(r[0] ** 2)) * sqrt(E(r[t] ** 2))",
        "E(r[0] ** 2) * E(r[t] ** 2) - Abs(c); E(Abs(r[0] * r[t])) ** 2; E(r[0] ** 2) * E(r[t] ** 2)",
        "actions(f(u) ** 2 / mu(u, x)); actions(f(u)) ** 2; actions(f(u) ** 2 / mu(u, x))",
        "actions(p0(x) * Abs(g(u)) * f(u) ** 2); actions(Abs(g(u)) * f(u)) ** 2; "
        "actions(Abs(g(u))) * actions(Abs(g(u)) * f(u) ** 2)",
        "actions(f(u) ** 2) + f(w); (actions(f(u)) - f(w)) ** 2; (actions(1) - 1) * (actions(f(u) ** 2) - f(w) ** 2)",
    ],
    "square": [
        "E(r[0] ** 2) * E(r[t] ** 2); 2 * Abs(E(r[0] * r[t])); E(r[0] ** 2) + E(r[t] ** 2)",
        "E(r[t] ** 2); 0; E(r[t] ** 2)",
    ],
    "Hölder": [
        "E(r[0] ** 4) * E(rho(t) ** Rational(4, 3)); E(Abs(r[0]) * rho(t)); "
        "E(r[0] ** 4) ** Rational(1, 4) * E(rho(t) ** Rational(4, 3)) ** Rational(3, 4)",
        "actions(pi(u, x) ** 3) * actions(mu(u, x) ** Rational(3, 2)); actions(pi(u, x) * mu(u, x)); "
        "actions(pi(u, x) ** 3) ** Rational(1, 3) * actions(mu(u, x) ** Rational(3, 2)) ** Rational(2, 3)",
    ],
    "triangle": [
        "Abs(E(r[t]) + c); Abs(E(r[t]) + c); E(Abs(r[t])) + Abs(c)",
        "on_pi(Abs(f(u) + g(u))); on_pi(Abs(f(u) + g(u))); on_pi(Abs(f(u)) + Abs(g(u)))",
        "norm(E(phi(s[t]))); norm(E(phi(s[t]))); E(norm(phi(s[t])))",
        "sqrt(actions(E(upto(f(u, r[k]), t)) ** 2)); sqrt(actions(E(upto(f(u, r[k]), t)) ** 2)); "
        "E(upto(sqrt(actions(f(u, r[k]) ** 2)), t))",
        "sqrt(p0(x) * actions(E(f(u, r[0])) ** 2)); sqrt(p0(x) * actions(E(f(u, r[0])) ** 2)); "
        "E(sqrt(p0(x) * actions(f(u, r[0]) ** 2)))",
    ],
    "monotonicity": [
        "upto(r[k] ** 2, t); r[t] ** 2; upto(r[k] ** 2, t)",
        "best(Abs(f(u))); best(Abs(f(u))); actions(Abs(f(u)))",
        "best(f(u)); actions(f(u)); best(f(u)) * actions(1)",
        "best(f(u)) + mu(w, x); actions(mu(u, x) * f(u)); best(f(u))",
        "best(f(u)) + g(x); on_pi(f(u)); best(f(u))",
        "top(f(x)); states(p0(x) * f(x)); top(f(x))",
        "top(f(x)) + g(s[t]); f(s[t]); top(f(x))",
        "top(E(f(x, r[0]))) + g(y); E(f(y, r[0])); top(E(f(x, r[0])))",
        "Maximum(r[k], (k, 0, t)); upto(r[k], t); Maximum(r[k], (k, 0, t)) * upto(1, t)",
        "upto(gamma**k, t, 1); upto(gamma**k, t, 1); t",
        "E(done(t) + 1); E(done(t) + 1); 2",
        "Min(J, c); Min(J, c); c",
        "Max(J, c); J; Max(J, c)",
    ],
    "linearity": [
        "E(r[0] * (c + r[t])); E(r[0] * (c + r[t])); c * E(r[0]) + E(r[0] * r[t])",
        "log(3 * pi(u, x) / mu(u, x) ** 2); log(3 * pi(u, x) / mu(u, x) ** 2); "
        "log(3) + log(pi(u, x)) - 2 * log(mu(u, x))",
        "exp(2 * f(x) + g(x) / 2); exp(2 * f(x) + g(x) / 2); stop_gradient(exp(f(x))) ** 2 * exp(g(x) / 2)",
        "steps_(r[k] ** 2, k) - upto(r[k] ** 2, t); steps_(r[k] ** 2, k); "
        "upto(r[k] ** 2, t) + steps_(r[k] ** 2, k, t + 1)",
        "steps_(r[k], k) - steps_(r[k], k, t); steps_(r[k], k); upto(r[k], t - 1) + steps_(r[k], k, t)",
    ],
    "definition": [
        "E(done(t) * pi(a[t], s[t])); E(done(t) * pi(a[t], s[t])); 1",
        "rollout(i, pi(a[t], s[t])); rollout(i, pi(a[t], s[t])); 1",
        "exp(c) * stop_gradient(exp(J)) ** 2; exp(c) * stop_gradient(exp(J)) ** 2; exp(c + 2 * J)",
        "mix(u, x); terminal(x) * mix(u, x) * actions(1); terminal(x) where alpha <= 1",
        "mix(u, x); terminal(x) * mu(u, x) * actions(1); terminal(x) where alpha <= 1",
    ],
    "normal form": [
        "on_pi(mu(u, x) / pi(u, x)); on_pi(mu(u, x) / pi(u, x)); 1",
        "E(score(t) * f(s[t])); E(score(t) * f(s[t])); 0",
        "E(upto(rho(k), t), under=mu); E(upto(rho(k), t), under=mu); upto(1, t)",
        "states(visits()); states(visits()); steps_(gamma**t)",
        "states(visitation(x)); states(visitation(x)); (1 - gamma) * steps_(gamma**t)",
        "E(r[t]) - E(reward(s[t], a[t])) ** 2; E(r[t]); E(reward(s[t], a[t]))",
        "E(r[t]); E(r[t]); E(reward(s[t], a[t]))",
        "J; J; states(p0(x) * V(0, x))",
        "E(group(R(i))) - J**2; E(group(R(i))); N * J",
        "actions(mu(u, x) * A(t, x, u)); actions(mu(u, x) * A(t, x, u)); actions((mu(u, x) - pi(u, x)) * A(t, x, u))",
        "E(f(tau)) + E(ratios(0, T - 1) ** 2, under=mu); E(f(tau)); E(f(tau) * ratios(0, T - 1), under=mu)",
    ],
    "Bellman": ["V(t, x); V(t, x); on_pi(Q(t, x, u))"],
    "hypothesis": [
        f"E(r[t] * r[0]); E(r[t] * r[0]); cap**2 where {SIZED}",
        f"E(r[t] ** 2); 0; E((r[t] + cap) * (cap - r[t])) where {SIZED}",
        f"E(pi(a[t], s[t]) * (r[t] + c) ** 2); 0; E(pi(a[t], s[t]) * (r[t] + cap) * (cap - r[t])) where {SIZED}",
    ],
    "contraction": ["V(x); V(x); c / (1 - gamma) where forever, ForAll((y, u), reward(y, u) <= c)"],
}
# In each a side condition fails, so the fact that its form suggests would be false.
TRAPS = [
    "E(r[t]) ** 3 + 1 / E(r[t]) + E(r[t] ** 3) + E(1 / r[t])",
    "exp(actions(f(u) * g(u))) + actions(f(u) * exp(g(u))) + actions(f(u) * g(u) ** 2)",
    "exp(upto(r[k], t, 1)) + upto(exp(r[k]), t, 1)",
    "exp(E(r[t]) + r[0])",
    "actions(f(u) * Abs(g(u) + b(u))) + actions(Abs(g(u) + b(u)) ** -1)",
    "actions(f(u) * log(pi(u, x))) + on_pi(c * log(mu(u, x)) + f(u)) + on_pi(log(mu(u, x)) ** 2 + f(u))",
    "actions(f(u) ** 3) * actions(f(u)) + actions(f(u) / g(u) ** 2) + "
    "actions(pi(u, x) * f(u) ** 2) * actions(g(u) ** 2)",
    "E(r[0] ** 2) * E(r[t] ** 2, under=mu) + upto(r[k] ** 2, t) * steps_(f(k) ** 2, k)",
    "sqrt(actions((E(f(u, r[0])) + c) ** 2)) + sqrt(actions(upto(f(u, r[k]), t) ** 2) ** 3)",
    "actions(E(f(u, r[0])) ** 2) ** Rational(1, 3) + sqrt(actions(Abs(g(u)) * states(f(u, x)) ** 2))",
    "sqrt(steps_(upto(r[k], t) ** 2))",
    "actions(f(u)) + f(w) + best(f(u)) + upto(r[k] ** 2, t, n) + r[0] + Maximum(r[k], (k, t, T - 1))",
    "top(E(f(x, s[0]) * g(s[0]))) + g(s[t])",
    "upto(r[k], t, n) - upto(r[k], j, m)",
    "log(f(x) * g(x)) + log(-pi(u, x) * f(x)) + exp(5 * c + 1) + log(pi(u, x) ** c * 2)",
    "E(done(t) * r[t]) + grad(pi(u, x)) + actions(pi(u, x) * done(t) * 2 + 1)",
    "upto(c**k, t, n) + upto(gamma**k * lam ** (2 * k), t) + upto((k + 1) ** k, t) + upto(gamma ** (2 * k), t)",
    "V(t, x) + grad(V(t, x)) + V(t + 1, x) + optimal_Q(t, x, u)",
    f"E(f(s[t]) * r[t] ** 2) + E((r[t] + f(s[t])) ** 2) + E(r[t] ** 3) + prod_(r[j], 0, t) where {SIZED}",
    "states(p0(x) * E(f(x, r[0])) ** 2) + E(r[0] * E(r[t] ** 2)) + E(Abs(r[0]) * upto(r[k] ** 2, t))",
]


@cache
def facts_of(line):
    context, gap, *sides = lowered(line)
    gap = canonical(gap)
    others = (fact for atom in atoms(gap) for fact in rewritings(context, atom, gap))
    return context, sides, [*known(context, gap, 1), *others]


def is_multiple(fact, slack):
    own, wanted = factored(fact.slack), factored(slack)
    return own.powers == wanted.powers and (fact.comparison == "==" or own.coefficient * wanted.coefficient > 0)


@pytest.fixture(autouse=True)
def more_models(monkeypatch):
    monkeypatch.setattr(estimates, "_WORLDS", 4)


@pytest.mark.parametrize(("reason", "line"), [(reason, line) for reason, lines in FACTS.items() for line in lines])
def test_a_fact_is_known(reason, line):
    _, (smaller, larger), facts = facts_of(line)
    assert any(fact.reason == reason and is_multiple(fact, subtract(larger, smaller)) for fact in facts)


@pytest.mark.parametrize("line", [*TRAPS, *(line for lines in FACTS.values() for line in lines)])
def test_every_fact_holds_on_small_models(line):
    context, _, facts = facts_of(line)
    compared = 0
    for fact in (fact for fact in facts if fact.left.sort is Sort.REAL):
        slacks = [slack for found in estimates.values(context, fact.slack) for slack in found]
        assert all(slack > -1e-6 and (fact.comparison != "==" or slack < 1e-6) for slack in slacks), fact
        compared += len(slacks)
    assert compared or not facts
