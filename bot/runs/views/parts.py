"""The pieces from which every message about a run is built."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from bot.kernel import text
from bot.kernel.facts import Complete, Fact
from bot.kernel.model.dags import Pause
from bot.kernel.model.runs import ACTIVE, ENDED, UNSTARTED, CodeVersion, Link, Result, State
from bot.kernel.model.tracking import FINISHED, Causes, Ending, Progress, TrackedRun
from bot.kernel.outbox.views import SHARED
from bot.runs.rules import Late
from bot.runs.views import failures
from bot.slack.blocks import Block, actions, context, section
from bot.slack.size import Line, Room, Size
from bot.slack.text import code, dag_name, escape, link, named, when

_RUN_TYPES = {
    "manual": "started in Airflow",
    "backfill": "part of a backfill",
    "asset_triggered": "started by a data update",
    "asset_materialization": "started to refresh an asset",
    "operator_triggered": "started by another DAG",
}
_RETRY_CODE = {
    CodeVersion.LATEST: "Retry uses the latest code.",
    CodeVersion.ORIGINAL: "Retry keeps this run's original code.",
}
BAR_WIDTH = 12
MAX_ARGUMENTS = 8
MAX_LINKS = 20
MAX_MARKS = 8
VALUE_LIMIT = 80
NOTIFIED_CAUSE_LIMIT = 200


class Status(NamedTuple):
    emoji: str
    word: str


_STATES = {
    State.AWAITING_APPROVAL: Status("✋", "Waiting for approval"),
    State.REQUESTED: Status("🕒", "Starting"),
    State.UNCONFIRMED: Status("❔", "May have started"),
    State.QUEUED: Status("🕒", "Queued"),
    State.RUNNING: Status("🔄", "Running"),
    # Until its tasks are read, it is not known what Airflow's "success" stands for.
    State.SUCCESS: Status("❔", "Ended"),
    State.FAILED: Status("❌", "Failed"),
    State.CANCELLED: Status("🛑", "Cancelled"),
    State.REJECTED: Status("🚫", "Rejected"),
    State.NOT_STARTED: Status("🚫", "Not started"),
    State.DELETED: Status("🗑️", "Deleted"),
}
_RESULTS = {
    Result.SUCCEEDED: Status("✅", "Succeeded"),
    Result.SUCCEEDED_WITH_FAILURES: Status("⚠️", "Succeeded, with failed tasks"),
    Result.NOTHING_RAN: Status("⏭️", "Nothing ran"),
    Result.TIMED_OUT: Status("❌", "Timed out"),
    Result.MARKED_FAILED: Status("❌", "Marked as failed"),
    Result.MARKED_SUCCESS: Status("☑️", "Marked as a success"),
}
_CANCELLING = Status("🛑", "Cancelling")


class RunDisplay(NamedTuple):
    """A run, and what its reader may be shown of it."""

    run: TrackedRun
    ending: Ending | None
    env_label: str
    airflow_link: Link | None
    now: datetime
    # No arguments, errors, pictures or output links: the channel is shared with another organisation, or
    # the DAG is sensitive and this reader may not see them.
    without_details: bool = False
    stale_since: datetime | None = None
    # Its data date in words; empty for a run that is simply for now.
    day: str = ""
    # The message is a reply to the run's card.
    is_under_card: bool = False

    @property
    def run_id(self) -> str:
        """In mrkdwn. Empty under the card, so that a thread has the ID once."""
        return "" if self.is_under_card else code(self.run.run_id)


class Additions(NamedTuple):
    """What a feature adds to a run's card or notice."""

    # Why the run waits or failed, and what that holds up.
    problems: Sequence[Line] = ()
    # Shown last, if there is room.
    remarks: Sequence[Line] = ()
    buttons: Sequence[Block] = ()
    # Slack IDs that a notice also mentions.
    mentions: Sequence[str] = ()


NO_ADDITIONS = Additions()


