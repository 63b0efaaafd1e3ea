"""The plain reading of `symbpg.terms.nodes` on one world: every episode is listed, and nothing is clever.

It shares no code with the engines that are held to it. An episode is the tuple (s[0], a[0], r[0], ..., s[T]).
With an infinite horizon, episodes and sums are cut after a few steps, so gamma should be tiny; see `tolerance`.
"""

import itertools
import operator
from dataclasses import replace
from fractions import Fraction
from math import comb, factorial, prod
from typing import NamedTuple

from flint import fmpq

from symbpg.errors import UndefinedError
from symbpg.exact.scalars.conversion import to_sympy
from symbpg.exact.world import FunctionPoint
from symbpg.notation.restrictions import Restriction
from symbpg.terms import nodes as n
from tests.oracle.perturbations import (
    ROUNDING,
    BeyondOracle,
    asin,
    exp,
    log,
    minus,
    parts_of,
    perturbed,
    plain,
    power,
    rounded_fraction,
    same,
    sign,
    slope,
)

COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">=": operator.ge}
FREE_TIMES_FOR_EVER = 3
"""With an infinite horizon, free indices are tried below this."""


class _PastTheCut(BeyondOracle):
    pass


class Point(NamedTuple):
    """Where a term is read."""

    assignment: dict
    """Indices, states and actions, by name."""
    episodes: tuple = ()
    """The current episode alone, the current group, or the current batch prompt by prompt."""
    moves: tuple = ()
    """The direction of each gradient that sees the term."""


class Comparison(NamedTuple):
    point: Point
    lhs: Fraction
    rhs: Fraction


def fraction(number):
    """An int, a Fraction, an fmpq or a SymPy rational, as a Fraction. A world's irrational number is rounded."""
    if not hasattr(number, "denominator"):
        return rounded_fraction(to_sympy(number))
    return Fraction(int(number.numerator), int(number.denominator))


def evaluate(term, world, assignment=None, episodes=(), **limits):
    """The value of a term, or UndefinedError. `assignment` gives its free variables by name."""
    return Enumerator(world, **limits).value(term, Point(dict(assignment or {}), as_fractions(episodes)))


def as_fractions(episodes):
    return tuple(tuple(fraction(e) if slot % 3 == 2 else e for slot, e in enumerate(one)) for one in episodes)


def comparisons(statement, world, **limits):
    """Both sides, at each point of the scope on this world that meets the hypotheses, where they are defined."""
    enumerator = Enumerator(world, **limits)
    for point in enumerator.points(statement):
        try:
            if enumerator.meets(statement, point):
                yield Comparison(point, enumerator.value(statement.lhs, point), enumerator.value(statement.rhs, point))
        except UndefinedError:
            continue


def first_violation(statement, world, **limits):
    """The first comparison at which the claim fails by more than the tolerance, or None."""
    for comparison in comparisons(statement, world, **limits):
        gap = comparison.lhs - comparison.rhs
        if COMPARISONS[statement.relation](gap, 0) or abs(gap) <= ROUNDING:
            continue
        sides = (statement.lhs, statement.rhs)
        if abs(gap) > sum(tolerance(side, world, *comparison.point[:2], **limits) for side in sides):
            return comparison
    return None


def tolerance(term, world, assignment=None, episodes=(), cut=5, **limits):
    """How far `evaluate` may be from the truth. For the infinite horizon it is an estimate, not a bound."""
    if world.horizon is not None:
        return ROUNDING
    long, short = (evaluate(term, world, assignment, episodes, cut=steps, **limits) for steps in (cut, cut - 1))
    return ROUNDING + 10 * abs(long - short) + 1000 * fraction(world.constants["gamma"]) ** (cut - FREE_TIMES_FOR_EVER)


