r"""Probabilities that are all of one joint law, so that Bayes' rule holds among them.

In a step with p(x, z), the conditional p(z|x) is p(x, z) / Σ_z' p(x, z').
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import sympy

from symbpg.notation import States, Sum
from symbpg.notation.variables import StateSymbol
from symbpg.reader.generic import unknowns
from symbpg.reader.generic.frames import Frame
from symbpg.reader.generic.unknowns import Lower
from symbpg.reader.text.syntax import Node

_MOST_VARIABLES = 3


def probability(name: Node, group: Node, frame: Frame, lower: Lower) -> Any | None:
    """None unless the step has a joint law with that name, of a few outcomes that belong to no MDP."""
    pairs = (pair for node in frame.state.nodes for pair in pairwise(node.factors))
    uses = [unknowns.places(bracket, frame) for own, bracket in pairs if own == name and bracket.is_bracket]
    letters = sorted({item for subjects, given in uses for item in (*subjects, *given)}, key=str)
    is_plain = all(item.letter and frame.vocabulary.sort(item) in ("sample", "number") for item in letters)
    if name.text not in ("p", "P", "q") or not is_plain or len(letters) > _MOST_VARIABLES:
        return None
    if not any(subjects[1:] for subjects, _ in uses):
        return None
    frame.state.has_law = True
    subjects, given = unknowns.places(group, frame)
    if not frame.state.options.is_normalised:
        return None
    return _marginal(name, [*subjects, *given], letters, frame, lower) / _marginal(name, given, letters, frame, lower)


def _marginal(name: Node, kept: Sequence[Node], letters: Sequence[Node], frame: Frame, lower: Lower) -> Any:
    summed = {item: StateSymbol(frame.state.name(str(item), ("marginal", frame.depth))) for item in letters}
    values = [
        unknowns.variable(item, frame, lower) if item in kept else frame.argument(summed[item]) for item in letters
    ]
    total = sympy.Function(frame.state.name(str(name), "joint"))(*frame.state.parameters.values(), *values)
    for item in letters:
        total = total if item in kept else Sum(total, (summed[item], States))
    return total
