"""The notation as LaTeX, as one line of Unicode, and as Python."""

import sympy

from symbpg.notation.base import Printable
from symbpg.notation.printing.dialects import LatexPrinter, TextPrinter
from symbpg.notation.printing.python import SourcePrinter
from symbpg.notation.prose import Paragraph, Prose

SHORT_LEFT, REASON_COLUMN = 28, 84


def latex(expression: object) -> str:
    return LatexPrinter().print(sympy.sympify(expression, strict=True))


def text(expression: object) -> str:
    return TextPrinter().print(sympy.sympify(expression, strict=True))


Printable.printers.update(latex=latex, text=text)


def source(expression: object) -> str:
    """Python that rebuilds it after `from symbpg.notation import *`, with nothing else declared."""
    return str(SourcePrinter().doprint(expression))


def plain(prose: Prose) -> str:
    return "".join(part if isinstance(part, str) else text(part) for part in prose)


def plain_lines(paragraph: Paragraph) -> list[str]:
    """The paragraph's text, then its display, indented, with its relations in one column and its reasons in another."""
    lefts = ["" if line.left is None else text(line.left) for line in paragraph.display]
    is_chain = "" in lefts
    margin = max((len(left) for left in lefts if len(left) <= SHORT_LEFT), default=0)
    rows: list[tuple[str, Prose]] = []
    for left, line in zip(lefts, paragraph.display, strict=True):
        if is_chain and len(left) > margin:
            rows.append((left, ()))
            left = ""
        rows.append((f"{left:>{margin}} {line.relation} {text(line.right)}", line.reason))
    width = max((len(row) for row, reason in rows if reason and len(row) <= REASON_COLUMN), default=0)
    display = [f"    {row:<{width}}    [{plain(reason)}]" if reason else f"    {row}" for row, reason in rows]
    return [plain(paragraph.text), *display] if paragraph.text else display
