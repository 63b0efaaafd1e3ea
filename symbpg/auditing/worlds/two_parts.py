"""The tiny MDPs of a policy whose actions have two parts: two heads, or a Gaussian in two dimensions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from symbpg.auditing.settings import PolicyKind
from symbpg.auditing.worlds.arrays import Floats, arbitrary
from symbpg.auditing.worlds.quadrature import FAR_PAIR, FINEST, GRID, HEXAGON, PAIR, TRIANGLE, TURNED, QuadratureRule
from symbpg.auditing.worlds.sketches import END, LONG, Outcome, Rows, Sketch, arms, sure, waiting

# The error of 36 points on a squashed policy's entropy, beside the tolerance for 196.
GRID_LOOSENESS = 300
_HEADS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])
# For the first choice, the second, and a wait.
_PARAMETERS: dict[PolicyKind, Rows] = {
    "gaussian": [[0.3, -0.2, 1.3, 1.4], [-0.5, 0.6, 1.1, 0.7], [0, 0, 1, 1]],
    "squashed_gaussian": [[0.7, -0.2, 0.5, 0.6], [-0.5, 0.6, 0.7, 0.4], [0, 0, 1, 1]],
    "two_heads": [[0.6, -0.3, 0.1, 0.9], [-0.2, 0.5, 0.7, 0.3], [0, 0, 0, 0]],
}
# Past a clamp of log(std) to [-5, 2]. A wide policy that is squashed would have actions of exactly ±1.
_NARROW = {"a narrow policy": [0.003, -0.002, 0.005, 0.006]}
# In a wait, one action cannot stand for the density of the others.
_FOR_DENSITIES = ("one step", "two steps")
_WIDE = "a wide policy"
_EXTREMES: dict[PolicyKind, dict[str, list[float]]] = {
    "gaussian": {**_NARROW, _WIDE: [6, -5.5, 8, 7.5]},
    "squashed_gaussian": _NARROW,
    "two_heads": {},
}


@cache
def two_part_sketches(kind: PolicyKind, tool_steps: bool, reads_density: bool) -> list[Sequence[Sketch]]:
    """For each model, the sketches that may stand for it, finest rule first."""
    if reads_density:
        return _for_densities(kind)
    if kind == "two_heads":
        return _by_model(kind, tool_steps, [None])
    tails = [_with_two_dimensions(kind, rule)["one step"] for rule in (FINEST, FAR_PAIR)]
    return [
        *_by_model(kind, tool_steps, [GRID, HEXAGON, TRIANGLE, PAIR]),
        [replace(sketch, name="far tails", is_extreme=True) for sketch in tails],
    ]


@cache
def under_fine_rules(kind: PolicyKind, tool_steps: bool, reads_density: bool) -> list[Sequence[Sketch]]:
    """Not the wide policy, on which every rule misses nearly all of E[exp(action)], and so by the same amount."""
    late = [[_one_choice(kind, rule, time) for rule in TURNED] for time in _times(tool_steps)[1:]]
    models = [each for each in _by_model(kind, tool_steps, TURNED) if each[0].name != _WIDE]
    models = [each for each in models if each[0].name in _FOR_DENSITIES or not reads_density]
    return [[replace(sketch, is_vital=True) for sketch in each] for each in (*models, *late)]


@cache
def under_coarse_rules(kind: PolicyKind, tool_steps: bool) -> list[Sequence[Sketch]]:
    """A lone choice, at each time at which some model has one."""
    return [[_one_choice(kind, rule, time) for rule in (TRIANGLE, PAIR, FAR_PAIR)] for time in _times(tool_steps)]


def _times(tool_steps: bool) -> range:
    return range(3 if tool_steps else 2)


def _one_choice(kind: PolicyKind, rule: QuadratureRule, time: int) -> Sketch:
    first, _, idle = _PARAMETERS[kind]
    waits = range(time)
    before = waiting(waits, len(rule.weights), time) if time else []
    outcomes = [*before, *arms(*_quadratic(rule.noise, 0).tolist())]
    return Sketch(f"a choice at t = {time}", time + 1, outcomes, [*[idle] * time, first], {}, waits=waits, rule=rule)


def _by_model(kind: PolicyKind, tool_steps: bool, rules: Sequence[QuadratureRule | None]) -> list[Sequence[Sketch]]:
    made = [_with_two_dimensions(kind, rule) for rule in rules]
    return [[each[name] for each in made] for name in made[0] if tool_steps or name != "a tool call"]


def _for_densities(kind: PolicyKind) -> list[Sequence[Sketch]]:
    """Such a target and its code agree only as integrals: of polynomials of degree 4, unless tanh squashes them."""
    rules = {FINEST: 1, GRID: GRID_LOOSENESS} if kind == "squashed_gaussian" else {FINEST: 1, GRID: 1, HEXAGON: 1}
    return [
        [replace(_with_two_dimensions(kind, rule)[name], looseness=by, is_vital=True) for rule, by in rules.items()]
        for name in _FOR_DENSITIES
    ]


def _with_two_dimensions(kind: PolicyKind, rule: QuadratureRule | None) -> dict[str, Sketch]:
    """Models whose rewards are quadratic in the action's two parts, and which go on if the first part is high."""
    points = _HEADS if rule is None else rule.noise
    first, second, idle = _PARAMETERS[kind]
    count, pay = len(points), _quadratic(points, 0).tolist()
    branch = [_going_on(paid, part) for paid, part in zip(pay, points[:, 0], strict=True)]
    (last,) = arms(*_quadratic(points, 7).tolist())
    waits = range(1, LONG)
    long, tool = waiting(waits, count, END), [sure(0, 2)] * count
    sketches = [
        Sketch("one step", 1, arms(*pay), [first], {(0, 0): 0}),
        Sketch("two steps", 2, [branch, last], [first, second], {(1, 0): 0}, start={0: 0.7, 1: 0.3}),
        Sketch("a tool call", 3, [branch, tool, last], [first, first, second], {(2, 0): 0}, tools=[1]),
        Sketch("huge rewards", 1, arms(*(5000 * (p - np.mean(pay)) for p in pay)), [second], {}, is_extreme=True),
        Sketch("long wait", LONG, [branch, *long], [first, *[idle] * len(waits)], {}, waits=waits, is_extreme=True),
    ]
    sketches += [
        Sketch(name, 1, arms(*pay), [parameters], {}, is_extreme=True) for name, parameters in _EXTREMES[kind].items()
    ]
    # No smaller model can stand in for one with two heads.
    return {sketch.name: replace(sketch, rule=rule, is_vital=rule in (None, PAIR)) for sketch in sketches}


def _going_on(paid: float, part: float) -> list[Outcome]:
    """A node at the centre stands for actions on both sides."""
    return [(0.5, 1, paid), (0.5, END, paid)] if abs(part) < 1e-9 else sure(paid, 1 if part > 0 else END)


def _quadratic(points: Floats, offset: int) -> Floats:
    x, y = points.T
    result: Floats = arbitrary((6,), offset) @ [np.ones_like(x), x, y, x * x / 2, x * y, y * y / 2]
    return result
