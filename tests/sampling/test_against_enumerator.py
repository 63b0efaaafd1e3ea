"""On each simulated episode, a random expression has the value that the plain enumerator gives it."""

import math
import zlib
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy
from flint import fmpq

from symbpg import MDP
from symbpg.errors import UndefinedError
from symbpg.notation import *
from symbpg.sampling.episodes.walker import draw_starts
from symbpg.sampling.simulation import Simulation
from symbpg.sampling.variable import RandomVariable
from symbpg.terms.lowering import lower_expression
from symbpg.terms.nodes import Sort
from symbpg.terms.orders import gradient_order
from tests.oracle import enumerator
from tests.oracle.claims import expression_claim, read
from tests.oracle.worlds import random_world

PARAMETERS = symbols("w0 w1")
DIRECTION = (1, -2)
ORDERS = 7


def along_direction(expression, order):
    """Its derivative at θ = 0."""
    step = Symbol("step")
    line = sympy.S(expression).xreplace(
        {parameter: step * d for parameter, d in zip(PARAMETERS, DIRECTION, strict=True)}
    )
    value = line.coeff(step, order) * math.factorial(order)
    return fmpq(value.p, value.q)


def curve(rng):
    first, second = PARAMETERS
    return rng.randint(-2, 2) * first + rng.randint(-2, 2) * second + rng.randint(-1, 1) * first * second


def arbitrary(name, arguments, reads_theta):
    rng = Random(zlib.crc32(f"{name} {spelled(arguments)}".encode()))
    return Rational(rng.randint(-11, 11), 3) + (curve(rng) if reads_theta else 0)


def spelled(argument):
    return [spelled(part) for part in argument] if isinstance(argument, tuple) else f"{float(argument):.6g}"


class ArbitraryFunctions(MDP):
    """Reads θ just where the expression says so, which one bound callable cannot."""

    function_names = frozenset("bfv")

    def function_value(self, name, arguments, *, reads_theta=False, partials=()):
        return arbitrary(name, arguments, reads_theta)


def model_and_world(rng):
    """One random MDP in both forms."""
    world = random_world(rng, actions=2)
    policy = []
    for state, (first, second) in enumerate(world.policies["pi", ()]):
        tilt = 0 if state in world.terminal else curve(rng)
        policy.append([Rational(str(first)) + tilt, Rational(str(second)) - tilt])
    model = MDP.from_outcomes(
        world.outcomes, start=world.start, horizon=world.horizon, terminal=world.terminal, policy=policy
    )
    others = {Policy(name): world.policies[name, ()] for name in ("mu", "ref")}
    model = model.bind(others, N=2, **world.constants, **{parameter.name: 0 for parameter in model.parameters})
    object.__setattr__(model, "__class__", ArbitraryFunctions)
    derivatives = {("pi", (0,) * n): [[along_direction(p, n) for p in row] for row in policy] for n in range(1, ORDERS)}

    def function(point):
        return along_direction(arbitrary(point.name, point.arguments, Sort.THETA in point.signature), len(point.axes))

    return model, replace(world, policies=world.policies | derivatives, function=function)


def simulated(variable, seed, count=6):
    """Pairs of a group of episodes, as the enumerator takes it, and the sampler's value along the direction."""
    simulation, rng = Simulation(variable), np.random.default_rng(seed)
    walker, horizon = simulation.walker, variable.floats.horizon
    for cohort in walker.walk(
        draw_starts(variable.floats, variable.rollouts, count, variable.grouping, rng), horizon, rng
    ):
        batch = walker.gather(cohort, slice(None), rng)
        try:
            values = [contracted(variable, entries) for entries in variable.values(simulation.tables, batch).T]
        except UndefinedError:
            values = [None] * batch.count
        batch.read("state", np.array(horizon), np.array(0))
        yield [[spelled_out(walker.moves, rows, horizon) for rows in group] for group in batch.record.T], values


def contracted(variable, entries):
    value = variable.directions.arrange(entries)
    for _ in range(variable.directions.degree):
        value = value @ DIRECTION
    return value


def spelled_out(moves, rows, horizon):
    steps = [(int(moves.state[n]), int(moves.action[n]), Fraction(moves.reward[n]).limit_denominator()) for n in rows]
    return tuple(item for step in steps for item in step)[: 3 * horizon + 1]


def expected(term, world, group):
    try:
        return float(enumerator.evaluate(term, world, episodes=group, budget=100_000))
    except UndefinedError:
        return None


