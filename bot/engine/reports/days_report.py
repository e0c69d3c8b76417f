"""What a DAG has for one day, or for some."""

from bot.core import clock
from bot.core.days.calendar import calendar_of
from bot.core.days.dates import Span
from bot.core.days.schedule import Schedule, is_in_force
from bot.core.model.dags import Dag
from bot.core.model.runs import RunRef
from bot.core.security.access import Right
from bot.engine.days.reading import read_days
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.blocks import Message
from bot.slack.views.days.calendar import DaysReport, days_view

# The answer goes by the command's response URL, which outlasts Slack's three seconds.
READING_SECONDS = 20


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
