"""Scheduled DAGs for the tests of days and ranges."""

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
