"""Terms, printed in the notation of `Definitions.lean`. A certificate is only as right as this file.

`E(score(t) * r[k])` becomes `𝔼 ω₁ ∼ episode π, score π ω₁ t * ω₁.r k`. Printing also collects the variables that the
theorem must declare, and the conditions under which the term is defined.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from symbpg.certificates import shorthands
from symbpg.certificates.names import Names
from symbpg.terms import build
from symbpg.terms import nodes as n
from symbpg.terms.affine import is_index
from symbpg.terms.properties import depends_on_theta, is_positive
from symbpg.terms.regions import is_impossible


class NoCertificate(Exception):
    """The claim is outside what the Lean definitions can state. The message says why."""


class Level(IntEnum):
    """How tightly a formula holds together."""

    SUM = 0
    BINDER = 1
    PRODUCT = 2
    POWER = 3
    APPLICATION = 4
    ATOM = 5


class Text(NamedTuple):
    text: str
    level: Level = Level.ATOM

    def at(self, level: Level) -> str:
        return self.text if self.level >= level else f"({self.text})"


class Declaration(NamedTuple):
    name: str
    type: str
    stands_for: n.Term | None = None
    facts: str = ""
    """Binders that say what it is, such as that it is free of θ."""


@dataclass(frozen=True)
class Place:
    region: tuple[n.Indicator, ...] = ()
    """What is known of the indices."""
    episode: str | None = None
    """`None` for the claim's own episode, and likewise its group."""
    group: str | None = None
    depth: int = 0
    premises: tuple[str, ...] | None = ()
    """Quantifiers over just the points at which a term here is evaluated, or `None` if those are not simple to state."""
    bound: frozenset[n.Variable] = frozenset()

    def under(self, premise: str | None) -> Place:
        return replace(self, premises=None if premise is None or self.premises is None else (*self.premises, premise))


TYPES = {n.Sort.STATE: "M.State", n.Sort.ACTION: "M.Action", n.Sort.HISTORY: "History M", n.Sort.REAL: "K"}
_NOT_COVERED: dict[type, str] = {
    **dict.fromkeys((n.Stationary, n.RelativeValue), "it is about the long run"),
    **dict.fromkeys((n.Parameter, n.Overlap, n.Component, n.Axis, n.Entry), "it has vectors or coordinates of θ"),
    **dict.fromkeys((n.Greatest, n.GreatestOver, n.OptimalValue), "it has a maximum over a set, or optimal values"),
    n.Prompt: "it has several prompts",
    n.Asin: "it has an arcsine or the number π",
    n.Binomial: "it has a binomial coefficient",
}


def check_covered(term: n.Term) -> None:
    for part in term.walk():
        if type(part) in _NOT_COVERED:
            raise NoCertificate(_NOT_COVERED[type(part)])
        if isinstance(part, n.Policy) and part.formula is not None:
            raise NoCertificate("it has a policy given by a formula")
        if isinstance(part, n.Power) and not is_index(part.exponent):
            raise NoCertificate("it has a root, or a power that may not be whole")
        if isinstance(part, n.FunctionValue) and getattr(part, "partials", ()):
            raise NoCertificate("it has the derivative of an arbitrary function")


def applied(function: str, *arguments: Text | str) -> Text:
    words = (argument if isinstance(argument, str) else argument.at(Level.ATOM) for argument in arguments)
    return Text(" ".join((function, *words)), Level.APPLICATION if arguments else Level.ATOM)


