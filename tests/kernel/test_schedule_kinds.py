"""tests/features/days/test_timetables.py checks Airflow's own words on real servers."""

import pytest

from bot.kernel.model.dags import ScheduleKind
from bot.kernel.model.timetable import read_schedule

LOOKALIKES = [
    *("0 6 * * *", "@daily", "@once", "@continuous", "1 day, 0:00:00", "None", "Asset", "Dataset"),
    *("Never on holidays", "Asset and liability report", "Asset or 0 6 * * *", "Triggered by assets"),
]


@pytest.mark.parametrize("words", LOOKALIKES)
def test_the_description_of_a_list_of_events_decides_nothing(words):
    assert read_schedule("" if words == "None" else words, words) == (ScheduleKind.CUSTOM, words, "")


@pytest.mark.parametrize("words", LOOKALIKES)
def test_the_description_of_a_custom_timetable_decides_nothing(words):
    assert read_schedule("Workdays", words) == (ScheduleKind.CUSTOM, words, "")


@pytest.mark.parametrize(
    ("summary", "is_periodic"), [("Asset and liability report", None), ("Asset", True), ("0 6 * * *", False)]
)
def test_a_custom_summary_is_not_taken_for_airflows_own(summary, is_periodic):
    assert read_schedule(summary, "", is_periodic) == (ScheduleKind.CUSTOM, summary, "")


def test_assets_can_be_combined_with_a_list_of_events():
    found = read_schedule("Asset or 0 6 * * *", "Triggered by assets or 0 6 * * *")
    assert (found.kind, found.expression) == (ScheduleKind.ASSET_OR_TIME, "")