def faults(world, scope):
    """Why this is not a world that a claim with this scope speaks of; empty if it is one."""
    rows = [(x, row) for x, by_action in enumerate(world.outcomes) for row in by_action]
    gamma, lam = world.constants["gamma"], world.constants.get("lam", 0)
    demands = {
        "the start is a distribution": sum(world.start) == 1 and min(world.start) >= 0,
        "no episode starts at its end": not any(world.start[x] for x in world.terminal),
        "outcomes are distributions": all(sum(o[0] for o in row) == 1 and min(row)[0] > 0 for _, row in rows),
        "terminal states absorb": all(o[1:] == (x, 0) for x, row in rows if x in world.terminal for o in row),
        "gamma and lam lie in [0, 1]": 0 <= gamma <= 1 and 0 <= lam <= 1,
        "the horizon is the scope's": (world.horizon is None and gamma < 1) if scope.infinite else world.horizon >= 1,
    }
    for (name, axes), table in world.policies.items():
        demands[f"{name}, along {axes}, is a policy"] = all(
            same(sum(row), int(not axes)) and (axes or min(row) > 0) and (x not in world.terminal or len(set(row)) == 1)
            for x, row in enumerate([list(map(fraction, row)) for row in table])
        )
    demands["a tabular θ has its shape"] = not scope.tabular or len(world.theta) == len(rows)
    restrictions = {
        Restriction.FIXED_START: max(world.start) == 1,
        Restriction.NO_TERMINAL_STATES: not world.terminal,
        Restriction.REWARD_BY_ACTION: all(len({o[2] for o in row}) == 1 for _, row in rows),
        Restriction.REWARD_BY_TRANSITION: all(len({o[1:] for o in row}) == len({o[1] for o in row}) for _, row in rows),
    }
    demands |= {restriction.value: restrictions[restriction] for restriction in scope.restrictions}
    return [demand for demand, met in demands.items() if not met]


