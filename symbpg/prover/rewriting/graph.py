"""A monomial as a factor graph: its atoms, joined by the variables that it sums over.

In Σ_{x,u} p0(x)·π(u|x), two factors read x and one reads u. So u is *loose*, and Σ_u π(u|x) = 1 can be used.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

from symbpg.prover.forms.atoms import DeviationAtom, KernelAtom, StationaryAtom
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom, Item
from symbpg.prover.forms.monomials import Monomial, Polynomial

SomeAtom = TypeVar("SomeAtom", bound=Atom)
Before = TypeVar("Before", bound=KernelAtom | DeviationAtom | StationaryAtom)
After = TypeVar("After", bound=KernelAtom | DeviationAtom)

UNDER_A_POWER = 3
"""What a use counts for in a factor whose exponent is not 1. No rule takes that for one use, or for two."""


class FactorGraph:
    def __init__(self, monomial: Monomial) -> None:
        self.monomial = monomial
        self.by_kind: dict[type[Atom], list[Any]] = {}
        self.uses: dict[Item, int] = defaultdict(int)
        """How often each bound variable is read."""
        for atom, exponent in monomial.factors.items():
            self.by_kind.setdefault(type(atom), []).append(atom)
            for leaf in atom.leaves:
                if leaf in monomial.variables:
                    self.uses[leaf] += 1 if exponent == 1 else UNDER_A_POWER

    def atoms(self, kind: type[SomeAtom]) -> list[SomeAtom]:
        return self.by_kind.get(kind, [])

    def multipliers(self, kind: type[SomeAtom]) -> list[SomeAtom]:
        """Those with a positive exponent, which make the monomial 0 where they are 0."""
        return [atom for atom in self.by_kind.get(kind, ()) if self.monomial.factors[atom] > 0]

    def is_loose(self, item: Item) -> bool:
        """Whether it is a bound variable that one factor reads, once, and to the first power.

        Σ_u π(u|x) is 1, but Σ_u π(u|x)² and Σ_u π(u|x)·f(u) are not.
        """
        return self.uses[item] == 1

    def matrix_products(self, first: type[Before], second: type[After]) -> Iterator[tuple[Before, After]]:
        """Pairs Σ_y A(x, y)·B(y, z) in which nothing else reads y. The first may also be a row, d(y)."""
        for before in self.atoms(first):
            middle = before.state if isinstance(before, StationaryAtom) else before.next_state
            if self.uses[middle] == 2:
                yield from ((before, b) for b in self.atoms(second) if b.state == middle and b is not before)


Rule: TypeAlias = Callable[[FactorGraph, Context], Polynomial | None]
"""Returns what the monomial equals, or None if it does not apply."""
