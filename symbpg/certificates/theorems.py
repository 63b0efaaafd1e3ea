"""A proved verdict as a Lean theorem, whose proof is the verdict's own steps, each closed by its rule's tactic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill

from symbpg.certificates.formulas import NoCertificate
from symbpg.certificates.statements import Printed, printed, sign
from symbpg.checking import Verdict
from symbpg.proofs import Step
from symbpg.terms.lowering import lower_together

__all__ = ["PREAMBLE", "NoCertificate", "Theorem", "theorem_of"]

PREAMBLE = """\
import Symbpg
open Symbpg
set_option autoImplicit false
set_option linter.unusedVariables false
set_option maxRecDepth 4000
"""
_WIDTH = 116
_NEEDS_THE_REALS = {"Gibbs": "Gibbs's inequality", "Pinsker": "Pinsker's inequality"}
_TACTICS = {"lemma": "zero_mean_score", "Hölder": "holder", "stationarity": "bellman"}


@dataclass(frozen=True)
class Theorem:
    statement: str
    """Its binders, a colon, and the proposition."""
    proof: str


def theorem_of(verdict: Verdict) -> Theorem:
    """Raises `NoCertificate`."""
    if verdict.on is not None:
        raise NoCertificate("it is about one model")
    question = verdict.question
    printed(question.statement)
    steps = list(_with_lemmas_written_out(verdict.steps)) or [Step(verdict.lhs, verdict.relation, verdict.rhs, "algebra")]
    for step in steps:
        if step.rule in _NEEDS_THE_REALS:
            raise NoCertificate(f"its proof uses {_NEEDS_THE_REALS[step.rule]}, which needs more than an ordered field")
    lines = [verdict.lhs, *(step.rhs for step in steps)]
    terms, _ = lower_together([*lines, *question.beside], question.where, None)
    claim = printed(question.statement, terms[: len(lines)])
    return Theorem(_statement(claim), _proof(claim, steps))


def _with_lemmas_written_out(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        if step.lemma is not None and (step.lemma.lhs, step.lemma.rhs) == (step.lhs, step.rhs) and step.lemma.steps:
            yield from _with_lemmas_written_out(step.lemma.steps)
        else:
            yield step


def _statement(claim: Printed) -> str:
    binders = fill(" ".join(binder.replace(" ", "\0") for binder in claim.binders), _WIDTH - 4, break_long_words=False, break_on_hyphens=False)
    indented = binders.replace("\n", "\n    ").replace("\0", " ")
    return f"\n    {indented} :\n    {claim.lhs}\n      {claim.sign} {claim.rhs}"


def _proof(claim: Printed, steps: Sequence[Step]) -> str:
    moves = [
        (sign(step.relation, claim.equal), line, _tactic(step))
        for step, before, line in zip(steps, claim.lines, claim.lines[1:], strict=False)
        if line != before
    ]
    prelude = ["obtain rfl := eq_frozen frozen"] * any("frozen" in item.facts for item in claim.declarations)
    if len(moves) < 2:
        return "  by " + "; ".join([*prelude, moves[0][2] if moves else "rule algebra"])
    links = (f"{relation} {line} := by {'; '.join([*prelude, tactic])}" for relation, line, tactic in moves)
    return f"  calc\n    {claim.lines[0]}\n      " + "\n    _ ".join(links)


def _tactic(step: Step) -> str:
    return "rule " + _TACTICS.get(step.rule, step.rule.lower().replace(" ", "_").replace("-", "_"))
