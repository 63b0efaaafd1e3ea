"""Claims about one model, at the ends of the ranges of γ and λ, with decimals, and with things bound or left free.

Their truth is not known in advance. The enumerator judges each verdict, on the claim with its decimals taken exactly.
"""

import itertools
import re
import zlib
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial
from random import Random

import sympy
from flint import fmpq

from symbpg import MDP, check
from symbpg.errors import ModelError, NotationError, SymbpgError, UndefinedError
from symbpg.notation import Policy
from symbpg.terms.lowering import lower_claim
from symbpg.terms.nodes import Infinity
from tests.campaign.agreements import ENUMERATOR_WORK, as_fraction, is_close, require
from tests.oracle import enumerator, identities, theory
from tests.oracle.claims import RandomClaim, mutated_claim, read, true_claim
from tests.oracle.enumerator import BeyondOracle, Enumerator, Point
from tests.oracle.identities import each_step, td_error
from tests.oracle.orders import nested_bounds
from tests.oracle.perturbations import parts_of
from tests.oracle.rewriting import mutate
from tests.oracle.worlds import random_world

MODELS_FOR_A_CLAIM = 5
CUTS = (5, 6)
"""Episodes of an infinite horizon end within two steps, so a sum that is the same at both has settled."""
TINY = fmpq(1, 10**9)
SETTLED = Fraction(1, 10**15)
BOUND_UNITS = (None, None, None, fmpq(0), fmpq(1), fmpq(1), fmpq(9, 10), fmpq(1, 2))
FAMILIES = (
    identities.policy_gradient, identities.zero_mean_score, identities.bellman, identities.state_distribution,
    identities.terminal_states, identities.performance_difference, identities.per_decision_ratios,
    identities.telescoping, identities.causality, *[theory.any_policy, theory.maxima, theory.assumed_equations] * 2,
    theory.substitutions, theory.ordinary_mathematics,
)  # fmt: skip
BOUNDS = (theory.means_and_maxima, theory.divergences, theory.assumed_bounds, nested_bounds)
UNBOUND = r"\b(K|e|phi|rollout|theta)\b|dot\(|norm\("
"""What these models give no value."""
DECIMALS = (
    ("0.95 * {0} - 0.9 * {0}", "0.05 * {1}"), ("0.1 * 3 * {0}", "0.3 * {1}"), ("0.99 ** 5 * {0}", "0.9509900499 * {1}"),
    ("{0} / (1 - 0.9)", "10 * {1}"), ("0.7 ** 20 * {0}", "0.7 ** 12 * 0.7 ** 8 * {1}"), ("0.1 * {0}", "0.100001 * {1}"),
    ("(1 - 0.9 ** 30) * {0}", "0.1 * sum(0.9 ** n for n in range(30)) * {1}"), ("{0} + 0.1 + 0.2", "{1} + 0.3"),
)  # fmt: skip


def _closed_form(rng):
    """Each is true for γ and λ inside their ranges. Some are not at an end, or not without a terminal mask."""
    value = rng.choice(("v", "v", "V"))
    gae = each_step(f"(gamma * lam) ** (k - t) * {td_error('k', value)}", "k", "t")
    n_step = each_step("gamma ** k * r[k]", "k", "0", "j - 1") + f" + gamma ** j * {value}(s[j])"
    rate, read_off = rng.choice(("gamma", "lam", "(gamma * lam)")), rng.choice(("1", "J", "b(s[0])", "r[0]"))
    return rng.choice((
        (f"(1 - {rate}) * E({each_step(f'{rate} ** t * {read_off}')})", f"E({read_off})"),
        (f"E({each_step(f'{rate} ** t * (1 - {rate}) * {read_off}')})", f"E({read_off})"),
        (f"E({each_step('gamma ** t * ' + td_error('t', value))})", f"J - E({value}(s[0]))"),
        (f"E({each_step(f'gamma ** t * score(t) * {gae}')})", "grad(J)", rng.choice(("Eq(lam, 1)", None))),
        (f"E({each_step(f'(1 - lam) * lam ** (j - 1) * ({n_step})', 'j', '1')})", "J"),
        (f"E({each_step(f'{rate} ** t * ({rate} * v(s[t + 1]) - v(s[t]))')})", "-E(v(s[0]))"),
        ("Sum(visitation(x), (x, States))", "1"),
        ("(1 - gamma) * J", "Sum(visitation(x) * Sum(pi(u, x) * reward(x, u), (u, Actions)), (x, States))"),
        (f"E({each_step(f'{rate} ** t * done(t)')}) * (1 - {rate})", f"E({rate} ** length)"),
        (f"{rate} * E({each_step(f'{rate} ** t * r[t + 1]')}) + E(r[0])", f"E({each_step(f'{rate} ** t * r[t]')})"),
    ))  # fmt: skip


