"""The state of one generic reading, and the variables that are bound at one place in it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy
from sympy.printing.pretty.pretty_symbology import greek_unicode

from symbpg.errors import LimitError
from symbpg.notation.variables import IndexSymbol, StateSymbol
from symbpg.reader.meaning.setting import Setting
from symbpg.reader.meaning.vocabulary import Vocabulary
from symbpg.reader.problems import MAX_LOWERED_NODES, MAX_NESTING
from symbpg.reader.text.syntax import Node

_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
EPISODE = Node("name", r"\tau")
"""What a mean draws if it does not say. Every variable may be a part of it."""


@dataclass(frozen=True)
class Options:
    expanded: frozenset[str] = frozenset()
    """The titles of the symbols whose definitions are written out."""
    is_normalised: bool = False
    """Whether laws sum to 1."""
    has_numbers: bool = False
    """Whether variables are real numbers."""
    has_real_parameters: bool = False
    """Whether derivatives are taken in real numbers, and not along a direction of θ."""


class RereadError(Exception):
    """The step must be read again, with these options."""

    def __init__(self, options: Options) -> None:
        self.options = options


@dataclass
class State:
    setting: Setting
    options: Options
    nodes: list[Node]
    """All the parts of the step."""
    parameters: dict[Node, Any] = field(default_factory=dict)
    """What the step differentiates in or optimises over."""
    dependents: set[tuple[str, Node]] = field(default_factory=set)
    """The y and the x of each dy/dx."""
    where: dict[Any, None] = field(default_factory=dict)
    unknowns: set[str] = field(default_factory=set)
    """The names of the present side's functions and constants."""
    defined: set[str] = field(default_factory=set)
    """The titles of its symbols that have a definition which is not written out."""
    has_law: bool = False
    work: int = 0
    _names: dict[object, str] = field(default_factory=dict)

    def name(self, latex: str, key: object = None) -> str:
        """A name to print, which no other `key` has."""
        if (latex, key) not in self._names:
            name = _as_text(latex)
            while name in self._names.values():
                name += "′"
            self._names[latex, key] = name
        return self._names[latex, key]


@dataclass(frozen=True)
class Frame:
    state: State
    bound: Mapping[Node, Any] = field(default_factory=dict)
    expanding: frozenset[str] = frozenset()
    depth: int = 0

    @property
    def vocabulary(self) -> Vocabulary:
        return self.state.setting.vocabulary

    def deeper(self) -> "Frame":
        self.state.work += 1
        if self.state.work > MAX_LOWERED_NODES or self.depth == MAX_NESTING:
            raise LimitError("with its definitions written out, the step has too many parts")
        return replace(self, depth=self.depth + 1)

    def binding(self, variable: Node, kind: type = StateSymbol) -> tuple["Frame", Any]:
        symbol = kind(self.state.name(str(variable), ("bound", self.depth, len(self.bound))))
        return replace(self, bound={**self.bound, variable: symbol}), symbol

    def drawn(self) -> Iterator[Node]:
        """The bound variables other than indices, in an order that does not depend on how the sums are nested."""
        variables = (node for node, symbol in self.bound.items() if not isinstance(symbol, IndexSymbol))
        return iter(sorted(variables, key=str))

    def argument(self, symbol: Any) -> Any:
        """The variable's value. A sum over states then stands for one over any finite set of numbers."""
        is_number = self.state.options.has_numbers and isinstance(symbol, StateSymbol)
        return sympy.Function("value")(symbol) if is_number else symbol


def _as_text(latex: str) -> str:
    """With a character for each Greek letter and accent. Any other command keeps its name."""
    latex = re.sub("'{3,}", "'", latex)
    accented = re.sub(r"\\(hat|bar|tilde)\{([^{}]*)\}", lambda found: found[2] + _ACCENTS[found[1]], latex)
    return re.sub(r"\\([a-zA-Z]+)", lambda found: greek_unicode.get(found[1], found[1]), accented).replace("\\", "")
