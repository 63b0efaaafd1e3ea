"""Replacing free variables and constants, without capture.

Putting k for t in Σ_k f(k, t) gives Σ_k′ f(k′, k).
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from symbpg.terms.nodes import POLICY_ACTION, POLICY_STATE, Binder, Policy, RangeBinder, Smooth, Term, Variable

SomeVariable = TypeVar("SomeVariable", bound=Variable)
SomeSmooth = TypeVar("SomeSmooth", bound=Smooth)


def fresh_variable(like: SomeVariable, *beside: Term) -> SomeVariable:
    """A variable named after `like` that is in none of `beside`. No user's variable can have its prime."""
    taken = {part.name for term in beside for part in term.walk() if isinstance(part, Variable)}
    name = like.name + "′"
    while name in taken:
        name += "′"
    return type(like)(name)


def substitute(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """`replacements` maps leaves, all at once: variables, constants or `DIRECTION`.

    The gamma inside a `Value` is out of its reach, and a random replacement must not land inside a mean.
    """
    if all(isinstance(old, Variable) and old not in term.free_variables for old in replacements):
        return term
    if isinstance(term, Policy) and term.formula is not None:
        outer = {old: new for old, new in replacements.items() if old not in (POLICY_ACTION, POLICY_STATE)}
        return replace(term, formula=substitute(term.formula, outer))
    if not term.children:
        return replacements.get(term, term)
    if not isinstance(term, Binder):
        changed = term.map(lambda child: substitute(child, replacements))
        return along(changed, changed.directions) if isinstance(changed, Smooth) and changed.directions[1:] else changed
    inner = {old: new for old, new in replacements.items() if old != term.variable}
    variable = term.variable
    if any(variable in new.free_variables for new in inner.values()):
        inner[term.variable] = variable = fresh_variable(variable, term, *inner.values())
    parts = {"variable": variable, "body": substitute(term.body, inner)}
    if isinstance(term, RangeBinder):
        parts |= {"low": substitute(term.low, replacements), "high": substitute(term.high, replacements)}
    return replace(term, **parts)  # type: ignore[type-var]


def along(quantity: SomeSmooth, directions: Iterable[Term]) -> SomeSmooth:
    """`quantity` with just these derivatives. They commute, so they are kept in one order."""
    return replace(quantity, directions=tuple(sorted(directions, key=repr)))  # type: ignore[type-var]


def renamed(term: Term) -> Term:
    """With each bound variable named by how many binders lie within its own, so that equal parts look alike."""
    return _renamed(term)[0]


@lru_cache(maxsize=4096)
def _renamed(term: Term) -> tuple[Term, int]:
    if not term.children or isinstance(term, Policy):
        return term, 0
    height = max(_renamed(child)[1] for child in term.children)
    if not isinstance(term, Binder):
        return term.map(renamed), height
    variable = type(term.variable)(f"{term.variable.sort.name[0].lower()}°{height}°")
    body = substitute(renamed(term.body), {term.variable: variable})
    return type(term)(variable, *map(renamed, term.limits), body), height + 1
