"""What a claim's hypotheses ask of a world, and which of its parts could be changed to meet each.

ForAll(x, Eq(v(x), V(x))) asks that a gap be 0 in each state, and the values of v can be changed to close it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, product
from random import Random
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from symbpg.counterexamples.worlds.cues import Cues
from symbpg.counterexamples.worlds.parts import PI, SLOPES, Part, own_parts, parts_read
from symbpg.exact.scalars import Scalar
from symbpg.exact.scalars.signs import sign
from symbpg.exact.world import World
from symbpg.terms import nodes as n
from symbpg.terms.build import number
from symbpg.terms.hypotheses import binary_subject
from symbpg.terms.points import index_points
from symbpg.terms.statement import Hypothesis
from symbpg.terms.substitution import substitute

Point = dict[n.Term, n.Term]

MOST_ON_A_MENU = 8
FLOAT_SLACK = 1e-9
_PREFERENCE = ("function", "constant", "theta", "rewards", "slopes", "policy", "start", "chances")
_CASES = (n.Extremum, n.Greatest, n.GreatestOver, n.OptimalValue)
_CURVES = (n.Exp, n.Log, n.Asin)


class Menu(NamedTuple):
    subject: Hypothesis
    """Its gaps are the values of X."""
    values: list[fmpq]


@dataclass(frozen=True, eq=False)
class Demand:
    """An equation or an inequality between numbers. Its gap is the left side less the right, at each instance."""

    hypothesis: Hypothesis
    cues: Cues
    is_optional: bool = False
    """A condition at one point of the claim, which may still be met at another."""

    @property
    def is_equation(self) -> bool:
        return self.hypothesis.condition.comparison == "=="

    @property
    def is_strict(self) -> bool:
        """An inequality lasts when θ moves if it has room."""
        return self.hypothesis.condition.comparison == "<" or (self.hypothesis.every_theta and not self.is_equation)

    @cached_property
    def menu(self) -> Menu | None:
        """For X² = X, or another polynomial equation in one X that leaves it a few values."""
        left, right = self.hypothesis.condition.children
        if subject := binary_subject(self.hypothesis):
            values = [fmpq(0), fmpq(1)]
        elif self.is_equation and len(unknowns := _unknowns(left) | _unknowns(right)) == 1:
            (subject,), gap = unknowns, _polynomial(left) - _polynomial(right)
            values = sorted(root for root, _ in gap.roots()) if gap.degree() > 1 else []
        else:
            return None
        return Menu(replace(self.hypothesis, condition=n.Indicator(subject, "==", n.ZERO)), values) if values else None

    @cached_property
    def cap(self) -> tuple[str, int] | None:
        """For X ≤ c or c ≤ X, where X does not read the constant c: its name, and 1 or -1."""
        left, right = self.hypothesis.condition.children
        for constant, other, way in ((right, left, 1), (left, right, -1)):
            if isinstance(constant, n.Constant) and constant not in (n.GAMMA, n.LAM, *self.cues.scope.fixed):
                read = parts_read([other, *self.terms[1:]])
                is_cap = Part("constant", constant.name) not in read and any(part.kind != "constant" for part in read)
                return (constant.name, way) if is_cap and not self.is_equation else None
        return None

    @cached_property
    def curved(self) -> list[Part]:
        """The parts that an equation is certainly not linear in."""
        curves = (node for term in self.terms for node in term.walk() if isinstance(node, _CURVES))
        return parts_read(curves) if self.is_equation else []

    @cached_property
    def has_cases(self) -> bool:
        return any(isinstance(node, _CASES) for node in self.hypothesis.condition.walk())

    @cached_property
    def terms(self) -> list[n.Term]:
        """Its condition, and the formulas that define the policies in it."""
        own = parts_read([self.hypothesis.condition])
        defining = (each.policy for each in self.cues.definitions if Part("policy", each.name) in own)
        return [self.hypothesis.condition, *defining]

    @cached_property
    def parts(self) -> list[Part]:
        return [part for part in parts_read(self.terms) if part not in self.cues.defined_parts]

    def choices(self, variant: int) -> list[list[Part]]:
        """Sets of parts to solve for. A side that is one leaf comes first, but for other variants than 0."""
        parts = [part for part in self.parts if part not in self.curved]
        leaves = [part for side in self.hypothesis.condition.children for part in _leaf_parts(side)]
        parts.sort(key=lambda part: (part not in leaves, _PREFERENCE.index(part.kind), part == PI))
        choices = [[PI, SLOPES] if part == PI and part in leaves else [part] for part in parts]
        if variant % 2:
            Random(variant).shuffle(choices)
        numbers = [part for part in parts if part.kind in ("function", "constant", "rewards")]
        return [*choices, numbers] if numbers[1:] else choices

    def allows(self, gap: Scalar) -> bool:
        if self.menu:
            gap = math.prod(gap - (float(value) if isinstance(gap, float) else value) for value in self.menu.values)
        side = (gap > FLOAT_SLACK) - (gap < -FLOAT_SLACK) if isinstance(gap, float) else sign(gap)
        return side == 0 if self.is_equation else side == -1 or (side == 0 and not self.is_strict)


def demands(cues: Cues, world: World[Scalar], variant: int) -> list[Demand]:
    """Equations come first. What reads the claim's free variables is asked at one point, which `variant` picks."""
    return _demands(cues, tuple(_point(cues, world, variant).items()))


