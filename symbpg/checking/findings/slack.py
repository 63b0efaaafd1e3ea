"""How much looser a refuted bound has to be.

If X ≤ 2·Y fails on a model with X = 3 and Y = 1, the constant 2 must be at least 3. The usual constants from there on
are then tried.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sympy

from symbpg.checking.question import Question
from symbpg.errors import SymbpgError
from symbpg.exact.comparison import to_sympy, unchecked_sides
from symbpg.exact.scalars import Scalar
from symbpg.exact.scalars.signs import sign
from symbpg.exact.world import World
from symbpg.notation import N, T, gamma
from symbpg.notation.prose import Prose

USUAL_CONSTANTS = sorted({sympy.Integer(number) ** power for number in (1, 2, 3, 4, 8, 16) for power in (1, -1)})


class Summand(NamedTuple):
    side: str
    """"lhs" or "rhs"."""
    term: Any

    def scaled(self, question: Question, factor: Any) -> Question:
        terms = sympy.Add.make_args(getattr(question, self.side))
        return question.but(**{self.side: sympy.Add(*(factor * t if t == self.term else t for t in terms))})

    @property
    def constant(self) -> Any:
        return abs(self.term.as_coeff_Mul()[0])


def summands(question: Question) -> list[Summand]:
    """Those with a number in front come first, and then those of the bound, which is usually on the right."""
    found = [Summand(side, term) for side in ("rhs", "lhs") for term in sympy.Add.make_args(getattr(question, side))]
    return sorted((each for each in found if each.term != 0), key=lambda each: each.constant == 1)


def demanded(question: Question, summand: Summand, failing: World[Scalar]) -> Any | None:
    """The positive factor, nearest to 1, that this summand needs for the claim to hold on a world."""
    excess = (question.lhs - question.rhs) * (1 if question.relation == "<=" else -1)
    share = summand.term * (1 if (question.relation == "<=") == (summand.side == "lhs") else -1)
    try:
        measured = question.but(lhs=excess, rhs=share, beside=(*question.beside, question.lhs, question.rhs))
        points = [point for point in unchecked_sides(measured.statement, failing) if sign(point.lhs) == 1]
        if len({sign(point.rhs) for point in points} | {0}) != 2 or not all(sign(point.rhs) for point in points):
            return None
    except SymbpgError:
        return None
    factor = max((1 - to_sympy(p.lhs) / to_sympy(p.rhs) for p in points), key=lambda factor: abs(float(factor) - 1))
    return factor if float(factor) > 0 else None


def looser_constants(question: Question, summand: Summand, factor: Any) -> Iterator[tuple[Question, Prose]]:
    """With each usual number that is past the one demanded, the nearest first."""
    old, rises = summand.constant, float(factor) > 1
    for new in USUAL_CONSTANTS if rises else reversed(USUAL_CONSTANTS):
        if (float(new - old * factor) >= 0) == rises or new == old * factor:
            words = ("with ", summand.term * new / old, " in place of ", summand.term)
            yield summand.scaled(question, new / old), words


def with_horizons(question: Question) -> Iterator[tuple[Question, Prose]]:
    """With a summand multiplied or divided by what counts the steps or the rollouts."""
    counts = [1 / (1 - gamma)] if question.statement.scope.infinite else [T]
    counts += [N] if N in question.lhs.free_symbols | question.rhs.free_symbols else []
    for factor in (count**power for power in (1, 2) for count in counts):
        for summand in summands(question):
            yield summand.scaled(question, factor), ("with the factor ", factor, " on ", summand.term)
