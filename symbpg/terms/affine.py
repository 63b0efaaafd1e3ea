"""Index terms as integer affine forms, piece by piece where they take a minimum or a maximum.

Min(t + 1, T) has two pieces: t + 1 where T - t - 1 ≥ 0, and T where t - T ≥ 0.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from symbpg.terms import build
from symbpg.terms.nodes import Add, Extremum, Index, Indicator, Mul, Number, Term

COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}


class Affine(NamedTuple):
    """Σ coefficient·name + constant. As a constraint, it says that this is at least 0."""

    coefficients: tuple[tuple[str, int], ...] = ()
    """Sorted by name, and never 0."""
    constant: int = 0

    @staticmethod
    def of(name: str) -> Affine:
        return Affine(((name, 1),))

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.coefficients}

    def coefficient(self, name: str) -> int:
        for own, coefficient in self.coefficients:
            if own == name:
                return coefficient
        return 0

    def substitute(self, values: Mapping[str, Affine]) -> Affine:
        """Replaces the names that `values` has, all at once."""
        replaced = [values[name] * coefficient for name, coefficient in self.coefficients if name in values]
        if not replaced:
            return self
        return sum(
            replaced, Affine(tuple([item for item in self.coefficients if item[0] not in values]), self.constant)
        )

    def __add__(self, other: Affine | int) -> Affine:  # type: ignore[override]
        if isinstance(other, int):
            return Affine(self.coefficients, self.constant + other)
        if not other.coefficients or not self.coefficients:
            return Affine(self.coefficients or other.coefficients, self.constant + other.constant)
        total = dict(self.coefficients)
        for name, coefficient in other.coefficients:
            total[name] = total.get(name, 0) + coefficient
        return Affine(tuple(sorted([item for item in total.items() if item[1]])), self.constant + other.constant)

    def __mul__(self, factor: int) -> Affine:  # type: ignore[override]
        scaled = tuple([(name, coefficient * factor) for name, coefficient in self.coefficients]) if factor else ()
        return Affine(scaled, self.constant * factor)

    def __rmul__(self, factor: int) -> Affine:  # type: ignore[override]
        return self * factor

    def __neg__(self) -> Affine:
        return Affine(tuple([(name, -coefficient) for name, coefficient in self.coefficients]), -self.constant)

    def __sub__(self, other: Affine | int) -> Affine:
        return self + -other

    def as_term(self) -> Term:
        multiples = (build.mul(build.number(coefficient), Index(name)) for name, coefficient in self.coefficients)
        return build.add(*multiples, build.number(self.constant))


Constraints = tuple[Affine, ...]


@lru_cache(maxsize=4096)
def is_index(term: Term) -> bool:
    match term:
        case Number(value):
            return value.denominator == 1
        case Mul(factors) if sum(not isinstance(factor, Number) for factor in factors) > 1:
            return False
        case Add() | Mul() | Extremum():
            return all(map(is_index, term.children))
    return isinstance(term, Index)


def cases(term: Term) -> list[tuple[Constraints, Affine]]:
    """The affine pieces of an index term, each with its constraints. They are disjoint, and cover everything."""
    match term:
        case Number(value):
            return [((), Affine((), int(value)))]
        case Index(name):
            return [((), Affine.of(name))]
    first, *others = term.children
    pieces = cases(first)
    for other in others:
        pieces = [
            (left_constraints + right_constraints + constraints, value)
            for left_constraints, left in pieces
            for right_constraints, right in cases(other)
            for constraints, value in _combine(term, left, right)
        ]
    return pieces


def _combine(operation: Term, left: Affine, right: Affine) -> list[tuple[Constraints, Affine]]:
    if isinstance(operation, Extremum):
        margin = right - left if operation.kind == "min" else left - right
        return [((margin,), left), ((-margin - 1,), right)]
    if isinstance(operation, Mul):
        return [((), left * right.constant if left.coefficients else right * left.constant)]
    return [((), left + right)]


@lru_cache(maxsize=4096)
def relation_cases(relation: Indicator) -> tuple[Constraints, ...]:
    """A relation between index terms, as disjoint alternatives."""
    alternatives: list[Constraints] = []
    for constraints, gap in cases(Add((relation.right, Mul((build.number(-1), relation.left))))):
        ways: dict[str, list[Constraints]] = {
            "<=": [(gap,)],
            "<": [(gap - 1,)],
            "==": [(gap, -gap)],
            "!=": [(gap - 1,), (-gap - 1,)],
        }
        alternatives += [constraints + way for way in ways[relation.comparison]]
    return tuple(alternatives)


def index_value(term: Term, values: Mapping[str, int]) -> int:
    """The value of an index term, or 1 or 0 for a relation between two."""
    match term:
        case Index(name):
            return values[name]
        case Number(value):
            return value.numerator
        case Add(terms):
            return sum(index_value(part, values) for part in terms)
        case Mul():
            return math.prod(index_value(factor, values) for factor in term.children)
        case Extremum(kind, arguments):
            return (min if kind == "min" else max)(index_value(part, values) for part in arguments)
        case Indicator(left, comparison, right):
            return int(COMPARISONS[comparison](index_value(left, values), index_value(right, values)))
    raise TypeError(f"not an index term: {term}")
