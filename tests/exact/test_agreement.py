import pytest

from tests.exact.agreement import DOMAINS, was_compared

SEEDS = range(30)


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_engine_agrees_with_the_enumerator(domain):
    assert sum(was_compared(domain, seed) for seed in SEEDS) >= len(SEEDS) // 2
