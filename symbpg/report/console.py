"""Rows on standard output: as text, as JSON, or as GitHub's annotations."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from textwrap import indent, shorten

from rich.console import Console
from rich.text import Text

from symbpg.characters import printable
from symbpg.report.rows import CertifiedRow, Row, as_comment, brief_message, sign_of, tally

_MARGIN = "    "
_URGENCY = ("refuted", "suspect", "undecided", "unread")
_CERTIFICATES = {"checked": "checked by Lean", "written": "written but not checked", "none": "with no certificate"}
_FAILURES: dict[str | None, str] = {"rejected": "not accepted by Lean", "internal-error": "lost to a fault in symbpg"}
_MOST_PLACES = 12
_LONGEST_SAMPLE = 160
_GITHUB_MESSAGE = {ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n"}
_GITHUB_PROPERTY = {ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n:,"}


def write_rows(rows: Iterable[Row], style: str = "text", explain: bool = False, reproduce: bool = False) -> list[Row]:
    """A script's rows as they come, then what needs attention in the documents, the worst first, then the totals."""
    console = Console(soft_wrap=True)
    written, held = [], []
    for row in rows:
        written.append(row)
        if style == "text" and (explain or not row.is_in_document):
            console.print(_entry(row, explain or not row.is_fine, reproduce))
        elif not row.is_fine:
            held.append(row)
    held.sort(key=lambda row: _URGENCY.index(row.status) if row.status in _URGENCY else 0)
    if style == "json":
        print(json.dumps({"results": [asdict(row) for row in written]}, indent=2))
        return written
    if style == "github":
        print("".join(f"{_annotation(row, reproduce)}\n" for row in held), end="", flush=True)
    else:
        for entry in _digest(held, reproduce):
            console.print(entry)
    console.print(Text(_summary(written), "bold"))
    return written


def write_certificates(rows: Sequence[Row], style: str = "text") -> None:
    """Each step that Lean should have checked and did not, each other cause of no certificate once, then the totals."""
    proved = [row for row in rows if isinstance(row, CertifiedRow) and row.status == "proved"]
    causes: dict[str, list[Row]] = {}
    console = Console(soft_wrap=True)
    for row in proved:
        if row.failure and style == "github":
            print(_workflow_command("warning", row, "no certificate", f"{_place(row)}: {row.why_none}"), flush=True)
        elif row.failure:
            console.print(_uncertified([row], row.why_none, "red"))
        elif row.certificate == "none":
            causes.setdefault(row.why_none, []).append(row)
    for cause, alike in sorted(causes.items(), key=lambda item: -len(item[1])):
        console.print(_uncertified(alike, cause, "yellow"))
    labels = (_FAILURES.get(row.failure) or _CERTIFICATES[row.certificate] for row in proved)
    console.print(Text(f"Of the proved steps: {tally(labels)}." if proved else "No step has a certificate.", "bold"))


def _uncertified(rows: Sequence[Row], cause: str, colour: str) -> Text:
    first, *details = printable(cause).splitlines()
    label = "no certificate" + (f", {len(rows)} steps" if rows[1:] else "")
    entry = Text.assemble((printable(_place(rows[0])), "bold"), ": ", (label, f"bold {colour}"), f": {first}")
    return entry.append("".join(f"\n{_MARGIN}{printable(line)}" for line in (*details, *_other_places(rows))))


def _digest(rows: Sequence[Row], reproduce: bool) -> Iterator[Text]:
    """Each false step in full, and each cause of the others once, the commonest first."""
    causes: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if row.status in ("undecided", "unread"):
            causes.setdefault((row.status, row.cause or row.message or row.notes), []).append(row)
        else:
            yield _entry(row, True, reproduce)
    for (_, cause), alike in sorted(causes.items(), key=lambda item: (_URGENCY.index(item[0][0]), -len(item[1]))):
        yield _cause(cause, alike)


def _cause(cause: str, rows: Sequence[Row]) -> Text:
    first = rows[0]
    count = f", {len(rows)} steps" if rows[1:] else ""
    # A step's own message may say more than its cause, such as the bias that a ≈ hides.
    entry = _opening(first, count).append(f": {printable(cause if rows[1:] else first.message or cause)}")
    lines = [f"| {shorten(first.source, _LONGEST_SAMPLE, placeholder=' …')}"] if first.source else []
    lines += _other_places(rows)
    lines += dict.fromkeys(f"try adding {as_comment(row.advice, row.path)}" for row in rows if row.advice)
    return entry.append("".join(f"\n{_MARGIN}{printable(line)}" for line in lines))


