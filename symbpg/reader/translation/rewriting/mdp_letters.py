"""Rewrites a step, and the definitions with it, into the letters of an MDP.

A prompt and its whole answer are one state and one action. Once a step has tokens or a group, they are an episode:

    π(y|x) = Π_t π(y_t | x, y_{<t})   becomes   π(τ|s_first) = Π_t π(a_t|s_t),   and |y| its length.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

from symbpg.reader.meaning.glossary import VALUES, Glossary
from symbpg.reader.meaning.normalisation import is_an_optimum, mapped
from symbpg.reader.meaning.setting import Setting
from symbpg.reader.meaning.vocabulary import DOTS, PROBABILITIES, START, Vocabulary, stem
from symbpg.reader.text.syntax import NOTHING, Node, product
from symbpg.reader.translation.rewriting import matrices

_THETA, _TAU = Node("name", r"\theta"), Node("name", r"\tau")
_PROMPT = Node("name", "s", sub=Node("name", START))
_WEIGHTS = {"w", r"\phi", r"\psi", r"\omega"}
Answers = frozenset[tuple[str, str]]
"""The letter of each prompt, with that of its answer."""
_GLOSSARIES: "WeakKeyDictionary[Glossary, dict[Hashable, Glossary]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class View:
    sides: Sequence[Node]
    setting: Setting
    has_tokens: bool = False
    guesses: tuple[str, ...] = ()


def view(sides: Sequence[Node], setting: Setting, standalone: bool) -> View:
    if standalone:
        return View(sides, setting)
    inner = _inside_optima(*sides)
    guesses = ["two different functions may have one optimum"] * (inner != tuple(sides))
    sides, setting = matrices.by_entries(_at_the_iterate(inner), setting)
    if weights := _critics_weights(sides, setting):
        guesses.append("a critic's target may be held fixed")
        sides, setting = _rewritten(sides, setting, weights, lambda tree: mapped(tree, partial(_in_theta, weights)))
    nodes = [node for tree in setting.with_definitions(sides) for node in tree.walk()]
    answers = frozenset(setting.vocabulary.answers | {("s", "a") for node in nodes if _is_answer_a(node)})
    if not answers:
        return View(sides, setting, guesses=tuple(guesses))
    has_tokens = any(_has_tokens(node, answers) for node in nodes)
    rewrite = _Episode(setting.vocabulary, answers) if has_tokens else _labelling(answers)
    return View(*_rewritten(sides, setting, (answers, has_tokens), rewrite), has_tokens, tuple(guesses))


def _rewritten(
    sides: Sequence[Node], setting: Setting, key: Hashable, rewrite: Callable[[Node], Node]
) -> tuple[Sequence[Node], Setting]:
    glossaries = _GLOSSARIES.setdefault(setting.glossary, {})
    if key not in glossaries:
        glossaries[key] = setting.glossary.rewritten(rewrite)
    return [rewrite(side) for side in sides], setting.rewritten(rewrite, glossaries[key])


def _inside_optima(left: Node, right: Node) -> tuple[Node, Node]:
    """max_π f = max_π g follows from f = g."""
    one, other = (side.parts[0] if side.kind == "sum" and side.signs[0] == "+" else side for side in (left, right))
    if not (is_an_optimum(one) and is_an_optimum(other) and _is_over_policies(one)):
        return left, right
    if one.factors[0] != other.factors[0]:
        return left, right

    def inside(side: Node, first: Node) -> Node:
        rest = product(first.factors[1:])
        return rest if side is first else replace(side, parts=(rest, *side.parts[1:]))

    return _inside_optima(inside(left, one), inside(right, other))


def _critics_weights(sides: Sequence[Node], setting: Setting) -> str:
    """The w of ∇_w V_w(s), in a step that has no θ and no mean, so that w can take θ's place."""
    nodes = [node for tree in setting.with_definitions(sides) for node in tree.walk()]
    letters = {node.sub.letter if node.sub else "" for node in nodes if node.text == r"\nabla"}
    is_of_a_policy = any(
        node.text in (*setting.vocabulary.parameters, *PROBABILITIES, "E", "Var", "Cov") for node in nodes
    )
    has_critic = any(node.text.removeprefix(r"\hat{").rstrip("}") in VALUES for node in nodes)
    return letters.pop() if len(letters) == 1 and letters <= _WEIGHTS and has_critic and not is_of_a_policy else ""


def _in_theta(weights: str, node: Node) -> Node:
    return _THETA if node.letter == weights else node


def _is_answer_a(place: Node) -> bool:
    """Whether s is a prompt and a its answer, as in R(s, a_i) or π(a_t | s, a_{<t})."""
    items = [item for part in place.parts for item in part.items] if place.kind in ("list", "given") else []
    marks = (item.sub.items[-1] for item in items if item.text == "a" and item.sub)
    return Node("name", "s") in items and any(mark.kind == "slice" or mark.letter in ("i", "j", "k") for mark in marks)


def _is_over_policies(side: Node) -> bool:
    head = side.factors[0]
    return head.sub is None or not head.sub.mentions("a", "a'", "s", "y")


def _at_the_iterate(sides: Sequence[Node]) -> Sequence[Node]:
    """In ∇_θ log π(a|s, θ_t) the gradient is taken at the iterate."""
    nodes = [node for side in sides for node in side.walk() if node.kind == "name"]
    parameters = [node for node in nodes if node.text == _THETA.text]
    iterates = {node for node in parameters if node.sub and node.sub.letter in ("t", "k", "n") and not node.sup}
    in_theta = sum(node.text == r"\nabla" and node.sub == _THETA for node in nodes)
    has_gradient = any(node.text == r"\nabla" for node in nodes)
    if has_gradient and len(iterates) == 1 and sum(node not in iterates for node in parameters) == in_theta:
        return [mapped(side, lambda node: _THETA if node in iterates else node) for side in sides]
    return sides


