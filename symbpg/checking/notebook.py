"""Sentences and displays as Markdown with LaTeX, which a notebook typesets."""

import re
from collections.abc import Iterable, Iterator

import sympy

from symbpg.notation.printing import latex
from symbpg.notation.prose import Line, Paragraph, Prose
from symbpg.proofs.layout import Citation

_SIGNS = {"≤": r"\leq", "≥": r"\geq", "≠": r"\neq"}


def escaped(text: str) -> str:
    """MathJax reads a page after Markdown has, and only markup hides a dollar sign or a backslash from it."""
    plain = re.sub(r"[`*_\[\]<>&#|~]", lambda match: f"&#{ord(match[0])};", " ".join(text.splitlines()))
    return re.sub(r"[$\\]", lambda match: f"<span>&#{ord(match[0])};</span>", plain)


def paragraphs(paragraphs: Iterable[Paragraph]) -> Iterator[str]:
    for paragraph in paragraphs:
        yield from filter(None, (words(paragraph.text), paragraph.display and display(paragraph.display)))


def words(prose: Prose) -> str:
    return "".join(escaped(str(part)) if _is_text(part) else f"${latex(part)}$" for part in prose)


def display(lines: Iterable[Line]) -> str:
    return "$$\\begin{aligned}\n" + " \\\\\n".join(map(_row, lines)) + "\n\\end{aligned}$$"


def _row(line: Line) -> str:
    left, sign = "" if line.left is None else latex(line.left), _SIGNS.get(line.relation, line.relation)
    return f"{left} &{sign} {latex(line.right)}" + (f" && {_reason(line.reason)}" if line.reason else "")


def _reason(prose: Prose) -> str:
    # MathJax and KaTeX disagree on escapes in \text, so TeX's special characters become their full-width twins.
    def safe(text: str) -> str:
        return re.sub(r"[\\{}$%&#^_~<>]", lambda match: chr(ord(match[0]) + 0xFEE0), " ".join(text.splitlines()))

    return "".join(rf"\text{{{safe(str(part))}}}" if _is_text(part) else latex(part) for part in prose)


def _is_text(part: str | sympy.Basic) -> bool:
    return isinstance(part, str | Citation)
