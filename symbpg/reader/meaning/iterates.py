r"""Gives one spelling to the policies of an iteration.

    \pi_{k+1},  \pi^{(k+1)},  \pi^{k+1}     are all the policy with the label k+1
    V^{(k)},  d^{(k)}                       belong to the policy with the label k

A letter counts iterates if it is no variable's time, and no sum runs over it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from symbpg.reader.meaning.vocabulary import BINDERS, Vocabulary, stem
from symbpg.reader.text.syntax import Node

_COUNT = re.compile(r"([tkn])([-+]\d)?")
_OF_A_POLICY = ("V", "Q", "A", "d")


def labelled(tree: Node, siblings: Sequence[Node], vocabulary: Vocabulary) -> Node:
    """`siblings` are all the sides of its chain."""
    nodes = [node for side in siblings for node in side.walk()]
    counts = {count[0] for node in nodes if node.text == r"\pi" and (count := _count(node))}
    if not counts:
        return tree
    timed = (*BINDERS, *vocabulary.states, *vocabulary.actions, "V", "Q", "v", "q")
    times = {inner.text for node in nodes if stem(node) in timed and node.sub for inner in _outside_policies(node.sub)}
    return _labelled(tree, counts - times)


def _outside_policies(script: Node) -> list[Node]:
    return [] if script.text in (r"\pi", r"\theta") else list(script.walk())


def _count(node: Node) -> str:
    """The k+1 of a symbol that has no other script."""
    scripts = [script for script in (node.sub, node.sup) if script]
    count = str(scripts[0].unwrapped) if len(scripts) == 1 else ""
    return count if _COUNT.fullmatch(count) else ""


def _labelled(node: Node, letters: set[str]) -> Node:
    if node.text == r"\pi" and _count(node)[:1] in letters:
        return Node("name", node.text, sup=Node("name", _count(node)))
    sub, sup = (script and _labelled(script, letters) for script in (node.sub, node.sup))
    if (
        node.text in _OF_A_POLICY
        and sup
        and sup.is_bracket
        and (count := _count(replace(node, sub=None)))[:1] in letters
    ):
        sup = Node("name", r"\pi", sup=Node("name", count))
    return replace(node, parts=tuple(_labelled(part, letters) for part in node.parts), sub=sub, sup=sup)
