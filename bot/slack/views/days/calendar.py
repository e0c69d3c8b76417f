"""A DAG's last weeks as a calendar, and one of its days."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from bot.core.days.calendar import Calendar, Standing, standing_of_run
from bot.core.days.dates import Span, data_date_words, days_words, span_words
from bot.core.days.timetable import DatedRun
from bot.core.model.dags import DagRef
from bot.core.text import words
from bot.slack.views import buttons
from bot.slack.views.blocks import Block, Message, actions, button, context, section
from bot.slack.views.days.strip import STANDINGS, legend, strip
from bot.slack.views.runs.run_parts import dag_name
from bot.slack.views.text import when

MOST_ROWS = 10


def calendar_blocks(calendar: Calendar, dag: DagRef, today: date, may_fill: bool) -> list[Block]:
    if not (squares := strip(calendar.standings, today)) and not calendar.missing:
        return []
    blocks = (
        [section(squares), context(f"By day: {legend(Counter(calendar.standings.values()))}")]
        if squares
        else []
    )
    if missing := calendar.missing:
        value = buttons.days_value(dag, Span(missing[0], missing[-1]))
        fill = button("Fill the gaps", buttons.FILL_GAPS, value) if may_fill else None
        blocks.append(section(f"⬜ *{_gaps(calendar, missing)}*: {days_words(missing, today)}.", fill))
    return blocks


def _gaps(calendar: Calendar, missing: Sequence[date]) -> str:
    days, is_one = words.count(len(missing), "day"), len(missing) == 1
    if calendar.are_empty:
        return f"{days} {'has' if is_one else 'have'} no run"
    return f"{days} {'lacks' if is_one else 'lack'} {words.count(calendar.missing_runs, 'scheduled run')}"


class DaysReport(NamedTuple):
    dag: DagRef
    env_label: str
    span: Span
    today: date
    # By logical date.
    runs: Sequence[DatedRun]
    calendar: Calendar
    # When the next of the schedule's runs for these days is due, if one is still to come.
    next_due: datetime | None
    may_run: bool


def days_view(report: DaysReport) -> Message:
    span, dag, today, is_one = report.span, report.dag, report.today, report.span.length == 1
    title = f"{dag_name(dag.dag_id, report.env_label)} for *{span_words(span, today)}*"
    blocks = [section(title), *calendar_blocks(report.calendar, dag, today, report.may_run)]
    if not (report.runs or report.calendar.missing):
        blocks.append(section(f"There is no run for {'that day' if is_one else 'those days'}."))
    # Of many, those that need a look come first.
    order = list(Standing)
    worst = sorted(report.runs, key=lambda run: order.index(standing_of_run(run)))[:MOST_ROWS]
    blocks += [_run_row(report, run) for run in report.runs if run in worst]
    notes = [f"and {len(report.runs) - MOST_ROWS:,} more"] if report.runs[MOST_ROWS:] else []
    if report.next_due:
        notes.append(f"{'Its' if is_one else 'Their'} next scheduled run is due {when(report.next_due)}.")
    blocks += [context(note) for note in notes]
    label = "Run these days…" if not is_one else "Rerun this day" if report.runs else "Run this day"
    if report.may_run and (report.runs or not (report.calendar.missing or report.next_due)):
        blocks.append(actions([button(label, buttons.RUN_DAYS, buttons.days_value(dag, span))]))
    return Message(title, blocks)


def _run_row(report: DaysReport, run: DatedRun) -> Block:
    emoji, word = STANDINGS[standing_of_run(run)]
    day = data_date_words(run.logical_date, report.today, with_time=True)
    took = "" if run.seconds is None else f" · took {words.duration(run.seconds)}"
    query = buttons.status_value(f"{buttons.dag_value(report.dag)} {run.run_id}")
    return section(
        f"{emoji} *{word.capitalize()}* · for {day}{took}", button("Details", buttons.STATUS, query)
    )
