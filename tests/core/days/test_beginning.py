import pytest

from bot.core.days.ranges import Phase, Range, RangeRun, is_beginning

UNSTARTED = [Phase.STARTING, Phase.PLANNED]


@pytest.mark.parametrize(
    ("changes", "phases", "expected"),
    [
        ({}, UNSTARTED, True),
        ({}, [Phase.STARTED, Phase.PLANNED], False),
        ({"is_paused": True}, UNSTARTED, False),
        ({"is_cancelled": True}, UNSTARTED, False),
        ({"user_id": None}, UNSTARTED, False),
    ],
)
def test_a_person_waits_for_a_range_only_until_its_first_run_starts(changes, phases, expected):
    fields = {"user_id": "U0JANEDOE", "is_paused": False, "is_cancelled": False} | changes
    runs = [RangeRun.model_construct(phase=phase) for phase in phases]
    assert is_beginning(Range.model_construct(**fields), runs) is expected
