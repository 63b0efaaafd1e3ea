"""How wide a formula will be, judged from its LaTeX."""

import re

_INVISIBLE = re.compile(r"\\(?:left|right|math[a-z]+|operatorname|frac|text)|\\\W|[_^]\{[^{}]*\}|[{}\s]")
_COMMAND = re.compile(r"\\[a-zA-Z]+")


def width(latex: str) -> int:
    """Roughly, in signs."""
    return len(_COMMAND.sub("x", _INVISIBLE.sub("", latex)))


def most_width(latex: str) -> int:
    """As if every limit, index and denominator stood on the line."""
    return len(_COMMAND.sub("x", re.sub(r"[{}\s_^]|\\[bB]ig+[lr]", "", latex)))
