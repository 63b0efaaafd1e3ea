"""The value of the prover's monomials on one world with a finite horizon, by listing all that they sum over."""

import itertools
from fractions import Fraction
from math import prod

from flint import fmpq

from symbpg.errors import UndefinedError
from symbpg.exact.world import ALONG, FunctionPoint
from symbpg.prover.forms.atoms import (
    STEP,
    DefinedAtom,
    ExpAtom,
    ExtremumAtom,
    FunctionAtom,
    HistoryAtom,
    IndexAtom,
    KernelAtom,
    LogAtom,
    OutcomeAtom,
    PolicyAtom,
    PositiveAtom,
    PowerAtom,
    ProductAtom,
    RewardAtom,
    SameAtom,
    StartAtom,
    TerminalAtom,
    TransitionAtom,
    ZeroAtom,
)
from symbpg.prover.forms.items import DIRECTION, Atom, Read, Sort, Variable
from symbpg.terms import nodes
from symbpg.terms.affine import Affine
from tests.oracle.enumerator import BeyondOracle, evaluate, fraction
from tests.oracle.perturbations import exp, log, power, sign

SLOT = {Sort.STATE: 0, Sort.ACTION: 1, Sort.REWARD: 2}


def total(function, *arguments):
    """The prover takes what is undefined to be 0."""
    try:
        return function(*arguments)
    except UndefinedError:
        return Fraction(0)


