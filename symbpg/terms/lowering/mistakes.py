"""Words for a part of a claim that is of the wrong kind."""

from typing import Any

import sympy

from symbpg.errors import NotationError
from symbpg.notation import episode, hypotheses, tables
from symbpg.notation.printing import source
from symbpg.notation.relations import RELATIONS
from symbpg.terms.nodes import Sort


def wrong_sort(part: Any, found: Sort, needed: Sort, whole: Any) -> NotationError:
    place = "" if whole is None else f"in {source(whole)}, "
    return NotationError(f"{place}{source(part)} is {_a(found)} where {_a(needed)} is needed{_mend(whole, found)}")


def not_a_vector(part: Any, order: int | None, whole: Any) -> NotationError:
    found = "a number" if order == 0 else "not linear in one vector"
    advice = "" if order == 0 else ". For a matrix times w, write grad(dot(grad(X), w)) or S * dot(S, w)"
    return NotationError(f"in {source(whole)}, {source(part)} is {found}, where a vector is needed{advice}")


def _a(sort: Sort) -> str:
    return f"{'an' if sort is Sort.ACTION else 'a'} {sort.value}"


def _mend(whole: Any, found: Sort) -> str:
    if isinstance(whole, tables.PolicyAt):
        return f": write {whole.args[0].name}(action, state)"
    if "state" in getattr(whole, "parameters", ()):
        return f": write {whole.spelling}({', '.join(whole.parameters)})"
    return "" if found is Sort.REAL else ': a Function, as in Function("f")(...), turns it into one'


def why_foreign(e: Any) -> str:
    if e in (sympy.zoo, sympy.nan, sympy.I):
        return "a part of the claim is not a real number: it divides by 0, or takes a root or logarithm of a negative"
    if e in (sympy.oo, -sympy.oo):
        return "oo is not a number: it may stand in where=Eq(T, oo), and then as an upper limit"
    if isinstance(e, RELATIONS):
        return f"{source(e)} is a relation, not a number: write check(lhs, rhs), indicator(...) or Pr(...)"
    if isinstance(e, hypotheses.Quantified):
        return f"{source(e)} is a hypothesis, not a number: pass it as where="
    if isinstance(e, tables.Policy):
        return f"{e.name} is a policy, not a number: write {e.name}(action, state)"
    if isinstance(e, episode.steps):
        return f"{source(e)} may stand only in over="
    known = "log, exp, sqrt, Abs, Min, Max, clip, tanh, asin, sigmoid and binomial"
    return f"{source(e)} is not part of the notation, whose functions are {known}"
