"""Days as a strip of squares, and the words that go with it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from itertools import groupby

from bot.core.days.calendar import Standing
from bot.core.days.dates import DAY, Span, data_date, data_date_words, days_words, span_words
from bot.core.text import words

STANDINGS = {
    Standing.SUCCEEDED: ("✅", "succeeded"),
    Standing.FAILED: ("❌", "failed"),
    Standing.PARTLY_FAILED: ("⚠️", "succeeded with failed tasks"),
    Standing.EMPTY: ("⚠️", "ran no task"),
    Standing.MARKED: ("☑️", "marked as success"),
    Standing.UNCHECKED: ("❔", "succeeded by Airflow's word, unchecked"),
    Standing.CANCELLED: ("🛑", "cancelled"),
    Standing.DELETED: ("🗑️", "deleted in Airflow"),
    Standing.NOT_STARTED: ("🚫", "not started"),
    Standing.LEFT_ALONE: ("⏭️", "left alone"),
    Standing.RUNNING: ("🔄", "running"),
    Standing.ENDING: ("⏳", "ended, being checked"),
    Standing.WAITING: ("🕒", "waiting"),
    Standing.TAKEN: ("🕒", "waiting in another range"),
    Standing.MISSING: ("⬜", "missing"),
    Standing.NOT_DUE: ("▫️", "not due yet"),
    Standing.OUT_OF_FORCE: ("▫️", "outside the DAG's start and end dates"),
}
_NOTHING = "▫️"
_MOST_WEEKS = 6
# A section holds 3,000 characters.
_MOST_ROWS = 34


def strip(days: Mapping[date, Standing], today: date) -> str:
    """A row for each week, Monday first; for a long time, a row for each month."""
    if len(days) < 2:
        return ""
    span = Span(min(days), max(days))
    by_week = span.length <= 7 * _MOST_WEEKS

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
    hidden = [f"and {words.count(len(rows) - _MOST_ROWS, 'earlier month')}"] if rows[_MOST_ROWS:] else []
    return "\n".join(hidden + rows[-_MOST_ROWS:])


def legend(counts: Counter[Standing]) -> str:
    return " · ".join(
        f"{emoji}{words.NO_BREAK}{counts[standing]:,} {word}"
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
    return f"about {words.duration(round(seconds / step) * step)}"