@lru_cache(maxsize=4)
def claim_of(serial):
    """The claim, and whether its models have an infinite horizon."""
    rng = Random(f"claim {serial}")
    if is_endless := rng.random() < 0.4:
        lhs, rhs, *where = _closed_form(rng)
        where += [rng.choice(("gamma < 1", "lam < 1", "lam > 0", "gamma > 0", "Eq(gamma, 1)"))] * (rng.random() < 0.3)
        claim = RandomClaim(mutate(lhs, rng) if rng.random() < 0.2 else lhs, rhs, tuple(filter(None, where)))
    else:
        options = {"families": BOUNDS, "relation": ">="} if rng.random() < 0.3 else {"families": FAMILIES}
        while re.search(
            UNBOUND, repr(claim := rng.choice((true_claim, mutated_claim))(rng, **options)).replace("v(theta", "")
        ):
            pass
        claim = replace(claim, where=tuple(item for item in claim.where if not re.search(r"Restriction|\bT\b", item)))
    if rng.random() < 0.3:
        lhs, rhs = (form.format(f"({claim.lhs})", f"({claim.rhs})") for form in rng.choice(DECIMALS))
        claim = replace(claim, lhs=lhs, rhs=rhs)
    return claim, is_endless


@lru_cache(maxsize=8)
def _exactly(claim, horizon):
    lhs, rhs = (read(re.sub(r"\d+\.\d+", r"Rational('\g<0>')", side)) for side in (claim.lhs, claim.rhs))
    return lower_claim(lhs, rhs, **claim.options, horizon=horizon or sympy.oo)


def _bound_value(name, *arguments):
    text = re.sub(r"Fraction\((\S+), (\d+)\)", r"\1/\2", str(arguments))
    return (zlib.crc32(f"{name}{text}".encode()) % 41 - 20) / 10


@dataclass(frozen=True)
class Case:
    claim: RandomClaim
    world: object
    """One instance of the model."""
    bound: frozenset
    """The constants, functions and policies that the model gives."""
    in_floats: bool

    def __repr__(self):
        return f"{self.claim} with {sorted(self.bound)} bound as in {self.world}"

    @property
    def model(self):
        world, number = self.world, float if self.in_floats else lambda value: value
        outcomes = [[[(number(p), y, number(r)) for p, y, r in law] for law in laws] for laws in world.outcomes]
        options = {"start": world.start, "horizon": world.horizon or sympy.oo, "terminal": world.terminal}
        bindings = {name: number(world.constants[name]) for name in ("gamma", "lam", "c") if name in self.bound}
        bindings |= {Policy(name): world.policies[name, ()] for name in ("mu", "ref") if name in self.bound}
        bindings |= {sympy.Function(name): partial(_bound_value, name) for name in "bfv" if name in self.bound}
        if "pi" in self.bound:
            h, rows = sympy.Symbol("h"), zip(world.policies["pi", ()], world.policies["pi", (0,)], strict=True)
            options["policy"] = [[_rational(p) + h * _rational(d) for p, d in zip(*pair, strict=True)] for pair in rows]
            bindings[h] = 0
        return MDP.from_outcomes(outcomes, **options).bind(bindings)

    def function(self, free, point):
        if point.name not in self.bound:
            return free(point)
        return fmpq(0 if point.axes else round(10 * _bound_value(point.name, *point.arguments)), 10)

    def instances(self):
        """With γ and λ, where they are free and read, at each end of their range and at a point inside."""
        inside = TINY if self.world.horizon is None else fmpq(2, 3)
        text = repr(self.claim)
        names = [name for name in ("gamma", "lam") if name not in self.bound and (name == "gamma" or name in text)]
        world = replace(self.world, function=partial(self.function, self.world.function))
        for values in itertools.product((fmpq(1), fmpq(0), inside), repeat=len(names)):
            yield replace(world, constants={**world.constants, **dict(zip(names, values, strict=True))})


def _rational(number):
    return sympy.Rational(int(number.p), int(number.q))


