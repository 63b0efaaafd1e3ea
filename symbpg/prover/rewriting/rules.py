"""The rules of probability. Each returns what the monomial equals, or None if its side condition fails.

  Σ_{x,u,y,r} p0(x)·∇π(u|x)·P(y, r|x, u)·b(x)         the mean of a score times a baseline
= Σ_{x,u,y} p0(x)·∇π(u|x)·P(y|x, u)·b(x)              marginalise
= Σ_{x,u} p0(x)·∇π(u|x)·b(x)                          total_probability
= 0                                                   zero_mean_score
"""

from dataclasses import replace

from symbpg.notation.restrictions import Restriction
from symbpg.prover.forms.atoms import (
    DefinedAtom,
    HistoryAtom,
    KernelAtom,
    OutcomeAtom,
    PolicyAtom,
    SameAtom,
    StartAtom,
    StationaryAtom,
    StepWeight,
    TransitionAtom,
    acting_policy,
    at_step,
    collect,
    history,
    policy_weight,
)
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.items import FOREVER, Atom, Guard, Item, Read, Sort, Variable, is_label
from symbpg.prover.forms.monomials import Monomial, Polynomial
from symbpg.prover.rewriting.graph import FactorGraph
from symbpg.terms.affine import Affine


def substitute_equals(graph: FactorGraph, context: Context) -> Polynomial | None:
    """Σ_x 1[x = y]·f(x) = f(y), and 1[x = y]·f(x) = 1[x = y]·f(y)."""
    monomial = graph.monomial
    for atom in graph.atoms(SameAtom):
        # The one to keep comes first: a free item before a bound one, and a numbered state before any other.
        kept, dropped = sorted(atom.args, key=lambda item: (item in monomial.variables, not is_label(item), repr(item)))
        rest = monomial.without(atom)
        if kept == dropped:
            return [rest]
        if is_label(kept) and is_label(dropped):
            return []
        if isinstance(kept, Variable | Read) and isinstance(dropped, Variable | Read):
            if dropped in monomial.variables:
                return [rest.without(dropped).replaced({dropped: kept})]
            if dropped in rest.leaves() or atom.first != kept:
                return [rest.replaced({dropped: kept}).with_atoms(SameAtom(kept, dropped))]
    return None


def zero_mean_score(graph: FactorGraph, context: Context) -> Polynomial | None:
    """Σ_u ∇ⁿπ(u|x) = 0 for n ≥ 1, if nothing else reads u. Otherwise it would give E[score(t)·r[t]] = 0."""
    return [] if any(atom.directions and graph.is_loose(atom.action) for atom in graph.atoms(PolicyAtom)) else None


def moving_action(graph: FactorGraph, context: Context) -> Polynomial | None:
    """A divisor π(u|x) may cancel beside a first derivative of it, since a probability that is 0 is at its minimum.

    A second derivative will not do: π = θ² has one at θ = 0, so Σ_u π·∇²π/π over the possible actions is not 0.
    """
    monomial = graph.monomial
    for derivative in graph.multipliers(PolicyAtom):
        if len(derivative.directions) == 1:
            plain = replace(derivative, directions=())
            if (divisor := plain.with_guard(Guard.SEALED)) in monomial.factors:
                return [monomial.without(divisor).with_factors([(plain, monomial.factors[divisor])])]
    return None


def total_probability(graph: FactorGraph, context: Context) -> Polynomial | None:
    """A distribution sums to 1 over a variable that nothing else reads.

    A kernel is one only if its step weight is a policy. Otherwise this would give E[Π_t min(1, ρ_t)] = 1.
    """
    kernels = (k for k in graph.atoms(KernelAtom) if k.passage is None and acting_policy(k.step_weight) is not None)
    distributions: list[tuple[Atom, Item]] = [
        *((atom, atom.next_state) for atom in kernels),
        *((atom, atom.next_state) for atom in graph.atoms(TransitionAtom)),
        *((atom, atom.action) for atom in graph.atoms(PolicyAtom) if not atom.directions),
        *((atom, atom.state) for atom in graph.atoms(StartAtom)),
        *((atom, atom.state) for atom in graph.atoms(StationaryAtom)),
    ]
    return next(([graph.monomial.without(atom, drawn)] for atom, drawn in distributions if graph.is_loose(drawn)), None)


def marginalise(graph: FactorGraph, context: Context) -> Polynomial | None:
    """Σ_r P(y, r|x, u) = P(y|x, u) if nothing else reads r, and likewise for the passage of a kernel."""
    for outcome in graph.atoms(OutcomeAtom):
        if graph.is_loose(outcome.reward):
            transition = TransitionAtom(outcome.state, outcome.next_state, outcome.action)
            return [graph.monomial.without(outcome, outcome.reward).with_atoms(transition)]
    for steps in graph.atoms(KernelAtom):
        if steps.passage is not None and graph.is_loose(steps.passage):
            return [graph.monomial.without(steps, steps.passage).with_atoms(replace(steps, passage=None))]
    return None


