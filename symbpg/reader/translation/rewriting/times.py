"""Subscripts of states that look like times, and are none.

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
_NUMBERED = {letter: Node("name", "s" + "'" * primes) for letter, primes in (("i", 5), ("j", 6))}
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


def numbered_states(step: Subject) -> Subject:
    """The i and the j of P(s_i|s_j, a) number the states, so Σ_i runs over the states."""
    nodes = [node for side in step.sides for node in side.walk()]
    places = {node.parts[0] for node in nodes if node.is_bracket and node.parts[0].kind == "given"}
    states = {node for node in nodes if node.text == "s" and node.sub}
    if {str(state.sub) for state in states} != {*_NUMBERED} or not any(states <= {*p.walk()} for p in places):
        return step

    def renamed(node: Node) -> Node:
        if node.text == r"\sum" and node.sub and (index := (node.sub.parts or (node.sub,))[0].letter) in _NUMBERED:
            return replace(node, sub=_NUMBERED[index], sup=None)
        return _NUMBERED[str(node.sub)] if node in states else node

    sides = [mapped(side, renamed) for side in step.sides]
    if any(side.mentions(*_NUMBERED) for side in sides):
        return step
    return replace(step, sides=sides, guesses=(*step.guesses, "its numbers may name particular states, or times"))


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
