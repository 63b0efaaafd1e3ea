"""Definitions that a document gives in passing, and not as `X = ...`. They count where it has no other."""

import re
from collections.abc import Iterator

from symbpg.reader.meaning.glossary import OBJECTIVES, Glossary
from symbpg.reader.meaning.normalisation import without_optimum
from symbpg.reader.meaning.vocabulary import BINDERS
from symbpg.reader.text.statements import Statement
from symbpg.reader.text.syntax import Node

_NAMING = r"(?:denotes?|is|be|for|stands?\s+for|means?|as)\s+the\s+"
_NAMES_THE_NEXT = re.compile(rf"\W*{_NAMING}(?:[a-z-]+\s+){{0,5}}[a-z-]+(?:\W|math|begin\{{\w+\*?\}})*")


def implicit_definitions(
    statement: Statement, following: Statement | None, glossary: Glossary
) -> Iterator[tuple[Node, Node]]:
    """Each symbol, with what it stands for."""
    for symbol, body in (
        *_optimised(statement),
        *_labelled(statement),
        *_named_last(statement),
        *_introduced(statement, following),
    ):
        head = glossary.vocabulary.lone_use(symbol)
        if head and not (head.power or glossary.is_of_the_model(head) or glossary.is_recursive(head, body)):
            yield symbol, body


def _optimised(statement: Statement) -> Iterator[tuple[Node, Node]]:
    """From `max_θ J(θ) = E[...]`, with or without a second `max`."""
    for sign, left, right in zip(statement.signs, statement.sides, statement.sides[1:], strict=False):
        if sign.text in ("=", ":=") and left.tree and right.tree and (inner := without_optimum(left.tree)) != left.tree:
            body = without_optimum(right.tree)
            if inner.factors[0].text in OBJECTIVES and _is_a_total(body) and not body.mentions("*"):
                yield inner, body


def _labelled(statement: Statement) -> Iterator[tuple[Node, Node]]:
    """From a label under a brace."""
    for brace in statement.labels:
        label, body = brace.label.tree, brace.body.tree
        if label and body and label.factors[0].text in (*OBJECTIVES, "G", "b", "R", r"\delta", r"\rho", "w"):
            yield label, body


def _named_last(statement: Statement) -> Iterator[tuple[Node, Node]]:
    """From `E[...] = U(ψ)`, where a chain ends in the name of an objective or a loss."""
    body, symbol = (side.tree for side in statement.sides[-2:]) if statement.signs else (None, None)
    is_a_name = symbol is not None and symbol.factors[0].text in ("U", "L", r"\mathcal{L}", r"\ell")
    if body and symbol and is_a_name and statement.signs[-1].text in ("=", ":=") and _is_a_total(body):
        yield symbol, body


def _introduced(statement: Statement, following: Statement | None) -> Iterator[tuple[Node, Node]]:
    """From `G_t ← ...`, or from "let J denote the objective ..."."""
    formula, symbol = statement.formula, statement.sides[0].tree
    if symbol is None or statement.runs_on:
        return
    if statement.signs:
        is_assigned = statement.signs[0].text == r"\gets" and symbol.factors[0].text in (*OBJECTIVES, "G", "R", "b")
        if is_assigned and (assigned := statement.sides[1].tree):
            yield symbol, assigned
    elif following and following.formula.source is formula.source and not following.signs:
        words = formula.source.visible[formula.end : following.formula.start]
        if (named := following.sides[0].tree) and _is_a_total(named) and _NAMES_THE_NEXT.fullmatch(words):
            yield symbol, named


def _is_a_total(tree: Node) -> bool:
    return tree.mentions("E", *BINDERS)