class Enumerator:
    def __init__(self, world, cut=5, budget=2_000_000, idle_ends=False):
        """With `idle_ends` one action stands for all in a terminal state, which is right only if none is read there."""
        self.idle = world.terminal if idle_ends else ()
        self.world = world
        self.budget = budget
        self.horizon = cut if world.horizon is None else world.horizon
        self.sizes = {"T": world.horizon, "N": world.group_size, "M": world.batch_size}
        self.states = range(len(world.outcomes))
        self.actions = range(len(world.outcomes[0]))
        self.axes = range(len(world.theta))
        self.outcomes = [
            [[(fraction(p), y, fraction(r)) for p, y, r in row] for row in rows] for rows in world.outcomes
        ]
        self.gamma = fraction(world.constants["gamma"])
        self.memory = {}

    def points(self, statement):
        """Every assignment in the scope's region, with every episode, group or batch if the claim reads one."""
        scope = statement.scope
        if any(label.number not in self._domain(label) for label in _find(statement.terms(), n.Label)):
            return
        parts = (statement.lhs, statement.rhs, *(h.condition for h in _hypotheses(scope) if not h.every_episode))
        yield from self._places(Point({}), scope.indices + scope.variables, scope.region, parts)

    def _places(self, at, variables, region, parts):
        draws = [at.episodes]
        if any(part.is_random for part in parts):
            draws = [episodes for _, episodes in self._draws(parts, self._table(n.PI, Point({})))]
        for values in itertools.product(*map(self._domain, variables)):
            assignment = at.assignment | {v.name: value for v, value in zip(variables, values, strict=True)}
            if all(self.value(relation, Point(assignment)) for relation in region):
                yield from (Point(assignment, episodes) for episodes in draws)

    def meets(self, statement, at):
        """Whether every hypothesis holds at a point. One for every θ is held to the claim's highest derivative."""
        # Where every gradient vanishes, as that of mu does, a world lists no derivative and may have any.
        order = min(max(map(_gradients, statement.terms())), max(len(axes) for _, axes in self.world.policies))
        return all(self._holds(hypothesis, at, order) for hypothesis in _hypotheses(statement.scope))

    def _holds(self, hypothesis, at, order):
        if hypothesis.is_pointwise:
            return self.value(hypothesis.condition, at)
        read = {v.name for part in (hypothesis.condition, *hypothesis.region) for v in part.free_variables}
        at = Point({name: value for name, value in at.assignment.items() if name in read}, at.episodes)
        at = at._replace(episodes=()) if hypothesis.every_episode or not hypothesis.condition.is_random else at
        directions = [self.world.direction]
        if n.DIRECTION in hypothesis.condition.walk():
            # Besides the axes, one direction that lies in no special place.
            directions = [*map(self._unit, self.axes), [Fraction(7) ** axis for axis in self.axes]]
        key = (hypothesis, frozenset(at.assignment.items()), at.episodes)
        return self._remember(
            key, lambda: all(self._along(d)._holds_everywhere(hypothesis, at, order) for d in directions)
        )

    def _along(self, direction):
        if list(direction) == list(self.world.direction):
            return self
        return Enumerator(replace(self.world, direction=direction), self.horizon, self.budget)

    def _holds_everywhere(self, hypothesis, at, order):
        condition = hypothesis.condition
        places = self._places(at, hypothesis.variables, hypothesis.region, [condition] * hypothesis.every_episode)
        if not (hypothesis.every_theta and condition.comparison == "==" and condition.left.sort is n.Sort.REAL):
            return all(self.value(condition, place) for place in places)
        moves = itertools.combinations_with_replacement(map(self._unit, self.axes), order)
        moved = (place._replace(moves=each) for each, place in itertools.product(moves, places))
        return all(same(self.value(condition.left, place), self.value(condition.right, place)) for place in moved)

    def value(self, term, at):
        self._spend()
        match term:
            case n.Axis(name):
                return self._unit(at.assignment[name])
            case n.Variable(name):
                return at.assignment[name] if name in at.assignment else self.sizes[name]
            case n.Number(number):
                return number
            case n.Mul(factors):
                return prod(self.value(factor, at) for factor in factors)
            case n.Add(terms):
                return sum(self.value(part, at) for part in terms)
            case n.EpisodeVariable():
                return self._read(term, at)
            case n.Power(base, exponent):
                return power(self.value(base, at), self.value(exponent, at))
            case n.Constant(name):
                return fraction(self.world.constants[name])
            case n.Smooth():
                return self._differentiated(term, at)
            case n.Sum():
                return sum(self._series(term, at))
            case n.Product():
                return prod(self._series(term, at))
            case n.Greatest():
                return _extremum(max, list(self._series(term, at)))
            case n.SumOver(variable, body) | n.GreatestOver(variable, body):
                values = [self.value(body, _bind(at, variable, item)) for item in self._domain(variable)]
                return sum(values) if isinstance(term, n.SumOver) else _extremum(max, values)
            case n.Grad(body, direction):
                return slope(self.value(body, at._replace(moves=(*at.moves, self.value(direction, at)))), len(at.moves))
            case n.StopGradient(body):
                return self.value(body, at._replace(moves=()))
            case n.Log(argument):
                return log(self.value(argument, at))
            case n.Exp(argument):
                return exp(self.value(argument, at))
            case n.Asin(argument):
                return asin(self.value(argument, at))
            case n.Binomial(top, bottom):
                return _binomial(plain(self.value(top, at)), plain(self.value(bottom, at)))
            case n.Expect(law=n.Redraw()):
                return self._redrawn(term, at)
            case n.Expect():
                return self._expectation(term, at)
            case n.Rollout(index, body):
                return self.value(body, at._replace(episodes=(at.episodes[self._index(index, at)],)))
            case n.Prompt(index, body):
                size = self.world.group_size
                return self.value(body, at._replace(episodes=at.episodes[size * self._index(index, at) :][:size]))
            case n.Extremum(kind, arguments):
                return _extremum(min if kind == "min" else max, [self.value(argument, at) for argument in arguments])
            case n.Branch():
                return self._branch(term, at)
            case n.Indicator(left, comparison, right):
                return _indicator(self.value(left, at), comparison, self.value(right, at))
            case n.Label(_, number):
                return number
            case n.Direction() | n.Entry() | n.Parameter() | n.Overlap():
                return self._geometry(term, at)
        return self._of_model(term, at)

    def _geometry(self, term, at):
        """A direction is the tuple of its coordinates."""
        match term:
            case n.Entry(state, action):
                return self._unit(self.value(state, at) * len(self.actions) + self.value(action, at))
            case n.Overlap(first, second):
                return sum(map(operator.mul, self.value(first, at), self.value(second, at)))
            case n.Parameter(direction):
                steps = self.value(direction, at)
                here = sum(fraction(value) * step for value, step in zip(self.world.theta, steps, strict=True))
                return perturbed(lambda axes: here if not axes else 0 if axes[1:] else steps[axes[0]], at.moves)
        return tuple(map(fraction, self.world.direction))

    def _of_model(self, term, at):
        match term:
            case n.Terminal(state):
                return int(self.value(state, at) in self.world.terminal)
            case n.StartProbability(state):
                return fraction(self.world.start[self.value(state, at)])
            case n.TransitionProbability(next_state, state, action):
                target = self.value(next_state, at)
                return sum(p for p, y, _ in self.outcomes[self.value(state, at)][self.value(action, at)] if y == target)
            case n.MeanReward(state, action):
                return sum(p * r for p, _, r in self.outcomes[self.value(state, at)][self.value(action, at)])
            case n.OptimalValue(_, state, action):
                return self._best(self._value_time(term, at), self.value(state, at), action and self.value(action, at))
        raise TypeError(f"{term} has no value")

    def _spend(self):
        self.budget -= 1
        if self.budget < 0:
            raise BeyondOracle("too much work")

    def _remember(self, key, compute):
        if key not in self.memory:
            self.memory[key] = compute()
        return self.memory[key]

    def _domain(self, term):
        if not isinstance(term, n.Index):
            return {n.Sort.STATE: self.states, n.Sort.ACTION: self.actions, n.Sort.DIRECTION: self.axes}[term.sort]
        if term.name in self.world.constants:
            return [int(self.world.constants[term.name])]
        top = FREE_TIMES_FOR_EVER if self.world.horizon is None else self.horizon + 2
        return range(-1, max(top, self.world.group_size, self.world.batch_size))

    def _unit(self, axis):
        return tuple(int(other == axis) for other in self.axes)

    def _free(self, term, at):
        return frozenset((variable, self.value(variable, at)) for variable in term.free_variables)

    def _index(self, term, at):
        return self.horizon if isinstance(term, n.Infinity) else int(self.value(term, at))

    def _time(self, variable, at):
        time = self._index(variable.time, at)
        if not 0 <= time <= self.horizon - isinstance(variable, n.Action | n.Reward):
            raise _PastTheCut if self.world.horizon is None and time > 0 else IndexError(f"{variable} at {time}")
        return time

    def _read(self, variable, at):
        episode, slot = at.episodes[0], 3 * self._time(variable, at)
        if isinstance(variable, n.History):
            return episode[: slot + 1]
        return episode[slot + {n.State: 0, n.Action: 1, n.Reward: 2}[type(variable)]]

    def _series(self, term, at):
        for index in range(self._index(term.low, at), self._index(term.high, at) + 1):
            try:
                yield self.value(term.body, _bind(at, term.variable, index))
            except _PastTheCut:
                if not isinstance(term.high, n.Infinity):
                    raise
                return

    def _branch(self, term, at):
        side = sign(self.value(term.gap, at))
        if side:
            return self.value(term.below if side < 0 else term.above, at)
        return _extremum(min, [self.value(term.below, at), self.value(term.above, at)], must_agree=True)

    # What depends on θ

    def _differentiated(self, term, at):
        """Its own derivatives are taken as further gradients, which its places do not see."""
        moves = (*at.moves, *(self.value(direction, at) for direction in term.directions))
        if isinstance(term, n.FunctionValue):
            result = self._function(term, at, moves)
        else:
            result = self._of_policy(term, at, self._table(term.policy, at._replace(moves=moves)))
        for inner in reversed(range(len(at.moves), len(moves))):
            result = slope(result, inner)
        return result

    def _table(self, policy, at):
        at = at._replace(episodes=(), moves=() if policy.frozen else at.moves)
        return self._remember((policy, self._free(policy, at), at.moves), lambda: _Table(self._rows(policy, at)))

    def _rows(self, policy, at):
        def listed(x, u):
            def derivative(axes):
                table = self.world.policies.get((policy.name, axes))
                return fraction(table[x][u]) if table else Fraction(0)

            return perturbed(derivative, at.moves if policy.name == n.PI.name else ())

        def computed(x, u):
            there = _bind(_bind(at, n.POLICY_STATE, x), n.POLICY_ACTION, u)
            return Fraction(1, len(self.actions)) if x in self.world.terminal else self.value(policy.formula, there)

        rows = [[(computed if policy.formula else listed)(x, u) for u in self.actions] for x in self.states]
        if not all(sign(minus(sum(row), 1)) == 0 and min(map(sign, row)) >= 0 for row in rows):
            raise UndefinedError("a policy that is no distribution")
        return rows

    def _function(self, term, at, moves):
        """By Taylor's series in the real arguments that move."""
        values = {place: self.value(a, at) for place, a in enumerate(term.arguments) if not isinstance(a, n.Theta)}
        arguments = tuple(_as_flint(plain(value)) for value in values.values())
        shifts = {place: minus(v, plain(v)) for place, v in values.items() if len(parts_of(v)) > 1}
        along = list(enumerate(self.value(term.along, at))) if isinstance(term, n.Component) else [(None, 1)]

        def read(places):
            def derivative(axes):
                point = FunctionPoint(term.name, term.signature, axes, arguments, tuple(sorted(term.partials + places)))
                return sum(step * self._value_at(point._replace(component=axis)) for axis, step in along if step)

            return perturbed(derivative, moves if n.Sort.THETA in term.signature else ())

        lengths = range(len(at.moves) + 1)
        sequences = (places for length in lengths for places in itertools.product(shifts, repeat=length))
        return sum(read(each) * prod(map(shifts.get, each)) * Fraction(1, factorial(len(each))) for each in sequences)

    def _value_at(self, point):
        return self._remember(point, lambda: fraction(self.world.function(point)))

    # Episodes

    def _choices(self, table, state):
        if state in self.idle:
            return [(Fraction(1), 0)]
        return [(p, u) for u, p in enumerate(table.rows[state]) if not same(p, 0)]

    def _continuations(self, prefix, table):
        """Every way to finish an episode from a prefix that ends in a state, with its probability."""

        def listed():
            if len(prefix) > 3 * self.horizon:
                self._spend()
                return [(Fraction(1), prefix)]
            return [
                (share * p * later, episode)
                for share, u in self._choices(table, prefix[-1])
                for p, y, r in self.outcomes[prefix[-1]][u]
                for later, episode in self._continuations((*prefix, u, r, y), table)
            ]

        return self._remember(("continuations", prefix, table), listed)

    def _draws(self, parts, table, prefix=None):
        """Every episode, or every group or batch if `parts` read one, with its probability."""
        if not any(part.reads_batch for part in parts):
            size = self.world.group_size if any(part.reads_group for part in parts) else 1
            yield from self._groups(parts, table, prefix, size)
            return
        groups = list(self._groups(parts, table, prefix, self.world.group_size))
        for batch in itertools.product(groups, repeat=self.world.batch_size):
            self._spend()
            yield prod(weight for weight, _ in batch), sum((episodes for _, episodes in batch), ())

    def _groups(self, parts, table, prefix, size):
        starts = [(1, prefix)] if prefix else [(fraction(p), (x,)) for x, p in enumerate(self.world.start) if p != 0]
        pools = [(p, self._continuations(start, table)) for p, start in starts]
        if not all(rollout.shared_start for rollout in _find(parts, n.Rollout)):
            pools = [(1, [(p * later, episode) for p, pool in pools for later, episode in pool])]
        for p, pool in pools:
            for group in itertools.product(pool, repeat=size):
                self._spend()
                yield p * prod(weight for weight, _ in group), tuple(episode for _, episode in group)

    def _expectation(self, term, at):
        law = term.law
        held = tuple(plain(self.value(item, at)) for item in law.given)
        prefix = law.prefix and self.value(law.prefix, at)

        def mean():
            total = mass = Fraction(0)
            parts = (term.body, *law.given, *law.events)
            for weight, episodes in self._draws(parts, self._table(law.policy, at), prefix):
                there = at._replace(episodes=episodes)
                matches = tuple(plain(self.value(item, there)) for item in law.given) == held
                if matches and all(self.value(event, there) for event in law.events):
                    total += weight * self.value(term.body, there)
                    mass += weight
            if plain(mass) == 0:
                raise UndefinedError("conditioning on the impossible")
            return total * power(mass, Fraction(-1))

        return self._remember((term, self._free(term, at), prefix, held, at.moves), mean)

    def _redrawn(self, term, at):
        if not term.body.is_random:
            return self.value(term.body, at)
        slots, table = set(), self._table(term.policy, at)
        for part in term.law.over:
            if isinstance(part, n.Steps):
                times = range(self._index(part.low, at), min(self._index(part.high, at), self.horizon))
                slots |= {slot for time in times for slot in (3 * time + 1, 3 * time + 3)}
            else:
                slots.add(3 * self._time(part, at) + isinstance(part, n.Action))
        versions = [(Fraction(1), at.episodes[0])]
        for slot in sorted(slots):
            versions = [
                (w * p, changed) for w, episode in versions for p, changed in self._redraw(episode, slot, table)
            ]
        return sum(weight * self.value(term.body, at._replace(episodes=(episode,))) for weight, episode in versions)

    def _redraw(self, episode, slot, table):
        self._spend()
        after = episode[slot + 1 :]
        if slot == 0:
            return [(fraction(p), (x, *after)) for x, p in enumerate(self.world.start) if p != 0]
        if slot % 3 == 1:
            return [(p, (*episode[:slot], u, *after)) for p, u in self._choices(table, episode[slot - 1])]
        state, action = episode[slot - 3 : slot - 1]
        return [(p, (*episode[: slot - 1], r, y, *after)) for p, y, r in self.outcomes[state][action]]

    # Values

    def _of_policy(self, term, at, table):
        state = self.value(term.state, at)
        if isinstance(term, n.Stationary):
            return self._stationary(table)[state]
        action = None if term.action is None else self.value(term.action, at)
        if isinstance(term, n.PolicyProbability):
            return table.rows[state][action]
        if isinstance(term, n.RelativeValue):
            return self._relative_value(state, action, table)
        time = self._value_time(term, at)
        return self._remember(
            ("value", time, state, action, table), lambda: self._mean_return(time, state, action, table)
        )

    def _value_time(self, term, at):
        return 0 if self.world.horizon is None else self._time(n.State(term.time), at)

    def _mean_return(self, time, state, action, table):
        if time == self.horizon:
            return Fraction(0)
        if action is not None:
            return self._backup(time, state, action, lambda later, y: self._mean_return(later, y, None, table))
        if self.world.horizon is None:
            chain, rewards = self._chain(table)
            chain = [[0 if x in self.world.terminal else p for p in row] for x, row in enumerate(chain)]
            return _solve(_identity_minus(chain, self.gamma), rewards)[state]
        prefix = (None,) * (3 * time) + (state,)
        return sum(
            weight * sum(self.gamma**delay * r for delay, r in enumerate(episode[3 * time + 2 :: 3]))
            for weight, episode in self._continuations(prefix, table)
        )

    def _backup(self, time, state, action, value):
        later = time if self.world.horizon is None else time + 1
        return sum(p * (r + self.gamma * value(later, y)) for p, y, r in self.outcomes[state][action])

    def _best(self, time, state, action):
        """By trying every action at every step or, with an infinite horizon, every deterministic policy."""
        self._spend()
        if time == self.horizon:
            return Fraction(0)
        if action is not None:
            return self._backup(time, state, action, lambda later, y: self._best(later, y, None))
        if self.world.horizon is not None:
            return max(self._best(time, state, u) for u in self.actions)
        plans = itertools.product(self.actions, repeat=len(self.states))
        tables = (_Table([[Fraction(u == chosen) for u in self.actions] for chosen in plan]) for plan in plans)
        return self._remember(("best", state), lambda: max(self._mean_return(0, state, None, each) for each in tables))

    def _chain(self, table):
        """The transition matrix and the mean rewards."""
        moves = [
            [(table.rows[x][u] * p, y, r) for u in self.actions for p, y, r in self.outcomes[x][u]] for x in self.states
        ]
        chain = [[sum(p for p, y, _ in row if y == target) for target in self.states] for row in moves]
        return chain, [sum(p * r for p, _, r in row) for row in moves]

    def _stationary(self, table):
        balance = list(zip(*_identity_minus(self._chain(table)[0]), strict=True))
        return _solve([[1] * len(balance), *balance[1:]], [1] + [0] * (len(balance) - 1))

    def _relative_value(self, state, action, table):
        (chain, rewards), shares = self._chain(table), self._stationary(table)
        average = sum(share * reward for share, reward in zip(shares, rewards, strict=True))
        # Adding the shares to every row makes the solution unique, with stationary mean 0.
        matrix = [[entry + share for entry, share in zip(row, shares, strict=True)] for row in _identity_minus(chain)]
        values = _solve(matrix, [minus(reward, average) for reward in rewards])
        if action is None:
            return values[state]
        return minus(sum(p * (r + values[y]) for p, y, r in self.outcomes[state][action]), average)


