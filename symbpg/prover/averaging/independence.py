"""A function of a group may ignore one rollout, which can then be averaged alone.

In E[S_i·|Σ_n R_n - R_i|], the absolute value equals |Σ_{n≠i} R_n|. So rollout i can be averaged with the others held,
and its sum of scores S_i has mean 0.
"""

from collections.abc import Iterable, Iterator

from symbpg.prover.averaging.episodes import Randomness, average
from symbpg.prover.averaging.exchange import told_apart
from symbpg.prover.forms.atoms import DefinedAtom
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.definitions import value_of
from symbpg.prover.forms.items import FOREVER, Atom, Item, Path, Span, is_group
from symbpg.prover.forms.monomials import Monomial, Polynomial, negated
from symbpg.prover.rewriting.refinement import settle
from symbpg.prover.rewriting.simplification import simplify
from symbpg.terms.affine import Affine


def without_what_vanishes_alone(monomial: Monomial, each_rollout: Randomness, context: Context) -> Polynomial:
    """The cases of it, by which of its rollouts are the same, that may have a mean other than 0."""
    if _vanishes_alone(monomial, each_rollout, context):
        return []
    cases = [case for case, _ in told_apart(monomial, each_rollout.source.name, "rollout", context)]
    kept = [case for case in cases if not cases[1:] or not _vanishes_alone(case, each_rollout, context)]
    return [monomial] if len(kept) == len(cases) else [tidied for case in kept for tidied in context.tidy(case)]


def _vanishes_alone(monomial: Monomial, each_rollout: Randomness, context: Context) -> bool:
    """Whether its mean over one rollout, with the others held, is 0.

    The rollout's number must differ from every other that is read. Otherwise E[S_i·R_n·|…|] would vanish at n = i too.
    """
    name, there = each_rollout.source.name, context.given(monomial.region)
    numbers = monomial.rollouts(name)
    for number in numbers:
        path = Path(name, number)
        is_endless = any(isinstance(r, Span) and r.path == path and r.high == FOREVER for r in monomial.reads())
        is_apart = all(there.excludes([other - number, number - other]) for other in numbers if other != number)
        if is_endless or not is_apart or not _groups_ignore(monomial, name, number, context):
            continue
        if not any(simplify([weighted], context) for weighted in average(monomial, path, each_rollout, context)):
            context.session.use("one_rollout_alone")
            return True
    return False


def _groups_ignore(monomial: Monomial, name: str, number: Affine, context: Context) -> bool:
    """Whether each function of the whole group in it equals its own terms that read only other rollouts."""
    there = context.given(monomial.region)
    for whole in _group_functions(monomial.factors):
        if (value := value_of(whole, there)) is None:
            return False
        others = [case for term in value for case in _apart(term, name, number, there)]
        if settle(value + negated(others), there) or not all(_groups_ignore(m, name, number, there) for m in others):
            return False
    return True


def _group_functions(items: Iterable[Item]) -> Iterator[Atom]:
    for item in items:
        if isinstance(item, Atom) and any(map(is_group, item.leaves)):
            yield from [item] if isinstance(item, DefinedAtom) else _group_functions(item.args)


def _apart(monomial: Monomial, name: str, number: Affine, context: Context) -> Polynomial:
    cases = [monomial]
    for other in monomial.rollouts(name):
        sides = (case.within([gap - 1]) for case in cases for gap in (other - number, number - other))
        cases = [case for case in sides if not context.excludes(case.region)]
    return cases
