"""Sets a constant that bounds something, as c does in `ForAll(x, Abs(V(x)) <= c)`, to the tightest value allowed.

If the values are 3 and -5, c becomes 5. A false bound in c fails soonest there.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from flint import fmpq

from symbpg.counterexamples.worlds import linear
from symbpg.counterexamples.worlds.demands import Demand
from symbpg.counterexamples.worlds.gauge import Gauge
from symbpg.counterexamples.worlds.parts import DISCOUNT, Part
from symbpg.counterexamples.worlds.rows import rough, rounded
from symbpg.counterexamples.worlds.solving import NEWTON_STEPS
from symbpg.exact.scalars import Scalar
from symbpg.exact.world import World
from symbpg.terms.nodes import LAM

LONGEST_BOUND = 64
"""In bits. A constant that would be longer is rounded to the safe side."""


def tightened(gauge: Gauge, asked: list[Demand], world: World[Scalar]) -> World[Scalar]:
    bounding = (d for d in asked if not d.is_equation and any(p.kind != "constant" for p in d.parts))
    done = {DISCOUNT, Part("constant", LAM.name)}
    for demand in bounding:
        for part in demand.parts:
            if part.kind == "constant" and part not in done and gauge.aim.may_change(part):
                done.add(part)
                tight = next(bounds(gauge, demand, world, part), None)
                if tight and all(gauge.is_met(other, tight) for other in gauge.demands if part in other.parts):
                    world = tight
    return world


def capped(gauge: Gauge, asked: list[Demand], world: World[Scalar]) -> World[Scalar]:
    """A short cut for floats: X ≤ c needs only the greatest X."""
    done: set[tuple[str, int] | None] = set()
    for demand in asked:
        assert demand.cap
        (name, way), excess = demand.cap, max(gauge.gaps(demand, world), default=0.0)
        if excess > 0 or (gauge.aim.is_tight and demand.cap not in done):
            world = replace(world, constants={**world.constants, name: world.constants[name] + way * excess})
        done.add(demand.cap)
    return world


def bounds(gauge: Gauge, demand: Demand, world: World[Scalar], constant: Part) -> Iterator[World[Scalar]]:
    """With the constant where the worst gap of `demand` is 0, or as near to that as the other demands allow."""
    asked = [demand, *(o for o in gauge.demands if o is not demand and constant in o.parts and not o.is_equation)]
    for _ in range(NEWTON_STEPS):
        owners = [(each, gap) for each in asked for gap in gauge.gaps(each, world)]
        moves = list(linear.moves(gauge.dials(asked, world, [constant])))
        if not moves:
            return
        rates = linear.slopes(partial(gauge.measure, asked), [gap for _, gap in owners], world, moves[0])
        size = _farthest_step([(*owner, rate) for owner, rate in zip(owners, rates, strict=True)], demand)
        if not size or (stepped := linear.moved(world, [(moves[0], size)])) is None:
            return
        yield (world := gauge.defined(stepped))


def _farthest_step(lines: list[tuple[Demand, Scalar, Scalar]], demand: Demand) -> Scalar | None:
    """Each line is a gap and its slope. The step against `demand` after which none that rises that way is above 0."""
    sloped = [(owner, gap, rate) for owner, gap, rate in lines if abs(rough(rate)) > linear.FLOAT_NOISE]
    own = [(rough(gap), rough(rate)) for owner, gap, rate in sloped if owner is demand]
    if not own:
        return None
    way = 1 if max(own)[1] > 0 else -1
    ends = (_end(owner, gap, rate) for owner, gap, rate in sloped if rough(rate) * way > 0)
    return min(ends, key=lambda end: end * way)


def _end(demand: Demand, gap: Scalar, rate: Scalar) -> Scalar:
    is_short = all(
        isinstance(v, float) or (isinstance(v, fmpq) and v.height_bits() < LONGEST_BOUND) for v in (gap, rate)
    )
    if is_short and not demand.is_strict:
        return -gap / rate
    end = -(rough(gap) + abs(rough(gap)) / 500 + abs(rough(rate)) / 10**6) / rough(rate)
    return end if isinstance(gap, float) else rounded(end, 4)
