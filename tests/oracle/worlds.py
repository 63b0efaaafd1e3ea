"""Seeded random worlds, small enough to enumerate, that dwell on the edge cases."""

import zlib
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

from flint import fmpq

from symbpg.counterexamples import small_worlds
from symbpg.exact.world import World, derivatives
from symbpg.notation.restrictions import Restriction
from symbpg.terms.nodes import GAMMA, Indicator, Number
from symbpg.terms.statement import Hypothesis, Scope

HIGHEST_DERIVATIVE = 4
TINY_DISCOUNT = fmpq(1, 10**6)
"""For the infinite horizon, where the enumerator cuts episodes short."""
EVERY_MODEL = Scope()


@dataclass(frozen=True)
class RandomFunction:
    """A value for every function at every point, the same in every process."""

    seed: int

    def __call__(self, point):
        place = f"{point.axes} {_text(point.arguments)} {point.partials} {point.component}"
        digest = zlib.crc32(f"{self.seed} {point.name} {point.signature} {place}".encode())
        return fmpq(digest % 23 - 11, 3)


def random_world(
    rng,
    scope=EVERY_MODEL,
    *,
    horizon=None,
    states=None,
    actions=None,
    group_size=2,
    batch_size=1,
    dimension=1,
    most_episodes=64,
):
    """A world that meets the scope's horizon kind, restrictions and fixed constants. Its region may be empty there.

    It binds the policies pi, mu and ref, and the constants gamma, lam, c and K. Sizes that are not given are chosen
    so that there are about `most_episodes` episodes at most. It meets no other hypothesis, but by chance.
    """
    horizon = None if scope.infinite else horizon or rng.choice([1, 2, 2, 2, 3, 3, 3, 4])
    states = states or rng.choice([1, 2, 2, 2, 3, 3])
    actions = actions or rng.choice([1, 2, 2, 2, 2, 2, 2, 3 if 3 ** (horizon or 5) <= most_episodes else 2])
    ends = states > 1 and Restriction.NO_TERMINAL_STATES not in scope.restrictions and rng.random() < 0.4
    terminal = frozenset({rng.randrange(states)} if ends else ())
    alive = [x for x in range(states) if x not in terminal]
    starts = rng.sample(alive, 1 if Restriction.FIXED_START in scope.restrictions else rng.randint(1, len(alive)))
    start = dict(zip(starts, _distribution(rng, len(starts)), strict=True))
    outcomes = [
        [[(fmpq(1), x, fmpq(0))] if x in terminal else _outcomes(rng, states, scope) for _ in range(actions)]
        for x in range(states)
    ]
    _thin(rng, outcomes, starts, horizon or 4, most_episodes)
    constants = {"gamma": _unit(rng), "lam": _unit(rng), "c": _number(rng)}
    if scope.infinite:
        constants |= {"gamma": TINY_DISCOUNT}
    if any(index.name == "K" for index in scope.indices):
        constants |= {"K": fmpq(rng.randint(1, 3))}
    constants |= {constant.name: fmpq(value.numerator, value.denominator) for constant, value in scope.fixed.items()}
    axes = range(states * actions if scope.tabular else dimension)
    highest = HIGHEST_DERIVATIVE - scope.tabular
    tables = [("mu", ()), ("ref", ()), *(("pi", each) for each in derivatives(axes, highest))]
    return World(
        outcomes=outcomes,
        start=[start.get(x, fmpq(0)) for x in range(states)],
        terminal=terminal,
        horizon=horizon,
        group_size=group_size,
        policies={
            key: [_policy_row(rng, actions, len(key[1]), x in terminal) for x in range(states)] for key in tables
        },
        constants=constants,
        function=RandomFunction(rng.getrandbits(32)),
        theta=tuple(_number(rng) / 4 for _ in axes),
        direction=tuple(_number(rng) if axes[1:] else fmpq(1) for _ in axes),
        batch_size=batch_size,
    )


def meeting_hypotheses(statement, rng):
    """A world from the search for counterexamples, or None. The enumerator tests the hypotheses again."""
    scope = statement.scope
    if scope.infinite:
        tiny = Hypothesis(Indicator(GAMMA, "==", Number(Fraction(str(TINY_DISCOUNT)))))
        statement = replace(statement, scope=replace(scope, hypotheses=(*scope.hypotheses, tiny)))
    world = next(islice(small_worlds(statement, rng.getrandbits(32)), rng.choice([0, 0, 2, 4]), None), None)
    return world and replace(world, constants={**world.constants, "K": fmpq(rng.randint(1, 2))})


def _text(argument):
    return f"({' '.join(map(_text, argument))})" if isinstance(argument, tuple) else str(argument)


def _number(rng):
    return fmpq(rng.randint(-5, 7), rng.choice([1, 1, 2]))


def _unit(rng):
    return rng.choice([fmpq(0), fmpq(1), fmpq(1, 2), fmpq(2, 3), fmpq(3, 4), fmpq(2, 5), fmpq(9, 10), fmpq(1, 3)])


def _distribution(rng, size):
    weights = [rng.randint(1, 5) for _ in range(size)]
    return [fmpq(weight, sum(weights)) for weight in weights]


def _outcomes(rng, states, scope):
    targets = [rng.randrange(states) for _ in range(rng.choice([1, 2, 2]))]
    rewards = [_number(rng) for _ in targets]
    by_transition = Restriction.REWARD_BY_TRANSITION in scope.restrictions and len(set(targets)) == 1
    if by_transition or Restriction.REWARD_BY_ACTION in scope.restrictions:
        rewards = rewards[:1] * len(targets)
    results = list(dict.fromkeys(zip(targets, rewards, strict=True)))
    return [(p, y, r) for p, (y, r) in zip(_distribution(rng, len(results)), results, strict=True)]


def _thin(rng, outcomes, starts, horizon, most_episodes):
    """Makes transitions certain, one by one, until the episodes are few enough."""
    uncertain = [row for rows in outcomes for row in rows if len(row) > 1]
    rng.shuffle(uncertain)
    for row in uncertain:
        counts = [1] * len(outcomes)
        for _ in range(horizon):
            counts = [sum(counts[y] for choices in rows for _, y, _ in choices) for rows in outcomes]
        if sum(counts[x] for x in starts) <= most_episodes:
            return
        row[:] = [(fmpq(1), *row[0][1:])]


def _policy_row(rng, actions, order, terminal):
    if terminal:
        return [fmpq(order == 0) / actions] * actions
    if order == 0:
        return _distribution(rng, actions)
    row = [_number(rng) for _ in range(actions - 1)]
    return [*row, -sum(row, fmpq(0))]
