"""A mean does not change when the rollouts are renumbered: E[Σ_i A_i·S_i] is N·E[A_0·S_0].

All else must treat the rollouts alike. With A_i = |R_0 + ΣR| it would be false.
"""

from dataclasses import replace

from symbpg.prover.expanding.counting import has_function_of_group, is_over_group
from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.substitution import substitute


def by_symmetry(body: n.Term, law: n.Law) -> n.Term:
    """A term with the same mean. Polynomials are left alone, as `averaging.exchange` does more for them."""
    is_symmetric = not any(part.reads_group for part in law.held) and _singled_out(law, frozenset()) == set()
    if not is_symmetric or not has_function_of_group(body):
        return body
    if isinstance(body, n.Add):
        return n.Add(tuple(by_symmetry(part, law) for part in body.terms))
    numbers = _singled_out(body, frozenset())
    if numbers is not None and len(numbers) == 1:
        return _renumbered(body, *numbers)
    factors = body.factors if isinstance(body, n.Mul) and n.ZERO not in body.factors else (body,)
    for position, total in enumerate(factors if numbers == set() else ()):
        if isinstance(total, n.Sum) and is_over_group(total) and total.reads_group:
            first = substitute(total.body, {total.variable: n.ZERO})
            return build.mul(n.GROUP_SIZE, *factors[:position], first, *factors[position + 1 :])
    return body


def _singled_out(term: n.Term, bound: frozenset[n.Term]) -> set[n.Term] | None:
    """The numbers of the rollouts that it tells from the rest. None if a `bound` number is more than a label."""
    if isinstance(term, n.Rollout):
        is_plain = term.index in bound or bound.isdisjoint(term.index.free_variables)
        return {term.index} - bound if is_plain and bound.isdisjoint(term.body.free_variables) else None
    if isinstance(term, n.Indicator) and term.comparison in ("==", "!=") and bound.issuperset(term.children):
        return set()
    if isinstance(term, n.Expect | n.Prompt) or not term.children:
        return set() if bound.isdisjoint(term.free_variables) and not term.reads_group else None
    if isinstance(term, n.RangeBinder) and is_over_group(term) and term.reads_group:
        return _singled_out(term.body, bound | {term.variable})
    parts = [_singled_out(child, bound) for child in term.children]
    found = set().union(*(part for part in parts if part is not None))
    is_captured = isinstance(term, n.Binder) and any(term.variable in number.free_variables for number in found)
    return None if None in parts or is_captured else found


def _renumbered(term: n.Term, number: n.Term) -> n.Term:
    if isinstance(term, n.Rollout):
        return replace(term, index=n.ZERO) if term.index == number else term
    is_whole = isinstance(term, n.Expect | n.Prompt) or not term.children
    return term if is_whole else term.map(lambda child: _renumbered(child, number))
