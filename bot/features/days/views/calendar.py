"""Days as a calendar of squares, and the report on some days."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import groupby
from typing import NamedTuple

from bot.features.days.rules import Calendar, DayStatus, status_of_run
from bot.kernel import text
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.timetable import DatedRun
from bot.kernel.times.dates import DAY, Span, data_date, data_date_words, days_words, span_words
from bot.runs.rules import local_day, utc_note
from bot.runs.views import buttons
from bot.slack.blocks import Block, Priority, actions, button, context, section
from bot.slack.messages import Message
from bot.slack.size import Line
from bot.slack.text import dag_name, when

STATUS_WORDS = {
    DayStatus.SUCCEEDED: ("✅", "succeeded"),
    DayStatus.FAILED: ("❌", "failed"),
    DayStatus.PARTLY_FAILED: ("⚠️", "succeeded with failed tasks"),
    DayStatus.EMPTY: ("⚠️", "ran no task"),
    DayStatus.MARKED: ("☑️", "marked as success"),
    DayStatus.UNCHECKED: ("❔", "ended as an unconfirmed success"),
    DayStatus.CANCELLED: ("🛑", "cancelled"),
    DayStatus.REJECTED: ("🚫", "rejected"),
    DayStatus.DELETED: ("🗑️", "deleted in Airflow"),
    DayStatus.NOT_STARTED: ("🚫", "not started"),
    DayStatus.LEFT_ALONE: ("⏭️", "left alone"),
    DayStatus.RUNNING: ("🔄", "running"),
    DayStatus.ENDING: ("⏳", "ended, being checked"),
    DayStatus.WAITING: ("🕒", "waiting"),
    DayStatus.TAKEN: ("🕒", "waiting in another range"),
    DayStatus.MISSING: ("⬜", "missing"),
    DayStatus.NO_RUN: ("▫️", "with no run"),
    DayStatus.DUE_NOW: ("▫️", "due just now"),
    DayStatus.NOT_DUE: ("▫️", "not due yet"),
    DayStatus.OUTSIDE_DAG_DATES: ("▫️", "outside the DAG's start and end dates"),
}
_NOTHING = "▫️"
_TROUBLES = (
    DayStatus.FAILED,
    DayStatus.MISSING,
    DayStatus.CANCELLED,
    DayStatus.REJECTED,
    DayStatus.PARTLY_FAILED,
    DayStatus.EMPTY,
    DayStatus.MARKED,
    DayStatus.UNCHECKED,
)
# More squares than this do not fit across a phone.
MAX_IN_ROW = 14
_MAX_WEEKS = 6
# A section holds 3,000 characters.
_MAX_ROWS = 34

MAX_RUN_ROWS = 10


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
        squares = "".join(
            STATUS_WORDS[days[d]][0] if d in days else _NOTHING for d in Span(start, last).days()
        )
        label = span_words(Span(max(start, span.first), end), today) if by_week else f"{start:%b %Y}"
        rows.append(f"{squares}  {label}")
    hidden = [f"and {text.count(len(rows) - _MAX_ROWS, 'earlier month')}"] if rows[_MAX_ROWS:] else []
    return "\n".join(hidden + rows[-_MAX_ROWS:])


def row_of_squares(days: Mapping[date, DayStatus]) -> str:
    return "".join(STATUS_WORDS[days[day]][0] for day in sorted(days))


def short_calendar(calendar: Calendar, today: date) -> list[Line]:
    """For a DAG's status: a square for each day that was due, and the days in trouble by name."""
    days = sorted(calendar.statuses)
    if not days:
        return []
    rows = [
        row_of_squares({day: calendar.statuses[day] for day in days[start : start + MAX_IN_ROW]})
        for start in range(0, len(days), MAX_IN_ROW)
    ]
    lines = [Line("\n".join([*rows, f"_{span_words(Span(days[0], days[-1]), today)}_"]))] if days[1:] else []
    for status in _TROUBLES:
        own = calendar.missing if status is DayStatus.MISSING else _days_with(calendar, status)
        if own:
            emoji, word = STATUS_WORDS[status]
            label = f"{emoji} *{word.capitalize()}*"
            lines.append(
                Line(f"{label}: {days_words(own, today, 3)}", f"{label}: {days_words(own, today, 1)}")
            )
    if calendar.unchecked_because:
        unsure = "I cannot tell whether a run is missing"
        lines.append(Line(f"{unsure}, because {calendar.unchecked_because}.", f"{unsure}."))
    return lines


def _days_with(calendar: Calendar, *statuses: DayStatus) -> list[date]:
    return sorted(day for day, status in calendar.statuses.items() if status in statuses)


def has_all_days(calendar: Calendar) -> bool | None:
    """None if no day is in trouble, but the bot cannot tell whether a run is missing."""
    if calendar.missing or _days_with(calendar, *_TROUBLES):
        return False
    return None if calendar.unchecked_because else True


def repair_buttons(calendar: Calendar, dag: DagRef, may_retry: bool) -> list[Block]:
    """Each leads to a preview."""
    offers = []
    if may_retry and (failed := _days_with(calendar, DayStatus.FAILED)):
        value = buttons.days_value(dag, Span(failed[0], failed[-1]))
        offers.append(button("Run failed days again", buttons.RUN_DAYS, value, priority=Priority.HIGH))
    return [*offers, *([_fill_button(calendar, dag)] if calendar.missing else [])]


