"""The rules for terminal states, which absorb, pay 0, are never a start, and have every policy uniform.

terminal(x)·Σ_y P(y|x, u)·f(y) is terminal(x)·f(x), by `absorption`. With the reward in place of f it is 0.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from symbpg.prover.forms.atoms import (
    PI,
    KernelAtom,
    LinkAtom,
    OptimalValueAtom,
    OutcomeAtom,
    PolicyAtom,
    RewardAtom,
    SameAtom,
    StartAtom,
    StepWeight,
    TerminalAtom,
    TransitionAtom,
    collect,
    is_probability,
    policy_weight,
)
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import Atom, Item, Read
from symbpg.prover.forms.monomials import Polynomial
from symbpg.prover.rewriting.graph import FactorGraph


def _terminal_states(graph: FactorGraph) -> Iterator[tuple[Item, set[Item]]]:
    """Each state that must be terminal, with the states reached from it. They all equal it, or the monomial is 0.

    Only a multiplier leads on. In terminal(x)/P(y|x, u) nothing says that y is x.
    """
    for atom in graph.atoms(TerminalAtom):
        links = [link for link, n in graph.monomial.factors.items() if isinstance(link, LinkAtom) and n > 0]
        reached = {atom.state}
        while further := {link.next_state for link in links if link.state in reached} - reached:
            reached |= further
        yield atom.state, reached


def _policy_derivatives(graph: FactorGraph) -> list[PolicyAtom]:
    return [atom for atom in graph.multipliers(PolicyAtom) if atom.directions]


def nothing_after_the_end(graph: FactorGraph, context: Context) -> Polynomial | None:
    """In a terminal state, the start probability, the optimal value, a policy's derivatives and the reward are 0."""
    for _, reached in _terminal_states(graph):
        paid = {atom.reward for atom in graph.multipliers(RewardAtom)}
        zeros: list[StartAtom | OptimalValueAtom | PolicyAtom | OutcomeAtom] = [
            *graph.multipliers(StartAtom),
            *graph.multipliers(OptimalValueAtom),
            *_policy_derivatives(graph),
            *(atom for atom in graph.multipliers(OutcomeAtom) if atom.reward in paid),
        ]
        if any(atom.state in reached for atom in zeros):
            return []
    return None


def ended_episode(graph: FactorGraph, context: Context) -> Polynomial | None:
    """The same on an episode that can happen: once it is done it stays so, with no rewards and no scores.

    `over=` can redraw s[1] as a terminal state and keep r[1], so done(1)·r[1] = 0 fails inside such a mean.
    """
    ends = [atom for atom in graph.atoms(TerminalAtom) if isinstance(atom.state, Read)]
    if not ends or not context.session.episodes_are_possible:
        return None
    there = context.given(graph.monomial.region)
    later: list[tuple[Atom, Item]] = [
        *((atom, atom.state) for atom in ends),
        *((atom, atom.reward) for atom in graph.multipliers(RewardAtom)),
        *((atom, atom.state) for atom in _policy_derivatives(graph)),
    ]
    for end, (atom, place) in itertools.product(ends, later):
        match end.state, place:
            case Read(path, _, first), Read(other, _, time) if atom != end and path == other:
                if there.implies(time - first):
                    return [graph.monomial.without(atom)] if atom in ends else []
    return None


def absorption(graph: FactorGraph, context: Context) -> Polynomial | None:
    """From a terminal state x, a transition or a kernel of policies leads to x."""
    for _, reached in _terminal_states(graph):
        kernels = (k for k in graph.multipliers(KernelAtom) if k.passage is None and _is_uniform(k.step_weight))
        for link in (*graph.multipliers(TransitionAtom), *kernels):
            if link.state in reached:
                return [graph.monomial.without(link).with_atoms(SameAtom(link.state, link.next_state))]
    return None


def stay_at_the_end(graph: FactorGraph, context: Context) -> Polynomial | None:
    """What reads a state reached from a terminal x may read x instead, and all policies agree there."""
    for end, reached in _terminal_states(graph):
        factors = collect((_at_the_end(atom, end, reached), n) for atom, n in graph.monomial.factors.items())
        if factors != graph.monomial.factors:
            return [graph.monomial._replace(factors=factors)]
    return None


def _at_the_end(atom: Atom, end: Item, reached: set[Item]) -> Atom:
    """The links stay, since they are why the states are equal: Σ_y P(y|x, u) is not Σ_y P(x|x, u)."""
    if isinstance(atom, PolicyAtom):
        return PolicyAtom(PI, atom.state, atom.action) if atom.state in reached and not atom.directions else atom
    if isinstance(atom, KernelAtom) and atom.state in reached and _is_uniform(atom.step_weight):
        return replace(atom, step_weight=policy_weight(PI))
    if isinstance(atom, LinkAtom | SameAtom):
        return atom
    return atom.with_args([end if item in reached else item for item in atom.args])


def _is_uniform(weight: StepWeight) -> bool:
    """Whether, in a terminal state, it is the uniform distribution. π²/μ is, but π² sums to less than 1."""
    return all(is_probability(atom) for atom, _ in weight) and sum(exponent for _, exponent in weight) == 1
