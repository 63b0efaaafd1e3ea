"""Claims as lines of Python, `lhs == rhs where conditions` or `lhs ≤ rhs`, and the enumerator's opinion of them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from symbpg import notation
from symbpg.counterexamples import probe, search
from symbpg.errors import SymbpgError
from symbpg.prover import prove
from symbpg.terms.lowering import lower_claim
from tests.oracle.enumerator import BeyondOracle, comparisons, first_violation
from tests.oracle.rewriting import mutate
from tests.oracle.worlds import meeting_hypotheses, random_world

PRELUDE = """
import sympy
b, f, v, q, g = (Function(name) for name in "bfvqg")
n, m = indices("n m")
l = rollout_indices("l")
z, w = state_variables("z"), action_variables("w")
w2, x2, phi = action_variables("w2"), state_variables("x2"), VectorFunction("phi")
c, eps, beta = symbols("c eps beta")
ref, R1 = Policy("ref"), reward_indexing(1)
steps_ = lambda body, index=t, low=0: Sum(body, (index, low, T - 1))
states = lambda body, variable=x: Sum(body, (variable, States))
actions = lambda body, variable=u: Sum(body, (variable, Actions))
scores = steps_(score(j), j)
logp = lambda n: log(pi(a[n], s[n]))
pg = lambda weight: E(steps_(gamma**t * score(t) * weight))
td = lambda n, v=V: r[n] + gamma * v(s[n + 1]) - v(s[n])
gae = lambda n, v=V, lam=lam: steps_((gamma * lam) ** (k - n) * td(k, v), k, n)
n_step = lambda n, v=V: Sum(gamma ** (k - t) * r[k], (k, t, t + n - 1)) + gamma**n * v(s[t + n])
rho = lambda n: pi(a[n], s[n]) / mu(a[n], s[n])
ratios = lambda low, high: Product(rho(j), (j, low, high))
trace = lambda low, high: Product(Min(1, rho(j)), (j, low, high))
v_trace = lambda n, v=v: v(s[n]) + steps_(gamma ** (k - n) * trace(n, k - 1) * Min(1, rho(k)) * td(k, v), k, n)
q_mean = lambda n: actions(pi(u, s[n]) * q(s[n], u))
log_ratio = lambda n: logp(n) - log(ref(a[n], s[n]))
kl = lambda n: actions(pi(u, s[n]) * log(pi(u, s[n]) / ref(u, s[n])))
entropy = lambda n: -actions(pi(u, s[n]) * log(pi(u, s[n])))
box = lambda z: exp(z - stop_gradient(z))
live = lambda n: pi(a[n], s[n]) / stop_gradient(pi(a[n], s[n]))
at = lambda n, x=x, **how: Pr(Eq(s[n], x), **how)
visits = lambda x=x, **how: steps_(gamma**t * at(t, x, **how))
R = lambda n, **how: rollout(n, G(0), **how)
group = lambda body, index=i: Sum(body, (index, 0, N - 1))
mean_R = group(R(l), l) / N
group_pg = lambda advantage: E(group(rollout(i, scores) * advantage) / N)
allowed = lambda u, x: indicator(q(x, u) >= Maximum(q(x, w), (w, Actions)) - 1)
masked = Policy("masked", lambda u, x: allowed(u, x) * pi(u, x) / actions(allowed(w2, x) * pi(w2, x), w2))
forever, no_ends, one_start = Eq(T, oo), Restriction.NO_TERMINAL_STATES, Restriction.FIXED_START
vec, K, pm = Vector("vec"), Symbol("K", integer=True, positive=True), prompt_indices("pm")
alpha, delta = symbols("alpha delta", positive=True)
psi = lambda u, x, p=pi: grad(log(p(u, x)))
on_pi = lambda body, u=u: actions(pi(u, x) * body, u)
backup = lambda v, x, u: reward(x, u) + gamma * states(P(z, x, u) * v(z), z)
best = lambda body, u=u: Maximum(body, (u, Actions))
mix = Policy("mix", lambda u, x: (1 - alpha) * pi(u, x) + alpha * mu(u, x))
tabular, gibbs = softmax(lambda u, x: theta[x, u]), softmax(lambda u, x: q(x, u) / alpha)
passes, rate, own_scores = group(R(l), l), E(G(0), given=s[0]), rollout(i, scores)
spread = group((R(l) - passes / N) ** 2, l)
chance = lambda k, n=N - 1: binomial(n, k) * rate**k * (1 - rate) ** (n - k)
batch = lambda body, index=pm: Sum(prompt(index, body), (index, 0, M - 1))
passing = binary(G(0))
kl_at = lambda p, other, x=x: actions(p(u, x) * log(p(u, x) / other(u, x)))
soft_J = lambda p: E(steps_(gamma**t * (r[t] - alpha * log(p(a[t], s[t])))), under=p)
soft_backup = lambda p: ForAll(y, Eq(v(y), actions(p(u, y) * (backup(v, y, u) - alpha * log(p(u, y))))))
soft_greedy, linear = softmax(lambda u, x: backup(v, x, u) / alpha), softmax(lambda u, x: dot(theta, phi(x, u)))
soft_optimal = ForAll(y, Eq(v(y), alpha * log(actions(exp(backup(v, y, u) / alpha)))))
occupied = lambda body, p=pi: states(visitation(x, under=p) * actions(p(u, x) * body))
mixed = (passes > 0, passes < N)
pw = Policy("pw", lambda u, x: pi(u, x) * q(x, u) ** 2 / actions(pi(w2, x) * q(x, w2) ** 2, w2))
Pi, vec2, x3 = sympy.pi, Vector("vec2"), state_variables("x3")
p, half = Symbol("p"), Rational(1, 2)
cap, size = Symbol("cap", nonnegative=True), Symbol("size", integer=True)
first = Policy("first", lambda u, x: indicator(Eq(u, 0)))
upto = lambda body, high, low=0, index=k: Sum(body, (index, low, high))
prod_ = lambda body, low, high: Product(body, (j, low, high))
ever = lambda body, low=0, index=k: Sum(body, (index, low, oo))
best_of = lambda body, index=l: Maximum(body, (index, 0, N - 1))
top = lambda body, variable=x: Maximum(body, (variable, States))
likelihood = lambda p: p0(s[0]) * Product(p(a[t], s[t]) * P(s[t + 1], s[t], a[t]), (t, 0, T - 1))
"""

NAMES = {name: getattr(notation, name) for name in notation.__all__}
exec(PRELUDE, NAMES)


@dataclass(frozen=True)
class Written:
    lhs: str
    rhs: str
    where: str = ""
    relation: str = "=="

    @classmethod
    def read(cls, line):
        claim, _, where = line.partition(" where ")
        return cls(*claim.split(" ≤ "), where, "<=") if " ≤ " in claim else cls(*claim.split(" == "), where)

    def __str__(self):
        return f"{self.lhs} {self.relation} {self.rhs}" + (f" where {self.where}" if self.where else "")

    @property
    def parts(self):
        """The sides and the conditions."""
        return tuple(map(read, (self.lhs, self.rhs, f"[{self.where}]")))

    @property
    def statement(self):
        return lower_claim(*self.parts, self.relation)


def read(source):
    return eval(source, NAMES)


def read_lines(name, beside=__file__):
    lines = Path(beside).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def mutant(claim, rng):
    """The statement of the claim with one slip in it: an index, a bound, a sign, a discount."""
    while True:
        side = rng.choice(["lhs", "rhs"])
        with suppress(SymbpgError, TypeError):
            return replace(claim, **{side: mutate(getattr(claim, side), rng)}).statement


def small_world(rng, scope):
    world = random_world(rng, scope, most_episodes=16)
    constants = {"eps": world.constants["lam"] - world.constants["gamma"] / 4, "beta": world.constants["c"] + 1}
    return replace(world, constants={**constants, **world.constants})


def violation(statement, rng, worlds):
    """Where the enumerator finds the statement false on one of a few small random worlds, or None."""
    for _ in range(worlds):
        with suppress(BeyondOracle):
            if found := first_violation(statement, small_world(rng, statement.scope), budget=10_000):
                return found
    return None


def has_counterexample(statement):
    """By exact summation."""
    return bool(probe(statement).failing or search(statement).failing)


def points_confirmed(statement, rng, worlds):
    """Holds the statement to the enumerator on a few small random worlds, and says at how many points."""
    points = 0
    for _ in range(worlds):
        world = (statement.scope.hypotheses and meeting_hypotheses(statement, rng)) or small_world(rng, statement.scope)
        with suppress(BeyondOracle):
            found = list(comparisons(statement, world, budget=10_000))
            assert all(lhs == rhs for _, lhs, rhs in found) or not first_violation(statement, world), world
            points += len(found)
    return points


def tally_of(statements, rng):
    """How many of them the prover leaves alone, and how many it proves and the enumerator then confirms."""
    proved = [statement for statement in statements if prove(statement, budget=6_000)]
    return len(statements) - len(proved), sum(points_confirmed(statement, rng, worlds=2) > 0 for statement in proved)


TEXTBOOK = [Written.read(line) for line in read_lines("identities.txt")]
