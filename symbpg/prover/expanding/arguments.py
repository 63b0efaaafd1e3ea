"""Terms as the arguments of atoms.

In f(s[t], Min(k, t), r[0] + 1), the first becomes a `Read`, the second an index expression in each of two cases, and
the third an atom that names the polynomial r[0] + 1.
"""

from collections.abc import Sequence

from symbpg.errors import UnsupportedError
from symbpg.prover.averaging.episodes import read
from symbpg.prover.expanding.indices import combinations, members, time_of
from symbpg.prover.forms.atoms import EntryAtom, history
from symbpg.prover.forms.context import Context, Expand
from symbpg.prover.forms.items import DIRECTION, Item, Sort, Span, Variable
from symbpg.prover.forms.monomials import Polynomial
from symbpg.prover.forms.scalars import is_scalar
from symbpg.prover.functions.naming import as_index, by_cases, name
from symbpg.prover.hypotheses.proportions import canonical
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine, Constraints, is_index

SORTS = {n.Sort.STATE: Sort.STATE, n.Sort.ACTION: Sort.ACTION, n.Sort.REAL: Sort.REWARD, n.Sort.DIRECTION: Sort.AXIS}


def is_nonlinear(term: n.Term) -> bool:
    """Whether it is more than a product of powers of its parts, so that its arguments get names."""
    match term:
        case n.Power(base, n.Number(exponent)) if exponent.denominator == 1:
            return exponent < 0 and not isinstance(base, n.Quantity) and not is_scalar(base)
        case n.Power(base, exponent):
            return not is_scalar(base) or exponent.is_random
        case n.FunctionValue(arguments=arguments):
            return any(part.sort is n.Sort.REAL and not is_index(part) for part in arguments)
        case n.Indicator() | n.Extremum():
            return any(part.sort is n.Sort.REAL and not is_index(part) for part in term.children)
    return isinstance(term, n.Log | n.Exp | n.Asin | n.Binomial | n.Branch | n.Greatest | n.GreatestOver)


def argument(term: n.Term, context: Context, expand: Expand) -> Polynomial:
    """The argument of a nonlinear function."""
    return canonical(term, expand(term, context), context)


def items(terms: Sequence[n.Term], context: Context, expand: Expand) -> list[tuple[Constraints, tuple[Item, ...]]]:
    """Case by case."""
    return combinations([item(term, context, expand) for term in terms], context)


def item(term: n.Term, context: Context, expand: Expand) -> Sequence[tuple[Constraints, Item]]:
    path, session = context.path, context.session
    match term:
        case n.StateVariable(label) | n.ActionVariable(label) | n.Axis(label):
            return [((), context.variables.get(label, Variable(label, SORTS[term.sort])))]
        case n.Label(kind, number):
            return [((), Variable(number, SORTS[kind]))]
        case n.Direction():
            return [((), DIRECTION)]
        case n.Entry():
            return [(known, EntryAtom(*pair)) for known, pair in items(term.children, context, expand)]
        case n.History(time):
            start = read(path, Sort.STATE, Affine(), session)
            return [(known, history(start, Span(path, Affine(), end))) for known, end in time_of(time, context)]
        case n.EpisodeVariable(time):
            return [(known, read(path, SORTS[term.sort], value, session)) for known, value in time_of(time, context)]
        case n.Rollout(body=body) | n.Prompt(body=body):
            places = members(term, context)
            return [(known + more, each) for known, there in places for more, each in item(body, there, expand)]
    if is_index(term):
        return time_of(term, context)
    if term.sort is not n.Sort.REAL:
        raise UnsupportedError(f"a {term.sort.value} is no argument")
    parts = by_cases(argument(term, context, expand), context)
    return [(tuple(cell), as_index(case) or name(case, context.given(cell))) for cell, case in parts]
