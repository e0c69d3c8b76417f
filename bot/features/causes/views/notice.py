"""The reply under a card which says that a task has failed while its run goes on."""

from collections.abc import Sequence

from bot.features.causes.rules.failure import LogExcerpt
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import TaskFailure, TryState
from bot.runs.views import buttons, failures, parts
from bot.runs.views.details import long_text
from bot.runs.views.failures import MapLabels, cause_block, task_name
from bot.runs.views.parts import RunDisplay
from bot.slack import text
from bot.slack.blocks import Block, Message, actions, button, context, modal, option, plain, section
from bot.slack.text import code, link, mentions

_SINCE = {TryState.PAST: " It has been cleared or marked since.", TryState.FIXED: " A retry fixed it."}


def task_notice(shown: RunDisplay, failure: TaskFailure, ping: Sequence[str]) -> Message:
    run, dag = shown.run, text.dag_name(shown.run.dag_id, shown.env_label)
    if not run.can_retry_tasks(failure):
        labels = (
            {failure.task.label: failure.map_label} if failure.map_label and not shown.without_details else {}
        )
        task = code(failures.task_name(failure.task, labels), 120)
        past = f"Task {task} of {dag} failed while the run was going on.{_SINCE.get(failure.standing, '')}"
        return Message(past, [section(f"{mentions(ping)} {past}".strip()), context(code(run.run_id))])
    which = "a task has" if run.failing.failed.total == 1 else "tasks have"
    title = f"{mentions(ping)} ⚠️ {dag} is still running, but {which} failed.".strip()
    value = f"{buttons.run_value(run)}:{failure.id}:{buttons.checksum(run.failing.failed)}"
    offers = [button("Retry failed tasks", buttons.RETRY_TASKS, value, "primary"), parts.log_button(run)]
    blocks = [section(title), *parts.failure_blocks(shown), context(code(run.run_id))]
    return Message(parts.with_cause(title, shown), [*blocks, *parts.button_blocks(offers)])


def log_modal(
    failed: Sequence[Task],
    index: int,
    reading: LogExcerpt,
    url: str | None,
    value: str,
    channel: str | None,
    labels: MapLabels,
) -> Block:
    task = failed[index]
    blocks = [section(f"Task {code(task_name(task, labels))}, try {task.try_number}")]
    if len(failed) > 1:
        options = [
            option(task_name(other, labels)[-75:], f"{value}:{place}") for place, other in enumerate(failed)
        ]
        menu = {"type": "static_select", "action_id": buttons.OTHER_LOG, "options": options}
        blocks.append(actions([menu | {"placeholder": plain("Another failed task")}]))
    if reading.is_empty:
        blocks.append(section("This task left no log. It may have died before it started."))
    else:
        blocks += [
            cause_block(reading.cause, "*Cause*"),
            section("*From the log*"),
            *long_text(reading.excerpt),
        ]
    notes = ["Passwords and tokens are removed."]
    notes += ["The log is too long to read whole here."] if reading.is_partial else []
    notes += [link(url, "Whole log in Airflow")] if url else []
    return modal("Log", [*blocks, context(" ".join(notes))], metadata={"channel": channel})
