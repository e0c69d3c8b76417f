"""Days as a calendar of squares, the report on some days, and the card of a range."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import groupby
from typing import NamedTuple

from bot.features.days.rules import Calendar, DayStatus, ranges, status_of_run
from bot.features.days.rules.ranges import FailureGroup, Range, RangeRun, ShownFailures
from bot.kernel import text
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.timetable import DatedRun
from bot.kernel.times.dates import DAY, Span, data_date, data_date_words, days_words, span_words
from bot.runs.rules import local_day, utc_note
from bot.runs.views import buttons
from bot.runs.views.parts import button_blocks, value_lines
from bot.slack.blocks import Block, Message, actions, button, confirmation, context, section
from bot.slack.text import code, dag_name, escape, fenced, link, mention, mentions, named, when

STATUS_WORDS = {
    DayStatus.SUCCEEDED: ("✅", "succeeded"),
    DayStatus.FAILED: ("❌", "failed"),
    DayStatus.PARTLY_FAILED: ("⚠️", "succeeded with failed tasks"),
    DayStatus.EMPTY: ("⚠️", "ran no task"),
    DayStatus.MARKED: ("☑️", "marked as success"),
    DayStatus.UNCHECKED: ("❔", "succeeded by Airflow's word, unchecked"),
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
    if missing := calendar.missing:
        span = calendar.span if calendar.span.has_hours else Span(missing[0], missing[-1])
        fill = button("Fill the gaps", buttons.FILL_GAPS, buttons.days_value(dag, span)) if may_fill else None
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
        label = "Rerun this day" if runs else "Run this day"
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


MAX_CAUSES = 4


class RangeDisplay(NamedTuple):
    range: Range
    runs: Sequence[RangeRun]
    env_label: str
    dag_url: str | None
    now: datetime
    # For a finished range, by row ID: the status of each run that has changed since.
    changed: Mapping[int, DayStatus] = {}
    # No values and no errors: the DAG is sensitive, or the channel is shared with another organisation.
    without_details: bool = False
    stale_since: datetime | None = None
    user_name: str = ""
    dag: Dag | None = None

    @property
    def today(self) -> date:
        return self.now.date()

    @property
    def noun(self) -> str:
        return unit(self.range.span, [run.logical_date for run in self.runs])

    @property
    def name(self) -> str:
        return f"{dag_name(self.range.dag_id, self.env_label)} for {span_words(self.range.span, self.today)}"


def _state(shown: RangeDisplay) -> tuple[str, str]:
    range_, found = shown.range, set(ranges.counts(shown.runs))
    if range_.is_cancelled:
        return ("🛑", "Cancelled") if range_.finished_at else ("🛑", "Cancelling")
    if range_.finished_at:
        if found == {DayStatus.SUCCEEDED}:
            return "✅", "Succeeded"
        if found == {DayStatus.NOT_STARTED}:
            return "🚫", "Not started"
        return ("❌", "Ended with failures") if DayStatus.FAILED in found else ("⚠️", "Ended")
    if range_.is_paused:
        return "⏸️", "Paused"
    is_stuck = range_.is_dag_paused or ranges.is_held(range_, shown.runs) or found == {DayStatus.WAITING}
    return ("🕒", "Waiting") if is_stuck and DayStatus.RUNNING not in found else ("🔄", "Running")


def _title(shown: RangeDisplay) -> str:
    emoji, word = _state(shown)
    return f"{emoji} *{word}* · {shown.name}"


def _changes(shown: RangeDisplay) -> str:
    parts = []
    for status, (_, word) in STATUS_WORDS.items():
        if dates := [run.logical_date for run in shown.runs if shown.changed.get(run.id) is status]:
            parts.append(f"{len(dates):,} {word} ({which(dates, shown.noun, shown.today)})")
    return f"Changed since it ended: {', '.join(parts)}." if parts else ""


def _outlook(shown: RangeDisplay) -> str:
    range_, noun = shown.range, shown.noun
    if range_.finished_at:
        return " ".join(filter(None, [escape(range_.problem), _changes(shown)]))
    if shown.stale_since:
        return f"⚠️ This may be out of date: Airflow has not answered since {when(shown.stale_since)}."
    if range_.problem and not shown.without_details:
        return f"⚠️ {escape(range_.problem)}"
    if range_.is_cancelled:
        return ""
    if range_.is_paused:
        return f"No further {noun} starts until someone presses Resume."
    if range_.is_dag_paused:
        return "⏸️ The DAG is paused, so nothing runs until someone unpauses it."
    if ranges.is_held(range_, shown.runs):
        return f"⏸️ Each {noun} depends on the one before, so the rest wait until the failed one succeeds."
    if range_.yields_since:
        return f"🕒 The next {noun} waits: the DAG limits its runs, and a scheduled run goes first."
    left = ranges.seconds_left(range_, shown.runs)
    return "" if left is None else f"{roughly(left).capitalize()} left."


def _who(shown: RangeDisplay) -> str:
    if not shown.range.user_id:
        return "an Airflow backfill"
    return f"started by {named(shown.user_name)}" if shown.user_name else "started from Slack"


def range_card(shown: RangeDisplay) -> Message:
    range_, title = shown.range, _title(shown)
    counts = ranges.counts(shown.runs)
    total = f"{text.count(len(shown.runs), 'run')}: " if shown.noun == "run" else ""
    lines = [total + legend(counts), _outlook(shown)]
    squares = strip(ranges.days_of(shown.runs), shown.today)
    facts = [
        _who(shown),
        f"as it ended {when(range_.finished_at)}" if range_.finished_at else when(range_.created_at),
        f"{range_.choice.at_once} at once" if range_.choice.at_once else "",
    ]
    facts += [f"cancelled by {named(range_.cancelled_by_name)}"] if range_.cancelled_by else []
    facts += [link(shown.dag_url, "Open in Airflow")] if shown.dag_url else []
    blocks = [
        section(title),
        *([section(squares)] if squares else []),
        section("\n".join(filter(None, lines))),
        *_failures(shown),
        *utc_note_blocks(shown.dag, shown.runs[0].logical_date if shown.runs else None, shown.today),
        context(" · ".join(filter(None, facts))),
        *([context(value_lines(range_.conf))] if range_.conf and not shown.without_details else []),
        *button_blocks(_buttons(shown)),
    ]
    return Message(title, blocks)


def _why(run: RangeRun) -> str:
    task = f"Task {code(run.failed_task, 120)} failed." if run.failed_task else ""
    return " ".join(filter(None, [task, escape(run.reason)]))


def _failures(shown: RangeDisplay) -> list[Block]:
    def block(group: FailureGroup) -> Block:
        run, dates = group.example, [run.logical_date for run in group.runs]
        emoji, word = STATUS_WORDS[run.status]
        named_days = which(dates, shown.noun, shown.today)
        head = f"{emoji} *{text.count(len(dates), shown.noun)} {word}* ({named_days})."
        cause = f"\n{fenced(run.cause)}" if run.cause and not shown.without_details else ""
        return section(f"{head} {_why(run)}".strip() + cause)

    groups = ranges.group_failures(shown.runs, by_cause=not shown.without_details)
    rest = sum(len(group.runs) for group in groups[MAX_CAUSES:])
    more = [context(f"and {rest:,} more, with other causes")] if rest else []
    return [*map(block, groups[:MAX_CAUSES]), *more]


def _buttons(shown: RangeDisplay) -> list[Block]:
    range_, noun = shown.range, shown.noun
    # A click acts only on what this message shows, so each button carries that.
    value, can_control = f"{range_.id}:{range_.round}", range_.can_control
    failures = ":".join(map(str, (range_.id, *ShownFailures.of(shown.runs))))
    rest = "Airflow marks the rest as failed." if range_.backfill_id else "The rest are not started."
    effect = f"The {noun}s that are running stop. {rest}"
    ask = confirmation("Cancel this range?", effect, "Cancel the range", "Keep it")
    offers = [
        (
            range_.can_retry and any(run.id not in shown.changed for run in ranges.to_retry(shown.runs)),
            button(f"Retry failed {noun}s", buttons.RETRY_RANGE, failures, "primary"),
        ),
        (can_control and not range_.is_paused, button("Pause", buttons.PAUSE_RANGE, value)),
        (can_control and range_.is_paused, button("Resume", buttons.RESUME_RANGE, value, "primary")),
        (can_control, button("Cancel", buttons.CANCEL_RANGE, value, "danger", ask)),
    ]
    return [element for offered, element in offers if offered]


def range_row(shown: RangeDisplay, interactive: bool = True) -> Block:
    """One row for all of its runs."""
    details = button("Details", buttons.SHOW_RANGE, str(shown.range.id)) if interactive else None
    ended = f" · ended {when(shown.range.finished_at)}" if shown.range.finished_at else ""
    lines = [_title(shown), f"{legend(ranges.counts(shown.runs))} · {_who(shown)}{ended}", _changes(shown)]
    return section("\n".join(filter(None, lines)), details)


def first_failure(shown: RangeDisplay, run: RangeRun, ping: Sequence[str]) -> str:
    day = data_date_words(
        run.logical_date, shown.today, shown.noun == "run", local_day(shown.dag, run.logical_date)
    )
    dag = dag_name(shown.range.dag_id, shown.env_label)
    waits = shown.range.is_paused or ranges.is_held(shown.range, shown.runs)
    rest = f"The other {shown.noun}s " + ("wait." if waits else "go on, and I will ping you at the end.")
    return " ".join(filter(None, [mentions(ping), f"❌ {dag} failed for {day}.", rest, _why(run)]))


def about_day(run: RangeRun, today: date, text: str) -> str:
    return f"⚠️ {data_date_words(run.logical_date, today, with_time=True)}: {escape(text)}"


def ending(shown: RangeDisplay, ping: Sequence[str]) -> str:
    range_, counts = shown.range, ranges.counts(shown.runs)
    emoji, _ = _state(shown)
    if set(counts) == {DayStatus.SUCCEEDED} and not range_.is_cancelled:
        every = {1: "", 2: f"both {shown.noun}s "}.get(
            len(shown.runs), f"all {len(shown.runs):,} {shown.noun}s "
        )
        return f"{mentions(ping)} {emoji} {shown.name}: {every}succeeded."
    by = f" by {named(range_.cancelled_by_name)}" if range_.cancelled_by else " in Airflow"
    how = f"was cancelled{by}" if range_.is_cancelled else "has ended"
    tally = ", ".join(f"{counts[one]:,} {word}" for one, (_, word) in STATUS_WORDS.items() if counts[one])
    return f"{mentions(ping)} {emoji} {shown.name} {how}: {tally}."


def abandoned(user_id: str | None) -> str:
    return f"{mention(user_id or '')} ⚠️ I gave up on this range. Look at it in Airflow."
