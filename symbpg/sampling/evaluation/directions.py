"""Gradients as arrays.

An expression with k gradients in every term is a form of degree k in the direction. It is evaluated along a set of
directions, and polarisation recovers its symmetric array of entries.
"""

import itertools
import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from symbpg.sampling.arrays import LARGEST_TABLE, Array, reserve
from symbpg.terms import nodes as n


@lru_cache(maxsize=4096)
def reads_direction(term: n.Term) -> bool:
    """For a term that has been differentiated."""
    return term == n.DIRECTION or (not isinstance(term, n.Policy) and any(map(reads_direction, term.children)))


class Directions:
    """For a form of this degree in the `active` parameters. Its *entries* are those on and above the diagonal."""

    def __init__(self, degree: int, active: Array, shape: tuple[int, ...]) -> None:
        self.degree, self.active, self.shape = degree, active, shape
        self.parameters = math.prod(shape)
        self.entry_count = math.comb(len(active) + degree - 1, degree) if degree else 1
        self.count = max(1, math.comb(len(active) + degree, degree) - 1)
        if degree > 1:
            reserve(max(self.count * self.parameters, self.parameters**degree), LARGEST_TABLE)

    @cached_property
    def _positions(self) -> dict[tuple[int, ...], int]:
        """Each direction is a sum of at most `degree` unit vectors."""
        sums = (terms for size in range(1, self.degree + 1) for terms in self._choose(size))
        return {terms: position for position, terms in enumerate(sums)}

    def _choose(self, size: int) -> list[tuple[int, ...]]:
        return list(itertools.combinations_with_replacement(self.active.tolist(), size))

    def matrix(self) -> Array:
        reserve(self.count * self.parameters, LARGEST_TABLE)
        matrix = np.zeros((self.count, self.parameters))
        for terms, position in self._positions.items():
            np.add.at(matrix[position], list(terms), 1)
        return matrix

    @cached_property
    def _polarisation(self) -> list[tuple[float, Array]]:
        entries = self._choose(self.degree)
        return [
            (
                (-1) ** (self.degree - size) / math.factorial(self.degree),
                np.array([self._positions[tuple(entry[place] for place in places)] for entry in entries]),
            )
            for size in range(1, self.degree + 1)
            for places in itertools.combinations(range(self.degree), size)
        ]

    def entries(self, values: Array) -> Array:
        """From [directions, episodes] to [entries, episodes]."""
        if self.degree < 2:
            return values
        return np.asarray(sum(sign * values[rows] for sign, rows in self._polarisation))

    def arrange(self, entries: Array) -> Any:
        """A float, or the whole array, with the parameters' shape once for each gradient."""
        if self.degree == 0:
            return float(entries[0])
        whole = np.zeros((self.parameters,) * self.degree)
        for places in itertools.permutations(self._places):
            whole[places] = entries
        return whole.reshape(self.shape * self.degree)

    def pick(self, whole: Array) -> Array:
        """The entries of a whole array."""
        return np.atleast_1d(whole.reshape((self.parameters,) * self.degree)[self._places])

    def name_of(self, entry: int) -> str:
        place = [int(axis) for places in self._places for axis in np.unravel_index(places[entry], self.shape)]
        return f"entry {place}" if place else "the mean"

    @cached_property
    def _places(self) -> tuple[Array, ...]:
        return tuple(np.array(self._choose(self.degree)).T)
