"""A step's status, from its natural reading and the others that the document leaves open.

    natural reading    another reading    status
    true               any                proved
    false              proved             suspect
    false              none is proved     refuted

A reading that is wider than the author may mean (an undefined symbol is taken for any function) cannot refute, and
one that is narrower (an observation is taken for the state) cannot prove. The step is then unread. One that is false
in general is undecided if its text supposes something that was not read, or if it may be no claim at all.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Final

from symbpg.checking.results import StepResult
from symbpg.reader.meaning.declarations import BOTH, Convention, inferred
from symbpg.reader.meaning.outline import Step
from symbpg.reader.meaning.premises import is_of_the_policy_alone
from symbpg.reader.meaning.roles import CLAIM
from symbpg.reader.problems import MAX_READINGS
from symbpg.reader.verdicts import doubts, fallback
from symbpg.reader.verdicts.checker import RELATIONS, Checker, Outcome
from symbpg.reader.verdicts.reductions import Reduction, reductions
from symbpg.reader.verdicts.repairs import Doubt, repairs

_AS_WRITTEN: Final = "as written"
_ONE_ACTION = r"assume |\mathcal{A}| = 1"


class Judge:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    def row(self, step: Step) -> StepResult:
        row = StepResult(
            step.place,
            "definition",
            source=f"{step.left.typed} {step.sign} {step.right.typed}",
            message=step.role.words,
            relation=RELATIONS.get(step.sign, "=="),
            latex=(step.left.latex, step.right.latex),
        )
        if step.role.kind == "definition" or step.sign not in RELATIONS:
            return row
        judged = self._judged(step, row) if step.left.tree and step.right.tree else _unparsed(step, row)
        is_false = judged.status in ("refuted", "suspect")
        if step.role.kind in ("remark", "rewrite") and judged.status != "proved" and (slip := self._slip(step, row)):
            return slip[0]
        if step.role.kind == "remark" and is_false and not _is_asserted(step):
            judged = _withheld(judged, f"it may be that it only {step.role.words}")
        elif judged.status == "refuted" and step.role.kind != "setting" and self._may_be_conditional(step):
            judged = _withheld(judged, f'its text has the condition "{step.premise}", which was not read')
        if judged.status in ("unread", "undecided") and step.sign == "=" and not self._checker.standalone:
            judged = next(self._second_attempts(step, row), judged)
        elif is_false and step.sign == "=" and not self._checker.standalone:
            # What holds for any meaning of its symbols was misread.
            proofs = self._as_plain_mathematics(step, row, may_refute=False)
            judged = next((proof for proof in proofs if not self._repair(step)), judged)
        is_a_step = judged.status == "proved" or (step.role.kind == "remark" and is_false)
        return judged if is_a_step or step.role.kind not in ("setting", "remark") else row

    def _slip(self, step: Step, row: StepResult) -> list[StepResult]:
        """A second formula that is one sign or one log away from the first is no new definition."""
        if step.sign != "=" or not step.is_displayed or not (step.left.tree and step.right.tree):
            return []
        natural = self._natural(step)
        words = self._repair(step) if natural.status == "refuted" else ""
        return [_reported(row, replace(natural, remark=f"it holds {words}"))] if words else []

    def _may_be_conditional(self, step: Step) -> bool:
        if not step.premise or _is_asserted(step):
            return False
        is_idle = is_of_the_policy_alone(step.premise) and self._outcome(step, _ONE_ACTION).status == "refuted"
        return not (is_idle or self._repair(step))

    def _second_attempts(self, step: Step, row: StepResult) -> Iterator[StepResult]:
        if step.role.kind != "setting" or step.is_displayed:
            yield from self._as_plain_mathematics(step, row, may_refute=step.role == CLAIM and not _is_uncertain(step))
        reduced = [(r, _reduced(step, r)) for r in reductions(step) if step.role.kind != "setting" or step.is_displayed]
        for reduction, smaller in reduced:
            if (found := self._judged(smaller, row)).status != "proved" and reduction.sides[1] == step.right.tree:
                found = next(self._as_plain_mathematics(smaller, row, may_refute=False), found)
            if found.status == "proved":
                yield replace(found, message=f"{reduction.words}, {found.message}")
        for reduction, smaller in reduced if step.role == CLAIM else ():
            if self._outcome(smaller).status == "refuted" and (words := self._repair(smaller)):
                found = _reported(row, replace(self._outcome(smaller), remark=f"it holds {words}"))
                yield replace(found, message=f"{reduction.words}, {found.message}")

    def _as_plain_mathematics(self, step: Step, row: StepResult, may_refute: bool) -> Iterator[StepResult]:
        if step.left.tree and step.right.tree:
            outcome = fallback.outcome((step.left.tree, step.right.tree), step.setting, self._checker, may_refute)
            if outcome and (outcome.status == "refuted" or _is_a_sure_proof(step, outcome)):
                yield _reported(row, outcome)

    def _repair(self, step: Step) -> str:
        """The small edit, if there is one, that shows a false step to be a slip."""
        if step.sign != "=" or not (step.left.tree and step.right.tree):
            return ""
        is_conditional = bool(step.premise) or _is_uncertain(step) or doubts.may_absorb_a_constant(step)
        doubt: Doubt = "definition" if step.role != CLAIM else "condition" if is_conditional else ""
        found = islice(repairs((step.left.tree, step.right.tree), step.setting, doubt), MAX_READINGS // 2)
        return next((repair.words for repair in found if self._checker.proves(repair.sides, step.setting)), "")

    def _outcome(self, step: Step, declaration: str = "") -> Outcome:
        assert step.left.tree and step.right.tree
        setting = step.setting.declaring(inferred(declaration)) if declaration else step.setting
        outcome = self._checker.outcome((step.left.tree, step.right.tree), RELATIONS[step.sign], setting)
        if outcome.status == "proved" and (limit := next(doubts.about_a_proof(step, outcome), None)):
            return replace(outcome, status="unread", remark=limit, verdict=None)
        return outcome

    def _judged(self, step: Step, row: StepResult) -> StepResult:
        natural = self._natural(step)
        if natural.status in ("proved", "definition") or self._checker.standalone:
            return _reported(row, natural)
        for choice in natural.record.restatements:
            if (restated := self._outcome(step, choice)).status == "proved":
                return _reported(row, restated, choice)
        is_biased = step.sign == r"\approx" and natural.status == "undecided" and natural.verdict is None
        if (natural.status != "refuted" and not is_biased) or step.role.kind == "setting":
            return self._unsettled(step, row, natural)
        if (doubt := next(doubts.about_a_refutation(step, natural), None)) is not None:
            return self._doubted(step, row, natural, doubt)
        if is_biased:
            return _reported(row, natural)
        if not step.setting.value(_AS_WRITTEN) and (excuse := next(self._proofs(step, natural), None)):
            return self._suspected(step, row, natural, excuse)
        if unproved := self._unsettled_assumption(step, natural):
            remark = f"false in general, but not settled with `symbpg: {unproved}`, which the text leaves open"
            return _reported(row, replace(natural, status="undecided", remark=remark, verdict=None))
        if step.role.kind == "rewrite" and not step.setting.value(_AS_WRITTEN):
            return self._suspected(step, row, natural, f"{step.left.latex} := {step.right.latex}")
        if natural.verdict is not None and (doubt := next(doubts.about_an_unknown(step, natural.verdict), None)):
            return self._doubted(step, row, natural, doubt)
        return _reported(row, natural)

    def _doubted(self, step: Step, row: StepResult, natural: Outcome, doubt: str) -> StepResult:
        if words := self._repair(step):
            return _reported(row, replace(natural, remark=f"it holds {words}"))
        return self._unsettled(step, row, replace(natural, status="unread", remark=doubt, verdict=None))

    def _unsettled_assumption(self, step: Step, natural: Outcome) -> str:
        """One that the document leaves open, and under which no counterexample is found."""
        choices = (*natural.record.alternatives, *(declaration.text for declaration in step.setting.open))
        for choice in () if step.setting.value(_AS_WRITTEN) else dict.fromkeys(choices):
            if [declaration.topic for declaration in inferred(choice)] == ["assumption"]:
                outcome = self._outcome(step, choice)
                if outcome.status == "undecided" or (outcome.status == "unread" and not outcome.claim):
                    return choice
        return ""

    def _natural(self, step: Step) -> Outcome:
        """The likeliest reading in which every time lies in the episode."""
        first = self._outcome(step)
        for choice in first.record.alternatives if first.is_impossible else ():
            if choice.startswith(("time", "reward")) and not (other := self._outcome(step, choice)).is_impossible:
                other.record.assumed[choice] = None
                return other
        return first

    def _proofs(self, step: Step, natural: Outcome) -> Iterator[str]:
        """The declarations under which it is proved: single ones first, then pairs."""
        choices = [*dict.fromkeys((*natural.record.alternatives, *(d.text for d in step.setting.open)))]
        effective = []
        for choice in choices[:MAX_READINGS]:
            outcome = self._outcome(step, choice)
            if self._is_a_proof(outcome):
                yield choice
            elif outcome.status == "refuted" and outcome.verdict is not natural.verdict:
                effective.append((choice, outcome))
        pairs = (
            f"{first}{BOTH}{second}"
            for number, (first, outcome) in enumerate(effective)
            for second in (
                *(c for c in outcome.record.alternatives if c not in choices),
                *(c for c, _ in effective[number + 1 :]),
            )
            if not _conflict(first, second)
        )
        yield from (pair for pair in islice(pairs, MAX_READINGS) if self._is_a_proof(self._outcome(step, pair)))

    def _is_a_proof(self, outcome: Outcome) -> bool:
        """A reading that makes both sides vanish excuses nothing, unless the step says that they do."""
        return outcome.status == "proved" and not (outcome.verdict and self._checker.is_trivial(outcome.verdict))

    def _suspected(self, step: Step, row: StepResult, natural: Outcome, excuse: str) -> StepResult:
        accusing = natural.record.alternatives.get(excuse, "")
        settled = replace(step, setting=step.setting.declaring(inferred(accusing)))
        if not accusing or step.role.kind == "rewrite" or any(self._proofs(settled, self._outcome(settled))):
            accusing = _AS_WRITTEN
        return replace(
            _reported(row, natural),
            status="suspect",
            message=f"false as it is most naturally read, {natural.claim}; but true with `symbpg: {excuse}`",
            readings=((accusing, "refuted"), (excuse, "proved")),
        )

    def _unsettled(self, step: Step, row: StepResult, outcome: Outcome) -> StepResult:
        """With a declaration under which it is proved, if there is one."""
        record, row = outcome.record, _reported(row, outcome)
        if outcome.status != "unread" or not outcome.claim or step.role.kind == "setting":
            return row
        remedies = [*record.remedies, BOTH.join(record.remedies)] if record.remedies else []
        choices = islice(dict.fromkeys((*remedies, *record.alternatives)), _MOST_ADVICE)
        advice = next((choice for choice in choices if self._is_a_proof(self._outcome(step, choice))), "")
        return replace(row, advice=advice)


_MOST_ADVICE = 6


def _conflict(first: str, second: str) -> bool:
    one, other = inferred(first), inferred(second)
    return not (one and other) or (one[0].topic, one[0].subject) == (other[0].topic, other[0].subject) != (
        "models",
        None,
    )


def _is_a_sure_proof(step: Step, outcome: Outcome) -> bool:
    return outcome.status == "proved" and not any(doubts.about_a_proof(step, outcome))


def _reduced(step: Step, reduction: Reduction) -> Step:
    left, right = (
        replace(side, tree=tree) for side, tree in zip((step.left, step.right), reduction.sides, strict=True)
    )
    return replace(step, left=left, right=right, role=CLAIM)


def _is_uncertain(step: Step) -> bool:
    return step.left.is_uncertain or step.right.is_uncertain


def _is_asserted(step: Step) -> bool:
    return step.setting.value(Convention.GENERALITY) == "in general" or bool(step.setting.value(_AS_WRITTEN))


def _withheld(row: StepResult, doubt: str) -> StepResult:
    message = f"false in general, but {doubt}. If it is claimed as it stands, declare `symbpg: in general`"
    return replace(row, status="undecided", message=message, verdict=None, readings=())


def _unparsed(step: Step, row: StepResult) -> StepResult:
    problem = step.left.problem or step.right.problem
    return replace(row, status="unread", message=problem, cause=problem)


def _reported(row: StepResult, outcome: Outcome, *chosen: str) -> StepResult:
    assumed = tuple(dict.fromkeys((*outcome.record.declared, *outcome.record.assumed, *chosen)))
    is_unread = outcome.status == "unread"
    message = outcome.remark if is_unread else f"read as {outcome.claim}" + f"; {outcome.remark}" * bool(outcome.remark)
    cause = outcome.remark if is_unread else ""
    return replace(row, status=outcome.status, verdict=outcome.verdict, message=message, cause=cause, assumed=assumed)
