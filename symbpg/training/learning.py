"""Training runs, and their learning curves in the exact J."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from symbpg.analysis.axes import as_label, new_axes
from symbpg.errors import ModelError, NotationError, UndefinedError
from symbpg.estimators import reward_to_go
from symbpg.models import MDP
from symbpg.models.entries import read_integer
from symbpg.sampling.arrays import LARGEST_ARRAY, Array, reserve
from symbpg.sampling.variable import RandomVariable
from symbpg.training.objective import gradient, objective
from symbpg.training.updates import Actor, PerStep, per_episode

CHECKPOINTS = 50


@dataclass(frozen=True, eq=False)
class LearningCurves:
    label: str
    model: MDP = field(repr=False)
    learning_rate: float
    updates: Array
    """How many had been made at each checkpoint, from 0 to all of them."""
    objective: Array
    """The exact J, as [seeds, checkpoints]."""
    theta: Array
    """The final parameters, as [seeds, *model.parameter_shape]. `model.bind(theta=...)` takes one seed's."""

    @cached_property
    def ascent(self) -> LearningCurves:
        """Exact gradient ascent, from the same start at the same rate."""
        return gradient_ascent(self.model, learning_rate=self.learning_rate, updates=int(self.updates[-1]))

    def plot(self, *others: LearningCurves, ax: Any = None) -> Any:
        """Draws these curves, any `others`, and exact gradient ascent. Returns the Matplotlib axes."""
        ax = ax or new_axes()
        for run in (self, *others):
            label = as_label(run.label)
            (line,) = ax.plot(run.updates, run.objective.mean(axis=0), label=f"{label} ({len(run.objective)} seeds)")
            low, high = np.quantile(run.objective, [0.1, 0.9], axis=0)
            ax.fill_between(run.updates, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        ax.plot(self.ascent.updates, self.ascent.objective[0], "k--", label=self.ascent.label)
        ax.set(xlabel="updates", ylabel="exact J (mean, and 10% to 90% of seeds)", xmargin=0)
        ax.legend(frameon=False)
        return ax

    def __repr__(self) -> str:
        first, last = self.objective[0, 0], self.objective[:, -1]
        spread = f" (mean of {len(last)} seeds, from {last.min():.4g} to {last.max():.4g})" if len(last) > 1 else ""
        return f"{self.label}: J went from {first:.4g} to {last.mean():.4g}{spread} in {self.updates[-1]:,} updates"


def reinforce(
    model: MDP,
    *,
    learning_rate: float,
    episodes: int = 1000,
    per_step: bool = True,
    seeds: int = 16,
    seed: int = 0,
    progress: bool = True,
) -> LearningCurves:
    """Williams's REINFORCE, from the model's own parameters, in `seeds` independent runs.

    After each episode it takes θ ← θ + α γ^t G_t ∇ log π(a_t | s_t; θ) for t = 0, 1, ... in turn or, without
    `per_step`, adds all of those up at the old θ and makes one update.
    """
    variable = RandomVariable(reward_to_go(), model)
    actor = _actor(variable, seed)
    update = partial(PerStep(variable).on_new_episodes, actor) if per_step else partial(per_episode, actor, 1)
    label = f"REINFORCE, per {'step' if per_step else 'episode'}"
    return _run(label, variable, update, learning_rate, read_integer(episodes, "episodes", 1), seeds, progress)


def train(
    estimator: Any,
    *,
    on: MDP,
    learning_rate: float,
    updates: int = 1000,
    batch: int = 1,
    seeds: int = 16,
    seed: int = 0,
    label: str = "estimator",
    progress: bool = True,
) -> LearningCurves:
    """Ascends along `estimator`, any expression with one gradient in each term, averaged over `batch` episodes."""
    variable = RandomVariable(estimator, on)
    if not variable.is_linear:
        raise NotationError(
            "an estimator needs one gradient in each term, such as score(t); for a loss, give -grad(loss)"
        )
    update = partial(per_episode, _actor(variable, seed), read_integer(batch, "batch", 1))
    return _run(label, variable, update, learning_rate, updates, seeds, progress)


def gradient_ascent(model: MDP, *, learning_rate: float, updates: int = 1000, progress: bool = True) -> LearningCurves:
    """θ ← θ + α ∇J, with no sampling."""
    variable = RandomVariable(reward_to_go(), model)

    def update(theta: Array, rate: float) -> Array:
        return theta + rate * gradient(variable, theta)

    return _run("exact gradient ascent", variable, update, learning_rate, updates, 1, progress)


def read_learning_rate(rate: Any) -> float:
    if not isinstance(rate, numbers.Real) or not 0 < float(rate) < math.inf:
        raise ModelError(f"learning_rate is {rate!r}: it must be a positive number")
    return float(rate)


def _actor(variable: RandomVariable, seed: int) -> Actor:
    return Actor(variable, np.random.default_rng(read_integer(seed, "seed", 0)))


def _run(
    label: str,
    variable: RandomVariable,
    update: Callable[[Array, float], Array],
    learning_rate: float,
    updates: int,
    seeds: int,
    progress: bool,
) -> LearningCurves:
    floats, rate = variable.floats, read_learning_rate(learning_rate)
    updates, seeds = read_integer(updates, "updates", 1), read_integer(seeds, "seeds", 1)
    reserve(seeds * len(floats.theta), LARGEST_ARRAY)
    theta = floats.theta.repeat(seeds, axis=1)
    checkpoints = np.unique(np.linspace(0, updates, CHECKPOINTS + 1).round().astype(int))
    curve = [objective(variable, theta)]
    for done in _tracked(range(1, updates + 1), label) if progress else range(1, updates + 1):
        with np.errstate(all="ignore"):
            theta = update(theta, rate)
        if not np.isfinite(theta).all():
            raise UndefinedError(f"the parameters overflowed at update {done}: lower learning_rate")
        if done == checkpoints[len(curve)]:
            curve.append(objective(variable, theta))
    final = theta.T.reshape(seeds, *floats.model.parameter_shape)
    return LearningCurves(label, floats.model, rate, checkpoints, np.array(curve).T, final)


def _tracked(steps: range, label: str) -> Iterable[int]:
    """With a progress bar, in a terminal or a notebook."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    console = Console(stderr=True)
    is_watched = console.is_terminal or console.is_jupyter
    return track(steps, escape(label), console=console, transient=True) if is_watched else steps