@dataclass
class Printer:
    terms: Sequence[n.Term]
    """Every term that it will print, since the type of a function depends on all its uses."""
    names: Names = field(default_factory=Names)
    declarations: dict[str, Declaration] = field(default_factory=dict)
    conditions: list[str] = field(default_factory=list)
    """What must hold for the terms printed so far to be defined."""

    def number(self, term: n.Term, place: Place) -> Text:
        """A real term. Lean would take one of numerals alone for a natural number."""
        text = self.real(term, place)
        return Text(f"({text.text} : K)") if _has_only_numerals(term) else text

    def real(self, term: n.Term, place: Place) -> Text:
        if (short := self._shorthand(term, place)) is not None:
            return short
        match term:
            case n.Number() | n.Add() | n.Mul() | n.Power():
                return self._arithmetic(term, place, whole=False)
            case n.Index():
                return Text(f"({self.index(term, place).text} : K)")
            case n.Constant(name):
                return Text("M.γ" if term == n.GAMMA else self._declare(term, name, "K", "[Const {}]"))
            case n.Log(argument):
                if not is_positive(argument):
                    self._require(f"0 < {self.number(argument, place).text}", argument, place)
                return applied("log", self.number(argument, place))
            case n.Exp(argument):
                return applied("exp", self.number(argument, place))
            case n.Grad(body):
                return Text("∇" + self.number(body, place).at(Level.ATOM), Level.APPLICATION)
            case n.StopGradient(body):
                return applied("sg", self.number(body, place))
            case n.Extremum(kind, (first, *others)):
                rest = n.Extremum(kind, tuple(others)) if others[1:] else others[0]
                return applied(kind, self.number(first, place), self.number(rest, place))
            case n.Indicator():
                return Text(f"𝟙[{self.relation(term, place)}]")
            case n.Terminal(state):
                return Text(f"𝟙[{applied('M.terminal', self.any(state, place)).text}]")
            case n.Sum() | n.Product() | n.SumOver():
                return self._binder(term, place)
            case n.Expect(body):
                law, variable, inside = self._law(term, place)
                return Text(f"𝔼 {variable} ∼ {law.text}, {self.number(body, inside).at(Level.BINDER)}", Level.BINDER)
            case n.Apply():
                return self._function(term, place)
        return self.any(term, place)

    def any(self, term: n.Term, place: Place) -> Text:
        """A state, an action, a history, or a quantity of the model."""
        match term:
            case n.StateVariable(name) | n.ActionVariable(name):
                return Text(self._variable(term, name, TYPES[term.sort], place))
            case n.Label(kind, number):
                return Text(self._declare(term, f"{kind.value}{number}", TYPES[kind], f"(_ : {{}}.val = {number})"))
            case n.EpisodeVariable(time):
                part = {n.State: "s", n.Action: "a", n.Reward: "r", n.History: "history"}[type(term)]
                return applied(f"{self._episode(place)}.{part}", self.index(time, place))
            case n.Rollout(index, body):
                inside = replace(place, episode=f"({applied(self.group(place), self.index(index, place)).text})")
                return (self.number if body.sort is n.Sort.REAL else self.any)(body, inside)
            case n.PolicyProbability(policy, action, state, ()):
                return applied(self.policy(policy), self.any(action, place), self.any(state, place))
            case n.Value(time, state, action, policy, ()):
                places = (self.any(part, place) for part in (state, action) if part is not None)
                return applied("V" if action is None else "Q", self.policy(policy), self.index(time, place), *places)
            case n.StartProbability() | n.TransitionProbability() | n.MeanReward():
                name = {n.StartProbability: "start", n.TransitionProbability: "P", n.MeanReward: "meanReward"}
                return applied(f"M.{name[type(term)]}", *(self.any(part, place) for part in term.places))
        raise NoCertificate(f"Lean has no definition of {type(term).__name__}")

    def index(self, term: n.Term, place: Place) -> Text:
        match term:
            case n.Index(name):
                return Text("M.T" if term == n.HORIZON else self._variable(term, name, "Int", place))
            case n.Extremum(kind, (first, *others)):
                rest = n.Extremum(kind, tuple(others)) if others[1:] else others[0]
                return applied(kind, self.index(first, place), self.index(rest, place))
        return self._arithmetic(term, place, whole=True)

    def relation(self, relation: n.Indicator, place: Place, equal: str | None = None) -> str:
        """`equal` is the sign for two real numbers in a hypothesis. An indicator compares their present values."""
        sides, comparison = (relation.left, relation.right), relation.comparison
        if all(map(is_index, sides)):
            left, right = (self.index(side, place).text for side in sides)
            left = left if relation.free_variables else f"({left} : Int)"
        elif relation.left.sort is n.Sort.REAL:
            left, right = self.sides(*sides, place)
            if comparison == "!=" and equal:
                return applied("Nonzero", self.number(build.subtract(*sides), place)).text
            if comparison in ("==", "!="):
                same = f"{left} {equal} {right}" if equal else f"{left} ≤ {right} ∧ {right} ≤ {left}"
                return same if comparison == "==" else f"¬({same})"
        else:
            left, right = (self.any(side, place).text for side in sides)
        return f"¬{left} = {right}" if comparison == "!=" else f"{left} {_SIGNS[comparison]} {right}"

    def sides(self, lhs: n.Term, rhs: n.Term, place: Place) -> tuple[str, str]:
        left = (self.number if _has_only_numerals(rhs) else self.real)(lhs, place)
        return left.text, self.real(rhs, place).text

    def policy(self, policy: n.Policy) -> str:
        if policy.frozen:
            facts = f"(frozen : ∀ u_ x_, {{}} u_ x_ = sg ({self.policy(n.PI)} u_ x_))"
            return self._declare(policy, "pi", "Policy M", facts)
        return self._declare(policy, policy.name, "Policy M", "" if policy == n.PI else "[∀ u_ x_, Const ({} u_ x_)]")

    def quantified(self, variables: Sequence[n.Variable], place: Place) -> tuple[str, Place]:
        """Their binders, and the place inside those."""
        binders = (f"({self.names.of(v, v.name)} : {TYPES[v.sort] if v.sort is not n.Sort.REAL else 'Int'})" for v in variables)
        return " ".join(binders), replace(place, bound=place.bound | set(variables))

    def episode_name(self, place: Place) -> str:
        return self.names.of(("episode", place.depth), "ω")

    def _declare(self, term: n.Term | str, wanted: str, kind: str, facts: str = "") -> str:
        name = self.names.of(term, wanted)
        meaning = term if isinstance(term, n.Term) else None
        self.declarations.setdefault(name, Declaration(name, kind, meaning, facts.replace("{}", name)))
        return name

    def _variable(self, variable: n.Variable, wanted: str, kind: str, place: Place) -> str:
        return self.names.of(variable, wanted) if variable in place.bound else self._declare(variable, wanted, kind)

    def _episode(self, place: Place) -> str:
        return place.episode or self._declare("episode", "ω", "Episode M", "(_ : {}.Possible)")

    def group(self, place: Place) -> str:
        return place.group or self._declare("group", "g", "Int → Episode M")

    def _require(self, condition: str, term: n.Term, place: Place) -> None:
        if place.premises is not None:
            is_closed = not (term.free_variables & place.bound or term.is_random)
            premises = [premise for premise in place.premises if not (is_closed and premise.endswith(_SURELY))]
            self.conditions.append("".join(premise.removesuffix(_SURELY) for premise in premises) + condition)

    def _arithmetic(self, term: n.Term, place: Place, whole: bool) -> Text:
        show = self.index if whole else self.real
        match term:
            case n.Add(terms):
                signed = sorted(map(_signed, terms), key=lambda pair: pair[0])
                words = [("- " if minus else "+ ") + show(part, place).at(Level.PRODUCT) for minus, part in signed]
                return Text(" ".join(("-" * signed[0][0] + words[0][2:], *words[1:])), Level.SUM)
            case n.Number(value) if value.denominator == 1 and value >= 0:
                return Text(str(value))
            case n.Power(base, exponent) if not _is_negative(exponent):
                return Text(f"{show(base, place).at(Level.APPLICATION)} ^ {self.index(exponent, place).at(Level.ATOM)}", Level.POWER)
        minus, size = _signed(term)
        if minus:
            return Text("-" + show(size, place).at(Level.PRODUCT), Level.SUM)
        above, below = _fraction(term)
        for divisor in below:
            base = divisor.base if isinstance(divisor, n.Power) and isinstance(divisor.exponent, n.Number) else divisor
            if not (is_positive(base) or is_index(base) and is_impossible([*place.region, n.Indicator(base, "==", n.ZERO)])):
                self._require(applied("Nonzero", self.number(base, place)).text, base, place)
        factors = [show(factor, place) for factor in above or [n.ONE]]
        is_open = not below and factors[-1].level is Level.BINDER
        words = [factor.at(Level.POWER) for factor in factors[:-1]]
        words.append(factors[-1].text if is_open else factors[-1].at(Level.POWER))
        text = " / ".join((" * ".join(words), *(show(divisor, place).at(Level.POWER) for divisor in below)))
        return Text(text, Level.BINDER if is_open else Level.PRODUCT)

    def _binder(self, term: n.Sum | n.Product | n.SumOver, place: Place) -> Text:
        binder, inside = self.quantified([term.variable], place)
        name = self.names.of(term.variable, term.variable.name)
        if isinstance(term, n.SumOver):
            head, inside = f"∑ {name} : {TYPES[term.variable.sort]}", inside.under(f"∀ {binder}, {_SURELY}")
        else:
            low, high = (self.index(limit, place).text for limit in term.limits)
            head = f"{'∑' if isinstance(term, n.Sum) else '∏'} {name} ∈ {low} … {high}"
            has_terms = is_impossible([*place.region, n.Indicator(term.high, "<", term.low)])
            limits = (n.Indicator(term.low, "<=", term.variable), n.Indicator(term.variable, "<=", term.high))
            premise = f"∀ {binder}, {low} ≤ {name} → {name} ≤ {high} → {_SURELY * has_terms}"
            inside = replace(inside.under(premise), region=(*place.region, *limits))
        return Text(f"{head}, {self.number(term.body, inside).at(Level.BINDER)}", Level.BINDER)

    def _law(self, mean: n.Expect, place: Place) -> tuple[Text, str, Place]:
        """The law of a mean, the name of what it draws, and the place of its body."""
        law, policy = mean.law, self.policy(mean.policy)
        deeper = replace(place, depth=place.depth + 1)
        if mean.draws_group:
            if not isinstance(law, n.Draw) or law.held or law.events:
                raise NoCertificate("it has a conditional mean over a group")
            group, size = self.names.of(("group", place.depth), "g"), self.index(n.GROUP_SIZE, place)
            shares = all(part.shared_start for part in mean.walk() if isinstance(part, n.Rollout))
            drawn = applied("sharingStart", policy, size) if shares else applied("independent", applied("episode", policy), size)
            return drawn, group, replace(deeper.under(None), group=group, episode=f"({group} 0)")
        new = self.episode_name(place)
        inside = replace(deeper.under(None), episode=new)
        if isinstance(law, n.Redraw):
            return self._redrawn(law.over[0], policy, place), new, inside
        if law.prefix is not None:
            if law.events or law.given not in ((), (n.Action(law.prefix.time),)):
                raise NoCertificate("it has a mean given a history and more")
            after = "afterAction" if law.given else "afterState"
            return applied(after, policy, self._episode(place), self.index(law.prefix.time, place)), new, inside
        if not law.given and not law.events:
            premise = f"∀ {new} : Episode M, {new}.Possible → {_SURELY}"
            return applied("episode", policy), new, replace(deeper.under(premise), episode=new)
        event = " ∧ ".join(self._events(law, place, inside))
        if law.events:
            self._require(f"0 < 𝔼 {new} ∼ episode {policy}, 𝟙[{event}]", mean, place)
        return applied("given", policy, f"(fun {new} => {event})"), new, inside

    def _events(self, law: n.Draw, outside: Place, inside: Place) -> Iterator[str]:
        for given in sorted(law.given, key=lambda term: term.sort is not n.Sort.STATE):
            is_real = given.sort is n.Sort.REAL
            new, old = ((self.number if is_real else self.any)(given, place).text for place in (inside, outside))
            yield f"{new} ≤ {old} ∧ {old} ≤ {new}" if is_real else f"{new} = {old}"
        for event in sorted(law.events, key=lambda event: event.left.sort is not n.Sort.STATE):
            is_reversed = event.comparison == "==" and not event.left.is_random
            yield self.relation(n.Indicator(event.right, "==", event.left) if is_reversed else event, inside)

    def _redrawn(self, part: n.State | n.Action | n.Steps, policy: str, place: Place) -> Text:
        name = {n.State: "newState", n.Action: "newAction", n.Steps: "newSteps"}[type(part)]
        return applied(name, policy, self._episode(place), *(self.index(time, place) for time in part.children))

    def _function(self, term: n.Apply, place: Place) -> Text:
        uses = [
            part.arguments
            for whole in self.terms
            for part in whole.walk()
            if isinstance(part, n.Apply) and (part.name, part.signature) == (term.name, term.signature)
        ]
        arguments = [(argument, all(is_index(use[at]) for use in uses)) for at, argument in enumerate(term.arguments)]
        arguments = [(argument, whole) for argument, whole in arguments if argument.sort is not n.Sort.THETA]
        kinds = ["Int" if whole else TYPES[argument.sort] for argument, whole in arguments]
        slots = [f"x{at}" for at in range(len(kinds))]
        # A function of constants is a constant. Unlike a name from `Names`, these have an underscore.
        binders = " ".join(f"{slot}_ [Const {slot}_]" if kind == "K" else f"{slot}_" for slot, kind in zip(slots, kinds, strict=True))
        value = " ".join(("{}", *(f"{slot}_" for slot in slots)))
        facts = "" if n.Sort.THETA in term.signature else f"[∀ {binders}, Const ({value})]" if slots else "[Const {}]"
        blank = n.Apply(term.name, tuple(n.Label(sort, 0) for sort in term.signature))
        name = self._declare(blank, term.name, " → ".join((*kinds, "K")), facts)
        shown = ((self.index if whole else self.number if a.sort is n.Sort.REAL else self.any)(a, place) for a, whole in arguments)
        return applied(name, *shown)

    def _shorthand(self, term: n.Term, place: Place) -> Text | None:
        if (time := shorthands.return_from(term)) is not None:
            return applied("G", self._episode(place), self.index(time, place))
        match term:
            case n.Grad(n.Log(n.PolicyProbability(policy, n.Action(time), n.State(same), ()))) if time == same:
                return applied("score", self.policy(policy), self._episode(place), self.index(time, place))
            case n.Expect(body, law) if law == n.Draw(law.policy) and shorthands.return_from(body) == n.ZERO:
                return applied("J", self.policy(law.policy))
            case n.Expect(body, n.Redraw(policy, (first, *others))) if others:
                _check_order((first, *others), place)
                return self.real(n.Expect(n.Expect(body, n.Redraw(policy, tuple(others))), n.Redraw(policy, (first,))), place)
            case n.Extremum("max", (size, _)) if term == build.absolute(size):
                return applied("abs", self.number(size, place))
            case n.Add((n.Value(time, state, action, policy, ()), _)) if action and shorthands.is_advantage(term):
                return applied("A", self.policy(policy), self.index(time, place), self.any(state, place), self.any(action, place))
        if (mean := shorthands.variance_of(term)) is not None:
            law, variable, inside = self._law(mean, place)
            return applied("variance", law, f"(fun {variable} => {self.number(mean.body, inside).text})")
        return None


