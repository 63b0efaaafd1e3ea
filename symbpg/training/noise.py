"""The error of a sample mean against the number of episodes, beside what the exact variance predicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symbpg.analysis.axes import new_axes
from symbpg.models import MDP
from symbpg.models.entries import read_integer, read_list
from symbpg.sampling.arrays import Array
from symbpg.sampling.cross_checking import exact_mean, exact_variance
from symbpg.sampling.simulation import Simulation
from symbpg.sampling.variable import RandomVariable


@dataclass(frozen=True, eq=False)
class SamplingError:
    episodes: Array
    measured: Array
    """The root of the mean squared distance from the target, over the repeats."""
    predicted: Array
    """√(|bias|² + Σ variance / episodes), from the exact engine."""

    def plot(self, *, ax: Any = None) -> Any:
        """Returns the Matplotlib axes."""
        ax = ax or new_axes()
        ax.loglog(self.episodes, self.predicted, "k--", label="predicted by the exact variance")
        ax.loglog(self.episodes, self.measured, "o", label="measured")
        ax.set(xlabel="episodes", ylabel="root-mean-square error")
        ax.legend(frameon=False)
        return ax

    def __repr__(self) -> str:
        rows = zip(self.episodes, self.measured, self.predicted, strict=True)
        lines = (f"{count:>10,} {measured:>10.3g} {predicted:>10.3g}" for count, measured, predicted in rows)
        return "\n".join([f"{'episodes':>10} {'measured':>10} {'predicted':>10}", *lines])


def sampling_error(
    expression: Any,
    *,
    on: MDP,
    episodes: Sequence[int] = (10, 100, 1000, 10_000),
    repeats: int = 40,
    seed: int = 0,
    against: Any = None,
) -> SamplingError:
    """The target is the exact mean of `expression` or, to show a bias, of `against`."""
    counts = np.array([read_integer(count, "episodes", 2) for count in read_list(episodes, "episodes", None, "size")])
    variable = RandomVariable(expression, on)
    simulation = Simulation(variable)
    mean, variance = exact_mean(expression, variable), exact_variance(variable)
    target = mean if against is None else exact_mean(against, variable)
    rng = np.random.default_rng(read_integer(seed, "seed", 0))
    seeds = rng.integers(2**62, size=(len(counts), read_integer(repeats, "repeats", 1)))
    means = [[simulation.run(count, one).mean for one in row] for count, row in zip(counts, seeds, strict=True)]
    measured = np.sqrt(((np.array(means) - target) ** 2).sum(axis=2).mean(axis=1))
    return SamplingError(counts, measured, np.sqrt(((mean - target) ** 2).sum() + variance.sum() / counts))
