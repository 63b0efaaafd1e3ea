"""The rules for directions in θ's space."""

from symbpg.prover.forms.atoms import Atom, Item, Var, same
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.kinds import Kind, Sort
from symbpg.prover.forms.monomials import Polynomial
from symbpg.prover.rewriting.rules import Network


def _coordinates(direction: Item) -> tuple[Item, ...]:
    """What picks it among the unit vectors of θ's coordinates, or nothing if it may be any vector."""
    if isinstance(direction, Atom):
        return direction.args
    return (direction,) if isinstance(direction, Var) and direction.sort is Sort.AXIS else ()


def orthonormal_axes(network: Network, context: Context) -> Polynomial | None:
    """⟨e_i, e_j⟩ = 1[i = j]. Any vector is written first in an inner product with a unit vector."""
    for overlap in network.multipliers(Kind.OVERLAP):
        first, second = map(_coordinates, overlap.args)
        rest = network.monomial.without(overlap)
        if first and len(first) == len(second):
            return [rest.with_atoms(*map(same, first, second))]
        if first and not second:
            return [rest.with_factors([(overlap._replace(args=overlap.args[::-1]), network.monomial.factors[overlap])])]
    return None


def contract(network: Network, context: Context) -> Polynomial | None:
    """Σ_i ⟨d, e_i⟩·f(e_i) = f(d), if f is linear and nothing else reads i."""
    monomial = network.monomial
    for overlap in network.multipliers(Kind.OVERLAP):
        direction, unit = overlap.args
        if (
            not (coordinates := _coordinates(unit))
            or direction == unit
            or not monomial.variables.issuperset(coordinates)
        ):
            continue
        if monomial.factors[overlap] == 2 and all(network.uses[coordinate] == 3 for coordinate in coordinates):
            return [monomial.without(overlap, *coordinates).with_atoms(overlap._replace(args=(direction, direction)))]
        if all(network.uses[coordinate] == 2 for coordinate in coordinates):
            for linear in network.atoms(Kind.POLICY, Kind.FUNCTION, Kind.OVERLAP):
                if linear != overlap and unit in linear.args:
                    moved = linear._replace(args=tuple(direction if item == unit else item for item in linear.args))
                    return [monomial.without(overlap, linear, *coordinates).with_atoms(moved)]
    return None