def empty_kernel(graph: FactorGraph, context: Context) -> Polynomial | None:
    """K⁰(x, y) = 1[x = y], and its one passage is the empty one."""
    monomial = graph.monomial
    for steps in graph.multipliers(KernelAtom):
        if steps.length == Affine() and (steps.passage is None or steps.passage in monomial.variables):
            rest = monomial.without(steps).with_atoms(SameAtom(steps.state, steps.next_state))
            return [rest if steps.passage is None else rest.without(steps.passage).replaced({steps.passage: history()})]
    return None


def fold_step(graph: FactorGraph, context: Context) -> Polynomial | None:
    """Σ_{u,r} w·P(y, r|x, u) is the kernel of length 1 with the step weight w.

    Only histories may also read u and r, and only as a whole step. Otherwise the r of E[r[0]] would lose its sum.
    """
    transitions: list[TransitionAtom | OutcomeAtom] = [*graph.atoms(TransitionAtom), *graph.atoms(OutcomeAtom)]
    links = {link.action: link for link in transitions}
    for atom in graph.atoms(PolicyAtom):
        x, action = atom.state, atom.action
        if action not in graph.monomial.variables:
            continue
        own = [policy_weight(atom.policy)] if action in links and not atom.directions else []
        for weight in (*context.session.step_weights, *own):
            if (folded := _fold(graph.monomial, weight, x, action, links.get(action), context)) is not None:
                return [folded]
    return None


def _fold(
    monomial: Monomial,
    weight: StepWeight,
    x: Item,
    u: Item,
    link: TransitionAtom | OutcomeAtom | None,
    context: Context,
) -> Monomial | None:
    if link is None:
        # Σ_y P(y|x, u) = 1 puts back a transition that was summed away.
        end = context.session.variable(Sort.STATE)
        link = TransitionAtom(x, end, u)
        monomial = monomial.binding(end).with_atoms(link)
    y, r = link.next_state, link.reward if isinstance(link, OutcomeAtom) else context.session.variable(Sort.REWARD)
    step = collect([(link, 1), *((at_step(atom, x, y, u, r), exponent) for atom, exponent in weight)])
    if link.state != x or link not in step or any(monomial.factors.get(atom) != n for atom, n in step.items()):
        return None
    if isinstance(link, OutcomeAtom) and r not in monomial.variables:
        return None
    passage = context.session.variable(Sort.PASSAGE)
    rest = _joined(monomial.without(*step, u, r), (u, r, y), passage)
    if any(leaf in (u, r) for leaf in rest.leaves()):
        return None
    return rest.binding(passage).with_atoms(KernelAtom(weight, x, y, Affine() + 1, passage))


def _joined(monomial: Monomial, run: tuple[Item, ...], passage: Variable) -> Monomial:
    """Puts `passage` wherever a history has this run of pieces."""

    def join(atom: Atom) -> Atom:
        if run[0] not in atom.leaves:
            return atom
        args = tuple(join(item) if isinstance(item, Atom) else item for item in atom.args)
        for start in range(len(args) if isinstance(atom, HistoryAtom) else 0):
            if args[start : start + len(run)] == run:
                return history(*args[:start], passage, *args[start + len(run) :])
        return atom.with_args(args)

    return monomial._replace(factors=collect((join(atom), exponent) for atom, exponent in monomial.factors.items()))


def chapman_kolmogorov(graph: FactorGraph, context: Context) -> Polynomial | None:
    """Σ_y Kᵐ(x, y)·Kⁿ(y, z) = Kᵐ⁺ⁿ(x, z), if nothing else reads y, nor one passage without the other.

    The step weights must be equal, or a step under μ and then one under π would pass for two under μ.
    """
    for first, second in graph.matrix_products(KernelAtom, KernelAtom):
        halves = tuple(half.passage for half in (first, second) if half.passage is not None)
        if first.step_weight != second.step_weight or len(halves) == 1:
            continue
        length = FOREVER if second.length == FOREVER else first.length + second.length
        rest = graph.monomial.without(first, second, first.next_state)
        both = KernelAtom(first.step_weight, first.state, second.next_state, length)
        if not halves:
            return [rest.with_atoms(both)]
        rest = _joined(rest, halves, passage := context.session.variable(Sort.PASSAGE))
        if rest.variables.issuperset(halves) and not any(leaf in halves for leaf in rest.leaves()):
            return [rest.without(*halves).binding(passage).with_atoms(replace(both, passage=passage))]
    return None


def one_start_state(graph: FactorGraph, context: Context) -> Polynomial | None:
    """p0(x)·p0(y) = p0(x)·1[x = y], if the claim is restricted to one start state."""
    if Restriction.FIXED_START not in context.session.restrictions or not (starts := graph.multipliers(StartAtom)):
        return None
    if any(atom.guard is Guard.DOMINATED for atom in graph.atoms(DefinedAtom)):
        # Such a divisor cancels one weight only because a second remains. With one left, the sum over states of
        # Pr(s_1 = x)·Pr(s_1 = x)/Pr(s_1 = x) would count the states that cannot be reached.
        return None
    first = starts[0]
    if not starts[1:] and graph.monomial.factors[first] == 1:
        return None
    return [graph.monomial.without(*starts).with_atoms(first, *(SameAtom(first.state, atom.state) for atom in starts))]
