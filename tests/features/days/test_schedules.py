"""The runs that a range makes from Slack, against those of twin DAGs that the real scheduler caught up."""

from datetime import datetime

import pytest

from tests.support.airflow_client import wait_for
from tests.support.days import SCHEDULES, preview, twin_dags

ZONE, KIND = "Which time zone is this DAG's schedule in?", "Which kind of schedule does this DAG have?"
# Each crosses a change of the clocks. With it, the answer that its author would give.
KINDS = {
    "berlin_midnight": "A plain cron schedule",
    "hourly": "A plain cron schedule",
    "delta": "",
    "repeated_hour": "A plain cron schedule",
    "trigger_of_a_day": "CronTriggerTimetable",
}
DATES = ("logical_date", "data_interval_start", "data_interval_end")


@pytest.fixture
def twins(airflow):
    airflow.add_dags("ranged_twins", twin_dags("ranged", KINDS))
    yield
    airflow.remove_dags("ranged_twins")


def dates_of(airflow, dag_id):
    runs = airflow.api("GET", f"/dags/{dag_id}/dagRuns")["dag_runs"]
    return sorted(tuple(datetime.fromisoformat(run[key]) for key in DATES) for run in runs)


def caught_up(airflow, dag_id):
    def is_done():
        upcoming = airflow.api("GET", f"/dags/{dag_id}")["next_dagrun_data_interval_end"]
        return not upcoming and dates_of(airflow, dag_id)

    # The scheduler's run for a date before the DAG's start has no tasks, and the bot leaves that day alone.
    start = datetime.fromisoformat(airflow.api("GET", f"/dags/{dag_id}/details")["start_date"])
    return [dates for dates in wait_for(is_done, f"{dag_id} to catch up") if dates[0] >= start]


@pytest.mark.slow
def test_a_range_makes_the_runs_that_the_scheduler_would(twins, bot, airflow, slack, jane):
    asked = set()
    for name, kind in KINDS.items():
        dag_id, made = f"ranged_{name}", caught_up(airflow, f"ranged_{name}_twin")
        modal = preview(jane, f"{dag_id} for {made[0][0].date()}..{made[-1][0].date()}")
        if ZONE in modal.text:
            modal.choose(ZONE, SCHEDULES[name][1], query="berlin")
            slack.wait(lambda modal=modal: KIND in modal.text or "will start" in modal.text)
        if KIND in modal.text:
            asked.add(name)
            assert "will start" not in modal.text
            modal.choose(KIND, kind)
        modal.wait_text("How many at once")
        # The DAG is paused, so this is how all of its runs are made. The submission may overtake the choice.
        modal.choose("How many at once", "16")
        assert modal.submit().closed
        slack.wait(lambda dag_id=dag_id, made=made: len(dates_of(airflow, dag_id)) >= len(made), timeout=200)
        assert dates_of(airflow, dag_id) == made, name
    # Airflow 3 lists the dates itself.
    assert asked == ({"repeated_hour", "trigger_of_a_day"} if airflow.version < (3,) else set())