class Reader:
    """A point is a dict from index names and `Variable`s to values, with the episodes under "episodes"."""

    def __init__(self, world, definitions, budget=20_000):
        self.world, self.definitions, self.budget = world, definitions, budget
        self.outcomes = [
            [[(fraction(p), y, fraction(r)) for p, y, r in row] for row in rows] for rows in world.outcomes
        ]
        self.domains = {
            Sort.STATE: range(len(self.outcomes)),
            Sort.ACTION: range(len(self.outcomes[0])),
            Sort.REWARD: {r for rows in self.outcomes for row in rows for _, _, r in row},
        }

    def polynomial(self, polynomial, point):
        return sum(self._monomial(monomial, point) for monomial in polynomial)

    def _monomial(self, monomial, point):
        if any(variable.sort is Sort.AXIS for variable in monomial.variables):
            raise BeyondOracle("axes")
        result, indices = 0, range(-1, max(self.world.horizon, self.world.group_size) + 3)
        for values in itertools.product(indices, repeat=len(monomial.sums)):
            self._spend()
            at = point | dict(zip(monomial.sums, values, strict=True))
            if all(self.item(bound, at) >= 0 for bound in monomial.region):
                scalars = (
                    total(
                        power,
                        self.item(base, at) if isinstance(base, Affine) else evaluate(base, self.world),
                        self.item(n, at),
                    )
                    for base, n in monomial.scalars.items()
                )
                variables = sorted(monomial.variables, key=lambda variable: variable.sort is Sort.PASSAGE)
                result += monomial.coefficient * prod(scalars) * self._network(monomial.factors, variables, at)
        return result

    def _network(self, factors, variables, point):
        self._spend()
        waiting = {atom: n for atom, n in factors.items() if any(leaf in variables for leaf in atom.leaves)}
        known = prod(
            total(power, self.item(atom, point), Fraction(n)) for atom, n in factors.items() if atom not in waiting
        )
        if not known or not variables:
            return known
        first, *others = variables
        if first.sort is Sort.PASSAGE:
            steps = next(atom for atom in waiting if isinstance(atom, KernelAtom) and atom.passage == first)
            values = self._passages(self.item(steps.state, point), self.item(steps.length, point))
        else:
            values = self.domains[first.sort]
        return known * sum(self._network(waiting, others, point | {first: value}) for value in values)

    def _passages(self, x, length):
        if length <= 0:
            return [()] * (length == 0)
        steps = [(u, r, y) for u, row in enumerate(self.outcomes[x]) for _, y, r in row]
        return [step + rest for step in steps for rest in self._passages(step[2], int(length) - 1)]

    def _spend(self):
        self.budget -= 1
        if self.budget < 0:
            raise BeyondOracle("too much work")

    def item(self, item, point):
        if isinstance(item, Affine):
            return Fraction(item.constant + sum(n * point[name] for name, n in item.coefficients))
        if item == DIRECTION:
            return ALONG
        if isinstance(item, Variable):
            return item.name if isinstance(item.name, int) else point[item if item in point else item.name]
        if isinstance(item, Atom):
            return self._atom(item, [self.item(argument, point) for argument in item.args], point)
        if isinstance(item, Read) and item.sort is Sort.GROUP:
            return point["episodes"]
        episode = point["episodes"][0 if item.path.rollout is None else int(self.item(item.path.rollout, point))]
        if isinstance(item, Read):
            return episode[3 * int(self.item(item.time, point)) + SLOT[item.sort]]
        return episode[3 * int(self.item(item.low, point)) + 1 : 3 * int(self.item(item.high, point)) + 1]

    def _atom(self, atom, args, point):
        match atom, args:
            case PolicyAtom(), [x, u, *along] if "#" not in atom.policy.name:
                return fraction(self.world.table(atom.policy.name, tuple(along))[x][u])
            case StartAtom(), [x]:
                return fraction(self.world.start[x])
            case TransitionAtom() | OutcomeAtom(), [x, y, u, *r]:
                return sum(p for p, end, paid in self.outcomes[x][u] if end == y and r in ([], [paid]))
            case KernelAtom(), [x, y, length, *passage]:
                passages = [h for h in passage or self._passages(x, length) if (x, *h)[-1] == y]
                label = [*atom.step_weight, (OutcomeAtom(*STEP), 1)]
                return sum(self._along(label, x, h, point) for h in passages)
            case ProductAtom(), [passage]:
                span = atom.span
                return self._along(
                    [(atom.step_factor, 1)], self.item(Read(span.path, Sort.STATE, span.low), point), passage, point
                )
            case HistoryAtom(), _:
                return tuple(part for piece in args for part in (piece if isinstance(piece, tuple) else (piece,)))
            case FunctionAtom(), _:
                return self._function(atom.function, args)
            case DefinedAtom(), _:
                return self._defined(self.definitions[atom.number], args, point)
            case TerminalAtom(), [x]:
                return int(x in self.world.terminal)
            case ExtremumAtom(), [first, second, formula]:
                assert sign(formula - (min if atom.kind == "min" else max)(first, second)) == 0
                return formula
        if type(atom) not in _ARITHMETIC:
            raise BeyondOracle(type(atom).__name__)
        return _ARITHMETIC[type(atom)](*args)

    def _function(self, function, args):
        if function.is_vector or "#" in function.name:
            raise BeyondOracle(function.name)
        count = sum(sort is not nodes.Sort.THETA for sort in function.signature)
        arguments, along = tuple(map(_as_flint, args[:count])), tuple(args[count:])
        point = FunctionPoint(function.name, function.signature, along, arguments, function.partials)
        return fraction(self.world.value(point))

    def _along(self, label, x, passage, point):
        episode = (x, *passage)
        steps = [
            dict(zip(STEP, (x, y, u, r), strict=True))
            for x, u, r, y in (episode[n : n + 4] for n in range(0, len(passage), 3))
        ]
        return prod(total(power, self.item(atom, point | step), Fraction(n)) for step in steps for atom, n in label)

    def _defined(self, definition, args, point):
        at = point | dict(zip((*definition.variables, *definition.indices), args, strict=False))
        if definition.window is not None:
            first = definition.window.args[0]
            # Only the window is there to be read.
            before = (None,) * (3 * int(self.item(first.time, at)))
            at["episodes"] = args[-1] if first.sort is Sort.GROUP else (before + args[-1],)
        return self.polynomial(definition.body, at)


def _as_flint(value):
    if isinstance(value, tuple):
        return tuple(map(_as_flint, value))
    return fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else value


_ARITHMETIC = {
    RewardAtom: Fraction,
    IndexAtom: Fraction,
    SameAtom: lambda first, second: int(first == second),
    PositiveAtom: lambda gap: int(sign(gap) > 0),
    ZeroAtom: lambda gap: int(sign(gap) == 0),
    LogAtom: lambda argument: total(log, abs(argument)),
    ExpAtom: exp,
    PowerAtom: lambda base, exponent: total(power, base, exponent),
}
