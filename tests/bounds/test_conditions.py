"""Each step of the prover of bounds has true claims that need it, and false ones that only its side conditions stop."""

import pytest

from symbpg.bounds import prove_bound
from symbpg.counterexamples import probe
from tests.prover.textbook import Written, has_counterexample, read_lines

LINES = read_lines("conditions.txt", __file__)


@pytest.mark.parametrize("line", [line for line in LINES if line[0] not in "!?"])
def test_a_true_bound_is_proved(line):
    statement = Written.read(line).statement
    assert prove_bound(statement, 1_500)
    assert not probe(statement).failing


@pytest.mark.parametrize("line", [line for line in LINES if line[0] in "!?"])
def test_a_false_bound_is_not(line, unsteered):
    statement = Written.read(line[2:]).statement
    assert not prove_bound(statement, 60)
    assert line[0] == "?" or has_counterexample(statement)
