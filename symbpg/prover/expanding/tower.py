"""The tower rule, for a mean that is given something more than states, actions and rewards.

E[f(G)·E[X | G]] becomes E[f(G)·X]. The other factors must read the episode only through what is given.
"""

from dataclasses import replace

from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.substitution import renamed


def towered(body: n.Term, outer: n.Expect) -> n.Term:
    """A term with the same mean under the law of `outer`."""
    if isinstance(body, n.Add):
        return n.Add(tuple(towered(part, outer) for part in body.terms))
    if isinstance(body, n.SumOver | n.Sum) and n.Infinity() not in body.limits:
        return replace(body, body=towered(body.body, outer))
    factors = body.factors if isinstance(body, n.Mul) and n.ZERO not in body.factors else (body,)
    for position, inner in enumerate(factors):
        others = (*factors[:position], *factors[position + 1 :])
        if not any(factor.is_random for factor in others) and others:
            return build.mul(*others, towered(inner, outer))
        if (
            isinstance(inner, n.Expect)
            and _is_finer(inner, outer)
            and all(_is_known(o, inner.law.held) for o in others)
        ):
            return build.mul(*others, inner.body)
    return body


def _is_finer(inner: n.Expect, outer: n.Expect) -> bool:
    """Whether it draws alike, and is given all that the outer one is.

    E[E[X | G] | s[1]] is not E[X | s[1]], and nor is E[E_μ[X | G]] the mean of X under π. Plain variables are left to
    the rules for weights, which do more.
    """
    first, second = inner.law, outer.law
    if not isinstance(first, n.Draw) or not isinstance(second, n.Draw) or first.policy != second.policy:
        return False
    is_plain = all(isinstance(given, n.EpisodeVariable) for given in first.given)
    is_alike = (inner.draws_group, inner.draws_batch) == (outer.draws_group, outer.draws_batch)
    has_more = second.prefix in (None, first.prefix) and set(map(renamed, second.given)) <= set(
        map(renamed, first.given)
    )
    return not is_plain and is_alike and has_more and not first.events and not second.events


def _is_known(term: n.Term, given: tuple[n.Term, ...]) -> bool:
    if not term.is_random or renamed(term) in map(renamed, given):
        return True
    if isinstance(term, n.Expect):
        return isinstance(term.law, n.Draw) and all(_is_known(part, given) for part in term.law.held)
    return not isinstance(term, n.EpisodeVariable | n.Rollout | n.Prompt) and all(
        _is_known(c, given) for c in term.children
    )
