"""Times symbpg beside a peer, and prints the ratio."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timed(NamedTuple):
    seconds: float
    result: Any


def best_of(runs: int, work: Callable[[], Any]) -> Timed:
    """The shortest wall time, which other load on the machine distorts least."""
    timings = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        timings.append(Timed(time.perf_counter() - start, result))
    return min(timings, key=lambda timed: timed.seconds)


def report(work: str, ours: Timed, peer_name: str, peer: Timed) -> None:
    ratio = peer.seconds / ours.seconds
    print(f"{work}: symbpg {ours.seconds:.4g} s, {peer_name} {peer.seconds:.4g} s, ratio {ratio:.1f}", flush=True)
