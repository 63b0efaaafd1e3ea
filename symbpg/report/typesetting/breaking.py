r"""Cuts a formula's LaTeX into pieces between which a line may break. TeX or the browser chooses among the cuts.

Nothing between `\left` and `\right` can be broken, so those brackets get fixed sizes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from symbpg.report.widths import most_width, width

_TOKEN = re.compile(r"\\(?:left|right)(?![a-zA-Z])(?:\\[a-zA-Z]+|\\?.)|\\[a-zA-Z]+|\\.|.", re.DOTALL)
_BARE_NUMBER = re.compile(r"[-+]? ?\d+ ")

# How unwilling TeX is to break before each sign, and at each level of brackets.
_PENALTIES = {"+": 0, "-": 0, r"\mid": 500, r"\,": 300, r"\cdot": 300}
_LEVEL_PENALTY = 200
# Widths, in signs.
_KEPT_WHOLE = 18
_TOO_WIDE = 42


@dataclass(frozen=True)
class Piece:
    latex: str
    penalty: int
    """For a break before it."""


@dataclass(frozen=True)
class _Group:
    opening: str
    items: list["_Item"]
    closing: str

    def __str__(self) -> str:
        return self.opening + _joined(self.items) + self.closing


_Item: TypeAlias = str | _Group


def pieces(latex: str, display: bool) -> list[Piece]:
    found = [Piece("", 0)]
    for part in _flatten(_parse(_TOKEN.findall(latex)[::-1], "").items, 0, display, True):
        if isinstance(part, str):
            found[-1] = Piece(found[-1].latex + part, found[-1].penalty)
        elif not _BARE_NUMBER.fullmatch(found[-1].latex):  # A coefficient stays with its term.
            found.append(Piece("", part))
    return [Piece(piece.latex.strip(), piece.penalty) for piece in found]


def _parse(tokens: list[str], opening: str) -> _Group:
    """`tokens` has the next one last. An author's brackets may not match, but braces always do."""
    items: list[_Item] = []
    while tokens and (tokens[-1] != "}" or opening in ("{", "")):
        token = tokens.pop()
        if token in "{([" or _is_sized(token, r"\left"):
            items.append(_parse(tokens, token))
        elif opening and (token == "}" if opening == "{" else token in ")]" or _is_sized(token, r"\right")):
            return _Group(opening, items, token)
        else:
            items.append(token)
    return _Group(opening, items, "")


def _is_sized(token: str, command: str) -> bool:
    return token.startswith(command) and not token[1:].isalpha()


def _joined(items: list[_Item]) -> str:
    return "".join(map(str, items))


def _flatten(items: list[_Item], level: int, display: bool, may_break: bool) -> Iterator[str | int]:
    """The LaTeX, with a penalty at each place to break."""
    items = _opened_out(items)
    for position, item in enumerate(items):
        if isinstance(item, str):
            # The printer puts a space after a binary sign, and none after a leading minus.
            is_spaced = may_break and items[position + 1 : position + 2] == [" "]
            if is_spaced and item in _PENALTIES:
                yield _PENALTIES[item] + level * _LEVEL_PENALTY
            yield item
            if is_spaced and item == ",":
                yield (level + 1) * _LEVEL_PENALTY
        elif item.opening == "{":
            yield str(item)
        else:
            size = _size(str(item), display)
            yield item.opening.replace(r"\left", size + "l")
            is_long = width(str(item)) > _KEPT_WHOLE or most_width(str(item)) > 2 * _KEPT_WHOLE
            yield from _flatten(item.items, level + 1, display, is_long)
            yield item.closing.replace(r"\right", size + "r")


def _size(latex: str, display: bool) -> str:
    if display and re.search(r"\\(sum|prod|frac)", latex):
        return r"\bigg" if re.search(r"\\(sum|prod)_\{[^}]*\}\^|\\frac", latex) else r"\Big"
    return r"\big"


def _opened_out(items: list[_Item]) -> list[_Item]:
    """A fraction or a root cannot break, so one wider than a line is written with a slash or a power."""
    for position, item in enumerate(items):
        count = {r"\frac": 2, r"\sqrt": 1}.get(item, 0) if isinstance(item, str) else 0
        parts = [part for part in items[position + 1 : position + 1 + count] if isinstance(part, _Group)]
        if any(width(str(part)) > _TOO_WIDE or most_width(str(part)) > 2 * _TOO_WIDE for part in parts):
            first, *rest = (_Group(r"\left(", part.items, r"\right)") for part in parts)
            opened: list[_Item] = [first, "^{1/2}"]
            first = _Group("", ["1"], "") if first.items == ["1"] else first
            if rest:
                opened = [_Group(r"\left[", [first, " ", r"\,", " /", *rest], r"\right]")]
            return [*items[:position], *opened, *_opened_out(items[position + 1 + count :])]
    return items
