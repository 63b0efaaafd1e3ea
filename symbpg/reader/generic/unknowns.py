r"""A symbol as an unknown function of all that it may depend on.

    inside E_{a \sim \pi}[...], under \nabla_\theta
    Q^\pi(s, a)     Q(θ, s, a)    a value depends on θ, though it does not say so
    r(s, a)         r(s, a)
    \rho            ρ(θ, a)       without arguments, it may depend on whatever is drawn
    \beta           β

An argument too many only makes a step harder to prove. One too few would prove E[ρ A] = ρ E[A].
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy

from symbpg.notation import States, Sum
from symbpg.notation.variables import IndexSymbol, StateSymbol
from symbpg.reader.generic.frames import EPISODE, Frame, RereadError
from symbpg.reader.meaning.binding import bound_items
from symbpg.reader.meaning.vocabulary import BINDERS, GROUP_SIZES, OPERATORS, stem
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.syntax import Node

Lower = Callable[[Node, Frame], Any]
POSITIVE = tuple(f"\\{name}" for name in ("alpha", "beta", "gamma", "lambda", "eta", "sigma", "kappa", "epsilon"))
_CONSTANTS = (*POSITIVE, r"\mu", r"\nu", "b", "c", "C")
_UNTRAINED = re.compile(r"[rRbfG]|\\mathcal\{[RDN]\}|[DN]|Indicator|.*(?:old|ref|data|SFT|sft).*")
_LAWS = ("p", "q", "P", r"\pi", r"\mathcal{P}")
_OUTCOMES = ("x", "y", "z")
_HOLE = Node("name", "·")


def is_index(node: Node, frame: Frame) -> bool:
    """Whether it is a whole number made of the letters that the step counts with."""
    if node.kind in ("sum", "product") or (node.is_bracket and not node.sub and not node.sup):
        return all(is_index(part, frame) for part in node.parts)
    if node in frame.bound:
        return isinstance(frame.bound[node], IndexSymbol)
    if node.kind == "number":
        return node.text.isdigit() and not node.sup
    return bool(node.letter) and (frame.vocabulary.is_index(node) or _is_counted(node, frame))


def _is_counted(letter: Node, frame: Frame) -> bool:
    sums = (node for node in frame.state.nodes if node.text in BINDERS[:2] and node.sub)
    limits = (part for node in sums if node.sub and node.sub.signs == ("=",) for part in (node.sub, node.sup) if part)
    return letter.letter in GROUP_SIZES[:2] or any(letter in (part, *part.parts) for part in limits)


def index(letter: Node, frame: Frame) -> Any:
    if letter in frame.bound:
        return frame.bound[letter]
    return sympy.Symbol(frame.state.name(letter.text), integer=True, positive=letter.text.isupper() or None)


def is_variable(node: Node, frame: Frame) -> bool:
    """Whether it names an outcome: its letter is a state's, an action's, or one that the step draws or sums over."""
    if node.kind != "name" or is_index(node, frame):
        return False
    if node not in frame.bound and (r"\pi" in node.text or node.text in frame.vocabulary.laws):
        return False
    if node not in frame.bound and (_is_differentiated(node, frame) or _is_a_temperature(node, frame)):
        return False
    drawn = (item for operator in frame.state.nodes for item in bound_items(operator, frame.vocabulary))
    is_known = frame.vocabulary.sort(node) in ("state", "action", "sample", "episode") and stem(node) not in "AS"
    is_an_argument = node.letter in _OUTCOMES and _is_only_an_argument(node, frame)
    return is_known or is_an_argument or node in frame.bound or any(stem(item) == stem(node) for item in drawn)


def _is_a_temperature(node: Node, frame: Frame) -> bool:
    """Nobody divides by an episode."""
    fractions = (part.parts[1] for part in frame.state.nodes if part.kind == "fraction")
    slashes = (after for part in frame.state.nodes for sign, after in pairwise(part.factors) if sign.letter == "/")
    terms = (t for d in (*fractions, *slashes) for t in (d.unwrapped.parts if d.unwrapped.kind == "sum" else (d,)))
    return node == EPISODE and any(node in term.factors for term in terms)


def _is_only_an_argument(letter: Node, frame: Frame) -> bool:
    """As is the y of ∇ log s_θ(y), which is then no function of θ."""
    pairs = (pair for node in frame.state.nodes for pair in pairwise(node.factors))
    groups = (
        group for name, group in pairs if name.kind == "name" and name.text not in OPERATORS and group.text == "("
    )
    count = sum(item == letter for group in groups for items in places(group, frame) for item in items)
    return count == frame.state.nodes.count(letter)


def _is_differentiated(letter: Node, frame: Frame) -> bool:
    """Whether the step has ∇x or ∇ log x. As a constant, σ would prove ∇(σ f) = σ ∇f - f ∇σ."""
    runs = ([factor for factor in node.factors if factor.text != "log"] for node in frame.state.nodes)
    return any(run[1:] and run[-2].text == r"\nabla" and run[-1] == letter for run in runs)


def variable(node: Node, frame: Frame, lower: Lower) -> Any:
    if node in frame.bound:
        return frame.argument(frame.bound[node])
    label, scripts = _scripts(node, frame, lower)
    holders = [other for other in frame.drawn() if _may_hold(other, node)]
    if not (scripts or holders or frame.state.options.has_numbers):
        return StateSymbol(frame.state.name(str(node)))
    if not frame.state.options.has_numbers:
        raise RereadError(replace(frame.state.options, has_numbers=True))
    return _applied(label, scripts, holders, frame, is_counted=False)


def _may_hold(drawn: Node, free: Node) -> bool:
    """Whether drawing one may change the other, as τ does s_t, y does y_t, and a_t does s_{t+1} or s'."""
    is_later = free.text.endswith("'") or (free.sub is not None and free.sub != drawn.sub and drawn.sub is not None)
    is_part = stem(drawn) == stem(free) and bool(drawn.sub or free.sub)
    is_episode = EPISODE.text in (stem(drawn), stem(free)) or drawn.kind != "name"
    return is_episode or is_part or (is_later and not drawn.text.endswith("'"))


