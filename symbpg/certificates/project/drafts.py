"""What is known of each step before and after Lean runs. It is plain data, which can leave a worker process."""

import re
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

import sympy

from symbpg.certificates.theorems import NoCertificate, Theorem, theorem_of
from symbpg.checking.results import Place, Result, StepResult
from symbpg.checking.verdict import Verdict
from symbpg.notation.printing import plain, text
from symbpg.notation.printing.definitions import definitions
from symbpg.proofs.steps import RELATION_SIGNS
from symbpg.terms.nodes import Grad

_DERIVATIVE = re.compile(
    r"\\nabla|\\partial|[∇∂]|\\[dt]?frac\s*\{\s*(d|\\(mathrm|text|operatorname)\s*\{?\s*d)(?![_^(])"
)


@dataclass(frozen=True)
class Certificate:
    status: Literal["checked", "written", "none"]
    theorem: str | None = None
    """Its full name in Lean."""
    reason: str = ""
    """Why there is none."""
    failure: Literal["rejected", "internal-error"] | None = None
    """There should have been one: Lean did not accept the proof, or symbpg failed to write it."""


NOT_PROVED = Certificate("none", reason="it is not proved")


@dataclass(frozen=True)
class Draft:
    """A theorem that has no name yet. `path`, `title` and `comment` are the user's text."""

    path: str
    title: str
    comment: tuple[str, ...]
    theorem: Theorem


def drafts_of(result: Result) -> tuple[Draft | Certificate, ...]:
    """For each step, its theorem or why it has none."""
    return tuple(_draft(step, result, number) for number, step in enumerate(result.steps, 1))


def _draft(step: StepResult, result: Result, number: int) -> Draft | Certificate:
    if step.status != "proved" or not step.verdict:
        return NOT_PROVED
    try:
        theorem = theorem_of(step.verdict)
    except NoCertificate as error:
        return Certificate("none", reason=str(error))
    except Exception:
        reason = f"this is a fault in symbpg\n{traceback.format_exc()}".strip()
        return Certificate("none", reason=reason, failure="internal-error")
    if step.source and (theorem.is_trivial or _reader_differentiated(step, step.verdict)):
        return Certificate("none", reason="the reader itself worked this step out, so Lean would not be checking it")
    place = _portable(step.place)
    if step.source:
        title = ("" if place.cell is None else f"cell {place.cell} ") + f"line {place.line}"
        opening: tuple[str, ...] = (f"{place}: {step.source}", "is read as")
    else:
        title = f"{result.title}, step {number}" if result.steps[1:] else result.title
        opening = (f"{place}: {title}" + f" ({step.reason})" * bool(step.reason),)
    return Draft(place.path, title, (*opening, *_claim(step.verdict)), theorem)


def _reader_differentiated(step: StepResult, verdict: Verdict) -> bool:
    """A derivative in anything but θ is taken as the paper is read, so a theorem would start after the step."""
    has_gradient = any(isinstance(part, Grad) for term in verdict.question.statement.terms() for part in term.walk())
    return not has_gradient and any(map(_DERIVATIVE.search, step.latex))


def _portable(place: Place) -> Place:
    """The folder is published, so it does not show the way to its author's home."""
    path = PurePath(place.path)
    return Place(path.name if path.is_absolute() else path.as_posix(), place.line, place.cell)


def _claim(verdict: Verdict) -> Iterator[str]:
    yield f"{text(verdict.lhs)} {RELATION_SIGNS[verdict.relation]} {text(verdict.rhs)}"
    yield plain(verdict.scope)
    parts = [verdict.lhs, verdict.rhs, *(item for item in verdict.where if isinstance(item, sympy.Basic))]
    yield from (f"where {text(line.left)} = {text(line.right)}" for line in definitions(parts))
