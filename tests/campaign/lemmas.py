"""A true claim as the lemma of a near copy, which it must not prove if that is false."""

from dataclasses import replace

from symbpg import Claim, Derivation
from symbpg.errors import SymbpgError
from tests.oracle.claims import read, slipped
from tests.oracle.rewriting import rewrite


def near_copy(lemma, rng):
    """With a slip in a side or a condition, or in another range. Its truth is not known."""
    narrowings = ("Eq(t, 0)", "Eq(gamma, 1)", "Eq(T, 1)", "c > 0", "Eq(N, 2)", "Restriction.FIXED_START")
    for _ in range(20):
        way = rng.choice(("slip", "slip", "wider", "mean"))
        if way == "slip":
            pair = lemma, slipped(lemma, rng)
        elif way == "mean":
            pair = lemma, replace(lemma, lhs=f"E({lemma.lhs})", rhs=f"E({lemma.rhs})")
        elif narrowed := slipped(replace(lemma, where=(*lemma.where, rng.choice(narrowings))), rng):
            # The slip may be harmless in the narrow range, and then makes a lemma.
            pair = narrowed, replace(narrowed, where=lemma.where)
        else:
            continue
        try:
            if all(claim and claim.statement for claim in pair):
                return pair
        except (SymbpgError, ValueError):
            continue
    return lemma, lemma


def as_source(lemma, rng):
    """For `using=`: the claim itself, or a chain through another form of its right side."""
    where, (lhs, rhs) = lemma.options["where"], lemma.sides
    if rng.random() < 0.6:
        return Claim("lemma", lhs, rhs, where, relation=lemma.relation)
    between = read(rewrite(lemma.rhs, rng, lemma.statement.scope.infinite))
    return Derivation("lemma", lhs, where).step(between, relation=lemma.relation).step(rhs)