def compare(source, seed):
    """Whether there was something to compare."""
    model, world = model_and_world(Random(seed))
    if len(model.parameters) < 2:
        return False
    expression, has_numbers = read(source), False
    try:
        variable = RandomVariable(expression, model)
        term = lower_expression(expression, (), model.horizon)[0]
        if gradient_order(term) != variable.directions.degree:
            return False
        for groups, values in simulated(variable, seed):
            wanted = [expected(term, world, group) for group in groups]
            assert values == ([None] * len(groups) if None in wanted else pytest.approx(wanted, rel=1e-8, abs=1e-8))
            has_numbers |= None not in wanted
    except enumerator.BeyondOracle:
        return False
    return has_numbers


def closed_source(rng):
    source = expression_claim(rng, closed=rng.random() < 0.3).lhs
    for name, extent in (("x", "States"), ("u", "Actions"), ("t", "0, T - 1")):
        if read(name) in sympy.sympify(read(source)).free_symbols:
            source = f"Sum({source}, ({name}, {extent}))"
    # The factor keeps an outermost E from being taken off.
    return f"2 * ({source})"


@pytest.mark.parametrize("first_seed", [0, 20])
def test_random_expressions(first_seed):
    compared = [compare(closed_source(Random(seed)), seed) for seed in range(first_seed, first_seed + 20)]
    assert sum(compared) >= 12


def over_time(body):
    return f"Sum({body}, (t, 0, T - 1))"


RATIO = "pi(a[j], s[j]) / mu(a[j], s[j])"


@pytest.mark.parametrize(
    "source",
    [
        over_time("gamma**t * score(t) * G(t)"),
        over_time("gamma**t * r[t] * Sum(lam**(t - k) * score(k), (k, 0, t))"),
        over_time("r[t] * Sum(score(k), (k, t + 1, T - 1))"),
        over_time("score(t) * Sum((gamma * lam)**(k - t) * (r[k] + b(s[k + 1]) - V(s[k])), (k, t, T - 1))"),
        over_time("score(t) * Sum(gamma**(k - t) * r[k], (k, t, Min(t + 1, T - 1)))"),
        over_time(f"score(t) * Product({RATIO}, (j, 0, t - 1)) * Product({RATIO}, (j, t, T - 1))"),
        over_time(f"score(t) * Sum(gamma**(k - t - 1) * Product({RATIO}, (j, t + 1, k)) * r[k], (k, t + 1, T - 1))"),
        over_time(f"b(s[t]) * Sum(Product(lam * {RATIO}, (j, t, k - 1)) * score(k), (k, t, T - 1))"),
        over_time(f"b(s[t]) * Sum(Product({RATIO}, (j, t + 1, k - 1)) * r[k], (k, t, T - 1))"),
        over_time("b(s[t]) * Sum(lam**(t - k) * Product(b(s[j]), (j, k + 1, t)) * score(k), (k, 0, t))"),
        over_time("Sum(Product(1 + r[j], (j, k, t)) * r[k], (k, 0, t - 1))"),
        over_time("Sum(score(t), (k, 0, t)) * length"),
        over_time("Sum(score(k) / (t - k), (k, 0, t - 1))"),
        over_time("grad(Min(pi(a[t], s[t]) * r[t], clip(pi(a[t], s[t]), Rational(3, 11), Rational(8, 13)) * r[t]))"),
        over_time("grad(v(theta, t, s[t]) * Q(s[t], a[t])) + score(t) * f(history(t))"),
        "G(0) * grad(Sum(score(t), (t, 0, T - 1))) + Sum(score(t), (t, 0, T - 1))**2",
        "grad(grad(grad(V(0, s[0]))))",
        "2 * grad(grad(average_reward + relative_Q(s[0], a[0])))",
        "Sum(rollout(i, score(0)) * (rollout(i, G(0)) - Sum(rollout(k, G(0)), (k, 0, N - 1)) / N), (i, 0, N - 1))",
    ],
)
def test_each_fast_path(source):
    assert sum(compare(source, seed) for seed in range(3, 7)) >= 2


def test_inner_expectations_split_by_linearity(monkeypatch):
    monkeypatch.setattr("symbpg.sampling.evaluation.expectations.FEW_PATHS", 1)
    sources = [
        over_time("Var(G(0), given=s[t]) + E(G(0) * r[t], given=history(t)) + E(G(0)**2, over=steps(0, t))"),
        "2 * grad(J) + E(Sum(rollout(i, G(0) * score(0)), (i, 0, N - 1)) * rollout(0, G(0)), given=s[0])",
    ]
    assert sum(compare(source, seed) for source in sources for seed in range(3, 7)) >= 4