def _is_answer(node: Node, answers: Answers) -> bool:
    return any(stem(node) == answer for _, answer in answers)


def _has_tokens(node: Node, answers: Answers) -> bool:
    if node.kind == "given":
        return any(
            item.letter == DOTS or (item.sub and item.sub.items[-1].kind == "slice") for item in node.parts[1].items
        )
    if node.text == "|":
        return _is_answer(node.parts[0], answers)
    scripts = [script for script in (node.sub, node.sup) if script]
    return _is_answer(node, answers) and any(s.mentions("t", "i", "j", "k", "n", "g") for s in scripts)


def _labelling(answers: Answers) -> Callable[[Node], Node]:
    """Between whole answers, the 1 of y_1 is only a label."""

    def change(node: Node) -> Node:
        if node.sub and node.sub.kind == "number" and _is_answer(node, answers):
            return replace(node, sub=Node("name", node.sub.text))
        return node

    return lambda tree: mapped(tree, change)


class _Episode:
    def __init__(self, vocabulary: Vocabulary, answers: Answers) -> None:
        self._vocabulary, self._answers = vocabulary, answers

    def __call__(self, node: Node, is_past_whole: bool = True) -> Node:
        """A prefix is the whole history, except in a policy or a value, for which it is the state."""
        if node.text == "|" and node.kind == "group" and _is_answer(node.parts[0], self._answers):
            return Node("name", "length", sub=self._split(node.parts[0])[0], sup=node.sup)
        if node.signs == (r"\sim",):
            return self._draw(node)
        if node.kind in ("list", "given") or self._is_prompt(node) or _is_answer(node, self._answers):
            return self._places(node, is_past_whole)
        parts: list[Node] = []
        for before, part in zip((NOTHING, *node.parts), node.parts, strict=False):
            if before.text == "length" and part.is_bracket:
                parts[-1] = self(replace(part, text="|"))
                continue
            is_stateful = before.text.startswith((r"\pi", "p", r"\mu")) or any(v in before.text[-2:] for v in VALUES)
            is_whole = not is_stateful if node.kind == "product" and part.is_bracket else is_past_whole
            parts.append(self(part, is_whole))
        sub, sup = (script and self(script) for script in (node.sub, node.sup))
        return replace(node, parts=tuple(parts), sub=sub, sup=sup)

    def _is_prompt(self, node: Node) -> bool:
        return any(node.letter == prompt for prompt, _ in self._answers)

    def _draw(self, relation: Node) -> Node:
        drawn, law = relation.parts
        if any(map(self._is_prompt, drawn.unwrapped.items)) and not law.mentions(r"\pi"):
            return replace(relation, parts=(_PROMPT, Node("name", "p")))
        is_a_group = drawn.text == r"\{" or (self._is_whole(drawn) and bool(drawn.sub or drawn.sup))
        return replace(relation, parts=(_TAU if is_a_group else self(drawn), self(law)))

    def _is_whole(self, node: Node) -> bool:
        return _is_answer(node, self._answers) and self._split(node)[1] is None

    def _split(self, node: Node) -> tuple[Node | None, Node | None]:
        """The number of an answer, and the place of a token or a prefix in it."""
        items = [item for script in (node.sub, node.sup) if script for item in script.unwrapped.items]
        is_token = not _is_answer(node, self._answers)
        times = [i for i in items if i.kind in ("slice", "sum") or i.mentions("t", "t'", "T", "l") or is_token]
        times = times or items[1:]
        return next((item for item in items if item not in times), None), next(iter(times), None)

    def _places(self, node: Node, is_past_whole: bool) -> Node:
        if node.kind == "given":
            subject, given = self(node.parts[0], is_past_whole), self(node.parts[1], is_past_whole)
            return replace(node, parts=(_TAU if given == _PROMPT and subject.letter == r"\cdot" else subject, given))
        items = [inner for item in node.items for inner in (item.parts[0].items if item.text == "[" else (item,))]
        if any(item.signs == (r"\sim",) for item in items):
            draws = [self(item) for item in items if item.kind == "relation"]
            return Node("list", parts=tuple(draws))
        if any(item.letter == DOTS for item in items) and self._is_prompt(items[0]):
            number, last = self._split(items[-1])
            items = [replace(items[-1], sub=_listed(number, Node("slice", parts=(NOTHING, last or NOTHING))))]
        places = [self._place(item, is_past_whole) for item in items]
        if any(stem(place) in ("s", "h", r"\tau") and place != _PROMPT for place in places):
            places = [place for place in places if place != _PROMPT]
        return places[0] if len(places) == 1 else Node("list", parts=tuple(places))

    def _place(self, node: Node, is_past_whole: bool) -> Node:
        if self._is_prompt(node):
            return _PROMPT
        is_prefix = (
            node.sub is not None and node.sub.items[-1].kind == "slice" and stem(node) in self._vocabulary.actions
        )
        if not (_is_answer(node, self._answers) or is_prefix):
            return self(node, is_past_whole)
        number, time = self._split(node)
        if time is None:
            return replace(_TAU, sub=number)
        if time.kind != "slice":
            return Node("name", "a", sub=_listed(number, time))
        return Node("name", "h" if is_past_whole else "s", sub=_listed(number, _next(time.parts[1])))


def _listed(number: Node | None, time: Node) -> Node:
    return Node("list", parts=(number, time)) if number else time


def _next(time: Node) -> Node:
    one = Node("number", "1")
    if time.kind == "sum" and time.signs == ("+", "-") and time.parts[1] == one:
        return time.parts[0]
    return Node("sum", parts=(time, one), signs=("+", "+"))
