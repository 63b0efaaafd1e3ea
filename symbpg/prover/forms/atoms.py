"""Atoms: the factors of a monomial, and the things that they read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias, cast

from symbpg.prover.forms.kinds import (
    INDICATORS,
    RATES,
    WEIGHTS,
    ExtremumName,
    FunctionName,
    Guard,
    Kind,
    PolicyName,
    Sort,
    WholeName,
)
from symbpg.terms import nodes as n
from symbpg.terms.affine import Affine


class Var(NamedTuple):
    """A variable or, when `name` is an integer, the state or action with that number."""

    name: str | int
    sort: Sort


class Path(NamedTuple):
    """An episode that no expectation has summed over yet, or one rollout of such a group, perhaps of one prompt."""

    name: str
    rollout: Affine | None = None
    prompt: Affine | None = None

    @property
    def numbers(self) -> tuple[Affine, ...]:
        return tuple([number for number in (self.prompt, self.rollout) if number is not None])

    @property
    def group(self) -> Path:
        return Path(self.name, None, self.prompt)


class Read(NamedTuple):
    path: Path
    sort: Sort
    time: Affine


class Span(NamedTuple):
    """The passage from a[low] to s[high], where low <= high."""

    path: Path
    low: Affine
    high: Affine


class Atom(NamedTuple):
    """The properties give its name and its arguments their types. Each is for the kinds that `Kind` says have it."""

    kind: Kind
    name: PolicyName | FunctionName | WholeName | ExtremumName | Label | Atom | int | None
    args: tuple[Item, ...]
    guard: Guard = Guard.NONZERO

    @property
    def policy(self) -> PolicyName:
        return cast(PolicyName, self.name)

    @property
    def whole(self) -> WholeName:
        return cast(WholeName, self.name)

    @property
    def label(self) -> Label:
        return cast("Label", self.name)

    @property
    def step_factor(self) -> Atom:
        return cast(Atom, self.name)

    @property
    def state(self) -> Item:
        """Where it is read, or where it starts."""
        return self.args[0]

    @property
    def end(self) -> Item:
        """The state that it leads to or, if it has only one, that one."""
        return self.args[:2][-1]

    @property
    def action(self) -> Item:
        return self.args[1 if self.kind is Kind.POLICY else 2]

    @property
    def length(self) -> Affine:
        return cast(Affine, self.args[2])

    @property
    def exponent(self) -> Affine:
        """Of a power of a rate."""
        return cast(Affine, self.args[1])

    @property
    def passage(self) -> tuple[Item, ...]:
        """A kernel's passage, or nothing if it is summed over all."""
        return self.args[3:]

    @property
    def is_probability(self) -> bool:
        """Whether it is a policy's probability, and no derivative of one."""
        return self.kind is Kind.POLICY and len(self.args) == 2

    @property
    def is_slope(self) -> bool:
        """Whether it is a derivative of a policy's probability."""
        return self.kind is Kind.POLICY and len(self.args) > 2


Leaf: TypeAlias = Var | Read | Span | Affine
Item: TypeAlias = Leaf | Atom
Exponent: TypeAlias = int | Fraction
Factors: TypeAlias = dict[Atom, Exponent]
Label: TypeAlias = frozenset[tuple[Atom, Exponent]]
"""The weight of one step besides P, as a product of atoms that read `STEP`."""

STEP = (Var("·x", Sort.STATE), Var("·y", Sort.STATE), Var("·u", Sort.ACTION), Var("·r", Sort.REWARD))
FOREVER = Affine.of("∞")
DIRECTION = Var("·d", Sort.DIRECTION)
"""The claim's own."""
PI = PolicyName(n.PI.name)


def policy(name: PolicyName, state: Item, action: Item, *directions: Item) -> Atom:
    return Atom(Kind.POLICY, name, (state, action, *directions))


def policy_label(name: PolicyName) -> Label:
    return frozenset({(policy(name, STEP[0], STEP[2]), 1)})


def kernel(name: PolicyName, x: Item, y: Item, length: Affine) -> Atom:
    return Atom(Kind.KERNEL, policy_label(name), (x, y, length))


def transition(x: Item, y: Item, u: Item) -> Atom:
    return Atom(Kind.TRANSITION, None, (x, y, u))


def terminal(x: Item) -> Atom:
    return Atom(Kind.TERMINAL, None, (x,))


def same(first: Item, second: Item) -> Atom:
    return Atom(Kind.SAME, None, (first, second))


def is_stochastic(label: Label) -> bool:
    """Whether it is one policy, read at the state where the step starts, so that its kernels sum to 1."""
    return any(atom.kind is Kind.POLICY and label == policy_label(atom.policy) for atom, _ in label)


