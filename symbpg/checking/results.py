"""Verdicts with their places: what a derivation, a claim or a document gives to the reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent
from typing import Literal

from symbpg.checking.notebook import escaped
from symbpg.checking.question import Status
from symbpg.checking.verdict import Verdict, markdown_of

StepStatus = Status | Literal["suspect", "definition", "unread", "error"]


@dataclass(frozen=True)
class Place:
    path: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        return f"{self.path}:{'' if self.cell is None else f'cell {self.cell}:'}{self.line}"


@dataclass(frozen=True)
class StepResult:
    """One step. Truthy only when it went as expected."""

    place: Place
    status: StepStatus
    verdict: Verdict | None = None
    """None for a definition, an unread step and bad input ("error"). A suspect step has that of its false reading."""
    expect: Status = "proved"
    reason: str = ""
    """The author's own words."""
    source: str = ""
    """A document's step as typed."""
    message: str = ""
    """What is wrong with the input, why the step is unread, or how it was read."""
    relation: str = ""
    """A document's sign: "==", "<=", ">=", "<", ">", "≈" or "∝"."""
    latex: tuple[str, str] = ("", "")
    """A document's two sides, with macros expanded."""
    readings: tuple[tuple[str, str], ...] = ()
    """For a suspect step, the declaration that selects each reading, and that reading's status."""
    cause: str = ""
    """Why it is unread or undecided, in the same words for every step with that cause."""
    advice: str = ""
    """A declaration that was tried, and helps."""
    assumed: tuple[str, ...] = ()
    """The declarations that its reading used."""

    def __bool__(self) -> bool:
        return self.status in (self.expect, "definition")


@dataclass(frozen=True, repr=False)
class Result:
    """A titled chain of steps. As a sequence, it holds their verdicts."""

    title: str
    steps: tuple[StepResult, ...]

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        return tuple(step.verdict for step in self.steps if step.verdict is not None)

    def __bool__(self) -> bool:
        return bool(self.verdicts) and all(self.steps)

    def __len__(self) -> int:
        return len(self.verdicts)

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.verdicts)

    def __getitem__(self, position: int) -> Verdict:
        return self.verdicts[position]

    def _repr_markdown_(self) -> str:
        blocks = [f"#### {escaped(self.title)}"] if self.title else []
        for step in self.steps:
            if step.verdict is None or step.status != step.verdict.status:
                blocks.append(f"**{step.status.capitalize()}**: {escaped(step.source)} {escaped(step.message)}")
            else:
                blocks.append(markdown_of(step.verdict, step.reason))
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        lines = [self.title]
        for step in self.steps:
            expected = f", expected {step.expect}" if step.expect != "proved" else ""
            lines.append(f"{step.place}: {step.status}{expected}" + (f" ({step.reason})" if step.reason else ""))
            if not step:
                lines += [indent(str(part), "    ") for part in (step.message, step.verdict) if part not in ("", None)]
        return "\n".join(lines)
