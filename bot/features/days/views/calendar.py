"""Days as a strip of squares, a DAG's last weeks as a calendar, and one of its days."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import NamedTuple

from bot.features.days.rules.calendar import Calendar, DayStatus, status_of_run
from bot.kernel import text
from bot.kernel.model.dags import DagRef
from bot.kernel.model.timetable import DatedRun
from bot.kernel.times.dates import DAY, Span, data_date, data_date_words, days_words, span_words
from bot.runs.views import buttons
from bot.slack.blocks import Block, Message, actions, button, context, section
from bot.slack.text import dag_name, when

STANDINGS = {
    DayStatus.SUCCEEDED: ("✅", "succeeded"),
    DayStatus.FAILED: ("❌", "failed"),
    DayStatus.PARTLY_FAILED: ("⚠️", "succeeded with failed tasks"),
    DayStatus.EMPTY: ("⚠️", "ran no task"),
    DayStatus.MARKED: ("☑️", "marked as success"),
    DayStatus.UNCHECKED: ("❔", "succeeded by Airflow's word, unchecked"),
    DayStatus.CANCELLED: ("🛑", "cancelled"),
    DayStatus.DELETED: ("🗑️", "deleted in Airflow"),
    DayStatus.NOT_STARTED: ("🚫", "not started"),
    DayStatus.LEFT_ALONE: ("⏭️", "left alone"),
    DayStatus.RUNNING: ("🔄", "running"),
    DayStatus.ENDING: ("⏳", "ended, being checked"),
    DayStatus.WAITING: ("🕒", "waiting"),
    DayStatus.TAKEN: ("🕒", "waiting in another range"),
    DayStatus.MISSING: ("⬜", "missing"),
    DayStatus.NOT_DUE: ("▫️", "not due yet"),
    DayStatus.OUT_OF_FORCE: ("▫️", "outside the DAG's start and end dates"),
}
_NOTHING = "▫️"
_MAX_WEEKS = 6
# A section holds 3,000 characters.
_MAX_ROWS = 34

MAX_ROWS = 10


def strip(days: Mapping[date, DayStatus], today: date) -> str:
    """A row for each week, Monday first; for a long time, a row for each month."""
    if len(days) < 2:
        return ""
    span = Span(min(days), max(days))
    by_week = span.length <= 7 * _MAX_WEEKS

    def row_of(day: date) -> date:
        if span.length <= 7:
            return span.first
        return day - day.weekday() * DAY if by_week else day.replace(day=1)

    rows = []
    for start, group in groupby(sorted(days), row_of):
        held = list(group)
        end = min(span.last, start + 6 * DAY) if by_week else held[-1]
        last = start + 6 * DAY if by_week and span.length > 7 else end
        squares = "".join(STANDINGS[days[d]][0] if d in days else _NOTHING for d in Span(start, last).days())
        label = span_words(Span(max(start, span.first), end), today) if by_week else f"{start:%b %Y}"
        rows.append(f"{squares}  {label}")
    hidden = [f"and {text.count(len(rows) - _MAX_ROWS, 'earlier month')}"] if rows[_MAX_ROWS:] else []
    return "\n".join(hidden + rows[-_MAX_ROWS:])


def legend(counts: Counter[DayStatus]) -> str:
    return " · ".join(
        f"{emoji}{text.NO_BREAK}{counts[standing]:,} {word}"
        for standing, (emoji, word) in STANDINGS.items()
        if counts[standing]
    )


def unit(logical_dates: Collection[datetime]) -> str:
    """What to count: days, unless a day has several runs."""
    return "day" if len({data_date(moment) for moment in logical_dates}) == len(logical_dates) else "run"


def which(logical_dates: Sequence[datetime], noun: str, today: date) -> str:
    """Names a few runs by their times, and any more by their days."""
    if noun == "run" and len(logical_dates) <= 3:
        return ", ".join(data_date_words(moment, today, with_time=True) for moment in sorted(logical_dates))
    return ("on " if noun == "run" else "") + days_words(map(data_date, logical_dates), today)


def roughly(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    step = 60 if seconds < 1200 else 300 if seconds < 7200 else 1800 if seconds < 86400 else 3600
    return f"about {text.duration(round(seconds / step) * step)}"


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
    days, is_one = text.count(len(missing), "day"), len(missing) == 1
    if calendar.are_empty:
        return f"{days} {'has' if is_one else 'have'} no run"
    return f"{days} {'lacks' if is_one else 'lack'} {text.count(calendar.missing_runs, 'scheduled run')}"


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
    order = list(DayStatus)
    worst = sorted(report.runs, key=lambda run: order.index(status_of_run(run)))[:MAX_ROWS]
    blocks += [_run_row(report, run) for run in report.runs if run in worst]
    notes = [f"and {len(report.runs) - MAX_ROWS:,} more"] if report.runs[MAX_ROWS:] else []
    if report.next_due:
        notes.append(f"{'Its' if is_one else 'Their'} next scheduled run is due {when(report.next_due)}.")
    blocks += [context(note) for note in notes]
    label = "Run these days…" if not is_one else "Rerun this day" if report.runs else "Run this day"
    if report.may_run and (report.runs or not (report.calendar.missing or report.next_due)):
        blocks.append(actions([button(label, buttons.RUN_DAYS, buttons.days_value(dag, span))]))
    return Message(title, blocks)


def _run_row(report: DaysReport, run: DatedRun) -> Block:
    emoji, word = STANDINGS[status_of_run(run)]
    day = data_date_words(run.logical_date, report.today, with_time=True)
    took = "" if run.seconds is None else f" · took {text.duration(run.seconds)}"
    query = buttons.status_value(f"{buttons.dag_value(report.dag)} {run.run_id}")
    return section(
        f"{emoji} *{word.capitalize()}* · for {day}{took}", button("Details", buttons.STATUS, query)
    )
