"""Claims that lowering must refuse, and forms that it must read as others."""

import re

import pytest

from symbpg.errors import SymbpgError
from symbpg.terms.lowering import lower_claim
from tests.prover.textbook import Written, read

REFUSED = {
    "J == 0 where sympy.false": "SymPy found a relation false",
    "J == 0 where J": "takes relations",
    "J == 0 where Ne(pi, mu)": "can only be equal to another policy",
    "J == 0 where Eq(pi, c)": "can only be equal to another policy",
    "J == 0 where ForAll(theta, Eq(f(theta), stop_gradient(J)))": "without stop_gradient",
    "r[0] == 0 where ForAll(x, r[0] > f(x))": "write Always",
    "r[0] == 0 where ForAll(theta, r[0] > f(theta))": "write Always",
    "Symbol('z', imaginary=True) == 0": "must be a real or whole constant",
    "Symbol('z', even=True) == 0": "must be a real or whole constant",
    "Symbol('z', rational=True) == 0": "must be a real or whole constant",
    "J == 0 where c > 1, c < 1": "no value meets",
    "J == 0 where c >= 1, c <= 1, Ne(c, 1)": "no value meets",
    "J == 0 where lam > 1": "no value meets",
    "J == 0 where forever, gamma >= 1": "no value meets",
    "E(R(0), over=a[0]) == 0": "cannot redraw a group",
    "R(0) * E(f(s[0]), over=a[0]) == 0": "beside a rollout",
    "R(0, shared_start=False) * f(s[0]) == 0": "beside a rollout",
    "prompt(0, R(0)) * R(0) == 0": "beside a prompt",
    "theta**2 == theta": "differ in shape",
    "theta + 1 == 0": "differ in shape",
    "J == 0 where theta > 1": "differ in shape",
    "Maximum(r[k], (k, 0, oo)) == 0 where forever": "endless range",
    "Maximum(r[k], (k, 1, T - 1)) == 0": "may be empty",
    "Product(f(x), (x, States)) == 0": "runs over an index",
    "Sum(r[0], (T, 0, 1)) == 0": "cannot run over that range",
    "p0(-1) == 0": "where a state is needed",
    "indicator(Eq(history(0), history(1))) == 0": "only numbers, states and actions",
    "Pr(r[0]) == 0": "is not a relation",
    "Policy('p', lambda u, x: r[0])(u, x) == 0": "is random",
    "Policy('p', lambda u, x: vec)(u, x) == 0": "is a vector",
    "Function('h', positive=True)(x) == 0": "takes no assumptions",
    "f(stop_gradient(theta)) == 0": "around the function",
    "f(theta + vec) == 0": "is a vector",
    "derivative(f(x, c), 0) == 0": "not a number",
    "sympy.Derivative(f(theta), theta) == 0": "is SymPy's derivative",
    "sympy.Derivative(c**2, c) == 0": "is SymPy's derivative",
    "sympy.Derivative(f(c, c), c) == 0": "unclear which argument",
    "grad(grad(grad(grad(grad(grad(grad(J))))))) == 0": "nested gradients",
    "c**10_001 == 0": "past the limit",
    "c ** Rational(1, 10_001) == 0": "past the limit",
    "sympy.Add(*(f(c + number, *range(500)) for number in range(101))) == 0": "more than 50,000 parts",
    "dot(J, vec) == 0": "a vector is needed",
    "dot(vec**2, vec) == 0": "a vector is needed",
    "E(r[0], over=r[0]) == 0": "cannot be drawn again",
    "Q(T, x, u) == 0": "does not exist",
    "G(-1) == 0": "does not exist",
    "R1[0] == 0": "rewards run from 1 to T",
    "prompt(M, r[0]) == 0": "prompts run from 0 to M-1",
    "steps_(r[t + 1]) == 0": "goes out of range",
    "steps_(r[1]) * upto(r[k], 2) == 0": "add where=T >= 3",
    "indicator(T > c) == 0 where forever": "is not an index",
}
ACCEPTED = [
    "J == 0 where c > 1, c < Rational(3, 2)",
    "J == 0 where c >= 1, c <= 1",
    "J == 0 where c > 5",
    "J == 0 where c < -5",
    "J == 0 where gamma >= 1",
    "J == 0 where forever, lam >= 1",
    "R(0) * f(s[0]) * J == 0",
    "Sum(c, (c, 0, 1)) == 0 where c > 0",
    "grad(grad(grad(grad(grad(grad(J)))))) == 0",
    "c**10_000 == 0",
    "theta == 0",
    "dot(0, vec) == 0",
]
SAME = [
    ("sympy.Sum(r[k], (k, 0, t)) == 0", "upto(r[k], t) == 0"),
    ("sympy.Product(r[j], (j, 0, t)) == 0", "prod_(r[j], 0, t) == 0"),
    ("sympy.Derivative(f(x, c), c) == 0", "derivative(f(x, c), 1) == 0"),
    ("sympy.Derivative(f(c), c).subs(c, J) == 0", "derivative(f(J)) == 0"),
    ("f(rollout(0, theta)) * R(0) == 0", "f(theta) * R(0) == 0"),
    ("f(stop_gradient(s[0])) == 0", "f(s[0]) == 0"),
    ("named('w', theta) == vec", "theta == vec"),
    ("E(r[0], given=Eq(s[0], x) & Eq(s[0], x)) == 0", "E(r[0], given=Eq(s[0], x)) == 0"),
    ("upto(r[k], Min(T, 2)) == 0 where forever", "upto(r[k], 2) == 0 where forever"),
    ("J == 0 where ForAll((x, y), f(x) > 0)", "J == 0 where ForAll(x, f(x) > 0)"),
    ("J == 0 where Always(c > 0)", "J == 0 where c > 0"),
    ("J == 0 where Always(ForAll(x, f(x, r[0]) > 0))", "J == 0 where ForAll(x, Always(f(x, r[0]) > 0))"),
    ("Symbol('c', negative=True) == 0", "c == 0 where c < 0"),
    ("Symbol('c', nonpositive=True) == 0", "c == 0 where c <= 0"),
    ("Symbol('c', nonzero=True) == 0", "c == 0 where Ne(c, 0)"),
    ("ref(u, x) == 0 where Eq(mu, ref), Eq(pi, mu)", "stop_gradient(pi(u, x)) == 0"),
    ("ref(u, x) == 0 where Eq(ref, Policy('old')), Eq(pi, mu)", "ref(u, x) == 0"),
    ("J == 0 where Eq(1, c)", "J == 0 where Eq(c, 1)"),
]


@pytest.mark.parametrize(("line", "words"), REFUSED.items())
def test_a_claim_is_refused(line, words):
    with pytest.raises(SymbpgError, match=re.escape(words)):
        _ = Written.read(line).statement


@pytest.mark.parametrize("line", ACCEPTED)
def test_its_neighbour_is_not(line):
    assert Written.read(line).statement.relation == "=="


@pytest.mark.parametrize(("line", "other"), SAME)
def test_two_ways_to_write_one_claim(line, other):
    assert Written.read(line).statement == Written.read(other).statement


def test_an_infinite_horizon_says_nothing_of_a_model_with_a_finite_one():
    with pytest.raises(SymbpgError, match="horizon 3"):
        lower_claim(read("J"), 0, read("forever"), horizon=3)