def _fill_button(calendar: Calendar, dag: DagRef) -> Block:
    span = calendar.span if calendar.span.has_hours else Span(calendar.missing[0], calendar.missing[-1])
    return button("Fill the gaps", buttons.FILL_GAPS, buttons.days_value(dag, span), priority=Priority.HIGH)


def legend(counts: Counter[DayStatus]) -> str:
    return " · ".join(
        f"{emoji}{text.NO_BREAK}{counts[status]:,} {word}"
        for status, (emoji, word) in STATUS_WORDS.items()
        if counts[status]
    )


def unit(span: Span, logical_dates: Collection[datetime]) -> str:
    """What to count: days, unless hours were asked for or a day has several runs."""
    has_one_a_day = len(set(map(data_date, logical_dates))) == len(logical_dates)
    return "day" if has_one_a_day and not span.has_hours else "run"


def those_days(span: Span) -> str:
    return "those hours" if span.has_hours else "that day" if span.length == 1 else "those days"


def which(logical_dates: Sequence[datetime], noun: str, today: date) -> str:
    """Names a few runs by their times, and any more by their days."""
    if noun == "run" and len(logical_dates) <= 3:
        return ", ".join(data_date_words(moment, today, with_time=True) for moment in sorted(logical_dates))
    first, last = min(logical_dates).astimezone(UTC), max(logical_dates).astimezone(UTC)
    if noun == "run" and first.date() == last.date():
        return f"on {data_date_words(first, today)} between {first:%H:%M} and {last:%H:%M} UTC"
    return ("on " if noun == "run" else "") + days_words(map(data_date, logical_dates), today)


def roughly(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    step = 60 if seconds < 1200 else 300 if seconds < 7200 else 1800 if seconds < 86400 else 3600
    return f"about {text.duration(round(seconds / step) * step)}"


def utc_note_blocks(dag: Dag | None, logical_date: datetime | None, today: date) -> list[Block]:
    return [context(note)] if (note := utc_note(dag, logical_date, today)) else []


def calendar_blocks(calendar: Calendar, dag: DagRef, today: date, may_fill: bool) -> list[Block]:
    blocks = []
    if squares := strip(calendar.statuses, today):
        blocks += [section(squares), context(f"By day: {legend(Counter(calendar.statuses.values()))}")]
    if squares and (failed := _days_with(calendar, DayStatus.FAILED)):
        blocks.append(section(f"❌ *Failed*: {days_words(failed, today)}"))
    if missing := calendar.missing:
        fill = _fill_button(calendar, dag) if may_fill else None
        blocks.append(section(f"⬜ *{_gaps(calendar, missing)}*: {days_words(missing, today)}.", fill))
    if calendar.unchecked_because:
        blocks.append(
            context(f"I cannot tell whether a run is missing, because {calendar.unchecked_because}.")
        )
    return blocks


def _gaps(calendar: Calendar, missing: Sequence[date]) -> str:
    days, is_one = text.count(len(missing), "day"), len(missing) == 1
    if calendar.are_empty:
        return f"{days} {'has' if is_one else 'have'} no run"
    return f"{days} {'lacks' if is_one else 'lack'} {text.count(calendar.missing_runs, 'scheduled run')}"


class DaysReport(NamedTuple):
    dag: Dag
    env_label: str
    span: Span
    today: date
    # By logical date.
    runs: Fact[Sequence[DatedRun]]
    calendar: Calendar
    # When the next of the schedule's runs for these days is due, if one is still to come.
    next_due: datetime | None
    may_run: bool


def days_view(report: DaysReport) -> Message:
    span, dag, today, runs = report.span, report.dag.ref, report.today, known(report.runs)
    is_complete, is_one_day = isinstance(report.runs, Complete), span.length == 1 and not span.has_hours
    title = f"{dag_name(dag.dag_id, report.env_label)} for *{span_words(span, today)}*"
    blocks = [section(title), *calendar_blocks(report.calendar, dag, today, report.may_run)]
    # Each run's own row has both of its dates.
    blocks += [] if runs else utc_note_blocks(report.dag, report.dag.next_logical_date, today)
    if is_complete and not (runs or report.calendar.missing):
        blocks.append(section(f"There is no run for {those_days(span)}."))
    # Of many, those that need a look come first.
    order = list(DayStatus)
    worst = sorted(runs, key=lambda run: order.index(status_of_run(run)))[:MAX_RUN_ROWS]
    blocks += [_run_row(report, run) for run in runs if run in worst]
    if rest := runs[MAX_RUN_ROWS:]:
        blocks.append(context(f"and {len(rest):,} more" if is_complete else "and many more"))
    if report.next_due:
        whose = "Its" if is_one_day else "Their"
        blocks.append(context(f"{whose} next scheduled run is due {when(report.next_due)}."))
    label = "Run these hours…" if span.has_hours else "Run these days…"
    if is_one_day:
        label = "Run this day…"
    if report.may_run and (runs or not (report.calendar.missing or report.next_due)):
        blocks.append(actions([button(label, buttons.RUN_DAYS, buttons.days_value(dag, span))]))
    return Message(title, blocks)


def _run_row(report: DaysReport, run: DatedRun) -> Block:
    emoji, word = STATUS_WORDS[status_of_run(run)]
    day = data_date_words(run.logical_date, report.today, True, local_day(report.dag, run.logical_date))
    took = "" if run.seconds is None else f" · took {text.duration(run.seconds)}"
    query = buttons.status_value(f"{buttons.dag_value(report.dag.ref)} {run.run_id}")
    return section(
        f"{emoji} *{word.capitalize()}* · for {day}{took}", button("Details", buttons.STATUS, query)
    )
