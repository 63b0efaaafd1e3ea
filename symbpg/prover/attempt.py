"""Trying to prove a statement, and the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from symbpg.errors import LimitError, UnsupportedError
from symbpg.notation.prose import Paragraph
from symbpg.prover.deciding.cases import Case, cases
from symbpg.prover.deciding.sessions import binary_rewards, constants_of
from symbpg.prover.forms.context import Budget
from symbpg.prover.reductions.congruence import bodies
from symbpg.prover.reductions.equal_policies import merged, pairs_that_may_be_equal
from symbpg.prover.reductions.generalisation import generalised
from symbpg.prover.reductions.optimality import candidates
from symbpg.terms.nodes import Term
from symbpg.terms.statement import Statement

DEFAULT_BUDGET = 200_000


@dataclass(frozen=True, repr=False)
class Attempt:
    """Truthy if the statement was proved. A statement that was not may still be true."""

    statement: Statement
    goal: Statement
    """What the rules worked on: the statement, or one about the bodies of its means or sums."""
    cases: tuple[Case, ...]
    obstacle: str | None
    """Why the prover stopped before it had compared the two sides."""
    work: int
    """How much of the budget it spent."""
    rules: frozenset[str] = frozenset()
    """The names of the rules that it applied on the way."""

    @property
    def proved(self) -> bool:
        return self.obstacle is None and not any(case.left_over for case in self.cases)

    def explain(self) -> tuple[Paragraph, ...]:
        """The outcome and the rules behind it, in words. A proof to read is `check(...).proof`."""
        outcome = f"The prover stopped, as {self.obstacle}." if self.obstacle else "Terms are left over."
        rules = ", ".join(sorted(rule.replace("_", " ") for rule in self.rules))
        words = ["The two sides have the same normal form." if self else outcome, *[f"Rules: {rules}."] * bool(rules)]
        return tuple(Paragraph((sentence,)) for sentence in words)

    def __bool__(self) -> bool:
        return self.proved

    def __repr__(self) -> str:
        return "<Attempt: proved>" if self else f"<Attempt: not proved, as {self.obstacle or 'terms are left over'}>"


def prove(statement: Statement, budget: int = DEFAULT_BUDGET) -> Attempt:
    """Proves an identity for every model, policy, horizon and group size in its scope, if the rules suffice.

    `budget` bounds the work, and the time is about proportional to it.
    """
    if statement.relation != "==":
        return Attempt(statement, statement, (), "they prove only identities", 0)
    account = Budget(budget)
    general = generalised(statement)
    attempt = general and _prove(general, account, is_quick=True)
    attempt = attempt or _prove(_with_optimal_values(statement, account), account)
    for pair in () if attempt else pairs_that_may_be_equal(statement):
        if _prove(pair.premise, account) and (again := _prove(merged(statement, pair), account)):
            account.rules.add("equal_policies")
            attempt = again
            break
    return replace(attempt, statement=statement, work=account.spent, rules=frozenset(account.rules))


def _with_optimal_values(statement: Statement, budget: Budget) -> Statement:
    """With the hypothesis that a function is the optimal value, for each that solves Bellman's equation."""
    found = candidates(statement, constants_of(statement.scope, {}))
    solutions = [c.conclusion for c in found if all(_prove(premise, budget) for premise in c.premises)]
    if not solutions:
        return statement
    budget.rules.add("optimality")
    return replace(statement, scope=replace(statement.scope, hypotheses=(*solutions, *statement.scope.hypotheses)))


def _prove(statement: Statement, budget: Budget, *, is_quick: bool = False) -> Attempt:
    """Each goal is tried in the quick way before any is tried in the thorough one."""
    failed = []
    ways = (
        (binary_reward, goal) for binary_reward in (*binary_rewards(statement)[:1], None) for goal in _goals(statement)
    )
    for binary_reward, goal in ways:
        if attempt := _attempt(goal, budget, binary_reward):
            return attempt
        failed += [attempt] if binary_reward is None else []
    if is_quick:
        return failed[0]
    hopeful = (attempt for attempt in failed if attempt.obstacle is None and attempt.cases[-1].is_nonlinear)
    again = (_attempt(attempt.goal, budget, None, attempt.cases) for attempt in hopeful)
    return next(filter(None, again), failed[0])


def _goals(statement: Statement) -> Iterator[Statement]:
    goal: Statement | None = statement
    while goal is not None:
        yield goal
        goal = bodies(goal, constants_of(goal.scope, {}))


def _attempt(goal: Statement, budget: Budget, binary_reward: Term | None, done: tuple[Case, ...] = ()) -> Attempt:
    """If some cases are `done`, this is the thorough attempt."""
    tried, obstacle = [], None
    try:
        for case in cases(goal, budget, binary_reward, done):
            tried.append(case)
            if case.left_over and done:
                case.look_inside_functions()
            if case.left_over:
                break
    except (LimitError, UnsupportedError) as error:
        obstacle = str(error)
    except RecursionError:
        obstacle = "the claim is nested too deeply"
    return Attempt(goal, goal, tuple(tried), obstacle, budget.spent)
