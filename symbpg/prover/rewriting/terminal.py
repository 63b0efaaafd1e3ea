"""The rules for terminal states, which absorb, pay 0, are never a start, and have every policy uniform."""

import itertools
from collections.abc import Iterator

from symbpg.prover.forms.atoms import PI, Atom, Item, Label, Read, collect, policy_label, same
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.kinds import LINKS, Kind
from symbpg.prover.forms.monomials import Polynomial
from symbpg.prover.rewriting.rules import Network


def _aftermaths(network: Network) -> Iterator[tuple[Item, set[Item]]]:
    """Each state that must be terminal, with the states reached from it. They all equal it, or the monomial is 0."""
    for atom in network.atoms(Kind.TERMINAL):
        (end,) = atom.args
        links = network.multipliers(*LINKS)
        reached = {end}
        while further := {link.end for link in links if link.state in reached} - reached:
            reached |= further
        yield end, reached


def nothing_after_the_end(network: Network, context: Context) -> Polynomial | None:
    """In a terminal state, the start probability, the optimal value, the slopes of policies and the reward are 0."""
    for _, reached in _aftermaths(network):
        paid = {atom.args[0] for atom in network.multipliers(Kind.REWARD)}
        zeros = network.multipliers(Kind.START, Kind.OPTIMAL)
        zeros += [atom for atom in network.multipliers(Kind.POLICY) if atom.is_slope]
        zeros += [atom for atom in network.multipliers(Kind.OUTCOME) if atom.args[3] in paid]
        if any(atom.state in reached for atom in zeros):
            return []
    return None


def ended_episode(network: Network, context: Context) -> Polynomial | None:
    """The same on an episode that can happen: once it is done it stays so, with no rewards and no scores."""
    ends = [atom for atom in network.atoms(Kind.TERMINAL) if isinstance(atom.args[0], Read)]
    if not ends or not context.session.episodes_are_possible:
        return None
    there = context.given(network.monomial.region)
    later = [*ends, *network.multipliers(Kind.REWARD), *(a for a in network.multipliers(Kind.POLICY) if a.is_slope)]
    for end, atom in itertools.product(ends, later):
        match end.args[0], atom.args[0]:
            case Read(path, _, first), Read(other, _, time) if (
                atom != end and path == other and there.implies(time - first)
            ):
                return [network.monomial.without(atom)] if atom in ends else []
    return None


def absorption(network: Network, context: Context) -> Polynomial | None:
    """From a terminal state x, a transition or a kernel of policies leads to x."""
    for _, reached in _aftermaths(network):
        for link in network.multipliers(Kind.TRANSITION, Kind.KERNEL):
            is_certain = link.kind is Kind.TRANSITION or (not link.passage and _is_uniform(link.label))
            if link.state in reached and is_certain:
                return [network.monomial.without(link).with_atoms(same(*link.args[:2]))]
    return None


def stay_at_the_end(network: Network, context: Context) -> Polynomial | None:
    """What reads a state reached from a terminal x may read x instead, and all policies agree there."""
    for end, reached in _aftermaths(network):
        factors = collect((_at_the_end(atom, end, reached), n) for atom, n in network.monomial.factors.items())
        if factors != network.monomial.factors:
            return [network.monomial._replace(factors=factors)]
    return None


def _at_the_end(atom: Atom, end: Item, reached: set[Item]) -> Atom:
    if atom.kind is Kind.POLICY:
        return Atom(atom.kind, PI, atom.args) if atom.state in reached and atom.is_probability else atom
    if atom.kind is Kind.KERNEL and atom.state in reached and _is_uniform(atom.label):
        return atom._replace(name=policy_label(PI))
    if atom.kind in LINKS or atom.kind is Kind.SAME:
        return atom
    return atom._replace(args=tuple(end if item in reached else item for item in atom.args))


def _is_uniform(label: Label) -> bool:
    """Whether, in a terminal state, it is the uniform distribution."""
    are_policies = all(atom.is_probability for atom, _ in label)
    return are_policies and sum(exponent for _, exponent in label) == 1
