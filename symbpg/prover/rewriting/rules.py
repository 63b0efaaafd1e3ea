"""The rewriting rules. Each returns what the monomial equals, or None if its side condition fails."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeAlias

from symbpg.notation.restrictions import Restriction
from symbpg.prover.forms.atoms import (
    FOREVER,
    Atom,
    Item,
    Label,
    Read,
    Var,
    at_step,
    collect,
    history,
    is_stochastic,
    leaves,
    policy_label,
    same,
)
from symbpg.prover.forms.context import Context
from symbpg.prover.forms.kinds import Guard, Kind, Sort
from symbpg.prover.forms.monomials import Monomial, Polynomial
from symbpg.terms.affine import Affine


class Network:
    """A monomial, indexed by what reads each of its bound variables."""

    def __init__(self, monomial: Monomial) -> None:
        self.monomial = monomial
        self.by_kind: dict[Kind, list[Atom]] = {}
        self.uses: dict[Item, int] = defaultdict(int)
        for atom, exponent in monomial.factors.items():
            self.by_kind.setdefault(atom.kind, []).append(atom)
            for leaf in leaves(atom):
                if isinstance(leaf, Var) and leaf in monomial.variables:
                    self.uses[leaf] += 1 if exponent == 1 else 3

    def atoms(self, *kinds: Kind) -> list[Atom]:
        return [atom for kind in kinds for atom in self.by_kind.get(kind, ())]

    def multipliers(self, *kinds: Kind) -> list[Atom]:
        """The atoms that make the monomial 0 where they are 0."""
        return [atom for atom in self.atoms(*kinds) if self.monomial.factors[atom] > 0]

    def is_loose(self, item: Item) -> bool:
        """Whether it is a bound variable that one factor reads, once, and to the first power."""
        return self.uses[item] == 1

    def joints(self, first: Kind, second: Kind) -> Iterator[tuple[Atom, Atom]]:
        """Pairs of which one starts at the state where the other ends, and nothing else reads that state."""
        for before in self.atoms(first):
            end = before.end
            if self.uses[end] == 2:
                yield from ((before, after) for after in self.atoms(second) if after.state == end and after != before)


Rule: TypeAlias = Callable[[Network, Context], Polynomial | None]


def substitute_equals(network: Network, context: Context) -> Polynomial | None:
    """Σ_x 1[x = y]·f(x) = f(y), and 1[x = y]·f(x) = 1[x = y]·f(y)."""
    monomial = network.monomial
    for atom in network.atoms(Kind.SAME):
        first, second = sorted(
            atom.args, key=lambda item: (item in monomial.variables, not _is_label(item), repr(item))
        )
        rest = monomial.without(atom)
        if first == second:
            return [rest]
        if _is_label(first) and _is_label(second):
            return []
        if isinstance(first, Var | Read) and isinstance(second, Var | Read):
            if second in monomial.variables:
                return [rest.without(second).replaced({second: first})]
            if second in rest.leaves() or atom.args != (first, second):
                return [rest.replaced({second: first}).with_atoms(same(first, second))]
    return None


def _is_label(item: Item) -> bool:
    return isinstance(item, Var) and isinstance(item.name, int)


def zero_mean_score(network: Network, context: Context) -> Polynomial | None:
    """Σ_u ∂ⁿπ(u|x) = 0 for n >= 1, if nothing else reads u."""
    return [] if any(atom.is_slope and network.is_loose(atom.action) for atom in network.atoms(Kind.POLICY)) else None


def moving_action(network: Network, context: Context) -> Polynomial | None:
    """A divisor π(u|x) may cancel beside a first derivative of it, since a probability that is 0 is at its minimum.

    A second derivative will not do: π = θ² has one at θ = 0.
    """
    for slope in network.multipliers(Kind.POLICY):
        plain = slope._replace(args=slope.args[:2])
        if len(slope.args) == 3 and (divisor := plain._replace(guard=Guard.SEALED)) in network.monomial.factors:
            return [network.monomial.without(divisor).with_factors([(plain, network.monomial.factors[divisor])])]
    return None


def total_probability(network: Network, context: Context) -> Polynomial | None:
    """A distribution sums to 1 over a variable that nothing else reads."""
    for atom in network.atoms(Kind.KERNEL, Kind.TRANSITION, Kind.POLICY, Kind.START, Kind.STATIONARY):
        drawn = atom.action if atom.kind is Kind.POLICY else atom.end
        if not network.is_loose(drawn) or atom.is_slope:
            continue
        if atom.kind is not Kind.KERNEL or (not atom.passage and is_stochastic(atom.label)):
            return [network.monomial.without(atom, drawn)]
    return None


def marginalise(network: Network, context: Context) -> Polynomial | None:
    """Σ_r P(y, r|x, u) = P(y|x, u) if nothing else reads r, and likewise for the passage of a kernel."""
    for atom in network.atoms(Kind.OUTCOME, Kind.KERNEL):
        if len(atom.args) == 4 and network.is_loose(atom.args[3]):
            kind = Kind.TRANSITION if atom.kind is Kind.OUTCOME else Kind.KERNEL
            return [network.monomial.without(atom, atom.args[3]).with_atoms(Atom(kind, atom.name, atom.args[:3]))]
    return None


def empty_kernel(network: Network, context: Context) -> Polynomial | None:
    """No steps lead from x to x, by the empty passage."""
    for atom in network.multipliers(Kind.KERNEL):
        x, y, length, *passage = atom.args
        if length == Affine() and network.monomial.variables.issuperset(passage):
            rest = network.monomial.without(atom, *passage).with_atoms(same(x, y))
            return [rest.rewritten(lambda leaf: history() if leaf in passage else leaf)]  # noqa: B023
    return None


def fold_step(network: Network, context: Context) -> Polynomial | None:
    """Σ_{u,r} label·P(y, r|x, u) is a kernel of length 1, if only histories, as a whole step, also read u and r."""
    links = {atom.action: atom for atom in network.atoms(Kind.TRANSITION, Kind.OUTCOME)}
    for atom in network.atoms(Kind.POLICY):
        x, action = atom.state, atom.action
        if action not in network.monomial.variables:
            continue
        own = [policy_label(atom.policy)] if action in links and atom.is_probability else []
        for label in (*context.session.labels, *own):
            if (folded := _fold(network.monomial, label, x, action, links.get(action), context)) is not None:
                return [folded]
    return None


def _fold(monomial: Monomial, label: Label, x: Item, u: Item, link: Atom | None, context: Context) -> Monomial | None:
    if link is None:
        # Σ_y P(y|x, u) = 1 puts back a transition that was summed away.
        end = context.session.variable(Sort.STATE)
        link = Atom(Kind.TRANSITION, None, (x, end, u))
        monomial = monomial.binding(end).with_atoms(link)
    y, r = link.args[1], link.args[3] if link.kind is Kind.OUTCOME else context.session.variable(Sort.REWARD)
    step = collect([(link, 1), *((at_step(atom, x, y, u, r), exponent) for atom, exponent in label)])
    if link.args[0] != x or link not in step or any(monomial.factors.get(atom) != n for atom, n in step.items()):
        return None
    if link.kind is Kind.OUTCOME and r not in monomial.variables:
        return None
    passage = context.session.variable(Sort.PASSAGE)
    rest = _joined(monomial.without(*step, u, r), (u, r, y), passage)
    if any(leaf in (u, r) for leaf in rest.leaves()):
        return None
    return rest.binding(passage).with_atoms(Atom(Kind.KERNEL, label, (x, y, Affine() + 1, passage)))


def _joined(monomial: Monomial, run: tuple[Item, ...], passage: Var) -> Monomial:
    """Puts `passage` wherever a history has this run of pieces."""

    def join(atom: Atom) -> Atom:
        args = tuple(join(item) if isinstance(item, Atom) else item for item in atom.args)
        for start in range(len(args) if atom.kind is Kind.HISTORY else 0):
            if args[start : start + len(run)] == run:
                return history(*args[:start], passage, *args[start + len(run) :])
        return Atom(atom.kind, atom.name, args, atom.guard)

    return monomial._replace(factors=collect((join(atom), exponent) for atom, exponent in monomial.factors.items()))


def chapman_kolmogorov(network: Network, context: Context) -> Polynomial | None:
    """Σ_y Kᵐ(x, y)·Kⁿ(y, z) = Kᵐ⁺ⁿ(x, z), if nothing else reads y, nor one passage without the other."""
    for first, second in network.joints(Kind.KERNEL, Kind.KERNEL):
        if first.label != second.label or len(first.passage) != len(second.passage):
            continue
        length = FOREVER if second.length == FOREVER else first.length + second.length
        rest, args = network.monomial.without(first, second, first.end), (first.state, second.end, length)
        if not first.passage:
            return [rest.with_atoms(Atom(Kind.KERNEL, first.name, args))]
        passage, halves = context.session.variable(Sort.PASSAGE), (*first.passage, *second.passage)
        rest = _joined(rest, halves, passage)
        if rest.variables.issuperset(halves) and not any(leaf in halves for leaf in rest.leaves()):
            return [rest.without(*halves).binding(passage).with_atoms(Atom(Kind.KERNEL, first.name, (*args, passage)))]
    return None


def one_start_state(network: Network, context: Context) -> Polynomial | None:
    """p0(x)·p0(y) = p0(x)·1[x = y], if the claim is restricted to one start state."""
    starts = network.multipliers(Kind.START)
    if Restriction.FIXED_START not in context.session.restrictions or not starts:
        return None
    if any(atom.guard is Guard.DOMINATED for atom in network.atoms(Kind.WHOLE)):
        # Such a divisor cancels one weight only because a second remains. With one left, the sum over states of
        # Pr(s_1 = x)·Pr(s_1 = x)/Pr(s_1 = x) would count the states that cannot be reached.
        return None
    first = starts[0]
    if not starts[1:] and network.monomial.factors[first] == 1:
        return None
    return [network.monomial.without(*starts).with_atoms(first, *(same(*first.args, *atom.args) for atom in starts))]
