import pytest

from bot.airflow.budget import SHARE
from bot.core.runs import pacing


@pytest.mark.parametrize("seconds", [0.2, 4, 60])
def test_a_large_run_takes_a_small_part_of_the_budget_however_slow_airflow_is(seconds):
    assert seconds / pacing.by_cost(3000, 3000, seconds) < SHARE / 2


def test_a_small_run_does_not_pay_for_a_large_one_in_its_batch():
    assert pacing.by_cost(5, 3005, 4) == pacing.by_cost(0, 0, 0) == 0
    assert pacing.by_cost(3000, 6000, 8) == pacing.by_cost(3000, 3000, 4)
