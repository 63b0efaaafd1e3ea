"""Looks in a closed form for values of one model's symbols at which a claim fails.

With J = 1/(1 + γ), the claim J ≥ 0.501 fails only for γ > 499/501, which few random numbers meet. Asked for γ in [0, 1)
with 1/(1 + γ) < 0.501, z3 gives one at once. It only proposes: the claim is then summed exactly at those values.
"""

import math
import operator
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy

from symbpg.exact.models.faces import Face, arithmetic_gaps
from symbpg.exact.models.on_model import OnModel

WORK = 300_000
"""In z3's own units, so that an answer does not depend on the machine."""
DENOMINATORS = (10, 100, 10**3, 10**4, 10**6, 10**9, 10**15, 10**40)
"""A solution is rounded to each in turn, so that the simplest numbers that fail are shown."""
HIGHEST_POWER = 200

_FAILS = {"==": sympy.Ne, "<=": sympy.Gt, ">=": sympy.Lt}
_RELATIONS = {"<": sympy.Gt, "<=": sympy.Ge, "==": sympy.Eq, "!=": sympy.Ne}
"""Of right minus left, with 0."""
_SIGNS = {"positive": sympy.Gt, "nonnegative": sympy.Ge, "negative": sympy.Lt, "nonpositive": sympy.Le}
_OPERATIONS = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
}


def failing_faces(claim: OnModel, face: Face) -> Iterator[Face]:
    """Parts of `face` on which the claim seems to fail."""
    settled = claim.settled(face) or {}
    ranges = [relation(value.xreplace(settled), 0, evaluate=False) for relation, value in _ranges(claim)]
    for gap in claim.gaps(face):
        problem = _Problem()
        if solution := problem.solve([*ranges, _FAILS[claim.statement.relation](gap, 0, evaluate=False)]):
            own = {part: value for part, value in solution.items() if _symbol_of(part) in claim.subject.symbols}
            yield from dict.fromkeys((*face, *_near(own, denominator)) for denominator in DENOMINATORS)


def _ranges(claim: OnModel) -> Iterator[tuple[Any, sympy.Expr]]:
    """Each value stands in its relation to 0."""
    subject = claim.subject
    yield from ((sympy.Gt, probability) for row in subject.distributions() for probability in row)
    yield from ((sympy.Ge, end) for unit in subject.unit_constants() for end in (unit, 1 - unit))
    if claim.model.is_infinite and claim.model.gamma != 1:
        yield sympy.Gt, 1 - claim.model.gamma
    for comparison, relation in _RELATIONS.items():
        yield from ((relation, gap) for gap in arithmetic_gaps(claim.scope, subject, comparison))
    for word, relation in _SIGNS.items():
        yield from ((relation, symbol) for symbol in subject.symbols if symbol.assumptions0.get(word))


def _symbol_of(unknown: sympy.Expr) -> sympy.Expr:
    return unknown.args[0] if isinstance(unknown, sympy.exp) else unknown


def _near(solution: dict[sympy.Expr, Fraction], denominator: int) -> Iterator[sympy.Expr]:
    for unknown, value in solution.items():
        rounded = sympy.Rational(value.limit_denominator(denominator))
        if unknown.is_Symbol:
            yield unknown - rounded
        elif rounded > 0:
            yield _symbol_of(unknown) - sympy.log(rounded)


class _Problem:
    """Whatever is not arithmetic is an unknown of its own. So is exp(w), which makes a softmax a rational function."""

    def __init__(self) -> None:
        import z3

        self.z3, self.context = z3, z3.Context()
        self.unknowns: dict[sympy.Expr, Any] = {}
        self.facts: list[Any] = []

    def solve(self, relations: list[sympy.Basic]) -> dict[sympy.Expr, Fraction] | None:
        z3 = self.z3
        solver = z3.Then("simplify", "qfnra-nlsat", ctx=self.context).solver()
        solver.set("rlimit", WORK)
        solver.add(*map(self.translated, relations))
        solver.add(*self.facts)
        if solver.check() != z3.sat:
            return None
        values = {part: solver.model().eval(unknown, True) for part, unknown in self.unknowns.items()}
        return {part: (v.approx(40) if z3.is_algebraic_value(v) else v).as_fraction() for part, v in values.items()}

    def translated(self, part: sympy.Basic) -> Any:
        if part.is_Rational:
            return self.z3.RealVal(str(part), self.context)
        if type(part) in _OPERATIONS:
            return reduce(_OPERATIONS[type(part)], map(self.translated, part.args))
        if isinstance(part, sympy.Piecewise) and len(part.args) == 2 and part.args[0].cond.is_Relational:
            (first, condition), (second, _) = part.args
            return self.z3.If(*map(self.translated, (condition, first, second)))
        if part.is_number:
            return self.translated(sympy.Rational(str(part.evalf(30))))
        base, exponent = part.as_base_exp()
        if isinstance(part, sympy.exp):
            exponent, argument = exponent.as_coeff_Mul()
            base = sympy.exp(argument)
            if argument.is_Add:
                return math.prod(self.translated(sympy.exp(exponent * term)) for term in argument.args)
        if exponent.is_Integer and exponent != 1 and abs(exponent) <= HIGHEST_POWER:
            power = math.prod([self.translated(base)] * abs(int(exponent)))
            self.facts += [power != 0] * bool(exponent < 0)
            return power if exponent > 0 else 1 / power
        return self._unknown(part)

    def _unknown(self, part: sympy.Expr) -> Any:
        if part not in self.unknowns:
            self.unknowns[part] = self.z3.FreshReal(ctx=self.context)
            self.facts += [self.unknowns[part] > 0] * isinstance(part, sympy.exp)
        return self.unknowns[part]
