"""J and its gradient at given parameters, by dynamic programming in floats."""

import numpy as np

from symbpg.errors import LimitError, UndefinedError
from symbpg.sampling.arrays import Array
from symbpg.sampling.evaluation.gradients import jacobian
from symbpg.sampling.model.reach import LONGEST_EPISODE
from symbpg.sampling.model.tables import Tables
from symbpg.sampling.model.values import discounted_values, resolvent
from symbpg.sampling.variable import RandomVariable
from symbpg.terms.nodes import GAMMA, PI

MOST_VISITS = 2**26


def objective(variable: RandomVariable, theta: Array) -> Array:
    """J for each column of `theta`."""
    floats, values = variable.floats, np.empty(theta.shape[1])
    for member in range(len(values)):
        tables = variable.tables(theta[:, [member]])
        paid = (tables.policy(PI, 0).ravel() * floats.mean_reward).reshape(floats.states, -1).sum(axis=1)
        values[member] = _discounted_visits(tables).sum(axis=0) @ paid
    if not np.isfinite(values).all():
        raise UndefinedError("J diverges on this model: give it a horizon, or a discount below 1")
    return values


def gradient(variable: RandomVariable, theta: Array) -> Array:
    """The policy gradient theorem, Σ γ^t Pr(s_t = x) ∂π(u | x) Q(t, x, u), for one column `theta`."""
    tables, colouring = variable.tables(theta), variable.colouring
    visits = _discounted_visits(tables)
    # States that are never visited may have no finite value.
    weights = np.einsum(
        "tx,txu->xu", visits, np.nan_to_num(discounted_values(tables, PI, 0)[1][0, : len(visits), :, :, 0])
    )
    local = jacobian(tables, colouring, False)[..., 0] @ weights[colouring.live, :, None]
    whole = np.zeros_like(theta)
    whole[variable.directions.active] = colouring.collect(local.reshape(-1, 1))
    return whole


def _discounted_visits(tables: Tables) -> Array:
    """[times, states], with one time for them all if the horizon is infinite."""
    floats, moves = tables.floats, tables.floats.moves
    if floats.horizon is None:
        starts = np.flatnonzero(floats.start)
        return floats.start[None, starts] @ resolvent(tables, PI)[0, starts]
    if floats.horizon > LONGEST_EPISODE or floats.horizon * floats.states > MOST_VISITS:
        raise LimitError(f"a horizon of {floats.horizon:,} is too long to follow J: shorten it, or use horizon=oo")
    chances = tables.constant(GAMMA.name) * tables.policy(PI, 0).take(moves.cell) * moves.chance
    visits = [floats.start]
    for _ in range(floats.horizon - 1):
        visits.append(np.bincount(moves.next_state, visits[-1][moves.state] * chances, floats.states))
    return np.array(visits)
