"""How long a model can keep quiet: what an infinite sum must cover before it may be cut.

On a chain that pays only after 100 steps, the first 64 terms of the return are all 0, though the return is not.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from symbpg.sampling.arrays import Array
from symbpg.sampling.model.floats import FloatModel

LONGEST_EPISODE = 2**17
NEGLIGIBLE_DISCOUNT = 1e-12
NEGLIGIBLE_TAIL = 1e-8


class Reachability:
    def __init__(self, floats: FloatModel, policy: Callable[[], Array]) -> None:
        """`policy` gives the probabilities of the one that acts."""
        self.floats, self._policy = floats, policy
        self._gamma = float(floats.model.gamma) if floats.model.gamma.is_number else 1.0
        self._is_discounted = floats.horizon is None and 0 < self._gamma < 1

    @cached_property
    def reward_scale(self) -> float:
        """The size of the rewards. With no horizon, one counts only as much as the discount leaves of it."""
        sizes = np.abs(self.floats.moves.reward)
        if self._is_discounted:
            sizes = sizes * self._gamma ** self._earliest[self.floats.moves.state]
        return float(sizes.max()) or 1.0

    @cached_property
    def discounted_steps(self) -> int:
        """Enough to reach every state, and for the discount to make the largest reward negligible."""
        depth = int(self._earliest[np.isfinite(self._earliest)].max())
        if not self._is_discounted:
            return 2 * depth
        usual = math.ceil(math.log(NEGLIGIBLE_DISCOUNT) / math.log(self._gamma))
        # Past the limit, only the sum's own settling can show that episodes have ended soon enough.
        return max(2 * depth, min(max(usual, self._steps_to_pay()), LONGEST_EPISODE))

    @cached_property
    def lap_steps(self) -> int:
        """So many that a quarter of them can go round any states that are never left."""
        recurrent = self._classes[~self.is_transient & np.isfinite(self._earliest)]
        return 4 * int(np.bincount(recurrent).max())

    @cached_property
    def is_transient(self) -> Array:
        sources, targets = self._classes[self.floats.moves.state], self._classes[self.floats.moves.next_state]
        return np.isin(self._classes, sources[sources != targets])

    @cached_property
    def _classes(self) -> Array:
        """States that can reach each other have the same number."""
        from scipy.sparse import coo_array, csgraph

        moves, size = self.floats.moves, self.floats.states
        graph = coo_array((np.ones(len(moves.state)), (moves.state, moves.next_state)), shape=(size, size))
        classes: Array = csgraph.connected_components(graph, connection="strong")[1]
        return classes

    @cached_property
    def _earliest(self) -> Array:
        """The first time at which each state is possible."""
        moves, earliest = self.floats.moves, np.where(self.floats.start > 0, 0, np.inf)
        time = 0
        while (new := (earliest[moves.state] == time) & np.isinf(earliest[moves.next_state])).any():
            time += 1
            earliest[moves.next_state[new]] = time
        return earliest

    def _steps_to_pay(self) -> int:
        """Until all that is still to be paid is negligible beside what has been, on average."""
        floats, moves = self.floats, self.floats.moves
        sizes, chances = np.abs(moves.reward), self._policy().take(moves.cell) * moves.chance
        can_pay = floats.can_reach(np.bincount(moves.state, sizes, floats.states) > 0)
        most = sizes[np.isfinite(self._earliest[moves.state])].max() / (1 - self._gamma)
        weights, paid = floats.start, 0.0
        for time in range(LONGEST_EPISODE):
            if most * weights[can_pay].sum() <= NEGLIGIBLE_TAIL * paid:
                return time
            flow = weights[moves.state] * chances
            weights, paid = self._gamma * np.bincount(moves.next_state, flow, floats.states), paid + flow @ sizes
        return LONGEST_EPISODE
