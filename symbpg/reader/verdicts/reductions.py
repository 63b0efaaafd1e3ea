r"""Smaller steps from which a step follows. They leave out what may have kept it from being read.

X + A = X + B                            A = B, which says the same
E_{z \sim q}[A] = E_{z \sim q}[B]        A = B, which says more
\arg\max_\pi A = \arg\min_\pi B          A = -β B, for a positive constant β of the step
\nabla J = B, after \nabla J = A         A = B, as in the chain \nabla J = A = B
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from symbpg.reader.meaning.normalisation import filled, is_an_optimum, without_optimum
from symbpg.reader.meaning.outline import Step
from symbpg.reader.meaning.vocabulary import BINDERS
from symbpg.reader.text.decoration import AT
from symbpg.reader.text.syntax import Node, product
from symbpg.reader.verdicts.checker import Sides

_ZERO = Node("number", "0")
_SCALES = (r"\beta", r"\alpha", r"\tau", r"\eta", r"\lambda")
_DERIVATIVES = (r"\nabla", r"\partial", "d", AT)


@dataclass(frozen=True)
class Reduction:
    sides: Sides
    words: str
    """How it comes from the step."""
    is_new: bool = True
    """False for a part of the step, which the reading as plain mathematics has already tried."""


def reductions(step: Step) -> Iterator[Reduction]:
    left, right = step.left.tree, step.right.tree
    if left and right:
        if all(map(_is_a_problem, (left, right))):
            yield from _of_problems(left, right)
        elif (inner := _cores((left, right))) != (left, right) and inner[0] != inner[1]:
            yield Reduction(inner, "without what its sides share", is_new=False)
    if right and step.earlier and step.earlier.tree and step.earlier.tree != right:
        yield Reduction((step.earlier.tree, right), "against the formula before it")


def _cores(sides: Sides) -> Sides:
    smaller = _without_shared_operators(_without_shared_terms(sides))
    return sides if smaller == sides else _cores(smaller)


def _without_shared_terms(sides: Sides) -> Sides:
    left, right = (
        [*zip(side.signs, side.parts, strict=True)] if side.kind == "sum" else [("+", side)] for side in sides
    )
    shared = [term for term in left if left.count(term) == right.count(term) == 1]
    if not shared or any(side.mentions(r"\dots") for side in sides):
        return sides
    one, other = (_total([term for term in terms if term not in shared]) for terms in (left, right))
    return one, other


def _total(terms: list[tuple[str, Node]]) -> Node:
    if not terms[1:] and all(sign == "+" for sign, _ in terms):
        return terms[0][1] if terms else _ZERO
    return Node("sum", parts=tuple(term for _, term in terms), signs=tuple(sign for sign, _ in terms))


def _without_shared_operators(sides: Sides) -> Sides:
    """A derivative stays: sides that are equal where θ = θ_old may have different gradients there."""
    left, right = (side.unwrapped for side in sides)
    if left.signs == right.signs == ("-",):
        return left.parts[0], right.parts[0]
    (head, *one), (other_head, *other) = left.factors, right.factors
    if head != other_head or not (one and other) or head.mentions(*_DERIVATIVES):
        return left, right
    if head.text == r"\int" and one[-2:] == other[-2:] and one[2:] and other[2:] and one[-2].letter == "d":
        return product(one[:-2]), product(other[:-2])
    if head.text == "E" and any(rest[0].is_bracket and (rest[1:] or rest[0].sup) for rest in (one, other)):
        return left, right
    rests = product(one).unwrapped, product(other).unwrapped
    if all(rest.kind == "given" for rest in rests) and rests[0].parts[1] == rests[1].parts[1]:
        rests = rests[0].parts[0], rests[1].parts[0]
    is_operator = head.text in ("E", BINDERS[0]) or head.kind in ("number", "fraction") or head.is_bracket
    return rests if is_operator and all(rest.kind != "given" for rest in rests) else (left, right)


def _first_term(side: Node) -> Node:
    return side.parts[0] if side.kind == "sum" and side.signs[0] == "+" else side


def _is_a_problem(side: Node) -> bool:
    """Whether it is a maximum or a minimum over a policy or its parameters."""
    return is_an_optimum(_first_term(side)) and _variable(side) in (r"\theta", r"\phi", r"\psi", "w", "q")


def _variable(side: Node) -> str:
    """What it is optimised over. A policy counts as its parameters."""
    scripts = [factor.sub for factor in _first_term(side).factors[:2] if factor.sub]
    names = [node.text for script in scripts[:1] for node in script.walk() if node.kind == "name"]
    return "".join(names[:1]).replace(r"\pi", r"\theta")


def _of_problems(left: Node, right: Node) -> Iterator[Reduction]:
    """Authors write = between two problems that have the same solutions."""
    operators = [str(product(_first_term(side).factors[:2])).partition("_")[0] for side in (left, right)]
    if ("arg" in operators[0]) != ("arg" in operators[1]) or _variable(left) != _variable(right):
        return
    sign = "-" * (("max" in operators[0]) != ("max" in operators[1]))
    one, other = (Node("group", "[", (_objective(side),)) for side in (left, right))
    is_a_place = all("arg" in operator for operator in operators)
    scales = [name for name in _SCALES if left.mentions(name) or right.mentions(name)] if sign or is_a_place else []
    factors = ["", *scales, *(rf"\frac{{1}}{{{name}}}" for name in scales)]
    words = "as two problems with the same solutions" if sign or is_a_place else "without the optimum"
    for factor in factors:
        yield Reduction((one, filled(f"{sign} {factor} B", B=other)), words)
    for factor in factors if is_a_place else ():
        yield Reduction((filled(r"\nabla A", A=one), filled(rf"{sign} {factor} \nabla B", B=other)), words)


def _objective(side: Node) -> Node:
    inside = without_optimum(_first_term(side))
    return replace(side, parts=(inside, *side.parts[1:])) if side.kind == "sum" else inside
