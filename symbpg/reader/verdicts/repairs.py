r"""The small edits that would mend a slip of the pen.

    \log(x y) = \log x - \log y     holds with + for -

A step that is false in general may rest on something that was not read. But if one of these edits makes it true in
general, it needs nothing of the kind: both can hold only where a term vanishes. So it is a slip, and is refuted.
Dropping a term or a weight is not among the edits, as that is what a hypothesis does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbpg.reader.meaning.declarations import Convention
from symbpg.reader.meaning.setting import Setting
from symbpg.reader.text.syntax import Node, product

_CONSTANTS = (r"\gamma", r"\lambda", r"\beta", r"\alpha", r"\eta")
_NUMBER = "a number"
_LOG = Node("name", "log")


@dataclass(frozen=True)
class Repair:
    sides: tuple[Node, Node]
    words: str


def repairs(sides: tuple[Node, Node], setting: Setting, is_conditional: bool = False) -> Iterator[Repair]:
    """A part that both sides have is left alone, and so is a constant that a condition may set."""
    left, right = sides
    assumed = [d.value for d in (*setting.assumptions, *setting.open) if d.topic == "assumption"]
    constants = [name for name in (*_CONSTANTS, _NUMBER) if not any(relation.mentions(name) for relation in assumed)]
    if is_conditional or setting.value(Convention.GENERALITY) == "in a special case":
        constants = []
    for edited, words in _edits(_signed(right), set(left.walk()), constants):
        yield Repair((left, edited), f"{words} on the right")
    for edited, words in _edits(left, set(right.walk()), constants):
        yield Repair((edited, right), f"{words} on the left")


def _signed(side: Node) -> Node:
    return side if side.kind == "sum" else Node("sum", parts=(side,), signs=("+",))


def _edits(tree: Node, shared: set[Node], constants: Sequence[str]) -> Iterator[tuple[Node, str]]:
    if tree in shared:
        return
    yield from _own_edits(tree, constants)
    for number, part in enumerate(tree.parts):
        for edited, words in _edits(part, shared, constants):
            yield replace(tree, parts=(*tree.parts[:number], edited, *tree.parts[number + 1 :])), words


def _own_edits(node: Node, constants: Sequence[str]) -> Iterator[tuple[Node, str]]:
    if node.kind == "sum":
        for number, (sign, term) in enumerate(zip(node.signs, node.parts, strict=True)):
            signs = (*node.signs[:number], "+" if sign == "-" else "-", *node.signs[number + 1 :])
            yield replace(node, signs=signs), f"with the other sign for `{term}`"
    elif node.kind == "fraction" and not node.parts[0].mentions(r"\partial", "d"):
        yield replace(node, parts=node.parts[::-1]), f"with `{node}` inverted"
    elif node.kind == "product":
        for number, factor in enumerate(node.parts):
            before, after = node.parts[:number], node.parts[number + 1 :]
            if (factor.letter == "log" and after) or _is_constant(factor, constants):
                yield product([*before, *after]), f"without the `{factor}`"
            if factor.text == r"\nabla" and after and after[0].kind == "name" and after[0].text != "log":
                yield product([*before, factor, _LOG, *after]), f"with a `log` after `{factor}`"


def _is_constant(factor: Node, constants: Sequence[str]) -> bool:
    if factor.kind == "fraction":
        return all(_is_constant(part, constants) for part in factor.parts)
    return (_NUMBER if factor.kind == "number" else factor.text) in constants and not factor.sub
