import pytest

from symbpg import check
from symbpg.notation import *


@pytest.mark.parametrize(("discount", "status"), [(gamma**t, "proved"), (1, "refuted")])
def test_a_claim_about_one_long_horizon_is_decided(discount, status):
    update = Sum(discount * score(t) * G(t), (t, 0, T - 1))
    assert check(grad(J), E(update), where=Eq(T, 1000)).status == status
