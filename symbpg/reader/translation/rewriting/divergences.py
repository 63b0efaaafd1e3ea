"""A text defines its estimates of a divergence for two laws p and q, and then uses them of two policies.

After r = p(x)/q(x) and k = -log r, the k of a step about π_θ and π_ref is -log(π_ref(x)/π_θ(x)).
"""

from dataclasses import replace

from symbpg.reader.text.syntax import Node
from symbpg.reader.translation.rewriting.rules import Rule, Subject

_LAWS = ("p", "q")
_POLICIES = {law: Node("name", r"\pi", sub=Node("name", owner)) for law, owner in (("q", r"\theta"), ("p", "ref"))}


def of_policies(step: Subject) -> Rule | None:
    vocabulary = step.vocabulary
    laws = [use for tree in step.trees for use in vocabulary.uses(tree) if use.name in _LAWS]
    if {law.name for law in laws} != {*_LAWS} or any(side.mentions(*_LAWS) for side in step.sides):
        return None
    if any([*map(vocabulary.sort, law.arguments)] != ["sample"] or law.given or law.label for law in laws):
        return None
    if not any(tree.mentions(r"\pi", r"\nabla") for tree in step.trees) or any(law.policies for law in laws):
        return None
    return Rule("divergences", _renamed, ("no formula says which of its policies `p` and `q` are",))


def _renamed(tree: Node) -> Node:
    return _POLICIES.get(tree.letter) or replace(tree, parts=tuple(map(_renamed, tree.parts)))
