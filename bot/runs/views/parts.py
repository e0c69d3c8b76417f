"""The pieces from which every message about a run is built."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from bot.kernel import text
from bot.kernel.facts import Complete, Fact
from bot.kernel.model.dags import Pause
from bot.kernel.model.runs import ACTIVE, ENDED, UNSTARTED, CodeVersion, Link, Result, State
from bot.kernel.model.tracking import FINISHED, Causes, Ending, FailedTasks, Progress, TrackedRun
from bot.runs.rules import Late
from bot.runs.views import buttons, failures
from bot.slack.blocks import Block, actions, button, confirmation, context, section
from bot.slack.text import code, dag_name, escape, link, named, when

_RUN_TYPES = {
    "manual": "started in Airflow",
    "backfill": "part of a backfill",
    "asset_triggered": "started by a data update",
    "asset_materialization": "started to refresh an asset",
    "operator_triggered": "started by another DAG",
}
_RETRY_CODE = {
    CodeVersion.LATEST: "Retry uses the DAG's latest code.",
    CodeVersion.ORIGINAL: "Retry uses the code that this run started with.",
}
CANCEL_EFFECTS = (
    "Waiting tasks are skipped, but teardowns still run. Running tasks are told to stop, which can take over "
    "a minute, and work that they started elsewhere may go on."
)
STILL_STOPPING = (
    "This run was stopped a moment ago, and its tasks may not have ended yet. "
    "A task that is retried now could run twice at once. Waiting a minute or two avoids that."
)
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


class Additions(NamedTuple):
    """What a feature adds to a run's card or notice."""

    # Shown under the failed tasks.
    problems: Sequence[Block] = ()
    # Shown under the run's ID.
    context: Sequence[Block] = ()
    # These go before and after the run's own buttons.
    first_buttons: Sequence[Block] = ()
    last_buttons: Sequence[Block] = ()
    # Slack IDs that a notice also mentions.
    mentions: Sequence[str] = ()


NO_ADDITIONS = Additions()


def for_day(day: str) -> str:
    """To follow a DAG's name."""
    return f" for {day}" if day else ""


def mark_lines(shown: RunDisplay, number: int = 0) -> list[str]:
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
        lines.append(line + skipped_too(others))
    return lines + ([f"And {len(marks) - MAX_MARKS:,} more."] if len(marks) > MAX_MARKS else [])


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


def progress_lines(progress: Progress, state: State) -> list[str]:
    lines = []
    if total := progress.total:
        failed, skipped = progress.number("failed"), progress.number("skipped")
        done = progress.number(*FINISHED) - failed - progress.number("upstream_failed")
        done -= skipped
        # A task that a branch skipped is behind the run; one that a failure skipped is not.
        behind = (
            done + skipped if done and state not in (State.FAILED, State.CANCELLED, State.REJECTED) else done
        )
        filled = BAR_WIDTH * behind // total
        extras = [
            f", {number} {word}" for number, word in ((failed, "failed"), (skipped, "skipped")) if number
        ]
        bar = "▰" * filled + "▱" * (BAR_WIDTH - filled)
        lines.append(f"{bar} {done:,} of {text.count(total, 'task')} done{''.join(extras)}")
    if state in ACTIVE:
        lines += activity_lines(progress)
        if progress.usual_seconds:
            lines.append(f"Usually takes {text.duration(progress.usual_seconds)}.")
    return lines


def activity_lines(progress: Progress) -> list[str]:
    """What an unfinished run is doing, or waiting for."""
    lines = []
    if progress.at_work:
        named = [code(label, 80) for label in progress.at_work[:3]]
        more = progress.at_work_count - len(named)
        lines.append("Now: " + ", ".join(named) + (f" and {more:,} more" if more else ""))
    if progress.waiting:
        until = f" {when(progress.waiting_until)}." if progress.waiting_until else ""
        lines.append(f"⏸️ {escape(progress.waiting)}{until}")
    return lines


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
    return [context(value_lines(given))] if given and not shown.without_details else []


