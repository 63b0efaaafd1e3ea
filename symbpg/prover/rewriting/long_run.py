"""The rules for the stationary distribution d and the deviation matrix D, where K is one step under their policy.

The relative value is h = D·r. So K·h = (D - I + 1·d)·r = h - r + d·r, which is Poisson's equation.
"""

from dataclasses import replace

from symbpg.prover.forms.atoms import DeviationAtom, KernelAtom, PolicyName, StationaryAtom, policy_weight
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.monomials import Polynomial, of_scalar
from symbpg.prover.rewriting.graph import FactorGraph
from symbpg.terms.affine import Affine


def _follows(steps: KernelAtom, policy: PolicyName) -> bool:
    """A step under μ does not leave π's stationary distribution as it is."""
    return steps.passage is None and steps.step_weight == policy_weight(policy)


def balance(graph: FactorGraph, context: Context) -> Polynomial | None:
    """d·Kⁿ = d."""
    for d, steps in graph.matrix_products(StationaryAtom, KernelAtom):
        if _follows(steps, d.policy):
            return [graph.monomial.without(d, steps, d.state).with_atoms(replace(d, state=steps.next_state))]
    return None


def centred_deviation(graph: FactorGraph, context: Context) -> Polynomial | None:
    """D·1 = 0 and d·D = 0."""
    is_summed = any(graph.is_loose(atom.next_state) for atom in graph.atoms(DeviationAtom))
    is_averaged = any(d.policy == other.policy for d, other in graph.matrix_products(StationaryAtom, DeviationAtom))
    return [] if is_summed or is_averaged else None


def poisson_equation(graph: FactorGraph, context: Context) -> Polynomial | None:
    """Kⁿ·D = D·Kⁿ = D - Σ_{j<n} Kʲ + n·1·d."""
    products = [
        *((k, d, k.state, k.next_state, d.next_state) for k, d in graph.matrix_products(KernelAtom, DeviationAtom)),
        *((k, d, d.state, d.next_state, k.next_state) for d, k in graph.matrix_products(DeviationAtom, KernelAtom)),
    ]
    for steps, deviation, x, middle, y in products:
        if _follows(steps, deviation.policy):
            rest = graph.monomial.without(steps, deviation, middle)
            j = Affine.of(index := context.session.fresh("j"))
            shorter = replace(steps, state=x, next_state=y, length=j)
            return [
                rest.with_atoms(DeviationAtom(deviation.policy, x, y)),
                rest.with_atoms(shorter).summed(index, j, steps.length - j - 1).scaled(-1),
                rest.with_atoms(StationaryAtom(deviation.policy, y)).times(of_scalar(steps.length)),
            ]
    return None
