"""Index terms, and what depends on them, case by case.

Min(t + 3, T) is t + 3 where T - t - 3 ≥ 0, and T elsewhere. Each function here returns such cases: a list of pairs of
the constraints and the value.
"""

import itertools
from collections.abc import Sequence
from functools import reduce
from typing import TypeVar

from symbpg.errors import UnsupportedError
from symbpg.prover.averaging.episodes import TO_THE_END, Randomness
from symbpg.prover.forms.atoms import PolicyName
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import FOREVER
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine, Constraints, cases

Choice = TypeVar("Choice")

START = n.State(n.ZERO)


def times(terms: Sequence[n.Term], context: Context) -> list[tuple[Constraints, tuple[Affine, ...]]]:
    """The values of index terms, case by case."""
    return combinations([time_of(term, context) for term in terms], context)


def time_of(term: n.Term, context: Context) -> list[tuple[Constraints, Affine]]:
    if isinstance(term, n.Infinity):
        return [((), FOREVER)]
    context.session.spend(2 ** sum(len(part.children) - 1 for part in term.walk() if isinstance(part, n.Extremum)))
    names = context.indices
    return [(tuple(c.substitute(names) for c in known), value.substitute(names)) for known, value in cases(term)]


def combinations(
    choices: Sequence[Sequence[tuple[Constraints, Choice]]], context: Context
) -> list[tuple[Constraints, tuple[Choice, ...]]]:
    combined: list[tuple[Constraints, tuple[Choice, ...]]] = [((), ())]
    for options in choices:
        combined = [
            (known + more, (*chosen, option))
            for (known, chosen), (more, option) in itertools.product(combined, options)
            if not more or not context.excludes(known + more)
        ]
    return combined


def members(term: n.Rollout | n.Prompt, context: Context) -> list[tuple[Constraints, Context]]:
    """The places at which its body is read."""
    here = context.path
    paths = [
        (known, here._replace(prompt=number) if isinstance(term, n.Prompt) else here._replace(rollout=number))
        for known, number in time_of(term.index, context)
    ]
    return [(known, context.given(known)._replace(path=path)) for known, path in paths if not context.excludes(known)]


def draws(mean: n.Expect, context: Context) -> list[tuple[Constraints, Randomness]]:
    """What the mean draws, case by case. A history that is given is held, and the rest is conditioned on later."""
    nothing, law = Randomness(policy_name(mean.policy, context), context.path), mean.law
    if isinstance(law, n.Redraw):
        choices = [_redrawn(item, nothing, context) for item in law.over]
        return [(known, reduce(Randomness.together_with, parts)) for known, parts in combinations(choices, context)]
    if law.prefix is None and START not in law.given:
        return [((), nothing._replace(start=True, spans=TO_THE_END))]
    ends = times([n.ZERO if law.prefix is None else law.prefix.time], context)
    if (mean.draws_group or mean.draws_batch) and any(end != Affine() for _, (end,) in ends):
        raise UnsupportedError("the rules do not cover a group that is given a history")
    return [(known, nothing._replace(spans=((end, FOREVER),))) for known, (end,) in ends]


def policy_name(policy: n.Policy, context: Context, *, of_derivative: bool = False) -> PolicyName:
    """A name cannot stand for a policy that changes from one term of a sum to the next."""
    if policy.formula is not None and context.binds_any(policy.free_variables):
        raise UnsupportedError(f"the formula of {policy.name} reads a variable that is bound outside it")
    return context.session.policies.name(policy, of_derivative=of_derivative)


def _redrawn(item: n.Term, nothing: Randomness, context: Context) -> list[tuple[Constraints, Randomness]]:
    options: list[tuple[Constraints, Randomness]] = []
    for known, (time, *rest) in times(item.children, context):
        if isinstance(item, n.Action):
            options.append((known, nothing._replace(actions=(time,))))
        elif isinstance(item, n.State):
            options.append(((*known, -time), nothing._replace(start=True)))
            options.append(((*known, time - 1), nothing._replace(outcomes=(time - 1,))))
        elif rest[0] == FOREVER:
            options.append((known, nothing._replace(spans=((time, FOREVER),))))
        else:
            options.append(((*known, rest[0] - time - 1), nothing._replace(spans=((time, rest[0]),))))
            options.append(((*known, time - rest[0]), nothing))
    return options