def exact_values(given: Mapping[str, Any]) -> list[str]:
    """One argument a line, in JSON so that types and spaces show."""
    return [f"{value_text(name)} = {json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]


def value_lines(given: Mapping[str, Any]) -> str:
    by_interest = sorted(given.items(), key=lambda argument: argument[1] in (None, "", [], {}))
    lines = [
        f"{code(name, 60)} = {code(value_text(value)[: 2 * VALUE_LIMIT], VALUE_LIMIT)}"
        for name, value in by_interest
    ]
    more = [f"and {len(lines) - MAX_ARGUMENTS} more"] if len(lines) > MAX_ARGUMENTS else []
    return "\n".join(lines[:MAX_ARGUMENTS] + more)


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


def link_blocks(shown: RunDisplay) -> list[Block]:
    lines: list[str] = []
    for markup in links(shown):
        if lines and len(lines[-1]) + len(markup) < 2900:
            lines[-1] += f"  ·  {markup}"
        else:
            lines.append(markup)
    return [section(line) for line in lines[:3]]


def failure_blocks(shown: RunDisplay) -> list[Block]:
    ending = shown.ending
    if ending is None:
        return failures.failing_blocks(shown.run.failing, shown.run.causes, shown.without_details)
    # The failed tasks of a cancelled run are those that the cancel stopped.
    failed = ending.failed if ending.failed and ending.state is not State.CANCELLED else FailedTasks()
    causes = Causes() if shown.without_details else ending.causes
    lines = [failures.failed_words(failed, causes.map_labels)] if failed.first else []
    lines += [escape(ending.explanation)] if ending.explanation else []
    if ending.state is State.FAILED and ending.ended_by:
        lines.append(f"Rejected by {named(ending.ended_by)}.")
    blocks = [section(" ".join(lines))] if lines else []
    if causes.groups:
        return blocks + failures.cause_blocks(causes, failed.total)
    return blocks + (
        [failures.cause_block(ending.cause)] if ending.cause and not shown.without_details else []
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


def log_button(run: TrackedRun) -> Block:
    """While a run goes on, it names the ending that is to come."""
    return button("Show log", buttons.SHOW_LOG, buttons.run_value(run, run.endings + (run.state in ACTIVE)))


def has_failed_tasks(shown: RunDisplay) -> bool:
    return bool(shown.ending and shown.ending.failed_tasks)


def _has_only_unrun_tasks(shown: RunDisplay) -> bool:
    is_blocked = shown.run.result is Result.FAILED and shown.run.progress.number("upstream_failed") > 0
    return not has_failed_tasks(shown) and (is_blocked or shown.run.result is Result.UNKNOWN)


def run_buttons(shown: RunDisplay) -> list[Block]:
    run, value = shown.run, buttons.run_value(shown.run)
    ask = confirmation("Cancel this run?", CANCEL_EFFECTS, "Cancel the run", "Keep it running")
    stopping_until = shown.ending.tasks_may_run_until if shown.ending else None
    warning = confirmation("Retry already?", STILL_STOPPING, "Retry now", "Wait")
    retry = button(
        "Run the rest" if _has_only_unrun_tasks(shown) else "Retry failed tasks",
        buttons.RETRY,
        value,
        "primary",
        warning if stopping_until and shown.now < stopping_until else None,
    )
    offers = [
        (run.can_retry, retry),
        (bool(run.failing.total) or (run.can_retry and has_failed_tasks(shown)), log_button(run)),
        (
            run.state in ACTIVE + ENDED and not shown.without_details,
            button("Show graph", buttons.SHOW_GRAPH, value),
        ),
        (run.state in ACTIVE, button("Notify me", buttons.NOTIFY, value)),
        (run.state in ACTIVE and not run.cancel, button("Cancel", buttons.CANCEL, value, "danger", ask)),
        (run.state in ENDED and bool(shown.day), button("Rerun this day", buttons.RERUN_DAY, value)),
        (run.state in (*ENDED, State.DELETED), button("Run again", buttons.RUN_AGAIN, value)),
        (run.state is State.NOT_STARTED, button("Edit and try again", buttons.RUN_AGAIN, value, "primary")),
        (run.state in ACTIVE + ENDED, button("Tasks…", buttons.TASKS, value)),
        (arguments_are_cut(run), button("All arguments", buttons.SHOW_VALUES, value)),
    ]
    return [element for offered, element in offers if offered]


def retry_code_blocks(shown: RunDisplay) -> list[Block]:
    """Which version of the DAG's code Retry would run, where Airflow keeps versions."""
    ending = shown.ending
    if not (shown.run.can_retry and ending and ending.snapshot and ending.number == shown.run.endings):
        return []
    return code_version_blocks(ending.snapshot.code)


def code_version_blocks(version: CodeVersion) -> list[Block]:
    return [context(said)] if (said := _RETRY_CODE.get(version)) else []


def button_blocks(elements: list[Block]) -> list[Block]:
    return [actions(elements)] if elements else []


def paused(pause: Pause, without_details: bool = False) -> str:
    """To follow "is" or "was". A shared channel is not told why."""
    by = f" by {named(pause.by)}" if pause.by else ""
    where = " in Airflow" if pause.is_in_airflow else ""
    since = f" since {when(pause.at)}" if pause.at and not pause.until else ""
    until = f" until {when(pause.until)}" if pause.until else ""
    why = f" (why: {code(pause.reason)})" if pause.reason and not without_details else ""
    return f"paused{by}{where}{since}{until}{why}"


def late(why: Late) -> str:
    if why.max_gap:
        hours = int(why.max_gap.total_seconds() // 3600)
        reason = f"it has had no success for over {text.count(hours, 'hour')}"
    elif why.is_deadline:
        reason = f"it missed its deadline of {when(why.since)}"
    else:
        reason = f"a run was due {when(why.since)} and has not started"
    return f"⏰ *Late*: {reason}"


def as_of(read: Fact[object]) -> str:
    """For a status that is not updated."""
    age = f"as of {when(read.read_at)}"
    return (
        age if isinstance(read, Complete) else f"⚠️ This is {age}, and may be incomplete because {read.gap}."
    )
