"""Sums and products written with dots.

In r_t + γ r_{t+1} + γ² r_{t+2} + ⋯, the first term is read again with every time one later. The second term over that
is the ratio, γ. Each other term that is shown must fit, and then the sum is Σ_l γ^l r_{t+l}.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product, takewhile
from typing import Any

import sympy

from symbpg.notation import P, Product, Sum, T, a, gamma, lam, p0, s
from symbpg.notation.episode import ActionAt, RewardAt, StateAt
from symbpg.notation.tables import PolicyAt
from symbpg.notation.variables import IndexSymbol, fresh
from symbpg.reader.meaning.vocabulary import DOTS, PROBABILITIES
from symbpg.reader.problems import UnreadableError
from symbpg.reader.text.syntax import Node
from symbpg.reader.translation.context import NeedsEndlessTimeError, Scope
from symbpg.reader.translation.episodes.placeholders import WHOLE, Weight, loose

_LONGEST_PATTERN = 6


def summed(before: Sequence[Node], after: Sequence[Node], scope: Scope) -> Any:
    """The longest run of terms around the dots that shows a pattern, plus the others."""
    early, late = ([scope.lower(term) for term in terms] for terms in (before, after))
    if not after and (geometric := _geometric(early, scope)) is not None:
        return geometric
    starts = range(max(0, len(before) - _LONGEST_PATTERN), len(before))
    for start, end in product(starts, range(min(2, len(after)), 0, -1) if after else [0]):
        if (series := _series(before[start], early[start:], late[:end], scope)) is not None:
            # A term left out that has the series' own variables is more likely a slip in it.
            if not any(_sorts(other) == _sorts(early[start]) for other in (*early[:start], *late[end:])):
                return sympy.Add(*early[:start], series, *late[end:])
            break
    if after and (series := _up_to_a_remainder(before, early, late[0], scope)) is not None:
        return sympy.Add(series, *late)
    if not after and (weighted := _of_partial_sums(early, scope)) is not None:
        return weighted
    if (paired := _of_pairs(before, early, late, scope)) is not None:
        return paired
    if (slipped := _with_one_odd_term(before, early, late, scope)) is not None:
        return slipped
    raise UnreadableError("the terms around the dots do not show one pattern; write a sum")


def _of_pairs(before: Sequence[Node], early: list[Any], late: list[Any], scope: Scope) -> Any | None:
    """log π_0 + log p_1 + log π_1 + log p_2 + ⋯ repeats in twos, perhaps after a first term of its own."""
    start = len(early) % 2
    if len(early) - start < 2 or len(late) not in (0, 2):
        return None
    pairs = [sympy.Add(*early[number : number + 2]) for number in range(start, len(early), 2)]
    first = Node("sum", parts=tuple(before[start : start + 2]), signs=("+", "+"))
    series = _series(first, pairs, [sympy.Add(*late)] if late else [], scope)
    return None if series is None else sympy.Add(*early[:start], series)


def _with_one_odd_term(before: Sequence[Node], early: list[Any], late: list[Any], scope: Scope) -> Any | None:
    """r_t + γ r_{t+1} + γ r_{t+2} + ⋯ is the discounted series, with one term as it is typed."""
    if not 2 < len(early) <= _LONGEST_PATTERN or late:
        return None
    usual = [gamma**steps * replace(scope, shift=scope.shift + steps).lower(before[0]) for steps in range(len(early))]
    ratios = [sympy.powsimp(term / expected) for term, expected in zip(early, usual, strict=True) if expected != 0]
    if ratios.count(1) != len(early) - 1 or any(ratio.free_symbols - {gamma} or _variables(ratio) for ratio in ratios):
        return None
    series = _series(before[0], usual, [], scope)
    return None if series is None else series + sympy.Add(*early) - sympy.Add(*usual)


def _up_to_a_remainder(before: Sequence[Node], early: list[Any], remainder: Any, scope: Scope) -> Any | None:
    """r_t + γ r_{t+1} + ⋯ + γ^n V(s_{t+n}) has its last reward just before the state of the remainder."""
    start = next((number for number, term in enumerate(early) if _sorts(term) == {RewardAt}), None)
    ends = _variables(remainder)
    if start is None or [type(end) for end in ends] != [StateAt]:
        return None
    count = ends[0].args[0] - _variables(early[start])[0].args[0] - 1
    series = _series(before[start], early[start:], [], scope, count)
    return None if series is None else sympy.Add(*early[:start], series)


def _geometric(terms: list[Any], scope: Scope) -> Any | None:
    """1 + λ + λ² + ⋯"""
    ratios = {sympy.powsimp(later / earlier) for earlier, later in pairwise(terms) if earlier != 0}
    if (
        len(terms) < 2
        or len(ratios) != 1
        or not (ratio := ratios.pop()).free_symbols
        or not ratio.free_symbols <= {gamma, lam}
    ):
        return None
    scope.context.where |= {constant < 1: None for constant in ratio.free_symbols}
    return terms[0] / (1 - ratio)


def _of_partial_sums(terms: list[Any], scope: Scope) -> Any | None:
    """x_0 + λ (x_0 + x_1) + λ² (x_0 + x_1 + x_2) + ⋯ is (x_0 + λ x_1 + λ² x_2 + ⋯) / (1 - λ)."""
    totals = [sympy.expand(_written_out(term) / lam**number) for number, term in enumerate(terms)]
    times = [symbol for symbol in totals[0].free_symbols if type(symbol) is IndexSymbol] if totals else []
    if len(terms) < 2 or len(times) != 1:
        return None
    added = [totals[0], *(later - earlier for earlier, later in pairwise(totals))]
    # The first total may have a term that no later one adds, as the V(s_t) of an n-step return.
    head, pattern = (added[:1], added[1:]) if added[2:] else ([], added)
    (time,) = times
    ratio = sympy.cancel(pattern[1] / pattern[0].subs(time, time + 1)) if pattern[0] != 0 else sympy.S.Zero
    is_regular = all(
        sympy.expand(later - ratio * earlier.subs(time, time + 1)) == 0 for earlier, later in pairwise(pattern)
    )
    if ratio != gamma or not is_regular:
        return None
    if not scope.context.clock.endless:
        raise NeedsEndlessTimeError
    scope.context.where[lam < 1] = None
    index = fresh(IndexSymbol("l"), pattern[0])
    tail = Sum((lam * ratio) ** index * pattern[0].subs(time, time + index), (index, 0, sympy.oo))
    return (sum(head) + lam ** len(head) * tail) / (1 - lam)


def _written_out(value: Any) -> Any:
    """With the terms of each short sum."""

    def is_short(part: Any) -> bool:
        count = part.limits[1] - part.limits[0] if isinstance(part, Sum) and len(part.limits) == 2 else None
        return isinstance(count, sympy.Integer) and count < _LONGEST_PATTERN

    def terms(total: Any) -> Any:
        low, high = total.limits
        return sympy.Add(*(total.body.subs(total.variable, low + step) for step in range(high - low + 1)))

    return value.replace(is_short, terms)


def _variables(term: Any) -> list[Any]:
    return sorted(list(loose(term)) or term.atoms(StateAt, ActionAt, RewardAt), key=sympy.default_sort_key)


def _sorts(term: Any) -> set[type]:
    return set(map(type, _variables(term)))


def _series(first: Node, early: list[Any], late: list[Any], scope: Scope, count: Any = sympy.oo) -> Any | None:
    """r_t + γ r_{t+1} + ..., where each term is the one before, one step later and times a constant."""

    def later(steps: Any) -> Any:
        return replace(scope, shift=scope.shift + steps).lower(first)

    starts, ends = _variables(early[0]), _variables(late[-1]) if late else []
    if not starts or not (ends if late else early[1:]):
        return None
    ratio = sympy.powsimp(early[1] / later(1)) if early[1:] else sympy.S.One
    count = ends[0].args[0] - starts[0].args[0] if late else count
    known = [*enumerate(early), *((count - back, value) for back, value in enumerate(reversed(late)))]
    if _variables(ratio) or any(sympy.powsimp(value / later(steps) / ratio**steps) != 1 for steps, value in known):
        return None
    limits = (node.sup for side in scope.context.sides for node in side.walk() if node.text == r"\sum" and node.sup)
    if count is sympy.oo and any(limit.mentions("n") for limit in limits):
        scope.context.guess("its dots do not say where the terms end")
    if count is sympy.oo and not scope.context.clock.endless:
        scope.context.settle_clock()
        count = T - 1 - starts[0].args[0]
    index = scope.fresh(IndexSymbol, "l")
    return Sum(ratio**index * later(index), (index, 0, count))


def multiplied(factors: Sequence[Node], dots: int, scope: Scope) -> tuple[Any, Sequence[Node]]:
    """ρ_0 ρ_1 ⋯ ρ_t as a product, with the factors after it."""
    rest: Sequence[Node] = [factor for factor in factors[:dots] if factor.letter != r"\cdot"]
    early = []
    first = rest[: len(rest) - len(scope.first_factor(rest)[1])]
    while rest:
        value, rest = scope.first_factor(rest)
        early.append(value)
    last, rest = scope.first_factor([factor for factor in factors[dots + 1 :] if factor.letter != r"\cdot"])

    def later(steps: Any) -> Any:
        return replace(scope, shift=scope.shift + steps).first_factor(first)[0]

    starts, ends = _variables(early[0]), _variables(last)
    count = ends[0].args[0] - starts[0].args[0] if starts and ends else None
    if count is None or any(value != later(steps) for steps, value in (*enumerate(early), (count, last))):
        raise UnreadableError(r"the factors around the dots do not show one pattern; write \prod")
    index = scope.fresh(IndexSymbol, "l")
    return Product(later(index), (index, 0, count)), rest


def without_repeated_binders(factors: Sequence[Node]) -> Sequence[Node]:
    """∫ ⋯ ∫ is one integral, and Σ_{s_0} Σ_{a_0} ⋯ Σ_{s_T} one sum over a stretch of the episode."""
    run = list(takewhile(lambda factor: factor.text in (r"\sum", r"\int", DOTS), factors))
    if DOTS not in (factor.text for factor in run[1:-1]):
        return factors
    items = tuple(factor.sub or factor for factor in run if factor.sub or factor.text == DOTS)
    return (replace(run[0], sub=Node("list", parts=items) if items[1:] else None), *factors[len(run) :])


def weight(factors: Sequence[Node], dots: int, scope: Scope) -> tuple[Any, int, int]:
    """p(s_0) π(a_0|s_0) P(s_1|s_0, a_0) ⋯ as one probability, and where it starts and ends among the factors."""
    early = _links(factors, range(dots - 2, -1, -2), scope)[::-1]
    late = _links(factors, range(dots + 1, len(factors) - 1, 2), scope)
    policies = {policy for _, policy in (*early, *late) if policy is not None}
    is_unbroken = all(right[0] - left[0] == 1 for run in (early, late) for left, right in pairwise(run))
    if len(early) < 2 or len(policies) != 1 or not is_unbroken:
        raise UnreadableError(r"dots in a product are read only in the probability of an episode; write \prod")
    scope.context.settle_clock()
    high = late[-1][0] if late else WHOLE.high
    return Weight(policies.pop(), early[0][0], high), dots - 2 * len(early), dots + 1 + 2 * len(late)


def _links(factors: Sequence[Node], places: range, scope: Scope) -> list[tuple[Any, Any]]:
    """The slot and the policy of each probability at `places`, up to the first factor that is no step's."""
    links: list[tuple[Any, Any]] = []
    for place in places:
        if factors[place].text not in PROBABILITIES or (place and factors[place - 1].text in ("log", r"\nabla")):
            break
        value = scope.lower(Node("product", parts=tuple(factors[place : place + 2])))
        time = next((variable.args[0] for variable in _variables(value) if isinstance(variable, ActionAt)), None)
        if value == p0(s[0]):
            links.append((WHOLE.low, None))
        elif time is not None and value == P(s[time + 1], s[time], a[time]):
            links.append((2 * time + 2, None))
        elif time is not None and isinstance(value, PolicyAt) and value == value.args[0](a[time], s[time]):
            links.append((2 * time + 1, value.args[0]))
        else:
            break
    return links
