"""Summing over an episode: order the times that a monomial reads, and put a weight on each step and each gap."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symbpg.errors import UnsupportedError
from symbpg.prover.forms.atoms import (
    FOREVER,
    Atom,
    Exponent,
    Item,
    Leaf,
    Path,
    Read,
    Span,
    Var,
    at_step,
    collect,
    history,
    is_group,
    leaves,
    may_vanish,
    policy,
    policy_label,
)
from symbpg.prover.forms.context import Context, Session
from symbpg.prover.forms.kinds import Guard, Kind, PolicyName, Sort
from symbpg.prover.forms.monomials import Monomial, Polynomial
from symbpg.terms.affine import Affine

TO_THE_END = ((Affine(), FOREVER),)


class Draw(NamedTuple):
    """What is drawn afresh, in time order. All else is held as it is on `source`."""

    policy: PolicyName
    source: Path
    start: bool = False
    spans: tuple[tuple[Affine, Affine], ...] = ()
    actions: tuple[Affine, ...] = ()
    outcomes: tuple[Affine, ...] = ()
    """The times of the steps whose reward and next state are drawn."""

    def together_with(self, other: "Draw") -> "Draw":
        parts = self.spans + other.spans, self.actions + other.actions, self.outcomes + other.outcomes
        return Draw(self.policy, self.source, self.start or other.start, *parts)


class Mark(NamedTuple):
    """The state at a time or, with width 1, the step that starts there."""

    time: Affine
    width: int


Order = list[list[Mark]]
"""Marks in time order, with those that are the same step together."""


def read(path: Path, sort: Sort, time: Affine, session: Session) -> Read:
    """A start that the rollouts share belongs to the group."""
    is_shared = sort is Sort.STATE and time == Affine() and session.shared_start
    return Read(path.group if is_shared else path, sort, time)


def orderings(marks: Sequence[Mark], context: Context) -> list[tuple[Order, list[Affine]]]:
    """Disjoint cases that cover the region. States at equal times may come in either order."""
    cases: list[tuple[Order, list[Affine]]] = [([], [])]
    for mark in marks:
        cases = [case for order, known in cases for case in _insertions(mark, order, known, context)]
        context.session.spend(len(cases))
    return cases


def _insertions(
    mark: Mark, order: Order, known: list[Affine], context: Context
) -> Iterator[tuple[Order, list[Affine]]]:
    for position, (other, *_) in enumerate(order):
        here, lead = context.given(known), other.time - mark.time
        if here.implies(-lead - other.width):
            continue
        if not here.excludes([lead - mark.width]):
            yield [*order[:position], [mark], *order[position:]], [*known, lead - mark.width]
        if mark.width and other.width and not here.excludes([lead, -lead]):
            yield [*order[:position], [*order[position], mark], *order[position + 1 :]], [*known, lead, -lead]
        known = [*known, -lead - int(other.width or not mark.width)]
        if here.excludes(known):
            return
    yield [*order, [mark]], known


def average(monomial: Monomial, path: Path, draw: Draw, context: Context) -> Polynomial:
    """The mean over `path`, with a monomial for each order of the times that are read."""
    marks = _marks(monomial, path, draw)
    cases = []
    for order, known in orderings([mark for mark in marks if mark.time != FOREVER], context.given(monomial.region)):
        order = order + [[mark] for mark in marks if mark.time == FOREVER]
        case = monomial.within(known)
        context.session.spend(4 * len(order) + 2 * len(monomial.factors))
        cases.append(_Walk(order, path, draw, context.given(case.region)).weigh(case))
    return cases


def is_opaque(monomial: Monomial, name: str) -> bool:
    """Whether some function in it reads a whole group or an endless passage, which no finite sum covers."""
    return any(
        leaf.path.name == name and (leaf.high == FOREVER if isinstance(leaf, Span) else is_group(leaf))
        for atom in monomial.factors
        if atom.kind is not Kind.TEST
        for leaf in leaves(atom)
        if isinstance(leaf, Read | Span)
    )


def _marks(monomial: Monomial, path: Path, draw: Draw) -> list[Mark]:
    ends = [high for _, high in draw.spans if high != FOREVER] + [time + 1 for time in draw.outcomes]
    ends += [Affine()] if draw.start and (Affine(), FOREVER) not in draw.spans else []
    # A held step that follows a drawn state reads that state, so it is no part of a gap.
    steps, states = [*draw.actions, *draw.outcomes, *ends], [low for low, _ in draw.spans]
    for leaf in monomial.reads():
        if leaf.path == path and isinstance(leaf, Span):
            states += [leaf.low, leaf.high]
        elif leaf.path == path and isinstance(leaf, Read):
            if leaf.sort is Sort.RESULT:
                raise UnsupportedError("a function reads whether an episode passes together with more of it")
            (states if leaf.sort is Sort.STATE else steps).append(leaf.time)
    covered = {Affine(), *steps, *(time + 1 for time in steps)}
    return list(dict.fromkeys([Mark(time, 1) for time in steps] + [Mark(t, 0) for t in states if t not in covered]))


def _sealed(divisor: Atom) -> Atom:
    return divisor._replace(guard=Guard.SEALED) if divisor.is_probability and may_vanish(divisor) else divisor


class _Leg(NamedTuple):
    low: Affine
    high: Affine
    is_step: bool


class _Walk:
    """An episode cut into legs. Leg number i leads from state number i to the next."""

    def __init__(self, order: Order, path: Path, draw: Draw, context: Context) -> None:
        self.path, self.draw, self.session = path, draw, context.session
        self.legs: list[_Leg] = []
        self.state_at = {Affine(): 0}
        self.step_at: dict[Affine, int] = {}
        now = Affine()
        for same in order:
            time, width = same[0]
            if time == FOREVER or not context.implies(now - time):
                self.legs.append(_Leg(now, time, is_step=time == now + 1))
            for mark in same:
                self.state_at[mark.time] = len(self.legs)
                if width:
                    self.step_at[mark.time], self.state_at[mark.time + 1] = len(self.legs), len(self.legs) + 1
            self.legs += [_Leg(time, time + 1, is_step=True)] * width
            now = time + width
        self.variables: list[Var] = []
        self.states = [self._item(Sort.STATE, Affine(), draw.start)]
        self.pieces: list[tuple[Item, ...]] = []
        self.weights = [Atom(Kind.START, None, (self.states[0],))] if draw.start else []
        self.integrand: list[tuple[Atom, Exponent]] = []

    def weigh(self, monomial: Monomial) -> Monomial:
        products = {
            atom: self._between(span.low, span.high)
            for atom in monomial.factors
            if atom.kind is Kind.PRODUCT and isinstance(span := atom.args[0], Span) and span.path == self.path
        }
        drawn = {number for low, high in self.draw.spans for number in self._between(low, high)}
        for number, leg in enumerate(self.legs):
            label = [
                (atom.step_factor, monomial.factors[atom]) for atom, covered in products.items() if number in covered
            ]
            (self._step if leg.is_step else self._gap)(number, leg, number in drawn, label)
        return (
            monomial.without(*products)
            .rewritten(self._read)
            .with_factors(self.integrand)
            .sealed(self._could_cancel_a_weight)
            .with_atoms(*self.weights)
            .binding(*self.variables)
            .within(leg.high - leg.low for leg in self.legs if leg.high != FOREVER)
        )

    def _could_cancel_a_weight(self, divisor: Atom) -> bool:
        """The mean of 1/P(s[1]|s[0], a[0]) counts the next states that can happen, not all states.

        A divisor that reads just the start is nonzero wherever p0 is, and p0 stays unless the divisor has it too.
        """
        drawn = set(self.variables).intersection(leaves(divisor))
        if divisor.guard is not Guard.NONZERO or not drawn:
            return False
        body = self.session.definitions[divisor.whole.number].body if divisor.kind is Kind.WHOLE else []
        factors = [divisor, *(atom for monomial in body for atom in monomial.factors)]
        return drawn != {self.states[0]} or any(atom.kind is Kind.START for atom in factors)

    def _between(self, low: Affine, high: Affine) -> range:
        return range(self.state_at[low], len(self.legs) if high == FOREVER else self.state_at[high])

    def _item(self, sort: Sort, time: Affine, is_drawn: bool) -> Var | Read:
        if not is_drawn:
            return read(self.draw.source, sort, time, self.session)
        self.variables.append(self.session.variable(sort))
        return self.variables[-1]

    def _step(self, number: int, leg: _Leg, is_drawn: bool, label: list[tuple[Atom, Exponent]]) -> None:
        acts = is_drawn or any(self.step_at[time] == number for time in self.draw.actions)
        moves = is_drawn or any(self.step_at[time] == number for time in self.draw.outcomes)
        x, u = self.states[-1], self._item(Sort.ACTION, leg.low, acts)
        r, y = self._item(Sort.REWARD, leg.low, moves), self._item(Sort.STATE, leg.high, moves)
        self.weights += [policy(self.draw.policy, x, u)] if acts else []
        self.weights += [Atom(Kind.OUTCOME, None, (x, y, u, r))] if moves else []
        self.integrand += [(at_step(atom, x, y, u, r), exponent) for atom, exponent in label]
        self.states.append(y)
        self.pieces.append((u, r, y))

    def _gap(self, number: int, leg: _Leg, is_drawn: bool, label: list[tuple[Atom, Exponent]]) -> None:
        x, y = self.states[-1], self._item(Sort.STATE, leg.high, is_drawn)
        self.states.append(y)
        if is_drawn:
            # Under a policy that may be 0, the mean of the product of π/μ is not 1, so μ must not cancel.
            label = [(_sealed(atom) if exponent < 0 else atom, exponent) for atom, exponent in label]
            weight = frozenset(collect([*policy_label(self.draw.policy), *label]).items())
            if label:
                self.session.labels[weight] = None
            passage = self._item(Sort.PASSAGE, leg.low, is_drawn=True)
            length = FOREVER if leg.high == FOREVER else leg.high - leg.low
            self.weights.append(Atom(Kind.KERNEL, weight, (x, y, length, passage)))
            self.pieces.append((passage,))
        elif isinstance(x, Var):
            raise UnsupportedError("the redrawn times could not be put in order")
        else:
            span = Span(self.draw.source, leg.low, leg.high)
            self.integrand += [(Atom(Kind.PRODUCT, atom, (span,)), exponent) for atom, exponent in label]
            self.pieces.append((span,))

    def _read(self, leaf: Leaf) -> Item:
        if not isinstance(leaf, Read | Span) or leaf.path != self.path:
            return leaf
        if isinstance(leaf, Span):
            return history(*(piece for number in self._between(leaf.low, leaf.high) for piece in self.pieces[number]))
        if leaf.sort is Sort.STATE:
            return self.states[self.state_at[leaf.time]]
        return self.pieces[self.step_at[leaf.time]][leaf.sort is Sort.REWARD]
