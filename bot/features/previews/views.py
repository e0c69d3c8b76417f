"""The preview of a pasted link to Airflow. All of the conversation sees it, and it is never updated."""

from collections import Counter
from collections.abc import Sequence

from bot.kernel import text
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import ACTIVE, Task
from bot.runs.views import buttons, parts
from bot.runs.views.parts import NOTIFIED_CAUSE_LIMIT, RunDisplay, Status, as_of, for_day
from bot.slack.blocks import Block, button, context, section
from bot.slack.messages import Message
from bot.slack.text import code, dag_name, escape

_TASK_STATES = {
    "success": Status("✅", "Succeeded"),
    "failed": Status("❌", "Failed"),
    "upstream_failed": Status("❌", "Blocked by a failed task"),
    "skipped": Status("⏭️", "Skipped"),
    "removed": Status("🗑️", "Removed"),
    "running": Status("🔄", "Running"),
    "restarting": Status("🔄", "Restarting"),
    "up_for_retry": Status("🔁", "Awaiting a retry"),
    "up_for_reschedule": Status("🕒", "Waiting"),
    "deferred": Status("🕒", "Waiting"),
    "awaiting_input": Status("✋", "Waiting for an answer"),
    "scheduled": Status("🕒", "Queued"),
    "queued": Status("🕒", "Queued"),
    "none": Status("⚪", "Not started"),
}


def run_preview(run: Fact[RunDisplay]) -> Message:
    shown = known(run)
    title = parts.state_words(shown.run, "" if shown.without_details else shown.env_label)
    details = button("Details", buttons.SHOW_RUN, buttons.run_value(shown.run))
    text = title if shown.without_details else _with_reason(title + for_day(shown.day), shown)
    return _preview(text, details, _facts(shown), run, shown.without_details)


def task_preview(run: Fact[RunDisplay], copies: Sequence[Task], cause: str) -> Message:
    """`copies` is the one task, or every copy of a mapped one."""
    shown = known(run)
    counts = Counter(_task_status(task) for task in copies)
    dag = dag_name(shown.run.dag_id, "" if shown.without_details else shown.env_label)
    name = f"task {code(copies[0].label if len(copies) == 1 else copies[0].task_id, 120)} of {dag}"
    name += "" if shown.without_details else for_day(shown.day)
    if len(counts) == 1:
        ((emoji, word),) = counts
        lines = [f"{emoji} *{word}* · {name}"]
    else:
        states = [f"{emoji} {number:,} {word.lower()}" for (emoji, word), number in counts.most_common()]
        lines = [f"*{len(copies):,} copies* of {name}", ", ".join(states)]
    lines += [code(cause, NOTIFIED_CAUSE_LIMIT)] if cause and not shown.without_details else []
    emoji, word = parts.status(shown.run)
    facts = [f"its run: {emoji}{text.NO_BREAK}{word.lower()}", *_facts(shown)[:1]]
    details = button("Details", buttons.SHOW_RUN, buttons.run_value(shown.run))
    return _preview("\n".join(lines), details, facts, run, shown.without_details)


def dag_preview(
    dag: Dag, env_label: str, last_run: Fact[RunDisplay | None], without_details: bool
) -> Message:
    latest = known(last_run)
    title = dag_name(dag.dag_id, "" if without_details else env_label) + " · ⏸️ *Paused*" * dag.is_paused
    title += "\n⚠️ Its file does not import at present." * (dag.has_import_errors and not without_details)
    if latest is None:
        line = "It has no runs." if isinstance(last_run, Complete) else "I could not check its runs."
    else:
        emoji, word = parts.status(latest.run)
        line = f"Latest run: {emoji} *{word}*"
        line = line if without_details else _with_reason(line + for_day(latest.day), latest)
    details = button("Details", buttons.STATUS, buttons.status_value(f"{dag.airflow}/{dag.dag_id}"))
    facts = _facts(latest) if latest else []
    return _preview(f"{title}\n{line}", details, facts, last_run, without_details)


def _task_status(task: Task) -> Status:
    return _TASK_STATES.get(task.state) or Status("❔", escape(task.state.replace("_", " ").capitalize()))


def _with_reason(title: str, shown: RunDisplay) -> str:
    run = shown.run
    waiting = [parts.activity(run.progress)] if run.state in ACTIVE and run.progress.waiting else []
    return "\n".join([parts.with_cause(title, shown), *waiting])


def _facts(shown: RunDisplay) -> list[str]:
    return [*parts.timing(shown.run, shown.now), parts.who(shown.run)]


def _preview(
    text: str, details: Block, facts: Sequence[str], read: Fact[object], without_details: bool
) -> Message:
    if without_details:
        return Message(text, [section(text), context(as_of(read))])
    return Message(text, [section(text, details), context(" · ".join([*facts, as_of(read)]))])
