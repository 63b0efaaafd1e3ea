"""From the relations of `where`, with their quantifiers, to hypotheses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symbpg.errors import NotationError
from symbpg.notation import Eq, Policy, stop_gradient, variables
from symbpg.notation.printing import source
from symbpg.terms import nodes as n
from symbpg.terms.lowering.quantities import policy
from symbpg.terms.lowering.ranges import PROMPTS, ROLLOUTS, IndexUse, before_horizon, narrow
from symbpg.terms.lowering.surroundings import free_symbol
from symbpg.terms.lowering.translator import Translator
from symbpg.terms.lowering.where import Assumption
from symbpg.terms.properties import depends_on_theta
from symbpg.terms.statement import Hypothesis


def translate(assumption: Assumption, translator: Translator) -> tuple[Hypothesis, list[IndexUse]]:
    """The hypothesis with the default range of its indices, and the uses that may narrow that range."""
    if any(isinstance(side, Policy) for side in assumption.relation.args):
        assumption = _entry_by_entry(assumption, translator)
    elif assumption.every_theta and assumption.relation.has(stop_gradient):
        raise NotationError(f"{source(assumption.relation)} is to hold for every θ, so write it without stop_gradient")
    bound: dict[Any, n.Variable] = {}
    for symbol in (symbol for symbol in assumption.variables if symbol in assumption.relation.free_symbols):
        like = free_symbol(symbol)
        assert isinstance(like, n.Variable)
        bound[symbol] = type(like)(translator.unused(like.name, *bound.values()))
    names = translator.free_names | {variable.name for variable in bound.values()}
    inner = replace(translator, free_names=names, bound=bound, uses=[])
    condition = inner.event(assumption.relation, assumption.relation)
    if condition.is_random and not assumption.every_episode and (assumption.variables or assumption.every_theta):
        raise NotationError(f"{source(assumption.relation)} is random: for every episode, write Always(...)")
    own = [use for use in inner.uses if not use.variables.isdisjoint(bound.values())]
    translator.uses += [use for use in inner.uses if use not in own]
    region = [limit for symbol, index in bound.items() for limit in default_range(symbol, index, translator.infinite)]
    every_episode = assumption.every_episode and condition.is_random
    return Hypothesis(condition, tuple(bound.values()), tuple(region), assumption.every_theta, every_episode), own


def _entry_by_entry(assumption: Assumption, translator: Translator) -> Assumption:
    """Two policies that both depend on θ are equal for every θ, and others at the present θ."""
    relation = assumption.relation
    if relation.rel_op != "==" or not all(isinstance(side, Policy) for side in relation.args):
        raise NotationError(f"in {source(relation)}, a policy can only be equal to another policy")
    action, state = (variables.fresh(variable, relation) for variable in (variables.u, variables.x))
    sides = sorted(relation.args, key=lambda side: (side.formula is not None, side.name != n.PI.name))
    both_move = all(depends_on_theta(policy(replace(translator, uses=[]), side)) for side in sides)
    entries = Eq(*(side(action, state) for side in sides))
    return Assumption(entries, (*assumption.variables, action, state), assumption.every_theta or both_move)


def default_range(symbol: Any, index: n.Term, infinite: bool) -> tuple[n.Indicator, ...]:
    if isinstance(symbol, variables.RolloutSymbol | variables.PromptSymbol):
        return (ROLLOUTS if isinstance(symbol, variables.RolloutSymbol) else PROMPTS).bounds(index, infinite)
    return before_horizon("times").bounds(index, infinite) if isinstance(symbol, variables.IndexSymbol) else ()


def narrowed(hypothesis: Hypothesis, uses: Sequence[IndexUse], claims_region: Sequence[n.Indicator]) -> Hypothesis:
    """With its indices narrowed, as a claim's are, by the variables that they index."""
    if not uses:
        return hypothesis
    region = narrow([*claims_region, *hypothesis.region], uses)
    return replace(hypothesis, region=region[len(claims_region) :])
