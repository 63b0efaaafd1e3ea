"""Finding where a hypothesis applies.

The pivot f(?y)·P(?x, ?y, u) of a fact matches a part of a monomial, which gives values to the variables ?x and ?y. The
rest of the monomial is the cofactor. No proof trusts the match: a cofactor times a fact is 0, however it was found.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from symbpg.prover.forms.atoms import (
    Exponent,
    HistoryAtom,
    KernelAtom,
    PolicyAtom,
    TransitionAtom,
    acting_policy,
    kernel,
    may_shield,
)
from symbpg.prover.forms.context import Binding, Context
from symbpg.prover.forms.items import Atom, Guard, Item, Path, Read, Sort, Span, Variable, times_of
from symbpg.prover.forms.monomials import Monomial, limits
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine

ANY_EPISODE = Path("?")

_SORTS = {n.Sort.STATE: Sort.STATE, n.Sort.ACTION: Sort.ACTION, n.Sort.DIRECTION: Sort.DIRECTION}


def placeholders(variables: tuple[n.Variable, ...], every_episode: bool, mark: str = "?") -> Binding:
    """The values at which a pattern is written. Its `mark` starts with ?, and tells them from those in the target."""
    items = {v.name: Variable(mark + v.name, _SORTS[v.sort]) for v in variables if not isinstance(v, n.Index)}
    indices = {v.name: Affine.of(mark + v.name) for v in variables if isinstance(v, n.Index)}
    return Binding(items, indices, ANY_EPISODE if every_episode else None)


class Match(NamedTuple):
    """How far a pattern has been laid over a target."""

    items: Mapping[Item, Item] = {}
    equations: tuple[Affine, ...] = ()
    """Each is 0 if the indices agree."""
    path: Path | None = None

    def extended(self, pattern: Item, target: Item, bound: frozenset[Variable] = frozenset()) -> "Match | None":
        """`bound` are the variables that the pattern sums over."""
        if isinstance(pattern, Variable):
            if pattern not in bound and not str(pattern.name).startswith("?"):
                return self if pattern == target else None
            if pattern in self.items:
                return self if self.items[pattern] == target else None
            is_alike = pattern.sort is Sort.DIRECTION or (
                isinstance(target, Variable | Read) and target.sort is pattern.sort
            )
            return self._replace(items={**self.items, pattern: target}) if is_alike else None
        if isinstance(pattern, Atom):
            if not isinstance(target, Atom) or pattern.head != target.head:
                return None
            return self.extended_by_all(pattern.args, target.args, bound)
        if isinstance(pattern, Affine):
            return self._replace(equations=(*self.equations, pattern - target)) if isinstance(target, Affine) else None
        return self._on_episode(pattern, target) if isinstance(target, Read | Span) else None

    def extended_by_all(
        self, patterns: tuple[Item, ...], targets: tuple[Item, ...], bound: frozenset[Variable] = frozenset()
    ) -> "Match | None":
        match: Match | None = self if len(patterns) == len(targets) else None
        for pattern, target in zip(patterns, targets, strict=False):
            match = None if match is None else match.extended(pattern, target, bound)
        return match

    def _on_episode(self, pattern: Read | Span, target: Read | Span) -> "Match | None":
        if getattr(pattern, "sort", None) is not getattr(target, "sort", None):
            return None
        path = self.path
        if pattern.path == ANY_EPISODE:
            # A shared start is read on the group, and says nothing of which rollout is meant.
            if path is not None and target.path not in (path, path._replace(rollout=None)):
                if path != target.path._replace(rollout=None):
                    return None
                path = None
            path, pattern = path or target.path, pattern._replace(path=target.path)
        own, theirs = times_of(pattern), times_of(target)
        if pattern.path.name != target.path.name or len(own) != len(theirs):
            return None
        return Match(self.items, (*self.equations, *(a - b for a, b in zip(own, theirs, strict=True))), path)

    def solved(self, wanted: Binding, sums: tuple[str, ...] = ()) -> tuple[dict[str, Affine], list[Affine]]:
        """Values for the placeholders among the indices, and for `sums`, and the constraints under which they do."""
        values: dict[str, Affine] = {}
        constraints, open_names = [], set(sums).union(*(hole.names for hole in wanted.indices.values()))
        for equation in self.equations:
            zero = equation.substitute(values)
            unknown = (name for name, n in zero.coefficients if abs(n) == 1 and name in open_names)
            if (index := next(unknown, None)) is None:
                constraints += [zero, -zero]
            else:
                solution = {index: Affine.of(index) - zero * zero.coefficient(index)}
                values = {name: value.substitute(solution) for name, value in values.items()} | solution
        return values, [constraint.substitute(values) for constraint in constraints]

    def binding(self, wanted: Binding, values: Mapping[str, Affine]) -> Binding | None:
        """None unless it gives a value to each of the `wanted` placeholders."""
        items = {name: self.items[hole] for name, hole in wanted.items.items() if hole in self.items}
        indices = {name: hole.substitute(values) for name, hole in wanted.indices.items()}
        is_open = any(value.names & hole.names for value in indices.values() for hole in wanted.indices.values())
        if is_open or len(items) < len(wanted.items) or (wanted.path is not None and self.path is None):
            return None
        return Binding(items, indices, self.path)


def matches(pivot: Monomial, wanted: Binding, target: Monomial, context: Context) -> Iterator[tuple[Binding, Monomial]]:
    """Each way to read the target as the pivot times a cofactor: the values of the placeholders, and that cofactor."""
    for match, rest in _overlays(list(pivot.factors.items()), pivot, Match(), target, context):
        values, constraints = match.solved(wanted, pivot.sums)
        summed = {match.items[variable] for variable in pivot.variables if variable in match.items}
        indices = {name for index in pivot.sums if index in values for name in values[index].names} & set(target.sums)
        binding = match.binding(wanted, values)
        if binding is None or not summed <= target.variables:
            continue
        arguments = HistoryAtom((*binding.items.values(), *binding.indices.values()))
        readers = [arguments, *rest.factors]
        if any(not summed.isdisjoint(atom.leaves) or not indices.isdisjoint(atom.index_names) for atom in readers):
            continue
        if any(name[0] == "?" or name in pivot.sums for constraint in constraints for name in constraint.names):
            continue
        cofactor = _at_first_terms(rest.without(*summed).within(constraints), indices)
        if cofactor is not None and not context.excludes(cofactor.region):
            if any(map(may_shield, pivot.factors)):
                cofactor = cofactor.wholly_sealed(context.session.nonzero)
            # Pr(C) may cancel only beside its own numerator, which the instance replaces.
            yield binding, cofactor.sealed(lambda atom: atom.guard is Guard.DOMINATED)


def _overlays(
    atoms: list[tuple[Atom, Exponent]], pivot: Monomial, match: Match, target: Monomial, context: Context
) -> Iterator[tuple[Match, Monomial]]:
    if not atoms:
        yield match, target
        return
    (pattern, power), *others = atoms
    context.session.spend(1)
    for atom, exponent in target.factors.items():
        is_alike = type(atom) is type(pattern) and exponent / power >= 1
        if is_alike and (further := match.extended(pattern, atom, pivot.variables)) is not None:
            rest = target.without(atom) if exponent == power else target.with_factors([(atom, -power)])
            yield from _overlays(others, pivot, further, rest, context)


def _at_first_terms(monomial: Monomial, indices: set[str]) -> Monomial | None:
    """With these indices at their lower limits. That is a point of its region, so its divisors stay nonzero."""
    for index in sorted(indices):
        if not (lows := limits(monomial, index)[0]):
            return None
        monomial = monomial.reindexed({index: min(lows, key=lambda low: (len(low.names), -low.constant))})
    return monomial


def for_matching(monomial: Monomial, context: Context) -> Monomial:
    """An equal monomial whose kernels have no fixed length, and each its own index as its length if it can."""
    while step := next((atom for atom in _plain_kernels(monomial) if _is_short(atom.length)), None):
        monomial = peeled(monomial, step, context, last=True)
    claimed: set[str] = set()
    for _ in _plain_kernels(monomial):
        lengths = sorted((atom.length for atom in _plain_kernels(monomial)), key=lambda length: len(length.names))
        free = ((length, name) for length in lengths for name, n in length.coefficients if abs(n) == 1)
        for length, index in free:
            if index in monomial.sums and index not in claimed:
                own = context.session.fresh(index)
                solution = Affine.of(index) + (Affine.of(own) - length) * length.coefficient(index)
                monomial = monomial.reindexed({index: solution}).summed(own)
                claimed.add(own)
                break
    return monomial


def _is_short(length: Affine) -> bool:
    return not length.coefficients and 1 <= length.constant <= 3


def _plain_kernels(monomial: Monomial) -> list[KernelAtom]:
    kernels = (atom for atom, exponent in monomial.factors.items() if isinstance(atom, KernelAtom) and exponent == 1)
    return [
        atom
        for atom in kernels
        if atom.passage is None and acting_policy(atom.step_weight) is not None and "∞" not in atom.length.names
    ]


def peeled(monomial: Monomial, steps: KernelAtom, context: Context, *, last: bool) -> Monomial:
    """Its part in which this kernel has a step, with the first or the last written out."""
    policy = acting_policy(steps.step_weight)
    assert policy is not None
    u, middle = context.session.variable(Sort.ACTION), context.session.variable(Sort.STATE)
    rest = monomial.without(steps).binding(u).within([steps.length - 1])
    if steps.length == Affine() + 1:
        return rest.with_atoms(PolicyAtom(policy, steps.state, u), TransitionAtom(steps.state, steps.next_state, u))
    (x, y), others = ((middle, steps.next_state), (steps.state, middle))[:: 1 if last else -1]
    shorter = kernel(policy, others[0], others[1], steps.length - 1)
    return rest.binding(middle).with_atoms(PolicyAtom(policy, x, u), TransitionAtom(x, y, u), shorter)


def views(target: Monomial, pivot: Monomial, context: Context) -> Iterator[Monomial]:
    """The target and, if the pivot has a transition, the parts of it that show the ends of its kernels."""
    yield target
    if any(isinstance(atom, TransitionAtom) for atom in pivot.factors):
        for steps in _plain_kernels(target):
            yield from (peeled(target, steps, context, last=last) for last in (True, False))
