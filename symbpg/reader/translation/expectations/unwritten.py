"""Means and sums that an author leaves out, as in ∇J = G_t ∇log π(a_t|s_t). Each is another reading."""

from collections.abc import Sequence
from typing import Any

from symbpg.notation import E, J, Sum, T, gamma, grad, rollout, s
from symbpg.notation.operators import Moment
from symbpg.notation.tables import TimedValue
from symbpg.notation.variables import ActionSymbol, IndexSymbol, StateSymbol
from symbpg.reader.meaning.declarations import Convention
from symbpg.reader.translation.context import Context
from symbpg.reader.translation.episodes.placeholders import loose


def with_means(sides: Sequence[Any], context: Context) -> Sequence[Any]:
    """Beside a mean such as ∇J, authors leave out the other side's mean, or its sum over time."""
    is_of_batches = all(side.has(rollout) and side.has(grad) and not side.has(Moment) for side in sides)
    if is_of_batches and not context.follows(Convention.SAMPLE):
        return [E(side) for side in sides]
    sides = list(sides)
    for number, (one, other) in enumerate(((sides[0], sides[1]), (sides[1], sides[0]))):
        if not other.has(Moment, J, TimedValue) or set(loose(other)) - {s[0]} or one.has(rollout):
            continue
        only = one.free_symbols - other.free_symbols
        if any(isinstance(symbol, StateSymbol | ActionSymbol) for symbol in only) and other.has(grad, J):
            context.guess("a state or an action is free on one side only, so a mean over it may be meant")
        if set(loose(one)) - {s[0]} and not context.follows(Convention.SAMPLE):
            one = E(one, given=tuple(set(loose(other))))
        times = [symbol for symbol in only if type(symbol) is IndexSymbol and symbol != T]
        if (
            len(times) == 1
            and other.has(grad)
            and not any(type(symbol) is IndexSymbol for symbol in other.free_symbols - {T})
        ):
            phrases = Convention.FREE_TIME.value
            weight = (None, 1, gamma ** times[0], (1 - gamma) * gamma ** times[0])[
                phrases.index(context.choice(Convention.FREE_TIME, phrases))
            ]
            one = one if weight is None else Sum(weight * one, (times[0], 0, T - 1))
        sides[number] = one
    return sides
