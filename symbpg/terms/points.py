"""The values that a claim's free indices take on one model.

With T = 3, a claim about k < t is summed at (k, t) = (0, 1), (0, 2) and (1, 2).
"""

from collections.abc import Iterator, Sequence

from symbpg.terms.affine import index_value
from symbpg.terms.build import number
from symbpg.terms.nodes import BATCH_SIZE, GROUP_SIZE, HORIZON, Index, Indicator, Number
from symbpg.terms.regions import is_impossible
from symbpg.terms.statement import Scope

_VALUES_PAST_CONSTANTS = 3


def _sizes(horizon: int | None, group_size: int, batch_size: int) -> dict[Index, int]:
    return {GROUP_SIZE: group_size, BATCH_SIZE: batch_size} | ({} if horizon is None else {HORIZON: horizon})


def lists_every_point(scope: Scope, horizon: int | None, group_size: int, batch_size: int = 1) -> bool:
    """Whether `index_points` leaves none out. It does with an endless time, or an unbounded whole-number constant."""
    sizes = _sizes(horizon, group_size, batch_size)
    known = [*scope.region, *(Indicator(size, "==", number(value)) for size, value in sizes.items())]
    low, high = number(0), number(max(sizes.values()))
    outside = ((Indicator(index, "<", low), Indicator(high, "<", index)) for index in scope.indices)
    return all(is_impossible([*known, side]) for sides in outside for side in sides)


def index_points(
    scope: Scope, horizon: int | None, group_size: int, batch_size: int = 1, *, depth: int = 0
) -> Iterator[dict[str, int]]:
    """Every assignment in the region, by name, with T, N and M. Where it has no end, the first few, or to `depth`."""
    values = {size.name: value for size, value in _sizes(horizon, group_size, batch_size).items()}
    candidates: Sequence[int] = range(max(values.values()) + 1)
    if not lists_every_point(scope, horizon, group_size, batch_size):
        constants = (abs(part.value) for bound in scope.region for part in bound.walk() if isinstance(part, Number))
        reach = (horizon or 0) + int(max(constants, default=0)) + len(scope.indices)
        reach += max(_VALUES_PAST_CONSTANTS, depth)
        candidates = [*range(max(reach, len(candidates) - 1)), *range(-1, -reach, -1)]
    # Each relation is tested as soon as its last index has a value.
    position = {index.name: number for number, index in enumerate(scope.indices, start=1)}
    stages = [max((position.get(v.name, 0) for v in bound.free_variables), default=0) for bound in scope.region]

    def extend(stage: int) -> Iterator[dict[str, int]]:
        if not all(index_value(bound, values) for bound, due in zip(scope.region, stages, strict=True) if due == stage):
            return
        if stage == len(scope.indices):
            yield dict(values)
            return
        for values[scope.indices[stage].name] in candidates:
            yield from extend(stage + 1)

    return extend(0)