_SIGNS = {"==": "=", "<": "<", "<=": "≤"}
_SURELY = "\0"
"""Ends a premise that some point meets."""


def _has_only_numerals(term: n.Term) -> bool:
    if isinstance(term, n.Power):
        return _has_only_numerals(term.base)
    return isinstance(term, n.Number | n.Add | n.Mul) and all(map(_has_only_numerals, term.children))


def _is_negative(term: n.Term) -> bool:
    return isinstance(term, n.Number) and term.value < 0


def _signed(term: n.Term) -> tuple[bool, n.Term]:
    """Whether it starts with a minus sign, and the term without that."""
    first, *others = term.factors if isinstance(term, n.Mul) else (term,)
    if not (isinstance(first, n.Number) and first.value < 0):
        return False, term
    factors = [n.Number(-first.value)] * (first.value != -1 or not others) + others
    return True, n.Mul(tuple(factors)) if factors[1:] else factors[0]


def _fraction(term: n.Term) -> tuple[list[n.Term], list[n.Term]]:
    """The factors above the line, and those below it."""
    above: list[n.Term] = []
    below: list[n.Term] = []
    for factor in term.factors if isinstance(term, n.Mul) else (term,):
        match factor:
            case n.Number(value):
                above += [n.Number(Fraction(value.numerator))] * (value.numerator != 1)
                below += [n.Number(Fraction(value.denominator))] * (value.denominator != 1)
            case n.Power(base, n.Number(exponent)) if exponent < 0:
                below.append(build.power(base, n.Number(-exponent)))
            case _:
                above.append(factor)
    return above, below


def _check_order(parts: Sequence[n.State | n.Action | n.Steps], place: Place) -> None:
    """One operator draws its parts in time order, and nested ones draw them as they are written."""

    def stages(part: n.State | n.Action | n.Steps) -> tuple[n.Term, n.Term]:
        first, last = (build.mul(build.number(2), part.children[end]) for end in (0, -1))
        return build.shift(first, -isinstance(part, n.State)), build.shift(last, isinstance(part, n.Action))

    for (start, end), (following, _) in pairwise(map(stages, parts)):
        if not all(is_impossible([*place.region, n.Indicator(following, "<", stage)]) for stage in (start, end)):
            raise NoCertificate("the parts that an operator draws are not evidently in time order")


def reads_present_theta(term: n.Term) -> bool:
    """Whether it may equal another term at the present θ and not near it, as sg(x) equals x."""
    return any(
        isinstance(part, n.StopGradient)
        or (isinstance(part, n.Policy) and part.frozen)
        or (isinstance(part, n.Extremum) and depends_on_theta(part))
        for part in term.walk()
    )
