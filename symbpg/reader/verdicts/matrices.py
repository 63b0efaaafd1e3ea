"""Products whose order may matter. Every reading takes a symbol for a number, and so would prove M K = K M."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from symbpg.reader.meaning.setting import Setting
from symbpg.reader.meaning.vocabulary import BINDERS
from symbpg.reader.text.syntax import Node

_CAPITAL = re.compile(r"(?:\\\w+\{)?(?:[A-Z]|\\(?:Sigma|Lambda|Gamma|Omega|Phi|Psi))\}?'*")
_NUMBERS = re.compile(r"(?:\\\w+\{)?[EGIJNRTZ]\}?'*")
"""Returns, objectives, counts and normalisers. The identity matrix commutes as they do."""
_RANDOM = re.compile(r"(?:\\\w+\{)?[ABCQUVWXY]\}?'*")
"""In a step with a mean, these are random numbers."""


def reordered(sides: Sequence[Node], setting: Setting) -> tuple[Node, Node] | None:
    """Two symbols that may be matrices, and that the step multiplies in both orders."""
    nodes = [node for side in sides for node in side.walk()]
    divisors = (node.parts[1] for node in nodes if node.kind == "fraction")
    limits = (node.sup for node in nodes if node.text in BINDERS and node.sup)
    numbers = {part for node in (*divisors, *limits) for part in node.walk()}
    if any(side.mentions("E", "Var", "Cov") for side in sides):
        numbers |= {node for node in nodes if _RANDOM.fullmatch(node.text)}
    pairs = [pair for node in nodes for pair in _multiplied(node, setting) if numbers.isdisjoint(pair)]
    return next((pair for pair in pairs if pair[0] != pair[1] and pair[::-1] in pairs), None)


def _multiplied(node: Node, setting: Setting) -> Iterator[tuple[Node, Node]]:
    if node.kind == "product":
        for before, after in combinations(_by_factor(node, setting), 2):
            yield from ((one, other) for one in before for other in after)
    elif node.is_bracket and node.sup and node.sup.kind == "number":
        yield from permutations(_within(node, setting), 2)


def _within(node: Node, setting: Setting) -> list[Node]:
    if node.kind in ("name", "product"):
        return [name for names in _by_factor(node, setting) for name in names]
    is_open = node.kind == "sum" or node.is_bracket
    return [name for part in node.parts for name in _within(part, setting)] if is_open else []


def _by_factor(run: Node, setting: Setting) -> Iterator[list[Node]]:
    """The possible matrices in each factor. With a time, a state or an action, a symbol is one entry."""
    vocabulary, factors = setting.vocabulary, list(run.factors)
    while factors:
        factor = factors.pop(0)
        if factor.kind != "name":
            yield _within(factor, setting)
        elif _CAPITAL.fullmatch(factor.text) and not _NUMBERS.fullmatch(factor.text):
            is_applied = bool(factors) and vocabulary.takes(factor, factors[0])
            use = vocabulary.use(factor, factors.pop(0) if is_applied else None)
            if not (use.is_function or use.episode or setting.kind(use)):
                yield [Node("name", factor.text, sub=factor.sub)]
