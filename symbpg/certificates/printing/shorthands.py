"""Finds the return, the advantage and the variance in a lowered term, so that a theorem can use their names."""

from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.affine import cases, is_index


def return_from(term: n.Term) -> n.Term | None:
    """t, if the term is Σ_{k=t}^{T-1} γ^(k-t) r_k."""
    match term:
        case n.Sum(time, first, last, n.Mul((one, other))) if _same_index(last, build.shift(n.HORIZON, -1)):
            discount = other if one == n.Reward(time) else one if other == n.Reward(time) else None
            if isinstance(discount, n.Power) and discount.base == n.GAMMA:
                return first if _same_index(discount.exponent, build.subtract(time, first)) else None
    return None


def is_advantage(term: n.Term) -> bool:
    match term:
        case n.Add((n.Value(time, state, _, policy) as action_value, _)):
            return term == build.subtract(action_value, n.Value(time, state, None, policy))
    return False


def variance_of(term: n.Term) -> n.Expect | None:
    """E[X], if the term is E[X²] - E[X]²."""
    match term:
        case n.Add((_, n.Mul((_, n.Power(n.Expect(body, law) as mean, _))))):
            is_one_law = not (isinstance(law, n.Redraw) and law.over[1:])
            if is_one_law and term == build.subtract(n.Expect(build.power(body, 2), law), build.power(mean, 2)):
                return mean
    return None


def _same_index(first: n.Term, second: n.Term) -> bool:
    return is_index(first) and is_index(second) and cases(first) == cases(second)
