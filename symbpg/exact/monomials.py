"""Multiplying out: (a + b)(c + d) becomes ac + ad + bc + bd."""

from collections.abc import Iterable
from typing import Protocol, Self, TypeVar


class Multipliable(Protocol):
    def times(self, other: Self) -> Self: ...


Monomial = TypeVar("Monomial", bound=Multipliable)


def multiply_out(sums: Iterable[list[Monomial]], one: Monomial, most: int, refusal: type[Exception]) -> list[Monomial]:
    """Raises `refusal` rather than make more than `most` monomials."""
    product = [one]
    for monomials in sums:
        if len(product) * len(monomials) > most:
            raise refusal
        product = [left.times(right) for left in product for right in monomials]
    return product
