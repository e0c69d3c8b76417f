"""Reads what a DAG's days have, and how a range stands."""

from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from bot.airflow.endpoints import PAGE_SIZE
from bot.airflow.errors import Forbidden, Rejected
from bot.airflow.load import submit
from bot.features.days import store
from bot.features.days.rules.calendar import Calendar, calendar_of, recent_span
from bot.features.days.rules.ranges import Phase, Range, RangeRun, updated
from bot.features.days.rules.schedule import Schedule, TooManyRuns, is_in_force, work_out
from bot.features.days.views.calendar import DaysReport, days_view
from bot.features.days.views.range_card import RangeDisplay, range_card
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import environments
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import RunRef
from bot.kernel.model.timetable import (
    MAX_RUNS,
    BackfillOrder,
    DatedRun,
    Timetable,
    attempt_token,
    read_rule,
    runs_a_day,
)
from bot.kernel.outbox import views as outbox_views
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.kernel.policy import Right
from bot.kernel.times.dates import DAY, Span
from bot.runs.service.poller import STALE_SECONDS
from bot.slack.blocks import Message

# The runs before a span show the DAG's zone and where a time delta counts from.
RUNS_BEFORE = 15
# That far back, clocks that change were on their other time.
OTHER_SEASON = 183 * DAY

# The answer goes by the command's response URL, which outlasts Slack's three seconds.
READING_SECONDS = 20


class Days(NamedTuple):
    timetable: Timetable
    # Those of the span, and some around it.
    runs: list[DatedRun]
    schedule: Schedule


def read_days(engine: Engine, env: Environment, dag_id: str, span: Span) -> Days:
    """Asks for more only while the schedule can be read in several ways, or in none."""
    api, timetable = env.api.backfills, env.api.backfills.timetable(dag_id)
    if span.length * runs_a_day(timetable.expression) > MAX_RUNS:
        # Refuses too long a span before any run is read.
        work_out(timetable, [], span)
    found = _runs_around(engine, env, dag_id, timetable, span)
    schedule, listed = work_out(timetable, found, span), None
    if len(schedule.readings) != 1 and api.are_native:
        if span.length > MAX_RUNS:
            raise TooManyRuns
        with suppress(Forbidden, Rejected):
            order = BackfillOrder(from_date=span.start, to_date=span.stop)
            listed = api.would_run(dag_id, order)
            schedule = work_out(timetable, found, span, listed)
    if len(schedule.readings) != 1 and read_rule(timetable.expression):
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
    api, rule = env.api.backfills, read_rule(timetable.expression)
    stop = span.stop + (rule if isinstance(rule, timedelta) else timedelta())
    limit = span.length * runs_a_day(timetable.expression) + RUNS_BEFORE
    # One page is usually all of it.
    found = api.runs_before(dag_id, stop, limit) if limit <= PAGE_SIZE else None
    if found is None or (len(found) == limit and found[-1].logical_date >= span.start):
        earlier = submit(api.runs_before, dag_id, span.start, RUNS_BEFORE)
        found = api.runs_between(dag_id, span.start, stop) + earlier.result()
    with engine.db.read() as db:
        results = store.results(db, DagRef(env.name, dag_id), span.start, span.stop)
    return [
        run.model_copy(update={"result": results.get((run.run_id, run.state, attempt_token(run)))})
        for run in found
    ]


def viewable_range(engine: Engine, actor: Actor, pk: int) -> Range:
    """The range that a button names."""
    with engine.db.read() as db:
        if (range_ := store.rows.get(db, pk)) is None:
            raise Refusal("That range is too old for the bot to remember. Look it up in Airflow.")
    access.require(engine, actor, Right.VIEW, engine.dag(range_.dag), "show range")
    return range_


def range_report(engine: Engine, actor: Actor, range_: Range) -> Message:
    is_hidden = hides_details(engine, Reader(actor), range_.dag, range_.user_id)
    with engine.db.read() as db:
        card = range_card(shown_range(engine, db, range_, is_hidden))
    return outbox_views.for_sensitive_dag(card) if is_hidden else card


def current_runs(db: Connection, range_: Range, stored: list[RangeRun]) -> list[RangeRun]:
    """With the latest that the bot has heard of each. A range that is over stays as it ended."""
    if range_.finished_at:
        return stored
    heard = store.readings(db, range_)
    return [
        updated(run, *heard[run.run_id]) if run.phase is Phase.STARTED and run.run_id in heard else run
        for run in stored
    ]


def shown_range(engine: Engine, db: Connection, range_: Range, without_details: bool = False) -> RangeDisplay:
    ui, dag = engine.environment(range_.airflow).ui, engine.known_dag(range_.dag)
    down_since = environments.state(db, range_.airflow).down_since
    return RangeDisplay(
        range_,
        current_runs(db, range_, store.runs_of(db, range_.id)),
        engine.env_label(range_.airflow),
        ui and ui.dag(range_.dag_id),
        clock.now(),
        bool(dag and dag.holds_runs),
        without_details,
        down_since if down_since and clock.since(down_since) >= STALE_SECONDS else None,
        store.user_name(db, range_),
    )


def days_report(engine: Engine, actor: Actor, dag: Dag, span: Span) -> Message | RunRef:
    """For a day that is one run, that run, to be opened as any other."""
    env, now = engine.environment(dag.airflow), clock.now()
    timetable, found, schedule = env.ask(read_days, engine, env, dag.dag_id, span).wait(READING_SECONDS)
    # Without a schedule, no day is due.
    schedule = schedule if timetable.has_dates else Schedule([])
    calendar = calendar_of(timetable, schedule, found, span, now)
    runs = sorted((run for run in found if span.holds(run.logical_date)), key=lambda run: run.logical_date)
    slots = schedule.readings[0].slots if len(schedule.readings) == 1 and not timetable.is_paused else []
    next_due = next(
        (slot.due_at for slot in slots if slot.due_at > now and is_in_force(timetable, slot)), None
    )
    if span.length == 1 and len(runs) == 1 and not (calendar.missing or next_due):
        return RunRef(*dag.ref, runs[0].run_id)
    may_run = access.may(engine, actor, Right.TRIGGER, dag)
    return days_view(
        DaysReport(
            dag.ref, engine.env_label(dag.airflow), span, now.date(), runs, calendar, next_due, may_run
        )
    )


def render_range(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        range_ = store.rows.one(db, rendering.message.subject_pk)
        return range_card(shown_range(rendering.engine, db, range_, rendering.is_hidden))


def subjects_of_range(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    range_ = store.rows.one(db, message.subject_pk)
    return [Subject(range_.dag, range_.user_id)]


def dags_reported(engine: Engine, db: Connection, message: Outgoing) -> list[list[Dag]]:
    range_ = store.rows.get(db, message.subject_pk) if message.kind == store.RANGE_MESSAGE else None
    return [[known_or_bare(engine, range_.dag)]] if range_ else []
