"""What a retry, a cancel or another change to a run reports."""

from collections.abc import Sequence

from bot.kernel.model.runs import CodeVersion, Task
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.text import some
from bot.runs.views.parts import status

NEVER_ARRIVED = "Airflow is answering again, and it does not have this run. Try again."
PAUSED_ANEW = "Someone has paused it again since you asked, so I left it paused."
WAITS_FOR_UNPAUSE = "The DAG is paused, so no task will run until someone unpauses it."
_CODE_REMARKS = {
    CodeVersion.LATEST: "The tasks run with the DAG's latest code.",
    CodeVersion.ORIGINAL: "The tasks keep the code that their run started with. A fix needs a new run.",
}
MAX_NAMED_TASKS = 10


def code_remark(code: CodeVersion) -> str:
    return _CODE_REMARKS.get(code, "")


def task_names(tasks: Sequence[Task], limit: int = MAX_NAMED_TASKS) -> str:
    """The many copies of a mapped task count as one name."""
    copies: dict[str, list[Task]] = {}
    for task in tasks:
        copies.setdefault(task.task_id, []).append(task)
    names = [
        ", ".join(task.label for task in group) if len(group) <= 5 else f"{len(group):,} copies of {task_id}"
        for task_id, group in copies.items()
    ]
    return some(names, limit)


def cleared(tasks: Sequence[Task]) -> str:
    """For the audit trail."""
    return f"Cleared {task_names(tasks, 100)}." if tasks else "Queued the run, and cleared no task."


def left_alone(tasks: Sequence[Task]) -> str:
    return f"Left alone, as changed since that message: {task_names(tasks)}." if tasks else ""


def held_back(tasks: Sequence[Task]) -> str:
    return f"Not run, as a question before it was not approved: {task_names(tasks)}." if tasks else ""


def failed_by_cancel(tasks: Sequence[Task]) -> str:
    return f"Airflow also marked finished work as failed, so Retry would repeat it: {task_names(tasks)}."


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def stale_button(action: str, run: TrackedRun) -> str:
    return (
        f"I did not {action} this run, as it has changed since that button was drawn. "
        f"It is now: {status(run).word.lower()}."
    )
