"""A derivative in a logit of the policy's formula is one in a coordinate of θ.

With π(a|s) ∝ exp z(s, a), the step ∂π(a|s)/∂z(s, a') = … has θ_{s,a} in place of each z(s, a). A bandit's z(a) has the
one state s.
"""

from dataclasses import replace
from functools import partial

from symbpg.reader.meaning.normalisation import mapped
from symbpg.reader.meaning.vocabulary import Vocabulary
from symbpg.reader.text.syntax import Node, product
from symbpg.reader.translation.rewriting.parameters import variable_of
from symbpg.reader.translation.rewriting.rules import Rule, Subject


def as_coordinates(step: Subject) -> Rule | None:
    variables = [variable for node in step.nodes if (variable := variable_of(node))]
    main = step.vocabulary.parameters[0]
    logits = {variable.factors[0].text for variable in variables}
    if len(logits) != 1 or not all(_place(*variable.factors[:2], vocabulary=step.vocabulary) for variable in variables):
        return None
    logit, form = logits.pop(), step.setting.form(main, main)
    if form is None or not any(body and body.mentions(logit) for body in form.bodies[:1]):
        return None
    return Rule(("logits", logit), partial(mapped, change=partial(_with_coordinates, logit, step.vocabulary)))


def _place(name: Node, group: Node | None = None, *, vocabulary: Vocabulary) -> tuple[Node, ...]:
    """The state and the action in its bracket or, without one, in its subscript."""
    inside = group.parts[0] if group and group.text == "(" else name.sub
    items = tuple(item for item in vocabulary.listed(inside) if vocabulary.sort(item) != "policy") if inside else ()
    sorts = [vocabulary.sort(item) for item in items]
    return items if sorts == ["state", "action"] else (Node("name", "s"), *items) if sorts == ["action"] else ()


def _with_coordinates(logit: str, vocabulary: Vocabulary, node: Node) -> Node:
    factors, rest = [], list(node.factors)
    while rest:
        name = rest.pop(0)
        is_applied = (
            name.text == logit and bool(rest) and bool(_place(replace(name, sub=None), rest[0], vocabulary=vocabulary))
        )
        group = rest.pop(0) if is_applied else None
        if name.text == logit and (place := _place(name, group, vocabulary=vocabulary)):
            name = Node("name", vocabulary.parameters[0], sub=Node("list", parts=place), sup=(group or name).sup)
        factors.append(name)
    return product(factors)
