"""The card of a range, its row in a list, and what its thread says."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from bot.features.days.rules import DayStatus, ranges
from bot.features.days.rules.ranges import FailureGroup, Range, RangeRun, ShownFailures
from bot.features.days.views.calendar import (
    MAX_IN_ROW,
    STATUS_WORDS,
    legend,
    roughly,
    row_of_squares,
    strip,
    unit,
    which,
)
from bot.kernel import text
from bot.kernel.model.dags import Dag, titled
from bot.kernel.times.dates import data_date_words, span_words
from bot.runs.rules import local_day, utc_note
from bot.runs.views import buttons
from bot.runs.views.parts import button_blocks, room_for, value_lines
from bot.slack.blocks import Block, Priority, button, confirmation, context, section
from bot.slack.messages import Message
from bot.slack.size import CARD, WHOLE, Line, Size, blocks_of
from bot.slack.text import code, dag_name, escape, link, mention, mentions, named, when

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
    # Of the DAG's arguments, by name.
    titles: Mapping[str, str] = {}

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


def range_card(shown: RangeDisplay, limit: Size = CARD) -> Message:
    range_, title = shown.range, _title(shown)
    total = f"{text.count(len(shown.runs), 'run')}: " if shown.noun == "run" else ""
    tally, days = total + legend(ranges.counts(shown.runs)), ranges.days_of(shown.runs)
    squares = f"{row_of_squares(days)}  " if 1 < len(days) <= MAX_IN_ROW else ""
    progress = f"{strip(days, shown.today)}\n{tally}".strip() if limit is WHOLE else squares + tally
    linked = [link(shown.dag_url, "Open in Airflow")] if shown.dag_url else []
    cancelled = [f"cancelled by {named(range_.cancelled_by_name)}"] if range_.cancelled_by else []
    room = room_for(limit, shown.without_details, title, tally, " ".join([_who(shown), *cancelled, *linked]))
    failures, outlook = _failures(shown), [Line(_outlook(shown))]
    is_stuck = shown.stale_since or range_.problem or range_.is_paused or range_.is_dag_paused
    said = room.take([*outlook, *failures] if is_stuck else [*failures[:1], *outlook, *failures[1:]])
    first_date = shown.runs[0].logical_date if shown.runs else None
    said += room.take_if_room([Line(utc_note(shown.dag, first_date, shown.today))])
    facts = room.take_words(
        [
            f"as it ended {when(range_.finished_at)}" if range_.finished_at else when(range_.created_at),
            f"{range_.choice.at_once} at once" if range_.choice.at_once else "",
        ]
    )
    has_more = limit is not WHOLE and (room.is_cut or len(days) > MAX_IN_ROW)
    details = button("Details", buttons.SHOW_RANGE, str(range_.id), priority=Priority.LOW)
    values = "" if shown.without_details else value_lines(titled(range_.conf, shown.titles), " · ")
    blocks = [
        *blocks_of([Line(title), Line(progress), *said]),
        *([context(values)] if values else []),
        context(" · ".join([_who(shown), *facts, *cancelled, *linked])),
        *button_blocks([*_buttons(shown), *([details] if has_more else [])]),
    ]
    return Message(f"{title}\n{tally}", blocks)


def _why(run: RangeRun) -> str:
    task = f"Task {code(run.failed_task, 120)} failed." if run.failed_task else ""
    return " ".join(filter(None, [task, escape(run.reason)]))


def _failures(shown: RangeDisplay) -> list[Line]:
    def line(group: FailureGroup) -> Line:
        run, dates = group.example, [run.logical_date for run in group.runs]
        emoji, word = STATUS_WORDS[run.status]
        head = f"{emoji} *{text.count(len(dates), shown.noun)} {word}*"
        whole = f"{head} ({which(dates, shown.noun, shown.today)}). {_why(run)}".strip()
        short = f"{head}, first {which([min(dates)], shown.noun, shown.today)}."
        return Line(whole, short, "" if shown.without_details else run.cause)

    groups = ranges.group_failures(shown.runs, by_cause=not shown.without_details)
    rest = sum(len(group.runs) for group in groups[MAX_CAUSES:])
    return [*map(line, groups[:MAX_CAUSES]), Line(f"And {rest:,} more, with other causes." * bool(rest))]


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
            button(
                f"Retry failed {noun}s", buttons.RETRY_RANGE, failures, "primary", priority=Priority.FIRST
            ),
        ),
        (can_control and not range_.is_paused, button("Pause", buttons.PAUSE_RANGE, value)),
        (can_control and range_.is_paused, button("Resume", buttons.RESUME_RANGE, value, "primary")),
        (can_control, button("Cancel", buttons.CANCEL_RANGE, value, "danger", ask)),
    ]
    return [element for offered, element in offers if offered]


def range_summary(shown: RangeDisplay) -> Line:
    """For a DAG's status."""
    emoji, word = _state(shown)
    said = f"{emoji} A range for {span_words(shown.range.span, shown.today)} is {word.lower()}"
    return Line(f"{said}: {legend(ranges.counts(shown.runs))}", f"{said}.")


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
    rest = f"The other {shown.noun}s {'wait' if waits else 'go on'}."
    return " ".join(filter(None, [mentions(ping), f"❌ {dag} failed for {day}.", _why(run), rest]))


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
