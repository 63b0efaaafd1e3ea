"""The states and actions without a time that an operand has, as typed or inside the symbols that it uses."""

from collections.abc import Iterator
from dataclasses import replace

from symbpg.reader.meaning.binding import bound_items
from symbpg.reader.meaning.vocabulary import stem
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.syntax import Node
from symbpg.reader.translation.context import Scope


def unfolded(body: Node, scope: Scope) -> Iterator[tuple[Node, set[str]]]:
    """`body` and the definitions that it draws on, each with the letters that are its own."""
    glossary, seen = scope.glossary, set(scope.expanding)
    pending = [(body, set[str]())]
    while pending:
        tree, own = pending.pop()
        own = own | {item.text for node in tree.walk() for item in bound_items(node, scope.vocabulary)}
        yield tree, own
        for use in scope.vocabulary.uses(tree):
            for definition in scope.setting.lookup(use)[:1]:
                if definition not in seen and not glossary.is_policy(use):
                    seen.add(definition)
                    formal = (*definition.head.arguments, *definition.head.given)
                    slots = {item.text for item in formal} if use.arguments else set()
                    slots |= {time.text for time in definition.head.times}
                    pending += [(inner, own | slots) for inner in definition.bodies if inner][:1]


def free(body: Node, scope: Scope) -> set[Node]:
    sorts = ("state", "action", "sample")
    uses = list(scope.vocabulary.uses(body))
    has_reward = any(use.typed == "r" and not scope.setting.lookup(use) for use in uses) and "r" not in scope.bound
    is_one_step = not (any(use.times or use.takes_episode for use in uses) or scope.vocabulary.answers)
    paid_for = {Node("name", "s"), Node("name", "a")} if has_reward and is_one_step else set()
    return paid_for | {
        replace(node, sup=None)
        for tree, own in unfolded(body, scope)
        for node in tree.walk()
        if node.kind == "name" and not node.sub and node.text not in own and stem(node) != "A"
        if scope.vocabulary.sort(node) in sorts
    }


def partner(action: Node, body: Node, scope: Scope) -> Node:
    """The state in which `action` is taken: the one that it stands beside, here or else in the document."""
    vocabulary = scope.vocabulary
    states = {
        item
        for tree, own in unfolded(body, scope)
        if tree is body or action.text not in own
        for use in vocabulary.uses(tree)
        if action in (place := (*use.arguments, *use.given)) and len(place) == 2
        for item in place
        if vocabulary.sort(item) == "state" and (tree is body or item.text not in own)
    }
    usual = {state for state, taken in vocabulary.pairs if taken == stem(action)} or {"s"}
    states = states or {Node("name", state.lower() + action.text[1:]) for state in usual}
    if len(states) > 1:
        raise UnreadableError(f"it is not clear in which state `{action}` is drawn")
    return states.pop()