class _Table:
    """A policy's probabilities at the moved θ, by state and action. It is a key by its identity."""

    def __init__(self, rows):
        self.rows = rows


def _hypotheses(scope):
    return [item for item in scope.hypotheses if not isinstance(item, Restriction)]


def _gradients(term):
    return (
        isinstance(term, n.Grad) + len(getattr(term, "directions", ())) + max(map(_gradients, term.children), default=0)
    )


def _binomial(top, bottom):
    if any(number < 0 or number != int(number) for number in (top, bottom)):
        raise UndefinedError("a binomial coefficient of what is not a count")
    return Fraction(comb(int(top), int(bottom)))


def _find(terms, kind):
    return (part for term in terms for part in term.walk() if isinstance(part, kind))


def _bind(at, variable, value):
    return Point({**at.assignment, variable.name: value}, at.episodes, at.moves)


def _as_flint(argument):
    if isinstance(argument, Fraction) and argument.denominator > 2**200:
        raise BeyondOracle("a world has no value for a function of an irrational number")
    if isinstance(argument, tuple):
        return tuple(map(_as_flint, argument))
    return fmpq(argument.numerator, argument.denominator) if isinstance(argument, Fraction) else argument


def _extremum(choose, values, must_agree=False):
    best = choose(values, key=plain)
    if not all(same(value, best) for value in values if must_agree or sign(minus(value, best)) == 0):
        raise UndefinedError("a derivative at a kink")
    return best


def _indicator(left, comparison, right):
    if isinstance(left, tuple):
        return int(COMPARISONS[comparison](left, right))
    side = sign(minus(left, right))
    if side == 0 and not same(left, right):
        raise UndefinedError("a derivative at a jump")
    return int(COMPARISONS[comparison](side, 0))


def _identity_minus(matrix, scale=1):
    return [[minus(int(x == y), scale * entry) for y, entry in enumerate(row)] for x, row in enumerate(matrix)]


def _solve(matrix, right):
    """Gauss-Jordan elimination."""
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for column in range(len(rows)):
        rows[column:] = sorted(rows[column:], key=lambda row: plain(row[column]) == 0)
        pivot = [entry * power(rows[column][column], Fraction(-1)) for entry in rows[column]]
        rows = [[minus(entry, row[column] * above) for entry, above in zip(row, pivot, strict=True)] for row in rows]
        rows[column] = pivot
    return [row[-1] for row in rows]
