"""Scheduled DAGs for the tests of days and ranges."""

from datetime import UTC, date, datetime, timedelta

from bot.core.days.dates import day_words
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


def dag_file(dags, body='EmptyOperator(task_id="nothing")'):
    """Each DAG is its ID, schedule, zone, start, further arguments, and whether it is paused."""
    return HEAD + "".join(
        f"\nzone = {zone!r}\n"
        f"with DAG({dag_id!r}, schedule={schedule}, start_date=at({start!r}, zone), "
        f"is_paused_upon_creation={paused}, {more}):\n    {body}\n"
        for dag_id, schedule, zone, start, more, paused in dags
    )


def day(ago):
    return datetime.now(UTC).date() - timedelta(ago)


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