def for_day(day: str) -> str:
    """To follow a DAG's name."""
    return f" for {day}" if day else ""


def mark_lines(shown: RunDisplay, number: int = 0) -> list[Line]:
    """The tasks that people marked or skipped on the way to an ending: by default, the one shown."""
    number = number or (shown.ending.number if shown.ending else shown.run.endings + 1)
    done = {True: "skipped", False: "marked as a success"}
    marks = [mark for mark in shown.run.task_marks if mark.ending == number]
    snapshot = shown.ending.snapshot if shown.ending and shown.ending.number == number else None
    lines = []
    for mark in marks[:MAX_MARKS]:
        # A task that was to be skipped may have been blocked by a failure first.
        others = [one for one in mark.skipped_with if not snapshot or snapshot.states.get(one) == "skipped"]
        line = f"{code(mark.label, 120)} was {done[mark.is_skip]} by {code(mark.by)}."
        lines.append(
            Line(line + skipped_too(others), line + f" {len(others):,} skipped with it." * bool(others))
        )
    return lines + ([Line(f"And {len(marks) - MAX_MARKS:,} more.")] if len(marks) > MAX_MARKS else [])


def skipped_too(labels: Sequence[str]) -> str:
    """To follow a sentence about a task that was marked or skipped."""
    return f" Skipped with it: {text.some([code(label, 120) for label in labels])}." if labels else ""


def state_status(state: State) -> Status:
    return _STATES[state]


def result_status(result: Result) -> Status:
    return _RESULTS.get(result) or _STATES[result.state]


def status(run: TrackedRun) -> Status:
    """The word for a run on every card, list, preview and alert."""
    if run.state in ACTIVE and run.cancel:
        return _CANCELLING
    return result_status(run.result) if run.result else _STATES[run.state]


def state_words(run: TrackedRun, env_label: str) -> str:
    emoji, word = status(run)
    return f"{emoji} *{word}*{rejected_by(run)} · {dag_name(run.dag_id, env_label)}"


def rejected_by(run: TrackedRun) -> str:
    """To follow the word of its status."""
    return f" by {named(run.rejected_by)}" if run.state is State.REJECTED and run.rejected_by else ""


def run_type_words(run_type: str) -> str:
    return _RUN_TYPES.get(run_type, run_type.replace("_", " "))


def who(run: TrackedRun) -> str:
    if run.run_type != "manual":
        return escape(run_type_words(run.run_type))
    # A bare "by" after "Cancelled" or "Marked as failed" would read as who did that.
    verb = "requested" if run.state in (*UNSTARTED, State.NOT_STARTED) else "triggered"
    return f"{verb} by {named(run.triggered_by)}" if run.triggered_by else "triggered in Airflow"


