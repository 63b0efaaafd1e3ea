r"""Sums, integrals, means and maxima over any letter.

\sum_{k=1}^K f_k                  Σ_{k=1}^K f(k)
\int p(z|x) f(z) dz               Σ_z p(z, x) f(z): a finite sum obeys every rule that an integral does
E_{z \sim p(\cdot|x)}[f(z)]       the same
E_\pi[X]                          Σ_τ w(τ) X(τ), for a law w that every E_\pi shares
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy

from symbpg.notation import Maximum, Minimum, Ne, Product, States, Sum, indicator
from symbpg.notation.variables import IndexSymbol
from symbpg.reader.generic import unknowns
from symbpg.reader.generic.frames import EPISODE, Frame
from symbpg.reader.generic.unknowns import Lower
from symbpg.reader.meaning.binding import bound_items
from symbpg.reader.meaning.normalisation import mapped
from symbpg.reader.meaning.vocabulary import BINDERS
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.syntax import NOTHING, Node, product

Draw = tuple[list[Node], Node]
"""Variables, and their law."""
_ALL = (r"\mathcal{S}", r"\mathcal{A}", r"\mathcal{X}", r"\mathcal{Y}", r"\mathcal{Z}", "S", "A")
_ONE = Node("number", "1")


def total(operator: Node, factors: Sequence[Node], frame: Frame, lower: Lower) -> Any:
    script = operator.sub or NOTHING
    if operator.text != r"\int" and (limits := _limits(operator, frame)):
        return _over_a_range(operator, limits, product(factors), frame, lower)
    variables, factors = _differentials(factors) if operator.text == r"\int" else ([], factors)
    variables = variables or bound_items(operator, frame.vocabulary)
    is_partial = operator.sup is not None and operator.sup.letter != r"\infty"
    if not variables or not factors or is_partial or any(item.kind != "name" for item in variables):
        raise UnreadableError("the range is not understood")
    if operator.text == r"\prod" or (operator.text == r"\int" and operator.sup and script.kind != "sum"):
        raise UnreadableError("the range is not understood")
    inner, symbols = _binding(variables, frame)
    value = lower(product(factors), inner)
    for item in script.items:
        if item.kind == "relation" and not _takes_every_value(item, product(factors)):
            value *= unknowns.opaque(item, inner)
    return _summed(value, symbols)


def _takes_every_value(script: Node, body: Node) -> bool:
    """Σ_{y ∼ p} runs over every y if its terms are weighted by p(y) or ∇p(y). Otherwise it may run over samples."""
    if script.signs != (r"\sim",):
        return script.signs == (r"\in",) and script.parts[1].letter in _ALL
    inside = body.unwrapped
    runs = [(NOTHING, *term.factors) for term in (inside.parts if inside.kind == "sum" else (inside,))]
    return all(any(own == script.parts[1] and before.text != "log" for before, own in pairwise(run)) for run in runs)


def _binding(variables: Sequence[Node], frame: Frame) -> tuple[Frame, list[Any]]:
    symbols = []
    for variable in variables:
        frame, symbol = frame.binding(variable)
        symbols.append(symbol)
    return frame, symbols


def _summed(value: Any, symbols: Sequence[Any]) -> Any:
    for symbol in reversed(symbols):
        if value != 0 and not value.has(symbol):
            # Every letter is given one range, which would prove Σ_s 1 = Σ_a 1.
            raise UnreadableError("the number of a sum's terms is not known")
        value = Sum(value, (symbol, States))
    return value


def _differentials(factors: Sequence[Node]) -> tuple[list[Node], Sequence[Node]]:
    """The last `dx` belongs to the outermost integral, which takes all that the inner ones leave."""
    variables: list[Node] = []
    inner = sum(factor.text == r"\int" for factor in factors)
    places = [n for n, factor in enumerate(factors[:-1]) if factor.letter == "d" and factors[n + 1].kind == "name"]
    for place in reversed(places[inner:]):
        variables.insert(0, factors[place + 1])
        factors = (*factors[:place], *factors[place + 2 :])
    return variables, factors


def _limits(operator: Node, frame: Frame) -> tuple[Node, Node, Node] | None:
    """Its index, and the first and last values. Without limits, it has those of another full sum of the step."""
    script = operator.sub or NOTHING
    if script.signs == ("=",) and script.parts[0].letter:
        return script.parts[0], script.parts[1], operator.sup or Node("name", r"\infty")
    if script.signs == (r"\in",) and script.parts[1].text == "[" and script.parts[1].parts[0].letter:
        return script.parts[0], _ONE, script.parts[1].parts[0]
    letter = script.parts[0] if script.signs == (r"\ne",) else script
    if not letter.letter or not unknowns.is_index(letter, frame):
        return None
    for other in frame.state.nodes:
        start = other.sub.parts if other.text in BINDERS and other.sub and other.sub.signs == ("=",) else ()
        if start and other.sup and str(start[1]) in "01" and (start[0] == letter or script.signs):
            return letter, start[1], operator.sup or other.sup
    return letter, _ONE, operator.sup or Node("name", r"\infty")


def _over_a_range(operator: Node, limits: tuple[Node, Node, Node], body: Node, frame: Frame, lower: Lower) -> Any:
    """An endless sum is cut at any one place. What holds for every cut holds in the limit."""
    letter, *ends = limits
    if any(drawn.sub and drawn.sub.mentions(letter.text) for drawn in frame.drawn()):
        raise UnreadableError("a variable is drawn at one time, and used at others")
    low, high = (_limit(end, frame, lower) for end in ends)
    inner, index = frame.binding(letter, IndexSymbol)
    value = lower(body, inner)
    if operator.sub and operator.sub.signs == (r"\ne",):
        if operator.text == r"\prod":
            raise UnreadableError("the range is not understood")
        other = lower(operator.sub.parts[1], frame)
        value *= indicator(Ne(index, other))
        frame.state.where |= dict.fromkeys([] if other in frame.bound.values() else [other >= low, other <= high])
    if not (high - low).free_symbols & {*frame.bound.values()} and not (high - low).is_Number:
        frame.state.where[low <= high + 1] = None
    return (Product if operator.text == r"\prod" else Sum)(value, (index, low, high))


def _limit(end: Node, frame: Frame, lower: Lower) -> Any:
    if unknowns.is_index(end, frame):
        return lower(end, frame)
    if end.letter != r"\infty" and frame.bound:
        raise UnreadableError("a limit may depend on what is bound")
    return sympy.Symbol(frame.state.name(str(end), "limit"), integer=True, positive=True)


def extreme(operator: Node, body: Node, frame: Frame, lower: Lower) -> Any:
    """Over a set that is the same for every maximum with that subscript."""
    script = operator.sub or NOTHING
    is_whole = script.kind == "name" or (script.signs == (r"\in",) and script.parts[1].letter in _ALL)
    variables = bound_items(operator, frame.vocabulary)
    if not is_whole or frame.vocabulary.policy(variables[0]) is not None or unknowns.is_index(variables[0], frame):
        raise UnreadableError("the range is not understood")
    inner, symbol = frame.binding(variables[0])
    return (Maximum if operator.text == "max" else Minimum)(lower(body, inner), (symbol, States))


def moment(operator: Node, body: Node, frame: Frame, lower: Lower) -> Any:
    body, condition = body.parts if body.kind == "given" else (body, NOTHING)

    def mean(value: Callable[[Frame], Any]) -> Any:
        return _mean(operator, condition, value, frame, lower)

    if operator.text == "E":
        return mean(lambda inner: lower(body, inner))
    one, other = body.items * 2 if operator.text == "Var" and body.kind != "list" else (*body.items, NOTHING)[:2]
    means = mean(lambda inner: lower(one, inner)) * mean(lambda inner: lower(other, inner))
    return mean(lambda inner: lower(one, inner) * lower(other, inner)) - means


def _mean(operator: Node, condition: Node, value: Callable[[Frame], Any], frame: Frame, lower: Lower) -> Any:
    draws = [] if condition != NOTHING or operator.sup else list(_draws(operator.sub or NOTHING, frame))
    if not draws or not all(variables and _is_of_one_time(variables, frame) for variables, _ in draws):
        name = Node("name", "law", sub=operator.sub, sup=operator.sup)
        draws = [([EPISODE], name if condition == NOTHING else Node("given", "|", (name, condition)))]
    inner, weight, symbols = frame, sympy.S.One, list[Any]()
    for variables, law in draws:
        outer, (inner, own) = inner, _binding(variables, inner)
        weight *= _weight(variables, law, outer, inner, lower)
        symbols += own
    return _summed(weight * value(inner), symbols)


def _is_of_one_time(variables: Sequence[Node], frame: Frame) -> bool:
    """In E_{s_t, a_t}[Σ_t ...] they stand for the whole episode."""
    summed = {i.text for n in frame.state.nodes if n.text in BINDERS for i in bound_items(n, frame.vocabulary)}
    summed -= {letter.text for letter in frame.bound}
    return all(item.kind == "name" and not (item.sub and item.sub.mentions(*summed)) for item in variables)


def _draws(script: Node, frame: Frame) -> Iterator[Draw]:
    """From `x ∼ p, y ∼ q(·|x)` or `p(x) q(y|x)`. A draw without variables is one that is not understood."""
    waiting: list[Node] = []
    for item in script.items:
        if item.signs == (r"\sim",):
            yield [*waiting, *item.parts[0].unwrapped.items], item.parts[1]
            waiting = []
        elif len(item.factors) % 2 == 0 and all(group.is_bracket for group in item.factors[1::2]):
            for name, group in zip(item.factors[::2], item.factors[1::2], strict=True):
                inside = group.parts[0].parts[0] if group.parts[0].kind == "given" else group.parts[0]
                yield [n for n in inside.items if frame.vocabulary.policy(n) is None], product([name, group])
        else:
            waiting.append(item)
    if waiting:
        is_drawn = all(unknowns.is_variable(item, frame) for item in waiting)
        yield waiting * is_drawn, Node("name", "law", sub=script)


def _weight(variables: Sequence[Node], law: Node, outer: Frame, inner: Frame, lower: Lower) -> Any:
    """A law such as p(z|x) is the symbol that it is elsewhere in the step."""
    name, *rest = law.factors
    if name.kind == "name" and not rest[1:] and all(group.is_bracket for group in rest):
        name, group = _density(variables, name, rest[0] if rest else None, outer, inner)
        if unknowns.is_law(name, variables, inner) and not variables[1:]:
            return lower(product([name, group]), inner)
        return unknowns.symbol(name, group, inner, lower, is_drawn_from=True)
    outcomes = [inner.argument(inner.bound[variable]) for variable in variables]
    return unknowns.law(lambda own: unknowns.opaque(law, outer, own), outcomes, inner)


def _density(
    variables: Sequence[Node], name: Node, group: Node | None, outer: Frame, inner: Frame
) -> tuple[Node, Node]:
    """The p and the (z|x) of `z ∼ p(·|x)`, of `z ∼ p(x)`, or of `z ∼ p` if the step has just one such p."""
    subject = variables[0] if len(variables) == 1 else Node("list", parts=tuple(variables))
    if group:
        group = mapped(group, lambda node: subject if node.letter in (r"\cdot", ".") else node)
        if unknowns.subject(group) == variables[0]:
            return name, group
        return name, replace(group, parts=(Node("given", "|", (subject, group.parts[0])),))
    pairs = (pair for node in inner.state.nodes for pair in pairwise(node.factors) if pair[1].is_bracket)
    found = {(own, replace(bracket, sup=None)) for own, bracket in pairs if _is_one_law(name, own, inner)}
    if len(found := {pair for pair in found if unknowns.subject(pair[1]) == subject}) == 1:
        return found.pop()
    # It may be conditional on whatever was drawn before.
    given = Node("list", parts=tuple(other for other in outer.drawn() if other not in variables))
    return name, Node("group", "(", (Node("given", "|", (subject, given)) if given.parts else subject,))


def _is_one_law(named: Node, other: Node, frame: Frame) -> bool:
    """π is π_θ."""
    plain = (replace(n, sub=None) if str(n.sub) == frame.vocabulary.parameters[0] else n for n in (named, other))
    return named == other or {node.letter for node in plain} == {r"\pi"}
