"""Reads from Airflow what a DAG's days have."""

from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from bot.airflow.endpoints import PAGE_SIZE
from bot.airflow.errors import Forbidden, Rejected
from bot.airflow.load import submit
from bot.core.days.backfills import BackfillOrder
from bot.core.days.calendar import Calendar, calendar_of, recent_span
from bot.core.days.dates import DAY, Span
from bot.core.days.schedule import MOST_RUNS, Schedule, TooManyRuns, work_out
from bot.core.days.timetable import DatedRun, Timetable, mark_of, read_rule, runs_a_day
from bot.core.model.dags import DagRef
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import ranges

# The runs before a span show the DAG's zone and where a time delta counts from.
RUNS_BEFORE = 15
# That far back, clocks that change were on their other time.
OTHER_SEASON = 183 * DAY


class Days(NamedTuple):
    timetable: Timetable
    # Those of the span, and some around it.
    runs: list[DatedRun]
    schedule: Schedule


def read_days(engine: Engine, env: Environment, dag_id: str, span: Span) -> Days:
    """Asks for more only while the schedule can be read in several ways, or in none."""
    api, timetable = env.api.backfills, env.api.backfills.timetable(dag_id)
    if span.length * runs_a_day(timetable.summary) > MOST_RUNS:
        # Refuses too long a span before any run is read.
        work_out(timetable, [], span)
    found = _runs_around(engine, env, dag_id, timetable, span)
    schedule, listed = work_out(timetable, found, span), None
    if len(schedule.readings) != 1 and api.are_native:
        if span.length > MOST_RUNS:
            raise TooManyRuns
        with suppress(Forbidden, Rejected):
            order = BackfillOrder(from_date=span.start, to_date=span.stop)
            listed = api.would_run(dag_id, order)
            schedule = work_out(timetable, found, span, listed)
    if len(schedule.readings) != 1 and read_rule(timetable.summary):
        now = env.api.now()
        more = api.runs_before(dag_id, now, PAGE_SIZE) + api.runs_before(
            dag_id, now - OTHER_SEASON, RUNS_BEFORE
        )
        found = list({run.run_id: run for run in more + found}.values())
        schedule = work_out(timetable, found, span, listed)
    return Days(timetable, found, schedule)


def read_calendar(engine: Engine, env: Environment, dag_id: str) -> Calendar | None:
    timetable, now = env.api.backfills.timetable(dag_id), env.api.now()
    if not (span := recent_span(timetable, now)):
        return None
    found = _runs_around(engine, env, dag_id, timetable, span)
    return calendar_of(timetable, work_out(timetable, found, span), found, span, now)


def _runs_around(
    engine: Engine, env: Environment, dag_id: str, timetable: Timetable, span: Span
) -> list[DatedRun]:
    api, rule = env.api.backfills, read_rule(timetable.summary)
    stop = span.stop + (rule if isinstance(rule, timedelta) else timedelta())
    limit = span.length * runs_a_day(timetable.summary) + RUNS_BEFORE
    # One page is usually all of it.
    found = api.runs_before(dag_id, stop, limit) if limit <= PAGE_SIZE else None
    if found is None or (len(found) == limit and found[-1].logical_date >= span.start):
        earlier = submit(api.runs_before, dag_id, span.start, RUNS_BEFORE)
        found = api.runs_between(dag_id, span.start, stop) + earlier.result()
    with engine.db.read() as db:
        results = ranges.results(db, DagRef(env.name, dag_id), span.start, span.stop)
    return [
        run.model_copy(update={"result": results.get((run.run_id, run.state, mark_of(run)))}) for run in found
    ]