def timing(run: TrackedRun, now: datetime) -> list[str]:
    parts = [when(run.started_at or run.ended_at or run.due_at or run.created_at)]
    earlier_endings = run.endings if run.state in ACTIVE else run.endings - 1
    # Airflow resets a run's start time at each retry. Without a label, people would take it for the first.
    if run.started_at and (run.is_resumed or earlier_endings > 0):
        parts[0] = f"last started {parts[0]}"
    if run.state in ENDED and run.seconds is not None:
        parts.append(f"took {text.duration(run.seconds)}")
    elif run.state is State.RUNNING and run.started_at:
        # In whole minutes, as each change costs an edit.
        minutes = int((now - run.started_at).total_seconds() // 60)
        parts.append(f"{text.duration(minutes * 60) if minutes > 0 else 'under a minute'} so far")
    return parts


def progress_bar(progress: Progress, state: State) -> str:
    if not (total := progress.total):
        return ""
    failed, skipped = progress.number("failed"), progress.number("skipped")
    done = progress.number(*FINISHED) - failed - progress.number("upstream_failed") - skipped
    # A task that a branch skipped is behind the run; one that a failure skipped is not.
    behind = done + skipped if done and state not in (State.FAILED, State.CANCELLED, State.REJECTED) else done
    filled = BAR_WIDTH * behind // total
    extras = [f", {number} {word}" for number, word in ((failed, "failed"), (skipped, "skipped")) if number]
    bar = "▰" * filled + "▱" * (BAR_WIDTH - filled)
    return f"{bar} {done:,} of {text.count(total, 'task')} done{''.join(extras)}"


def at_work(progress: Progress) -> str:
    named = [code(label, 80) for label in progress.at_work[:3]]
    more = progress.at_work_count - len(named)
    return "Now: " + ", ".join(named) + (f" and {more:,} more" if more else "") if named else ""


def usual_time(progress: Progress) -> str:
    return f"Usually takes {text.duration(progress.usual_seconds)}" if progress.usual_seconds else ""


def waiting(progress: Progress) -> str:
    until = f" {when(progress.waiting_until)}." if progress.waiting_until else ""
    return progress.waiting and f"⏸️ {escape(progress.waiting)}{until}"


def activity(progress: Progress) -> str:
    """For a row of a run that waits."""
    return "\n".join(filter(None, [at_work(progress), waiting(progress)]))


def value_text(value: Any) -> str:
    """Quoted wherever bare text could be taken for another value."""
    if isinstance(value, str) and value and value == " ".join(value.split()):
        return value
    return json.dumps(value, ensure_ascii=False)


def arguments(run: TrackedRun) -> dict[str, Any]:
    return {
        name: value
        for name, value in (run.conf or {}).items()
        if (name, value) != ("custom_run_id", run.run_id)
    }


def arguments_are_cut(run: TrackedRun) -> bool:
    given = arguments(run)
    return len(given) > MAX_ARGUMENTS or any(len(value_text(value)) > VALUE_LIMIT for value in given.values())


def argument_blocks(shown: RunDisplay) -> list[Block]:
    given = arguments(shown.run)
    return [context(value_lines(given, " · "))] if given and not shown.without_details else []


def exact_values(given: Mapping[str, Any]) -> list[str]:
    """One argument a line, in JSON so that types and spaces show."""
    return [f"{value_text(name)} = {json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]


def value_lines(given: Mapping[str, Any], between: str = "\n") -> str:
    by_interest = sorted(given.items(), key=lambda argument: argument[1] in (None, "", [], {}))
    lines = [
        f"{code(name, 60)} = {code(value_text(value)[: 2 * VALUE_LIMIT], VALUE_LIMIT)}"
        for name, value in by_interest
    ]
    more = [f"and {len(lines) - MAX_ARGUMENTS} more"] if len(lines) > MAX_ARGUMENTS else []
    return between.join(lines[:MAX_ARGUMENTS] + more)


def links(shown: RunDisplay) -> list[str]:
    run = shown.run
    if run.state not in ACTIVE + ENDED:
        return []
    found = [shown.airflow_link] if shown.airflow_link else []
    # A link from a template only says where the output would be, and a rejected run made none.
    expected = () if run.state is State.REJECTED else run.links
    found += [] if shown.without_details else [*expected, *run.published]
    more = [f"and {len(found) - MAX_LINKS} more in Airflow"] if len(found) > MAX_LINKS else []
    return [link(url, label) for label, url in found[:MAX_LINKS]] + more


def room_for(size: Size, without_details: bool, *fixed_lines: str) -> Room:
    """A message that hides details gets a footer which says so, and that needs room too."""
    return Room(size, *fixed_lines, SHARED * without_details)


def footer_blocks(linked: Sequence[str], facts: Sequence[str], room: Room) -> list[Block]:
    """The links get a line of their own if one is left, and else open the small print."""
    rows: list[str] = []
    for markup in linked:
        if rows and len(rows[-1]) + len(markup) < 2900:
            rows[-1] += f"  ·  {markup}"
        else:
            rows.append(markup)
    small_print = " · ".join(filter(None, facts))
    if room.lines > 0 or rows[1:] or not small_print:
        return [*map(section, rows[:3]), *([context(small_print)] if small_print else [])]
    return [context(*rows, small_print)]


def why_lines(shown: RunDisplay) -> list[Line]:
    """Why a run is in trouble. The first line is the main answer."""
    ending = shown.ending
    if ending is None:
        return failures.failing_lines(shown.run.failing, shown.run.causes, shown.without_details)
    causes, cause = (Causes(), "") if shown.without_details else (ending.causes, ending.cause)
    lines = [Line(escape(ending.explanation))] if ending.explanation else []
    if ending.state is State.FAILED and ending.ended_by:
        lines = [Line(" ".join([*(one.markup for one in lines), f"Rejected by {named(ending.ended_by)}."]))]
    # The failed tasks of a cancelled run are those that the cancel stopped.
    if ending.failed and ending.failed.first and ending.state is not State.CANCELLED:
        return [failures.failed_line(ending.failed, causes, cause), *lines]
    return [*lines, Line("", quote=cause)] if cause else lines


def further_lines(shown: RunDisplay) -> list[Line]:
    """The less common causes, and whether earlier runs failed in the same way."""
    if shown.without_details:
        return []
    if ending := shown.ending:
        return failures.further_lines(ending.causes, ending.failed.total if ending.failed else 0)
    return (
        failures.further_lines(shown.run.causes, shown.run.failing.total) if shown.run.failing.total else []
    )


def with_cause(title: str, shown: RunDisplay | None) -> str:
    """For a message's top-level text, which is all that a phone shows: what failed and why, if known."""
    if not shown or shown.without_details:
        return title
    if ending := shown.ending:
        if ending.state not in (State.FAILED, State.SUCCESS):
            return title
        failed, causes, cause = ending.failed, ending.causes, ending.cause or ending.explanation
    else:
        failed, causes = shown.run.failing.failed, shown.run.causes
        cause = causes.of(failed.first[0]) if failed.first else ""
    task = failures.failed_words(failed, causes.map_labels) if failed and failed.first else ""
    return "\n".join(filter(None, [title, task, cause and code(cause, NOTIFIED_CAUSE_LIMIT)]))


def retry_code(shown: RunDisplay) -> str:
    """Which version of the DAG's code Retry would run, where Airflow keeps versions."""
    ending = shown.ending
    if not (shown.run.can_retry and ending and ending.snapshot and ending.number == shown.run.endings):
        return ""
    return code_version(ending.snapshot.code)


def code_version(version: CodeVersion) -> str:
    return _RETRY_CODE.get(version, "")


def button_blocks(elements: Sequence[Block]) -> list[Block]:
    return [actions(elements)] if elements else []


def paused(pause: Pause, without_details: bool = False) -> str:
    """To follow "is" or "was". A shared channel is not told why."""
    by = f" by {named(pause.by)}" if pause.by else ""
    where = " in Airflow" if pause.is_in_airflow else ""
    since = f" since {when(pause.at)}" if pause.at and not pause.until else ""
    until = f" until {when(pause.until)}" if pause.until else ""
    why = f" (why: {code(pause.reason)})" if pause.reason and not without_details else ""
    return f"paused{by}{where}{since}{until}{why}"


def lateness(why: Late) -> str:
    if why.max_gap:
        return (
            f"it has had no success for over {text.count(int(why.max_gap.total_seconds() // 3600), 'hour')}"
        )
    if why.is_deadline:
        return f"it missed its deadline of {when(why.since)}"
    return f"a run was due {when(why.since)} and has not started"


def late(why: Late) -> str:
    return f"⏰ *Late*: {lateness(why)}"


def as_of(read: Fact[object]) -> str:
    """For a status that is not updated."""
    age = f"as of {when(read.read_at)}"
    return (
        age if isinstance(read, Complete) else f"⚠️ This is {age}, and may be incomplete because {read.gap}."
    )
