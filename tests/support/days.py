"""Scheduled DAGs for the tests of days and ranges."""

from datetime import date, timedelta

from bot.kernel import clock
from bot.kernel.times.dates import day_words
from tests.support.memory_airflow import Dag
from tests.support.slack import MAIN_CHANNEL

HEAD = """
from datetime import timedelta

import pendulum
from airflow.timetables.events import EventsTimetable as Events
from airflow.timetables.interval import CronDataIntervalTimetable as Intervals
from airflow.timetables.interval import DeltaDataIntervalTimetable as DeltaIntervals
from airflow.timetables.trigger import CronTriggerTimetable as Triggers

try:
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, Param, task
except ImportError:
    from airflow import DAG
    from airflow.decorators import task
    from airflow.models.param import Param
    from airflow.operators.empty import EmptyOperator


def at(text, zone="UTC"):
    return pendulum.parse(text, tz=zone)
"""
# In Berlin the clocks went forward on 29 March 2026 and back on 25 October; in New York, back on 1 November.
SCHEDULES = {
    "daily": ('"@daily"', "UTC", "2026-10-23", "2026-10-27"),
    "berlin_midnight": ('"@daily"', "Europe/Berlin", "2026-10-23", "2026-10-27"),
    "skipped_hour": ('"30 2 * * *"', "Europe/Berlin", "2026-03-27", "2026-03-31T12:00"),
    "repeated_hour": ('Intervals("30 2 * * *", zone)', "Europe/Berlin", "2026-10-23", "2026-10-27T12:00"),
    "weekdays": ('Intervals("0 21 * * 1-5", zone)', "America/New_York", "2026-10-29", "2026-11-04"),
    "hourly": ('"@hourly"', "Europe/Berlin", "2026-10-25T00:00", "2026-10-25T05:00"),
    "trigger": (
        'Triggers("0 6 * * *", timezone=zone, interval=timedelta(hours=2))',
        *("Europe/Berlin", "2026-10-23", "2026-10-27"),
    ),
    "trigger_of_a_day": (
        'Triggers("0 6 * * *", timezone=zone, interval=timedelta(days=1))',
        *("Europe/Berlin", "2026-10-22", "2026-10-27T12:00"),
    ),
    "delta": ("timedelta(hours=10)", "Europe/Berlin", "2026-10-24T01:30", "2026-10-26T12:00"),
    "delta_intervals": ("DeltaIntervals(timedelta(days=1))", "Europe/Berlin", "2026-10-23", "2026-10-27"),
}


def dag_file(dags, body='EmptyOperator(task_id="nothing")'):
    """Each DAG is its ID, schedule, zone, start, further arguments, and whether it is paused."""
    return HEAD + "".join(
        f"\nzone = {zone!r}\n"
        f"with DAG({dag_id!r}, schedule={schedule}, start_date=at({start!r}, zone), "
        f"is_paused_upon_creation={paused}, {more}):\n    {body}\n"
        for dag_id, schedule, zone, start, more, paused in dags
    )


def twin_dags(prefix, names):
    """Of each pair, one is paused and has no run; the scheduler catches the other up."""
    return dag_file(
        (
            f"{prefix}_{name}{suffix}",
            schedule,
            zone,
            start,
            f"end_date=at({end!r}, zone), catchup=True",
            paused,
        )
        for name, (schedule, zone, start, end) in SCHEDULES.items()
        if name in names
        for suffix, paused in (("", True), ("_twin", False))
    )


def daily(airflow, dag_id, *tasks, **options):
    """Declares a DAG that runs at midnight, and returns its ID."""
    airflow.declare(dag_id, Dag(dag_id, *tasks, **{"schedule": "0 0 * * *", **options}))
    return dag_id


def day(ago):
    return clock.now().date() - timedelta(ago)


def span(first_ago, last_ago):
    return f"{day(first_ago)}..{day(last_ago)}"


def words(ago):
    return day_words(day(ago), day(0))


def preview(person, command, channel=MAIN_CHANNEL):
    """Types the command, and goes on from the form if there is one."""
    modal = person.command(f"/trigger {command}", channel).modal()
    person.slack.wait(lambda: modal.submit_label or modal.title == "Preview", "the form or the preview")
    if modal.title != "Preview":
        modal.submit()
    person.slack.wait(lambda: modal.title == "Preview", "the preview")
    return modal


def dated_runs(airflow, dag_id):
    """By data date, for a DAG that runs once a day."""
    runs = airflow.api("GET", f"/dags/{dag_id}/dagRuns")["dag_runs"]
    return {date.fromisoformat(run["logical_date"][:10]): run for run in runs}
