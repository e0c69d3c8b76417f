"""Which day a run is for, in words."""

from datetime import UTC, date, datetime

import pytest

from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.tracking import TrackedRun
from bot.runs.rules import run_day, utc_note

NOW = datetime(2027, 1, 6, 10, tzinfo=UTC)


def words(logical_date, timetable, next_run_at, kind=ScheduleKind.TIME):
    dag = Dag("default", "sales", timetable=timetable, kind=kind, next_run_at=at(next_run_at))
    fields = {"airflow": "default", "dag_id": "sales", "run_id": "r", "changed_at": NOW, "created_at": NOW}
    run = TrackedRun(id=1, state="success", run_type="scheduled", logical_date=at(logical_date), **fields)
    return run_day(run, dag, date(2027, 1, 6))


def at(text):
    return datetime.fromisoformat(f"{text}Z")


@pytest.mark.parametrize(
    ("logical_date", "timetable", "next_run_at", "expected"),
    [
        pytest.param(
            "2026-12-29T23:00",
            "0 0 * * *",
            "2027-01-06T23:00",
            "Tue 29 Dec UTC (Wed 30 Dec in the DAG's time zone)",
            id="midnight in Berlin",
        ),
        pytest.param(
            "2026-10-01T22:00",
            "0 0 * * *",
            "2027-01-06T23:00",
            "Thu 1 Oct UTC (Fri 2 Oct in the DAG's time zone)",
            id="Berlin's summer time",
        ),
        pytest.param(
            "2026-12-30T03:00",
            "0 22 * * *",
            "2027-01-07T03:00",
            "Wed 30 Dec UTC (Tue 29 Dec in the DAG's time zone)",
            id="evening in New York",
        ),
        pytest.param(
            "2026-12-29T05:00", "0 6 * * *", "2027-01-07T05:00", "Tue 29 Dec", id="morning in Berlin"
        ),
        pytest.param(
            "2026-12-29T23:00",
            "0 0 * * *",
            "2027-01-07T00:00",
            "Tue 29 Dec",
            id="a UTC DAG's earlier schedule",
        ),
        pytest.param(
            "2026-12-29T10:00", "0 0 * * *", "2027-01-07T10:00", "Tue 29 Dec", id="Hawaii or Kiribati"
        ),
        pytest.param(
            "2026-12-29T23:00", "0 * * * *", "2027-01-06T11:00", "Tue 29 Dec 23:00 UTC", id="hourly"
        ),
    ],
)
def test_both_dates_are_given_only_where_they_are_known_to_differ(
    logical_date, timetable, next_run_at, expected
):
    assert words(logical_date, timetable, next_run_at) == expected


def test_a_timetable_that_may_run_several_times_a_day_gets_the_time():
    assert words("2026-12-29T06:00", "", "2027-01-07T06:00", ScheduleKind.CUSTOM) == "Tue 29 Dec 06:00 UTC"


def test_a_message_about_many_days_explains_them_only_where_the_dates_differ():
    berlin = Dag("default", "sales", timetable="0 0 * * *", next_run_at=at("2027-01-06T23:00"))
    assert utc_note(berlin, at("2026-12-29T23:00"), NOW.date()) == (
        "These dates are in UTC, as in Tue 29 Dec UTC (Wed 30 Dec in the DAG's time zone)."
    )
    utc = berlin._replace(next_run_at=at("2027-01-07T00:00"))
    assert utc_note(utc, at("2026-12-29T00:00"), NOW.date()) == ""
