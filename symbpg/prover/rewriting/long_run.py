"""The rules for the stationary distribution d and the deviation matrix D, where K is one step under their policy."""

from symbpg.prover.forms.atoms import Atom, policy_label
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.kinds import Kind
from symbpg.prover.forms.monomials import Polynomial, of_scalar
from symbpg.prover.rewriting.rules import Network
from symbpg.terms.affine import Affine


def _follows(kernel: Atom, owner: Atom) -> bool:
    return not kernel.passage and kernel.label == policy_label(owner.policy)


def balance(network: Network, context: Context) -> Polynomial | None:
    """d·Kⁿ = d."""
    for share, kernel in network.joints(Kind.STATIONARY, Kind.KERNEL):
        if _follows(kernel, share):
            return [
                network.monomial.without(share, kernel, *share.args).with_atoms(share._replace(args=kernel.args[1:2]))
            ]
    return None


def centred_deviation(network: Network, context: Context) -> Polynomial | None:
    """D·1 = 0 and d·D = 0."""
    is_summed = any(network.is_loose(atom.end) for atom in network.atoms(Kind.DEVIATION))
    is_averaged = any(share.policy == other.policy for share, other in network.joints(Kind.STATIONARY, Kind.DEVIATION))
    return [] if is_summed or is_averaged else None


def poisson_equation(network: Network, context: Context) -> Polynomial | None:
    """Kⁿ·D = D·Kⁿ = D - Σ_{j<n} Kʲ + n·1·d."""
    for first, second in (*network.joints(Kind.KERNEL, Kind.DEVIATION), *network.joints(Kind.DEVIATION, Kind.KERNEL)):
        kernel, deviation = (first, second) if first.kind is Kind.KERNEL else (second, first)
        if _follows(kernel, deviation):
            x, joint, y, length = first.state, first.end, second.end, kernel.length
            rest = network.monomial.without(first, second, joint)
            steps = Affine.of(index := context.session.fresh("j"))
            return [
                rest.with_atoms(Atom(Kind.DEVIATION, deviation.policy, (x, y))),
                rest.with_atoms(kernel._replace(args=(x, y, steps)))
                .summed(index, steps, length - steps - 1)
                .scaled(-1),
                rest.with_atoms(Atom(Kind.STATIONARY, deviation.policy, (y,))).times(of_scalar(length)),
            ]
    return None
