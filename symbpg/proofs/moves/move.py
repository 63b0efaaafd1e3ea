"""What a move is, and the list of all moves."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from symbpg.notation.prose import Prose
from symbpg.proofs.moves.sites import Site
from symbpg.proofs.steps import Proved, Rule


class Substep(NamedTuple):
    """One line of a move that a textbook spreads over several."""

    result: Any
    rule: Rule
    words: Prose = ()
    cites: tuple[Any, Any] | None = None
    """The sides of a standard lemma."""


class Move(NamedTuple):
    """A site may be replaced by `result`. Like moves at several sites of a line are made together, as one step."""

    result: Any
    rule: Rule
    words: Prose = ()
    cost: float = 1
    """1 for a move that is nearly always wanted where it applies, and up to 3 for a guess."""
    kind: object = None
    """Tells unlike moves of one finder apart."""
    lemma: Proved | None = None
    spelt_out: tuple[Substep, ...] = ()


Finder: TypeAlias = Callable[[Site], Iterator[Move]]
FINDERS: list[tuple[tuple[type, ...], Finder]] = []


def at_sites(*kinds: type) -> Callable[[Finder], Finder]:
    """Lists a function that finds moves at parts of these kinds."""

    def listed(finder: Finder) -> Finder:
        FINDERS.append((kinds, finder))
        return finder

    return listed