@lru_cache(maxsize=256)
def _demands(cues: Cues, point: tuple[tuple[n.Term, n.Term], ...]) -> list[Demand]:
    found = []
    for hypothesis in cues.hypotheses:
        condition = hypothesis.condition
        is_numeric = condition.left.sort is n.Sort.REAL and condition.comparison != "!="
        if is_numeric and (hypothesis.every_episode or not condition.is_random):
            asked = pinned(hypothesis, dict(point))
            found.append(Demand(asked, cues, is_optional=asked is not hypothesis))
    return sorted(found, key=lambda demand: not demand.is_equation)


def pinned(hypothesis: Hypothesis, point: Point) -> Hypothesis:
    """With values in place of the claim's free variables."""
    relations = (hypothesis.condition, *hypothesis.region)
    if all(relation.free_variables.isdisjoint(point) for relation in relations):
        return hypothesis
    condition, *region = (relation.map(lambda side: substitute(side, point)) for relation in relations)
    return replace(hypothesis, condition=condition, region=tuple(region))


def every_point(cues: Cues, world: World[Scalar]) -> Iterator[Point]:
    scope = cues.scope
    domains = [[n.Label(v.sort, label) for label in range(_size(v.sort, world))] for v in scope.variables]
    for indices in index_points(scope, world.horizon, world.group_size, world.batch_size):
        values = [number(indices[index.name]) for index in scope.indices]
        for labels in product(*domains):
            yield dict(zip((*scope.indices, *scope.variables), (*values, *labels), strict=True))


def _point(cues: Cues, world: World[Scalar], variant: int) -> Point:
    """Two variables differ where they can: `Eq(f(x), f(y))` is idle at x = y."""
    scope, point = cues.scope, dict[n.Term, n.Term]()
    for sort in (n.Sort.STATE, n.Sort.ACTION):
        variables = enumerate((v for v in scope.variables if v.sort is sort), variant // 2)
        point |= {variable: n.Label(sort, place % _size(sort, world)) for place, variable in variables}
    if any(h.condition.free_variables.intersection(scope.indices) or h.region for h in cues.hypotheses):
        first = list(islice(index_points(scope, world.horizon, world.group_size, world.batch_size), 4)) or [{}]
        point |= {index: number(first[variant // 2 % len(first)].get(index.name, 0)) for index in scope.indices}
    return point


def _size(sort: n.Sort, world: World[Scalar]) -> int:
    return len(world.outcomes if sort is n.Sort.STATE else world.outcomes[0])


def _is_polynomial(term: n.Term) -> bool:
    if isinstance(term, n.Power):
        return isinstance(term.exponent, n.Number) and term.exponent.value in range(1, MOST_ON_A_MENU + 1)
    return isinstance(term, n.Add | n.Mul | n.Number)


def _unknowns(term: n.Term) -> set[n.Term]:
    return set().union(*map(_unknowns, term.children)) if _is_polynomial(term) else {term}


def _polynomial(term: n.Term) -> fmpq_poly:
    """Of a term with one unknown."""
    if isinstance(term, n.Number):
        return fmpq_poly([fmpq(*term.value.as_integer_ratio())])
    if not _is_polynomial(term):
        return fmpq_poly([0, 1])
    first, *others = map(_polynomial, term.children)
    if isinstance(term, n.Power):
        return first ** int(others[0][0])
    return sum(others, first) if isinstance(term, n.Add) else math.prod(others, start=first)


def _leaf_parts(side: n.Term) -> list[Part]:
    return list(own_parts(side.policy if isinstance(side, n.PolicyProbability) else side))
