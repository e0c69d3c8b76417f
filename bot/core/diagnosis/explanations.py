"""Why a run ended as it did, where no failed task says so."""

from collections.abc import Sequence
from datetime import timedelta

from bot.core.model.runs import Run, State, Task
from bot.core.model.tracking import Ending
from bot.core.text import words


def why_stopped(run: Run, was_marked: bool, timeout: timedelta | None) -> str:
    """Empty unless something other than its tasks failed this run, which then skips the unfinished ones."""
    if was_marked:
        return "Someone marked the run as failed in Airflow."
    if timeout and run.seconds is not None and run.seconds >= timeout.total_seconds():
        return f"The run timed out: its limit (dagrun_timeout) is {words.duration(timeout.total_seconds())}."
    return ""


def may_be_marked(ending: Ending, tasks: Sequence[Task]) -> bool:
    """Whether Airflow's audit log is worth a request."""
    if ending.state is not State.SUCCESS:
        return ending.state is State.FAILED
    return ending.number > 1 or any(task.state == "success" and not task.try_number for task in tasks)


def explain(
    ending: Ending, run: Run, tasks: Sequence[Task], was_marked: bool, timeout: timedelta | None
) -> str:
    if ending.state is State.FAILED:
        has_failed_task = any(task.state == "failed" for task in tasks)
        unexplained = "No task failed, so the run was probably marked as failed in Airflow."
        return why_stopped(run, was_marked, timeout) or ("" if has_failed_task else unexplained)
    if ending.state is State.CANCELLED:
        return ""
    if not tasks:
        return "No task ran. Is the run's logical date before the DAG's start date?"
    return "Someone marked the run as a success in Airflow." if was_marked else ""