def symbol(name: Node, group: Node | None, frame: Frame, lower: Lower, is_drawn_from: bool = False) -> Any:
    """`name` has no power. `group` holds its arguments."""
    if group is None and _is_constant(name, frame):
        frame.state.unknowns.add(constant := frame.state.name(str(name)))
        return sympy.Symbol(constant, real=True, positive=name.text in (*POSITIVE, EPISODE.text) or None)
    label, scripts = _scripts(name, frame, lower)
    subjects, given = places(group, frame)
    trained = [value for parameter, value in frame.state.parameters.items() if _moves(name, group, parameter, frame)]
    values = [_argument(item, frame, lower) for item in (*subjects, *given)]
    # Only a variable among its arguments says what it is a function of.
    is_explicit = any(is_variable(node, frame) for item in (*subjects, *given) for node in item.walk())
    holders = [] if is_explicit else list(frame.drawn())
    key = (len(subjects), len(given), [str(p) for p, value in frame.state.parameters.items() if value in trained])
    label = replace(label, sub=None) if str(label) == rf"\pi_{{{frame.vocabulary.parameters[0]}}}" else label

    def at(arguments: Sequence[Any]) -> Any:
        return _applied(label, [*trained, *scripts, *arguments], holders, frame, key=str(key))

    if is_drawn_from or is_law(name, subjects, frame):
        return law(lambda own: at([*own, *values[len(own) :]]), values[: len(subjects)], frame)
    return at(values)


def law(weight: Callable[[Sequence[Any]], Any], outcomes: Sequence[Any], frame: Frame) -> Any:
    """Any law is w / Σ w for some w. Most steps do not need that, and are shorter without."""
    frame.state.has_law = True
    if not frame.state.options.is_normalised:
        return weight(outcomes)
    others = [StateSymbol(frame.state.name("z", ("other", frame.depth, n))) for n in range(len(outcomes))]
    total = weight([frame.argument(other) for other in others])
    for other in others:
        total = Sum(total, (other, States))
    return weight(outcomes) / total


def opaque(node: Node, frame: Frame, extra: Sequence[Any] = (), is_constant: bool | None = None) -> Any:
    """A part that is not read. It equals another only if the two are typed alike."""
    indices = [value for letter, value in frame.bound.items() if isinstance(value, IndexSymbol) and _has(node, letter)]
    if is_constant is None:
        is_constant = all(_is_constant(part, frame) for part in node.walk() if part.kind == "name")
    drawn = [] if is_constant else list(frame.drawn())
    return _applied(node, [*frame.state.parameters.values(), *indices, *extra], drawn, frame)


def _applied(
    label: Node, arguments: Sequence[Any], holders: Sequence[Node], frame: Frame, key: str = "", is_counted: bool = True
) -> Any:
    """Functions of different bound variables are different functions."""
    name = frame.state.name(str(label).replace("_·", "").replace("^·", ""), (str(label), key, *map(str, holders)))
    if is_counted:
        frame.state.unknowns.add(name)
    arguments = [*arguments, *(frame.argument(frame.bound[holder]) for holder in holders)]
    return sympy.Function(name)(*arguments) if arguments else sympy.Symbol(name, real=True)


def _has(tree: Node, part: Node) -> bool:
    return any(node.text == part.text for node in tree.walk())


def _scripts(name: Node, frame: Frame, lower: Lower) -> tuple[Node, list[Any]]:
    """The name with a hole for each index or variable in its scripts, and their values."""
    values: list[Any] = []

    def emptied(node: Node) -> Node:
        is_place = is_variable(node, frame) and (node in frame.bound or not frame.vocabulary.policy(node))
        if is_index(node, frame) or is_place:
            values.append(variable(node, frame, lower) if is_place else lower(node, frame))
            return _HOLE
        sub, sup = (script and emptied(script) for script in (node.sub, node.sup))
        return replace(node, parts=tuple(map(emptied, node.parts)), sub=sub, sup=sup)

    sub, sup = (script and emptied(script) for script in (name.sub, name.sup))
    return replace(name, sub=sub, sup=sup), values


