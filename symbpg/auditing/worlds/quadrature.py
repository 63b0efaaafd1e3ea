"""Rules that stand for two independent standard normal variables. A rule of degree d gives the exact mean of every
polynomial of degree d or less. Degree 2 already gives every score of a Gaussian policy the mean 0.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from symbpg.auditing.worlds.arrays import Floats


@dataclass(frozen=True, eq=False)
class QuadratureRule:
    noise: Floats
    """By node and dimension."""
    weights: Floats


def _gauss_hermite(count: int, angle: float = 0) -> QuadratureRule:
    """Of degree 2 count - 1, however it is turned."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    noise = np.array(list(product(nodes, nodes))) @ turn
    return QuadratureRule(noise, np.outer(weights, weights).ravel() / weights.sum() ** 2)


def _polygon(corners: int, radius: float) -> Floats:
    # Turned, so that no node lies on an axis or a diagonal.
    angles = 0.2 + 2 * np.pi * np.arange(corners) / corners
    return np.stack([radius * np.cos(angles), radius * np.sin(angles)], axis=1)


FINEST = _gauss_hermite(14)
GRID = _gauss_hermite(6)
# Finest first. They differ in size and angle, so that they err differently even where the code has a kink.
TURNED = tuple(map(_gauss_hermite, (14, 13, 12, 6, 5, 4), (0.55, 0.3, 1.15, 0.55, 1.15, 0.3)))
# Of degree 5: Radon (1948), "Zur mechanischen Kubatur".
HEXAGON = QuadratureRule(np.vstack([_polygon(6, 2), [0, 0]]), np.array([1, 1, 1, 1, 1, 1, 6]) / 12)
# Of degree 2.
TRIANGLE = QuadratureRule(_polygon(3, np.sqrt(2)), np.ones(3) / 3)
# Of degree 2 in each dimension alone.
PAIR = QuadratureRule(np.array([[2, -2], [-0.5, 0.5]]), np.array([0.2, 0.8]))
FAR_PAIR = QuadratureRule(np.array([[-6, 6], [1 / 6, -1 / 6]]), np.array([1, 36]) / 37)
