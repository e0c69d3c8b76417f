"""The reply under a card which says that a task has failed while its run goes on."""

from collections.abc import Sequence

from bot.kernel.model.tracking import TaskFailure, TryState
from bot.runs.views import buttons, failures, parts
from bot.runs.views.parts import RunDisplay
from bot.slack import text
from bot.slack.blocks import Message, button, context, section
from bot.slack.text import code, mentions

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