def places(group: Node | None, frame: Frame) -> tuple[list[Node], list[Node]]:
    """Its arguments before and after the bar. A parameter among them only says that it depends on that."""
    inside = group.parts[0] if group else Node("list")
    parts = inside.parts if inside.kind == "given" else (inside, Node("list"))
    is_implied = frame.vocabulary.parameters[0] if not frame.state.options.has_real_parameters else None
    subjects, given = ([i for i in frame.vocabulary.listed(part) if i.letter != is_implied] for part in parts)
    return subjects, given


def _argument(item: Node, frame: Frame, lower: Lower) -> Any:
    if is_variable(item, frame):
        return variable(item, frame, lower)
    if item.kind == "relation" and item.signs == ("=",) and is_variable(item.parts[1], frame):
        raise UnreadableError("an event is not an argument")
    return lower(item, frame)


def is_law(name: Node, subjects: Sequence[Node], frame: Frame) -> bool:
    """π(s, a) and p(s', r) are left out: the first is no joint law, and r is no variable."""
    is_drawn_from = any(node.signs == (r"\sim",) and node.parts[1] == name for node in frame.state.nodes)
    is_named = name.text.rstrip("'") in _LAWS or r"\pi" in name.text or is_drawn_from
    return is_named and len(subjects) == 1 and is_variable(subjects[0], frame) and _is_outcome(name, subjects[0], frame)


def _is_outcome(name: Node, subject: Node, frame: Frame) -> bool:
    """π(s) is an action, or a vector of probabilities."""
    is_unnormalised = frame.state.setting.has_an_unnormalised_policy
    return r"\pi" not in name.text or not (frame.vocabulary.sort(subject) == "state" or is_unnormalised)


def _is_constant(name: Node, frame: Frame) -> bool:
    if is_index(name, frame) or _is_a_temperature(name, frame):
        return name not in frame.bound
    is_plain = not any(is_index(n, frame) or n.text in frame.vocabulary.parameters for n in list(name.walk())[1:])
    if name.text not in _CONSTANTS or not is_plain or is_variable(name, frame) or _is_averaged(name, frame):
        return False
    if _is_differentiated(name, frame) and frame.state.setting.kind(frame.vocabulary.use(name)) is None:
        return False
    definitions = frame.state.setting.lookup(frame.vocabulary.use(name))
    names = (node for found in definitions[:1] for body in found.bodies[:1] if body for node in body.walk())
    return all(node.text in _CONSTANTS for node in names if node.kind == "name")


def _is_averaged(name: Node, frame: Frame) -> bool:
    """The C of Cov(Z, C) is random. As a constant, it would prove that either sign may stand before that term."""
    pairs = (pair for node in frame.state.nodes for pair in pairwise(node.factors))
    operands = (group.parts[0].items for mean, group in pairs if mean.text in ("E", "Var", "Cov") and group.is_bracket)
    kind = frame.state.setting.kind(frame.vocabulary.use(name))
    return any(name in items for items in operands) or kind not in (None, "any constant")


def _moves(name: Node, group: Node | None, parameter: Node, frame: Frame) -> bool:
    """Whether it may depend on the parameter other than through its arguments."""
    state, letter = frame.state, parameter.factors[0]
    if state.options.has_real_parameters and (letter.text == name.text or (group and parameter in group.walk())):
        return False
    if any(parameter in part.walk() for part in (name, group) if part) or (name.text, parameter) in state.dependents:
        return not (letter.text in frame.vocabulary.parameters and _is_untrained(name, group, parameter, frame))
    if letter.text in frame.vocabulary.parameters or letter.text == r"\pi":
        return not _is_untrained(name, group, parameter, frame)
    return bool(state.setting.lookup(frame.vocabulary.use(name, group))) or bool(parameter.sub or parameter.parts)


def _is_untrained(name: Node, group: Node | None, parameter: Node, frame: Frame) -> bool:
    """Whether the field takes it to be free of the policy's parameters, as it does a reward."""
    is_shown = any(parameter in part.walk() for part in (name, group) if part)
    definitions = frame.state.setting.lookup(frame.vocabulary.use(name, group))
    if is_shown or (definitions and not name.mentions("old", "ref")) or not (group or name.sub):
        return False
    is_dynamics = name.letter in ("p", "P") and bool(group) and frame.vocabulary.sort(subject(group)) == "state"
    return any(map(_UNTRAINED.fullmatch, (name.text, str(name)))) or (is_dynamics and _is_step(group))


def subject(group: Node | None) -> Node:
    assert group
    inside = group.parts[0]
    return (inside.parts[0] if inside.kind == "given" else inside).items[0]


def _is_step(group: Node | None) -> bool:
    """Whether it is the (s'|s, a) of a transition or the (s_0) of a start, unlike the (s_t) of a visit."""
    assert group
    inside = group.parts[0]
    return len(inside.parts[1].items) == 2 if inside.kind == "given" else str(inside.sub) in ("0", "1")
