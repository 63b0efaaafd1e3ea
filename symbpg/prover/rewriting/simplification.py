"""Applying the rules until none applies.

Σ_{x,y} p0(x)·K⁰(x, y) goes by `empty_kernel` to Σ_{x,y} p0(x)·1[x = y], by `substitute_equals` to Σ_x p0(x), and by
`total_probability` to 1. The first rule in `RULES` that applies is always the one used.
"""

from collections import Counter
from dataclasses import replace

from symbpg.prover.comparing.cancellation import leftovers
from symbpg.prover.forms.atoms import DefinedAtom, KernelAtom
from symbpg.prover.forms.components import components
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.definitions import value_of
from symbpg.prover.forms.items import Atom, Guard
from symbpg.prover.forms.monomials import Monomial, Polynomial, limits, of_atom
from symbpg.prover.rewriting import implied_signs, long_run, roots, rules, terminal, vectors
from symbpg.prover.rewriting.graph import FactorGraph, Rule
from symbpg.terms.affine import Affine


def simplify(polynomial: Polynomial, context: Context) -> Polynomial:
    pending = [tidied for monomial in reversed(polynomial) for tidied in context.tidy(monomial)]
    finished = []
    while pending:
        graph = FactorGraph(monomial := pending.pop())
        context.session.spend(2 + len(monomial.factors) // 2)
        for rule in RULES:
            if (result := rule(graph, context)) is not None:
                context.session.use(rule.__name__)
                pending += [tidied for part in result for tidied in context.tidy(part)] if result[1:] else result
                break
        else:
            finished.append(monomial)
    return finished


def cancel_divisor(graph: FactorGraph, context: Context) -> Polynomial | None:
    """X·D/D = X, where D is a part of the monomial with bound names of its own, and the divisor is not sealed."""
    monomial = graph.monomial
    for divisor in graph.atoms(DefinedAtom):
        if monomial.factors[divisor] > -1 or divisor.guard is Guard.SEALED:
            continue
        if len(context.session.definitions[divisor.number].body) > 1:
            continue
        outside, parts = components(monomial, context, boundary=[*divisor.leaves, *divisor.index_names])
        there = context.given(outside.region)
        match simplify([_without_idle_kernels(term, there) for term in value_of(divisor, there) or []], there):
            case [value]:
                if (rest := _divided(outside, parts, value, there)) is not None:
                    return [rest.with_atoms(divisor)]
    return None


def _without_idle_kernels(monomial: Monomial, context: Context) -> Monomial:
    for atom in monomial.factors:
        if isinstance(atom, KernelAtom) and context.implies(-atom.length):
            monomial = emptied(monomial, atom)
    return monomial


def emptied(monomial: Monomial, kernel: KernelAtom) -> Monomial:
    """The monomial with this kernel's length written as 0."""
    empty = replace(kernel, length=Affine())
    return monomial.without(kernel).with_factors([(empty, monomial.factors[kernel])])


def _divided(outside: Monomial, parts: Polynomial, value: Monomial, context: Context) -> Monomial | None:
    """The product of `outside` and `parts`, without one of its factors that equals `value`."""
    options = [(part, outside, [other for other in parts if other is not part]) for part in parts]
    if not value.variables and not value.sums:
        whole_factors = [atom for atom, exponent in outside.factors.items() if exponent >= 1]
        options = [(of_atom(atom), outside.lowered(atom), parts) for atom in whole_factors]
    for part, rest, others in options:
        if _kinds(part) != _kinds(value) or not _has_terms(part, context):
            continue
        if not leftovers([part, value.scaled(-1)], context):
            for other in others:
                rest = rest.times(other)
            return rest
    return None


def _kinds(monomial: Monomial) -> Counter[type[Atom]]:
    return Counter(map(type, monomial.factors))


def _has_terms(part: Monomial, context: Context) -> bool:
    """Σ_{k=1}^{T-1} 1/D with D = Σ_{k=1}^{T-1} 1 is 0 at T = 1, and not D/D: an empty sum evaluates no divisor."""
    if len(part.sums) != 1:
        return not part.sums
    lows, highs = limits(part, part.sums[0])
    are_all_limits = len(lows) + len(highs) == len(part.region)
    return are_all_limits and all(context.implies(high - low) for low in lows for high in highs)


RULES: tuple[Rule, ...] = (
    rules.substitute_equals,
    rules.empty_kernel,
    rules.marginalise,
    rules.zero_mean_score,
    rules.moving_action,
    rules.total_probability,
    rules.chapman_kolmogorov,
    rules.fold_step,
    terminal.nothing_after_the_end,
    terminal.ended_episode,
    terminal.absorption,
    terminal.stay_at_the_end,
    implied_signs.implied_signs,
    rules.one_start_state,
    long_run.balance,
    long_run.centred_deviation,
    long_run.poisson_equation,
    vectors.orthonormal_axes,
    vectors.contract,
    roots.proper_roots,
    roots.merged_powers,
    cancel_divisor,
)
