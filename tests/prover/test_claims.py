"""Claims with hypotheses, and about groups: the true ones are proved, and their false neighbours are not."""

from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest

from symbpg.counterexamples import probe
from symbpg.errors import SymbpgError
from symbpg.prover import prove
from tests.prover.textbook import Written, has_counterexample, mutant, read_lines

LINES = [line for name in ("hypotheses.txt", "groups.txt", "papers.txt") for line in read_lines(name)]
TRUE = [line for line in LINES if not line.startswith("! ")]
FALSE = [line.removeprefix("! ") for line in LINES if line.startswith("! ")]
SMALL_BUDGET = 10_000


@pytest.mark.parametrize("line", TRUE)
def test_a_true_claim_is_proved(line):
    assert prove(Written.read(line).statement)


@pytest.mark.parametrize("line", FALSE)
def test_a_claim_with_a_counterexample_is_not_proved(line):
    statement = Written.read(line).statement
    assert not prove(statement, SMALL_BUDGET)
    assert has_counterexample(statement)


def neighbours(claim, rng):
    """With a slip in one side, and without each hypothesis."""
    yield mutant(claim, rng)
    statement = claim.statement
    for dropped in statement.scope.hypotheses:
        kept = tuple(hypothesis for hypothesis in statement.scope.hypotheses if hypothesis != dropped)
        yield replace(statement, scope=replace(statement.scope, hypotheses=kept))


def test_no_false_neighbour_is_proved():
    rng, refuted = Random(0), 0
    for line in rng.sample(TRUE, 12):
        for statement in neighbours(Written.read(line), rng):
            with suppress(SymbpgError):
                if probe(statement).failing:
                    refuted += 1
                    assert not prove(statement, SMALL_BUDGET), line
    assert refuted >= 10