def _other_places(rows: Sequence[Row]) -> Iterator[str]:
    if places := list(dict.fromkeys(_place(row, rows[0].path) for row in rows[1:])):
        more = f" and {len(places) - _MOST_PLACES} more" if places[_MOST_PLACES:] else ""
        yield f"also at {', '.join(places[:_MOST_PLACES])}{more}"


def _summary(rows: list[Row]) -> str:
    if any(row.status != "definition" for row in rows):
        return f"{tally(row.label for row in rows)}."
    return "Nothing to check: found no step of a Derivation, no Claim, and no step in a document."


def _opening(row: Row, suffix: str = "") -> Text:
    colour = "magenta" if row.status == "suspect" else "yellow" if row.is_open else "green" if row.is_fine else "red"
    return Text.assemble((printable(_place(row)), "bold"), ": ", (row.label + suffix, f"bold {colour}"))


def _entry(row: Row, in_full: bool, reproduce: bool) -> Text:
    entry = _opening(row)
    details = list(_details(row)) if in_full else []
    if heading := _heading(row):
        entry.append(f": {printable(heading)}")
    elif row.message and row.message == "".join(details):
        return entry.append(f": {printable(row.message)}")
    if details:
        entry.append("\n" + indent(printable("\n".join(details)), _MARGIN) + "\n")
    if reproduce and row.counterexample:
        # Not indented, so that it can be pasted into Python.
        entry.append(f"\n{_MARGIN}To reproduce it:\n\n").append(printable(row.counterexample.snippet.strip()), "cyan")
        entry.append("\n")
    return entry


def _place(row: Row, known_path: str = "") -> str:
    parts = (None if row.path == known_path else row.path, None if row.cell is None else f"cell {row.cell}", row.line)
    return ":".join(str(part) for part in parts if part is not None)


def _heading(row: Row) -> str:
    if row.is_in_document:
        return ""
    name = ", ".join(filter(None, (row.title, f"step {row.step}" if row.step else "")))
    return " ".join((f"{name} ({row.reason})" if row.reason else name).split())


def _details(row: Row) -> Iterator[str]:
    if row.source:
        yield indent(row.source, "| ", lambda _: True)
    message = row.message
    if row.lhs and row.relation and row.rhs:
        message = brief_message(message, row.lhs, row.relation, row.rhs)
        yield from ["Read as:"] if row.is_in_document else ()
        yield f"  {row.lhs}\n{sign_of(row.relation)} {row.rhs}\n{row.scope}"
    yield from (f"where {definition}" for definition in row.definitions)
    yield from [f"Assumed: {'; '.join(row.assumed)}"] if row.assumed else ()
    yield from filter(None, (message, row.notes))
    if row.rule:
        yield from () if row.reason else [f"Proof: {row.rule}."]
    elif row.proof:
        yield f"Proof:\n{indent(row.proof, '  ')}"
    if row.counterexample:
        yield f"Counterexample:\n{indent(row.counterexample.description, '  ')}"
    yield from (f"note: {finding}" for finding in row.findings if finding not in row.notes)
    if row.readings:
        yield "Say which is meant, by one of these comments before the formula:"
        yield from (f"  {as_comment(one.declaration, row.path)}    ({one.status})" for one in row.readings)
    if row.advice:
        yield f"try adding {as_comment(row.advice, row.path)}"


def _annotation(row: Row, reproduce: bool) -> str:
    snippet = [row.counterexample.snippet] if reproduce and row.counterexample else []
    message = "\n".join((f"{_place(row)}: {row.label}", *_details(row), *snippet))
    return _workflow_command("warning" if row.is_open else "error", row, row.label, message)


def _workflow_command(level: str, row: Row, label: str, message: str) -> str:
    # A notebook's lines are counted within a cell, so they are not lines of the file.
    properties = {
        "file": row.path,
        "line": row.line if row.cell is None else None,
        "title": ": ".join(filter(None, (label, _heading(row)))),
    }
    listed = ",".join(f"{key}={str(value).translate(_GITHUB_PROPERTY)}" for key, value in properties.items() if value)
    return f"::{level} {listed}::{printable(message).translate(_GITHUB_MESSAGE)}"
