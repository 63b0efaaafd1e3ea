"""Steps that write one state both with a time and without.

Σ_s μ(s) f(s) = E_π[f(S_t)]        the time is a habit, and the mean is over μ
E_{s ~ d}[A(s_t, a_t)]             the operand is about the s that is drawn
"""

from dataclasses import replace
from itertools import pairwise

from symbpg.reader.meaning.binding import bound_items
from symbpg.reader.meaning.normalisation import filled, mapped
from symbpg.reader.meaning.vocabulary import Vocabulary
from symbpg.reader.text.syntax import Node, product
from symbpg.reader.translation.rewriting.rules import Subject

_STATE, _TIME = Node("name", "s"), Node("name", "t")
_DISTRIBUTIONS = (r"\mu", "d")


def made_alike(step: Subject) -> Subject:
    sides = [_made_alike(one, other, step) for one, other in (step.sides, step.sides[::-1])]
    if sides == list(step.sides):
        return step
    return replace(step, sides=sides, guesses=(*step.guesses, "it writes one state both with a time and without"))


def _made_alike(side: Node, other: Node, step: Subject) -> Node:
    vocabulary = step.vocabulary
    timed = [node for node in side.walk() if node.sub and node.sub.mentions("t")]
    if not timed or other.mentions("t") or not all(_is_at_t(node, vocabulary) for node in timed):
        return side
    drawn = {item for node in side.walk() for item in bound_items(node, vocabulary)}
    if sum(node == _TIME for node in side.walk()) > len(timed) or drawn & {*timed}:
        return side
    timeless = mapped(side, lambda node: Node("name", node.text.lower()) if node in timed else node)
    if _STATE in drawn:
        return timeless if _STATE not in _operands(side) else side
    law = _distribution(other)
    mean, *rest = timeless.factors
    if law is None or mean.text != "E" or (mean.sub and vocabulary.sort(mean.sub) != "policy") or not rest:
        return side
    if _STATE in side.walk():
        return side
    has_action = any(vocabulary.sort(node) == "action" for node in timed)
    policy = mean.sub or Node("name", r"\pi")
    draws = filled(r"s \sim D, a \sim P" if has_action else r"s \sim D", D=law, P=policy)
    return product([replace(mean, sub=draws), *rest])


def _is_at_t(node: Node, vocabulary: Vocabulary) -> bool:
    return node.sub == _TIME and not node.sup and node.text in "sSaA" and vocabulary.sort(node) in ("state", "action")


def _operands(side: Node) -> list[Node]:
    """Its parts, without those in scripts."""
    return [side, *(node for part in side.parts for node in _operands(part))]


def _distribution(side: Node) -> Node | None:
    """The μ of Σ_s μ(s) …"""
    total, *rest = side.factors
    if total.text != r"\sum" or not total.mentions("s"):
        return None
    places = ((name, group.parts[0]) for name, group in pairwise(rest) if group.is_bracket)
    laws = (name for name, place in places if place == _STATE and name.text in _DISTRIBUTIONS)
    return next((law for law in laws if not (law.sub and law.sub.kind == "number")), None)
