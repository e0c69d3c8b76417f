"""The one card of a range of days, its row in lists, and the words of its two pings."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from bot.features.days.rules import ranges
from bot.features.days.rules.calendar import DayStatus
from bot.features.days.rules.ranges import FailureGroup, Range, RangeRun, ShownFailures
from bot.features.days.views.calendar import STANDINGS, legend, roughly, strip, unit, which
from bot.kernel import text
from bot.kernel.times.dates import data_date_words, span_words
from bot.runs.views import buttons
from bot.runs.views.parts import button_blocks, value_lines
from bot.slack.blocks import Block, Message, button, confirmation, context, section
from bot.slack.text import code, dag_name, escape, fenced, link, mention, mentions, named, when

MAX_CAUSES = 4


class RangeDisplay(NamedTuple):
    range: Range
    runs: Sequence[RangeRun]
    env_label: str
    dag_url: str | None
    now: datetime
    dag_is_paused: bool = False
    # No values and no errors: the DAG is sensitive, or the channel is shared with another organisation.
    without_details: bool = False
    stale_since: datetime | None = None
    user_name: str = ""

    @property
    def today(self) -> date:
        return self.now.date()

    @property
    def noun(self) -> str:
        return unit([run.logical_date for run in self.runs])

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
    is_stuck = shown.dag_is_paused or ranges.is_held(range_, shown.runs) or found == {DayStatus.WAITING}
    return ("🕒", "Waiting") if is_stuck and DayStatus.RUNNING not in found else ("🔄", "Running")


def _title(shown: RangeDisplay) -> str:
    emoji, word = _state(shown)
    return f"{emoji} *{word}* · {shown.name}"


def _outlook(shown: RangeDisplay) -> str:
    range_, noun = shown.range, shown.noun
    if range_.finished_at:
        return escape(range_.problem)
    if shown.stale_since:
        return f"⚠️ This may be out of date: Airflow has not answered since {when(shown.stale_since)}."
    if range_.problem and not shown.without_details:
        return f"⚠️ {escape(range_.problem)}"
    if range_.is_cancelled:
        return ""
    if range_.is_paused:
        return f"No further {noun} starts until someone presses Resume."
    if shown.dag_is_paused:
        return "⏸️ The DAG is paused, so nothing runs until someone unpauses it."
    if ranges.is_held(range_, shown.runs):
        return f"⏸️ Each {noun} depends on the one before, so the rest wait until the failed one succeeds."
    if range_.yields_since:
        return f"🕒 The next {noun} waits: the DAG limits its runs, and a scheduled run goes first."
    left = ranges.seconds_left(range_, shown.runs)
    return "" if left is None else f"{roughly(left).capitalize()} left."


def _who(shown: RangeDisplay) -> str:
    if not shown.range.user_id:
        return "a backfill started in Airflow"
    return f"started by {named(shown.user_name)}" if shown.user_name else "started from Slack"


def range_card(shown: RangeDisplay) -> Message:
    range_, title = shown.range, _title(shown)
    counts = ranges.counts(shown.runs)
    total = f"{text.count(len(shown.runs), 'run')}: " if shown.noun == "run" else ""
    lines = [total + legend(counts), _outlook(shown)]
    squares = strip(ranges.days_of(shown.runs), shown.today)
    facts = [
        _who(shown),
        when(range_.created_at),
        f"{range_.choice.at_once} at once" if range_.choice.at_once else "",
    ]
    facts += [f"cancelled by {named(range_.cancelled_by_name)}"] if range_.cancelled_by else []
    facts += [link(shown.dag_url, "Open in Airflow")] if shown.dag_url else []
    blocks = [
        section(title),
        *([section(squares)] if squares else []),
        section("\n".join(filter(None, lines))),
        *_failures(shown),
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
        emoji, word = STANDINGS[run.standing]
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
    value, can_steer = f"{range_.id}:{range_.round}", range_.can_steer
    failures = ":".join(map(str, (range_.id, *ShownFailures.of(shown.runs))))
    rest = "Airflow marks the rest as failed." if range_.backfill_id else "The rest are not started."
    effect = f"The {noun}s that are running stop. {rest}"
    ask = confirmation("Cancel this range?", effect, "Cancel the range", "Keep it")
    offers = [
        (
            range_.can_retry and ranges.to_retry(shown.runs),
            button(f"Retry failed {noun}s", buttons.RETRY_RANGE, failures, "primary"),
        ),
        (can_steer and not range_.is_paused, button("Pause", buttons.PAUSE_RANGE, value)),
        (can_steer and range_.is_paused, button("Resume", buttons.RESUME_RANGE, value, "primary")),
        (can_steer, button("Cancel", buttons.CANCEL_RANGE, value, "danger", ask)),
    ]
    return [element for offered, element in offers if offered]


def range_row(shown: RangeDisplay, interactive: bool = True) -> Block:
    """Stands for all of its runs."""
    details = button("Details", buttons.SHOW_RANGE, str(shown.range.id)) if interactive else None
    return section(f"{_title(shown)}\n{legend(ranges.counts(shown.runs))} · {_who(shown)}", details)


def first_failure(shown: RangeDisplay, run: RangeRun, ping: Sequence[str]) -> str:
    day = data_date_words(run.logical_date, shown.today, with_time=shown.noun == "run")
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
    tally = ", ".join(f"{counts[one]:,} {word}" for one, (_, word) in STANDINGS.items() if counts[one])
    return f"{mentions(ping)} {emoji} {shown.name} {how}: {tally}."


def abandoned(user_id: str | None) -> str:
    return f"{mention(user_id or '')} ⚠️ I gave up on this range. Look at it in Airflow."
