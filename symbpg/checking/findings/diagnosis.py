"""How a refuted claim is wrong. Each finding is a claim of its own, and is reported only once it is proved.

∇J = E[Σ_t ψ_t·G_t] is refuted. Of the claims one edit away, the one with γ^t in the sum holds on the counterexample. It
is then proved, and reported.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import Any, Literal

import sympy
from flint import fmpq

from symbpg.checking.deciding import is_proved
from symbpg.checking.findings.assumptions import signs, widened
from symbpg.checking.findings.differences import merged_difference
from symbpg.checking.findings.edits import edits
from symbpg.checking.findings.ratios import constant_ratios
from symbpg.checking.findings.slack import Summand, demanded, looser_constants, summands, with_horizons
from symbpg.checking.question import Question
from symbpg.checking.scope import describe_scope
from symbpg.counterexamples import Counterexample, probe, search, shrink
from symbpg.counterexamples.searching import SEARCH_WORK
from symbpg.counterexamples.showing.wording import listed
from symbpg.errors import SymbpgError
from symbpg.exact.budget import Budget
from symbpg.exact.comparison import first_violation
from symbpg.exact.world import World
from symbpg.notation import E, Eq, G, J, N, Policy, Restriction, Sum, T, gamma, grad, lam, pi, score, t
from symbpg.notation.base import Notation
from symbpg.notation.printing import plain
from symbpg.notation.prose import Prose
from symbpg.terms.nodes import GAMMA, GROUP_SIZE, LAM
from symbpg.terms.orders import gradient_order
from symbpg.terms.properties import is_positive

MOST_EDITED_PARTS = 4000
"""Each edit costs the size of the claim, so a long claim gets only the likeliest."""
MOST_HOPEFUL = 24
MOST_HOPEFUL_BOUNDS = 4
WORK_TO_MEND = 10_000
SHARE_OF_BUDGET = 0.2
"""For each claim tried here: a finding is not worth as long a wait as a verdict."""
_GRADIENT = E(Sum(gamma**t * score(t) * G(t), (t, 0, T - 1)))


@dataclass(frozen=True)
class Finding:
    kind: Literal["everywhere", "factor", "bias", "constant", "condition", "downhill", "nearby"]
    text: Prose
    example: Counterexample | None = None

    def __str__(self) -> str:
        return plain(self.text)


def proved_factor(question: Question, holds: Callable[[Question], bool] = is_proved) -> sympy.Expr | None:
    """A `c` for which `rhs = c * lhs` is proved."""
    return next((c for c in constant_ratios(question) if holds(question.but(lhs=c * question.lhs))), None)


class Diagnosis:
    def __init__(self, question: Question, failing: World[fmpq]) -> None:
        self.failing = failing
        self.question = question.but(budget=question.budget * SHARE_OF_BUDGET)

    def findings(self, with_models: bool = True) -> tuple[Finding, ...]:
        kinds = [self._everywhere, self._scaled, self._bias, self._constant, self._conditions]
        kinds += [self._downhill, self._mended] if with_models else [self._mended]
        return tuple(finding for kind in kinds for finding in kind())

    @cached_property
    def factor(self) -> sympy.Expr | None:
        return proved_factor(self.question, self._holds) if self.question.relation == "==" else None

    @cached_property
    def nearby(self) -> tuple[Question, Prose] | None:
        """A proved claim that differs in one place, and is not trivial."""
        size = sum(1 for side in (self.question.lhs, self.question.rhs) for _ in sympy.preorder_traversal(side))
        proposals = islice(self._proposals(), MOST_EDITED_PARTS // size)
        hopeful = ((claim, words) for claim, words in proposals if claim.lhs != claim.rhs and self._mends(claim))
        tried = islice(hopeful, MOST_HOPEFUL if self.question.relation == "==" else MOST_HOPEFUL_BOUNDS)
        return next(((claim, words) for claim, words in tried if is_proved(claim) and not self._is_empty(claim)), None)

    def _is_empty(self, claim: Question) -> bool:
        """Whether the edit holds only by leaving a sum without terms, or a bound with nothing to bound."""
        before = self.question.lhs, self.question.rhs
        edited = [side for side in (claim.lhs, claim.rhs) if side not in before]
        ranges = {total.args[1] for side in edited for total in side.atoms(Sum)}
        ranges -= {total.args[1] for side in before for total in side.atoms(Sum)}
        vanishing = [*(Sum(1, limits) for limits in ranges), *(edited if claim.relation != "==" else ())]
        return any(is_proved(claim.but(lhs=part, rhs=sympy.S.Zero, relation="==")) for part in vanishing)

    @cached_property
    def _demand(self) -> tuple[Summand, sympy.Expr] | None:
        """For a bound: the likeliest summand to be too small or too large, and the factor that it lacks."""
        options = summands(self.question) if self.question.relation != "==" else []
        # Among several summands, one without a number of its own is no likelier than the next.
        options = [each for each in options if each.constant != 1 or self._is_whole_bound(each)]
        factors = ((summand, demanded(self.question, summand, self.failing)) for summand in options)
        return next(((summand, factor) for summand, factor in factors if factor is not None), None)

    def _is_whole_bound(self, summand: Summand) -> bool:
        """Whether it is a whole side, and no mean that may be negative, for which a factor would say nothing."""
        side = getattr(self.question.statement, summand.side)
        factors = sympy.Mul.make_args(summand.term)
        has_constant = any(factor.free_symbols - {gamma} and not factor.has(Notation) for factor in factors)
        return summand.term == getattr(self.question, summand.side) and (
            has_constant or is_positive(side, or_zero=True)
        )

    def _holds(self, claim: Question) -> bool:
        return self._mends(claim) and is_proved(claim)

    def _mends(self, claim: Question) -> bool:
        """Whether it survives the counterexample, which is far cheaper to sum on than any other model."""
        if self.failing.terminal and Restriction.NO_TERMINAL_STATES in claim.where:
            return True
        try:
            return first_violation(claim.statement, self.failing, Budget(WORK_TO_MEND)) is None
        except SymbpgError:
            return False

    def _proposals(self) -> Iterator[tuple[Question, Prose]]:
        question = self.question
        is_random = {"lhs": question.statement.lhs.is_random, "rhs": question.statement.rhs.is_random}
        for side, words in (("rhs", "right"), ("lhs", "left")):
            if is_random[side] and not all(is_random.values()):
                yield question.but(**{side: E(getattr(question, side))}), (f"with E around the {words} side",)
        for position, relation in enumerate(question.where):
            if isinstance(relation, sympy.LessThan | sympy.GreaterThan):
                where = (*question.where[:position], relation.strict, *question.where[position + 1 :])
                yield question.but(where=where), ("with ", relation.strict, " in place of ", relation)
        if question.relation != "==":
            yield question.but(lhs=question.rhs, rhs=question.lhs), ("with the sides exchanged",)
            if self._demand and self._demand[0].constant != 1:
                yield from islice(looser_constants(question, *self._demand), 2)
            yield from with_horizons(question)
            yield from islice(looser_constants(question, *self._demand), 3) if self._demand else ()
        for side in ("rhs", "lhs"):
            yield from ((question.but(**{side: changed}), words) for changed, words in edits(getattr(question, side)))

    def _everywhere(self) -> Iterator[Finding]:
        question = self.question
        for changes, reach in islice(widened(question), 2 * MOST_HOPEFUL_BOUNDS):
            if is_proved(question.but(where=tuple(changes.get(item, item) for item in question.where))):
                assumed = listed([(condition,) for condition in changes.values()])
                yield Finding(
                    "everywhere", ("It is proved if ", *assumed, f". As written, that is assumed only {reach}.")
                )
                return

    def _constant(self) -> Iterator[Finding]:
        if self._demand:
            summand, factor = self._demand
            bound = "at least" if float(factor) > 1 else "at most"
            side = {"lhs": "left", "rhs": "right"}[summand.side]
            needed = (f"{bound} ", *_number(summand.constant * factor))
            if summand.constant == 1:
                yield Finding("constant", (f"On this model the {side} side needs a factor of ", *needed, "."))
            else:
                yield Finding("constant", ("On this model the constant ", summand.constant, " must be ", *needed, "."))

    def _scaled(self) -> Iterator[Finding]:
        if self.factor is not None:
            unless = (", unless ", Eq(sympy.denom(self.factor), 0)) if _has_pole(self.factor) else ()
            yield Finding("factor", ("The right side is exactly ", self.factor, " times the left", *unless, "."))

    def _bias(self) -> Iterator[Finding]:
        question = self.question
        if question.relation != "==" or 0 in (question.lhs, question.rhs):
            return
        # Each pair is the two sides written alike.
        pairs = [(_GRADIENT if question.lhs == grad(J) else question.lhs, question.rhs)]
        if self.nearby:
            mended = self.nearby[0]
            pairs.insert(0, (mended.rhs, question.rhs) if mended.lhs == question.lhs else (question.lhs, mended.lhs))
        formulas = [bias for left, right in pairs if (bias := merged_difference(right, left)) != right - left]
        if self.factor is not None:
            # A multiple of the left side would be undefined where that side is 0 and the factor is infinite.
            of_left, of_right = sympy.factor(self.factor - 1), sympy.factor(1 - 1 / self.factor)
            formulas.insert(0, of_right * question.rhs if _has_pole(self.factor) else of_left * question.lhs)
        for bias in formulas:
            if bias != 0 and self._holds(question.but(lhs=question.lhs + bias)):
                yield Finding("bias", ("The right side minus the left is ", bias, "."))
                return

    def _conditions(self) -> Iterator[Finding]:
        question = self.question
        options = self._special_cases()
        hopeful = (case for case in options if self._mends(question.but(where=(*question.where, case))))
        tried = islice(hopeful, None if question.relation == "==" else MOST_HOPEFUL_BOUNDS)
        alone = [case for case in tried if is_proved(question.but(where=(*question.where, case)))]
        pairs = (pair for pair in combinations(options, 2) if self._holds(question.but(where=(*question.where, *pair))))
        for cases in [(case,) for case in alone] or islice(pairs, int(question.relation == "==")):
            words = [part for case in cases for part in (" and ", *_in_words(case))][1:]
            yield Finding("condition", ("It is proved when ", *words, "."))

    def _special_cases(self) -> list[Any]:
        question, statement = self.question, self.question.statement
        read = {part for side in (statement.lhs, statement.rhs) for part in side.walk()}
        is_discounted = GAMMA in read or gamma in (question.lhs.free_symbols | question.rhs.free_symbols)
        if question.relation != "==":
            return [*signs(question), *([Eq(gamma, 1)] if is_discounted and not statement.scope.infinite else [])]
        others = sorted(question.lhs.atoms(Policy) | question.rhs.atoms(Policy), key=str)
        return [
            *([Eq(gamma, 1)] if is_discounted else []),
            *([Eq(lam, 1), Eq(lam, 0)] if LAM in read else []),
            *(Eq(policy, pi) for policy in others if policy != pi and policy.formula is None),
            *([] if statement.scope.infinite else [Eq(T, 1)]),
            *([Eq(N, 2)] if GROUP_SIZE in read else []),
            Restriction.NO_TERMINAL_STATES,
        ]

    def _downhill(self) -> Iterator[Finding]:
        """With one parameter, two gradients point against each other where their product is negative."""
        question, statement = self.question, self.question.statement
        sides = statement.lhs, statement.rhs
        if question.relation != "==" or any(side.is_random or gradient_order(side) != 1 for side in sides):
            return
        if question.on is not None or (self.factor is not None and not self.factor.is_negative):
            return
        agreement = question.but(lhs=question.lhs * question.rhs, rhs=sympy.S.Zero, relation=">=")
        work = int(SEARCH_WORK * question.budget)
        if (failing := probe(agreement.statement).failing or search(agreement.statement, work // 2).failing) is None:
            return
        example = question.counterexample(shrink(agreement.statement, failing))
        if (example.lhs * example.rhs).is_negative:
            model = (part for paragraph in example.describe() for part in ("\n  ", *paragraph.text))
            yield Finding("downhill", ("The update can point downhill, as here with one parameter.", *model), example)

    def _mended(self) -> Iterator[Finding]:
        if self.nearby:
            claim, words = self.nearby
            keeps_range = claim.statement.scope.region == self.question.statement.scope.region
            scope = () if keeps_range or claim.where != self.question.where else (", ", *describe_scope(claim))
            yield Finding("nearby", ("It is proved ", *words, *scope, "."))


def _number(number: sympy.Expr) -> Prose:
    return (number,) if number.is_Rational and number.q < 1000 else ("about ", number.evalf(4))


def _has_pole(factor: sympy.Expr) -> bool:
    return not sympy.denom(factor).subs(N, N + 1).is_nonzero


def _in_words(case: Any) -> Prose:
    return (f"there are {case.value}",) if isinstance(case, Restriction) else (case,)
