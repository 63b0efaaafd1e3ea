import pytest

from tests.exact.agreement import DOMAINS, in_polynomials, in_rationals, was_compared

SEEDS = range(30)


@pytest.mark.parametrize("domain", DOMAINS)
def test_the_engine_agrees_with_the_enumerator(domain):
    assert sum(was_compared(domain, seed) for seed in SEEDS) >= len(SEEDS) // 2


@pytest.mark.parametrize("domain", [in_rationals, in_polynomials])
def test_so_do_its_shortcuts_for_long_sums(domain, monkeypatch):
    monkeypatch.setattr("symbpg.exact.sweeping.sweep._LONG_HORIZON", 0)
    monkeypatch.setattr("symbpg.exact.scalars.growth._LONG_POLYNOMIAL", 0)
    assert sum(was_compared(domain, seed) for seed in range(30, 42)) >= 6
