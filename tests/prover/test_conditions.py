"""Each step of the prover has true claims that need it, and false ones that only its side conditions stop.

Exact summation, which shares no code with the prover, confirms which are which.
"""

import pytest

from symbpg.counterexamples import probe
from symbpg.prover import prove
from tests.prover.textbook import Written, has_counterexample, read_lines

LINES = read_lines("conditions.txt")


@pytest.mark.parametrize("line", [line for line in LINES if line[0] not in "!?"])
def test_a_true_claim_is_proved(line):
    statement = Written.read(line).statement
    assert prove(statement, 60_000)
    assert not probe(statement).failing


@pytest.mark.parametrize("line", [line for line in LINES if line[0] in "!?"])
def test_a_false_claim_is_not(line):
    statement = Written.read(line[2:]).statement
    assert not prove(statement, 8_000)
    assert line[0] == "?" or has_counterexample(statement)
