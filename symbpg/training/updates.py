"""One update of every seed's parameters. `theta` is [parameters, seeds], and episode e belongs to seed e % seeds."""

from functools import partial

import numpy as np

from symbpg.errors import LimitError, ModelError
from symbpg.sampling.arrays import LARGEST_ARRAY, LARGEST_TABLE, Array, reserve
from symbpg.sampling.episodes.records import SimulatedEpisodes
from symbpg.sampling.episodes.walker import draw_starts
from symbpg.sampling.model.tables import Tables
from symbpg.sampling.variable import RandomVariable
from symbpg.terms.nodes import GAMMA, PI

TYPICAL_STEPS = 1024
"""Stands for a longer or infinite horizon when a batch is split into parts that fit."""


class Actor:
    """Draws by inverse distribution functions: the policy changes too often for alias tables to pay."""

    def __init__(self, variable: RandomVariable, rng: np.random.Generator) -> None:
        self.variable, self.floats, self.rng = variable, variable.floats, rng
        firsts = self.floats.first_move[:: self.floats.actions]
        self.first, widths = firsts[:-1], np.diff(firsts)
        self.is_move = np.arange(widths.max()) < widths[:, None]

    def episodes(self, tables: Tables, batch: int) -> SimulatedEpisodes:
        variable, floats, moves = self.variable, self.floats, self.floats.moves
        reserve(self.is_move.size * tables.members, LARGEST_TABLE)
        chances = np.zeros((tables.members, *self.is_move.shape))
        policy = tables.policy(variable.acting, 0)[0]
        chances[:, self.is_move] = policy[moves.state, moves.action].T * moves.chance
        bounds = chances.cumsum(axis=2)
        proceed = partial(self._steps, bounds / bounds[:, :, -1:])
        reserve(variable.rollouts * tables.members * batch)
        states = draw_starts(floats, variable.rollouts, tables.members * batch, variable.grouping, self.rng)
        legs, time = [], 0
        while time < variable.steps and not floats.terminal[states].all():
            legs.append(proceed(states, min(max(2, time // 4), variable.steps - time)))
            states, time = moves.next_state[legs[-1][-1]], time + len(legs[-1])
            reserve(time * states.size)
        ended = bool(floats.terminal[states].all())
        return SimulatedEpisodes(moves, np.concatenate(legs), ended, floats.horizon, proceed)

    def _steps(self, bounds: Array, states: Array, steps: int) -> Array:
        seeds = np.arange(states.shape[1]) % len(bounds)
        record = np.empty((steps, *states.shape), np.intp)
        for time, uniform in enumerate(self.rng.random((steps, *states.shape, 1))):
            record[time] = self.first[states] + (uniform < bounds[seeds, states]).argmax(axis=-1)
            states = self.floats.moves.next_state[record[time]]
        return record


def per_episode(actor: Actor, batch: int, theta: Array, learning_rate: float) -> Array:
    """θ ← θ + α · the estimator's mean over `batch` episodes (or groups)."""
    variable = actor.variable
    tables, updated = variable.tables(theta), theta.copy()
    size = tables.members * max(variable.colouring.cells, variable.rollouts * min(variable.steps, TYPICAL_STEPS))
    width = max(1, LARGEST_ARRAY // 4 // size)
    for first in range(0, batch, width):
        values = variable.values(tables, actor.episodes(tables, min(width, batch - first)))
        totals = values.reshape(len(values), -1, tables.members).sum(axis=1)
        updated[variable.directions.active] += learning_rate / batch * totals
    return updated


class PerStep:
    """For t = 0, 1, ...: θ ← θ + α γ^t G_t ∇ log π(a_t | s_t; θ), each score taken at the θ just updated."""

    def __init__(self, variable: RandomVariable) -> None:
        self.floats, self.colouring = variable.floats, variable.colouring
        self.formulas, self.gamma = self.floats.policy(PI.name), self.floats.constant(GAMMA.name)
        self.offsets = self.formulas.offsets.reshape(self.floats.states, -1)
        self.slopes = self._all_slopes(self.floats.theta)[..., 0]

    def on_new_episodes(self, actor: Actor, theta: Array, learning_rate: float) -> Array:
        episodes = actor.episodes(actor.variable.tables(theta), 1)
        if episodes.length is None and self.floats.horizon is None and self.gamma == 1:
            raise LimitError("an undiscounted episode has not ended: give the model a horizon")
        steps = self.floats.moves.select(episodes.record[:, 0])
        return self.apply(theta, steps.state, steps.action, steps.reward, learning_rate)

    def apply(self, theta: Array, states: Array, actions: Array, rewards: Array, learning_rate: float) -> Array:
        """The episodes are [time, seeds]."""
        discounted = self.gamma ** np.arange(len(rewards))[:, None] * rewards
        sizes = learning_rate * discounted[::-1].cumsum(axis=0)[::-1]
        seeds = np.arange(theta.shape[1])
        # The extra row takes the zeros of colours that a state does not have.
        theta = np.vstack([theta, np.zeros(len(seeds))])
        for time in np.flatnonzero(sizes.any(axis=1)):
            own = self.colouring.parameters[states[time]], seeds[:, None]
            entries, slopes = self._row(theta, own, states[time])
            theta[own] += sizes[time, :, None] * self._score(entries, slopes, actions[time])
        return theta[:-1]

    def _row(self, theta: Array, own: tuple[Array, Array], states: Array) -> tuple[Array, Array]:
        """The policy's entries in each seed's state [seeds, actions], and their slopes [seeds, colours, actions]."""
        if not self.formulas.curved:
            slopes = self.slopes[states]
            return self.offsets[states] + (theta[own][:, None] @ slopes)[:, 0], slopes
        seeds = np.arange(len(states))
        entries = self.formulas.values(theta[:-1]).reshape(*self.offsets.shape, -1)
        return entries[states, :, seeds], self._all_slopes(theta[:-1])[states, :, :, seeds]

    def _all_slopes(self, theta: Array) -> Array:
        slopes = self.formulas.derivatives(1, theta, self.colouring.directions)
        return slopes.reshape(len(slopes), *self.offsets.shape, -1).swapaxes(0, 1)

    def _score(self, entries: Array, slopes: Array, actions: Array) -> Array:
        seeds = np.arange(len(actions))
        if self.floats.model.policy.is_softmax:
            weights = np.exp(entries - entries.max(axis=1, keepdims=True))
            return slopes[seeds, :, actions] - (slopes @ weights[:, :, None])[:, :, 0] / weights.sum(axis=1)[:, None]
        if not (entries > 0).all():
            raise ModelError("a step has made one of the policy's probabilities negative or 0: use a Softmax")
        return slopes[seeds, :, actions] / entries[seeds, actions, None]
