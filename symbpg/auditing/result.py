"""The answer of an audit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy

from symbpg.auditing.findings import Findings
from symbpg.auditing.formulas.shares import BiasPart
from symbpg.auditing.formulas.words import describe_ratio
from symbpg.auditing.judging.bias import Bias, align
from symbpg.auditing.judging.verdicts import Status
from symbpg.auditing.settings import AuditError
from symbpg.notation import named
from symbpg.notation.prose import counted

# pytest cuts the middle out of a longer repr.
LONGEST_REPR = 240


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """Truthy only when unbiased. `repr` is one line, for an `assert`; `str` is the whole report."""

    status: Status
    name: str
    """The function's."""
    target: sympy.Expr | Callable[..., Any]
    conditions: str
    """The discounts, the group size and the options that were set."""
    reason: str
    """Why it has this status."""
    models: tuple[str, ...] = ()
    """The names of those that were tried."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why a model that the budget allows was not tried, by its name."""
    calls: int = 0
    precision: str | None = None
    tolerance: float | None = None
    """Relative to the mean size of a state's updates, rewards and values."""
    factor: sympy.Expr | None = None
    counterexample: Bias | None = None
    fault: AuditError | None = None
    """How a biased function also fails when T = 1, or on extreme numbers."""
    findings: Findings | None = None
    repeat_off_policy: "Callable[[], Audit] | None" = None

    def __bool__(self) -> bool:
        return self.status == "unbiased"

    @property
    def computes(self) -> str | None:
        """What a biased mean update is instead, in words."""
        return self.findings.computes if self.findings else None

    @property
    def formula(self) -> sympy.Expr | None:
        """What the code computes, as a random update in the notation, if it is made of the usual parts."""
        return self.findings.formula if self.findings else None

    @property
    def parts(self) -> Sequence[BiasPart]:
        """What each part of the formula adds to the bias."""
        return self.findings.parts if self.findings else ()

    @property
    def unmet(self) -> tuple[str, ...]:
        """The clips and branches of the code that no model met from both sides."""
        return self.findings.unmet if self.findings else ()

    @cached_property
    def off_policy(self) -> "Audit | None":
        """For code that reads `old_logprobs` and was audited on fresh data: the same audit off-policy."""
        return self.repeat_off_policy() if self.repeat_off_policy else None

    def __repr__(self) -> str:
        if self.counterexample is None:
            return f"<Audit: {self.name} is {self.status}: {self.reason}>"
        text = f"<Audit: {self.name} is biased: its mean update {self.computes}."
        if not self.computes or len(text) >= LONGEST_REPR:
            text = f"<Audit: {self.name} is biased: {self.reason}."
        for sentence in (*self.counterexample.summary(), "Print it for more."):
            if len(f"{text} {sentence}>") <= LONGEST_REPR:
                text += f" {sentence}"
        return f"{text}>"

    def __str__(self) -> str:
        lines = [f"{self.name} is {self.status} ({self.conditions}): {self.reason}."]
        if self.computes:
            lines.append(f"Its mean update {self.computes}.")
        if self.findings and (attached := self.findings.undetached):
            names = " and ".join(f"`{name}`" for name in attached)
            lines.append(f"Its gradient flows through {names}, and so moves the policy: detach it in the actor's loss.")
        lines += [*self._formula_lines(), *self._part_lines()]
        if self.counterexample:
            lines.append(str(self.counterexample))
        if self.fault:
            lines.append(f"Also, when T = 1 or on extreme numbers, {self.fault}")
        lines += self._off_policy_lines()
        if self.unmet:
            lines += ["Never met from both sides, so not tested:", *(f"  {each}" for each in self.unmet)]
        return "\n".join([*lines, *self._method_lines()])

    def _formula_lines(self) -> Iterator[str]:
        if self.formula is not None:
            yield f"It computes {self.formula}"
            parts = (part for part in sympy.preorder_traversal(self.formula) if isinstance(part, named))
            yield from dict.fromkeys(f"  where {part} = {part.definition}" for part in parts)

    def _part_lines(self) -> Iterator[str]:
        for model in dict.fromkeys(part.model for part in self.parts):
            yield f"Its bias by part, on '{model}', beside the size of the target:"
            parts = [part for part in self.parts if part.model == model]
            yield from align([(f"{100 * part.size:.3g}%", _turn(part.angle), part.name) for part in parts])

    def _off_policy_lines(self) -> Iterator[str]:
        try:
            twin = self.off_policy
        except AuditError as error:
            yield f"Off-policy, {str(error).splitlines()[0]}"
            return
        if twin is not None:
            recipe = twin.findings.recipe if twin.findings else None
            ratios = " and ".join(map(describe_ratio, recipe.ratios)) or "no importance ratio" if recipe else None
            how = f": it uses {ratios}" if ratios else ""
            yield f"Off-policy it is {twin.status}{how}. Print .off_policy for more."

    def _method_lines(self) -> Iterator[str]:
        if self.models:
            is_formula = isinstance(self.target, sympy.Basic)
            yield f"Target: {self.target if is_formula else 'another function'}."
            yield f"Tried on every episode or group, {self.calls:,} in all, of {counted(len(self.models), 'model')}."
            yield from (f"Left out '{model}': {why}." for model, why in self.left_out.items())
            yield f"Relative tolerance: {self.tolerance:g}, for {self.precision}."


def _turn(angle: float) -> str:
    return f"turns it {angle:.3g}°" if angle > 1e-4 else "no turn"
