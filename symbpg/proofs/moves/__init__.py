"""The moves of a proof. Each finder looks at one site, tests its side conditions, and names the rule that it used."""

from symbpg.proofs.moves import (  # noqa: F401
    averages,
    calculus,
    centred,
    conditioning,
    counts,
    cuts,
    definitions,
    distributions,
    groups,
    hypotheses,
    measure,
    policies,
    scores,
    series,
    values,
)
from symbpg.proofs.moves.move import FINDERS, Finder, Move, Substep

__all__ = ["Finder", "Move", "Substep", "finders_for"]

_BY_KIND: dict[type, tuple[Finder, ...]] = {}


def finders_for(part: object) -> tuple[Finder, ...]:
    if (kind := type(part)) not in _BY_KIND:
        _BY_KIND[kind] = tuple(finder for kinds, finder in FINDERS if issubclass(kind, kinds))
    return _BY_KIND[kind]
