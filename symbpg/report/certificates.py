"""Puts Lean's certificates into the rows and the sections."""

from collections.abc import Sequence
from dataclasses import replace

from symbpg.certificates.project import Certificate
from symbpg.report.document import Section
from symbpg.report.rows import CertifiedRow, Row


def certified_row(row: Row, found: Certificate) -> CertifiedRow:
    return CertifiedRow(
        **vars(row), certificate=found.status, theorem=found.theorem, why_none=found.reason, failure=found.failure
    )


def marked(section: Section, certificates: Sequence[Certificate]) -> Section:
    """With the theorem of each step that Lean checked."""
    names = (found.theorem if found.status == "checked" else None for found in certificates)
    steps = (replace(step, theorem=name) for step, name in zip(section.steps, names, strict=True))
    return replace(section, steps=tuple(steps))