def is_positive(atom: Atom) -> bool:
    if atom.kind is Kind.PRODUCT:
        return is_positive(atom.step_factor)
    if atom.kind is Kind.WHOLE:
        return atom.whole.least_sign > 0
    return atom.kind in (Kind.EXP, Kind.PRIME) or (atom.is_probability and atom.policy.is_positive)


def is_nonnegative(atom: Atom) -> bool:
    if atom.kind is Kind.KERNEL:
        return all(is_nonnegative(factor) for factor, _ in atom.label)
    if atom.kind is Kind.WHOLE:
        return atom.whole.least_sign >= 0
    return (
        atom.kind in WEIGHTS
        or atom.kind in INDICATORS
        or atom.kind in RATES
        or atom.is_probability
        or is_positive(atom)
    )


def may_vanish(atom: Atom) -> bool:
    """Whether it may be 0 just where a mean gives no weight, so that dividing by it could cancel that weight."""
    is_weight = atom.kind in WEIGHTS or atom.is_probability or rate_in(atom) is not None
    return (is_weight or atom.kind is Kind.WHOLE) and not is_positive(atom)


def may_shield(atom: Atom) -> bool:
    """Whether its being 0 may be why a divisor beside it is not evaluated."""
    return may_vanish(atom) or atom.kind in INDICATORS or (atom.is_slope and not atom.policy.is_positive)


def rate_in(atom: Atom) -> Atom | None:
    """The rate that it is, or is a whole power of."""
    if atom.kind is Kind.POWER and isinstance(base := atom.args[0], Atom) and isinstance(atom.args[1], Affine):
        return base if base.kind in RATES else None
    return atom if atom.kind in RATES else None


def result_of(path: Path) -> Read:
    return Read(path, Sort.RESULT, Affine())


def is_group(item: Item) -> bool:
    return isinstance(item, Read) and item.sort in (Sort.GROUP, Sort.BATCH)


def history(*pieces: Item) -> Atom:
    joined: list[Item] = []
    for piece in pieces:
        if isinstance(piece, Atom):
            joined += piece.args
        elif not isinstance(piece, Span) or piece.low != piece.high:
            joined.append(piece)
    return Atom(Kind.HISTORY, None, tuple(joined))


def leaves(atom: Atom) -> Iterator[Leaf]:
    for item in atom.args:
        if isinstance(item, Atom):
            yield from leaves(item)
        else:
            yield item


def rewrite(atom: Atom, change: Callable[[Leaf], Item]) -> Atom:
    args = [rewrite(item, change) if isinstance(item, Atom) else change(item) for item in atom.args]
    return history(*args) if atom.kind is Kind.HISTORY else Atom(atom.kind, atom.name, tuple(args), atom.guard)


def at_step(atom: Atom, *step: Item) -> Atom:
    """An atom that reads `STEP`, on the step (x, y, u, r)."""
    actual: dict[Item, Item] = dict(zip(STEP, step, strict=True))
    return rewrite(atom, actual.__getitem__)


def times_of(leaf: Leaf) -> tuple[Affine, ...]:
    """Every index expression in it, the numbers of its prompt and its rollout first."""
    if isinstance(leaf, Var):
        return ()
    if isinstance(leaf, Affine):
        return (leaf,)
    times = (leaf.time,) if isinstance(leaf, Read) else (leaf.low, leaf.high)
    return (*leaf.path.numbers, *times)


def index_names(atom: Atom) -> set[str]:
    return {name for leaf in leaves(atom) for time in times_of(leaf) for name in time.names}


def reindex(leaf: Leaf, values: dict[str, Affine]) -> Leaf:
    if isinstance(leaf, Var):
        return leaf
    if isinstance(leaf, Affine):
        return leaf.substitute(values)
    name, rollout, prompt = leaf.path
    path = Path(name, rollout and rollout.substitute(values), prompt and prompt.substitute(values))
    if isinstance(leaf, Read):
        return Read(path, leaf.sort, leaf.time.substitute(values))
    return Span(path, leaf.low.substitute(values), leaf.high.substitute(values))


def collect(powers: Iterable[tuple[Atom, Exponent]]) -> Factors:
    """Adds the exponents of equal atoms. Any power of an indicator, where it is defined, is the indicator."""
    factors: Factors = {}
    for atom, exponent in powers:
        if atom.kind in INDICATORS:
            factors[atom] = 1
        elif total := factors.get(atom, 0) + exponent:
            factors[atom] = total
        else:
            factors.pop(atom, None)
    return factors