def case_of(seed):
    (claim, is_endless), rng = claim_of(seed // MODELS_FOR_A_CLAIM), Random(seed)
    world = random_world(
        rng, horizon=rng.choice((1, 2, 2)), states=3 if is_endless else None, actions=2, most_episodes=8
    )
    world = _ending(world, rng) if is_endless else world
    units = {name: value for name in ("gamma", "lam") if (value := rng.choice(BOUND_UNITS)) is not None}
    bound = {*units, *(name for name in ("pi", "mu", "ref", "c", *"bfv") if rng.random() < 0.65)}
    if not any(any(row) for row in world.policies["pi", (0,)]):
        bound.discard("pi")
    policies = {key: table for key, table in world.policies.items() if len(key[1]) < 2 or "pi" not in bound}
    world = replace(world, policies=policies, constants={**world.constants, **units})
    return Case(claim, world, frozenset(bound), rng.random() < 0.5)


def _ending(world, rng):
    """State 0 leads to state 1 or 2, state 1 to state 2, and state 2 is terminal."""
    targets = ((1, rng.choice((1, 2))), (2, 2), (2, 2))
    outcomes = [[[(fmpq(1), y, fmpq(rng.randint(-9, 9) * (x < 2), 2))] for y in row] for x, row in enumerate(targets)]
    policies = {key: [*table[:2], [fmpq(not key[1], 2)] * 2] for key, table in world.policies.items()}
    start = [fmpq(1), fmpq(0), fmpq(0)]
    return replace(world, outcomes=outcomes, start=start, terminal=frozenset({2}), horizon=None, policies=policies)


def verdict_of(case):
    """None if the claim says nothing about the model, or is ill-formed."""
    try:
        return check(*case.claim.sides, **case.claim.options, on=case.model, budget=0.05)
    except (NotationError, ModelError):
        return None


def verdict_with_enumerator(case, verdict):
    try:
        statement = _exactly(case.claim, case.world.horizon)
    except SymbpgError:
        return False
    if verdict.status == "refuted":
        return _refutation_holds_up(case, statement, verdict.counterexample)
    compared = False
    for world in case.instances() if verdict.status == "proved" else ():
        for lhs, rhs in _settled_sides(case, statement, world):
            holds = is_close(lhs, rhs, 1000 * SETTLED) or enumerator.COMPARISONS[statement.relation](lhs, rhs)
            require(holds, "it is proved, but the sides are", lhs, rhs, "at", world.constants)
            compared = True
    return compared


def _refutation_holds_up(case, statement, found):
    given, world = next(case.instances()), found.world
    constants = {name: given.constants[name] for name in case.bound & given.constants.keys()}
    policies = {key: table for key, table in given.policies.items() if key[0] in case.bound and not key[1]}
    world = replace(
        world, constants={**given.constants, **world.constants}, policies={**given.policies, **world.policies}
    )
    is_instance = (
        [[sorted(law) for law in laws] for laws in world.outcomes]
        == [[sorted(law) for law in laws] for laws in given.outcomes]
        and all(world.constants[name] == value for name, value in constants.items())
        and all([list(row) for row in world.policies[key]] == table for key, table in policies.items())
        and all(case.function(world.function, point) == value for point, value in found.functions.items())
        and all(0 <= world.constants[name] <= 1 for name in ("gamma", "lam"))
    )
    require(is_instance, "the counterexample is not this model", found)
    world = replace(world, function=partial(case.function, world.function))
    if found.episodes and world.horizon is None:
        return False
    point = Point(dict(found.assignment), enumerator.as_fractions(found.episodes))
    for lhs, rhs in _settled_sides(case, statement, world, point):
        holds = is_close(lhs, rhs, 0) or enumerator.COMPARISONS[statement.relation](lhs, rhs)
        require(not holds, "it is refuted, but the sides are", lhs, rhs, found)
        near = Fraction(1, 10**9)
        require(
            is_close(as_fraction(found.lhs), lhs, near) and is_close(as_fraction(found.rhs), rhs, near), lhs, rhs, found
        )
        return True
    require(world.horizon is None, "the enumerator finds it undefined, or its conditions unmet", found)
    return False


class _Listing(Enumerator):
    def _series(self, term, at):
        """(1 - γ) Σ γ^t is the same at every cut when γ = 1, but has no value."""
        terms = list(super()._series(term, at))
        if isinstance(term.high, Infinity) and terms[2:] and max(map(abs, parts_of(terms[-1]).values())) > SETTLED:
            raise UndefinedError("a sum that has not settled")
        return terms


def _settled_sides(case, statement, world, point=None):
    """Where the conditions hold and both sides are defined. An infinite sum must have stopped changing."""
    if world.horizon is None and "a[" in repr(case.claim):
        raise BeyondOracle("it may read an action after the end")
    cuts = CUTS if world.horizon is None else CUTS[:1]
    listings = [_Listing(world, cut, ENUMERATOR_WORK * 3, idle_ends=world.horizon is None) for cut in cuts]
    for at in [point] if point else listings[0].points(statement):
        try:
            if listings[0].meets(statement, at) and not (at.episodes and world.horizon is None):
                pairs = [[each.value(side, at) for side in (statement.lhs, statement.rhs)] for each in listings]
                if all(abs(short - long) <= SETTLED for short, long in zip(pairs[0], pairs[-1], strict=True)):
                    yield pairs[-1]
        except UndefinedError:
            continue
