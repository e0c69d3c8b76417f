"""Clears what must run again, and nothing that succeeded beside it."""

from collections.abc import Sequence
from typing import Any

from bot.airflow import paths
from bot.airflow.paging import rows_in
from bot.airflow.payloads import TaskRow
from bot.airflow.session import Session
from bot.core.model.runs import RunRef, Task

FAILED = ("failed", "upstream_failed")


def clear_for_retry(session: Session, ref: RunRef, tasks: Sequence[Task], also_skipped: bool) -> bool:
    """Whether the clear also queued the run.

    Airflow 2 can pick the failed indexes of a mapped task only by clearing everything that failed. So the
    other tasks go first, while the run still rests, and the failed ones last: a repeat finds them again.
    """
    failed = {task.task_id for task in tasks if task.state in FAILED}
    affected: set[str] = set()
    if failed:
        # Airflow knows the run's own version of the graph, and which set-up and tear-down tasks belong.
        preview = _clear(session, ref, task_ids=sorted(failed), include_downstream=True, dry_run=True)
        affected = {row.task_id for row in rows_in(session, TaskRow, preview)} - failed
    skipped = [task for task in tasks if also_skipped and task.state == "skipped"]
    others: list[Any] = sorted(affected)
    for task in skipped:
        if task.task_id not in affected:
            by_index = task.map_index >= 0 and session.dialect.clears_by_index
            others.append((task.task_id, task.map_index) if by_index else task.task_id)
    if others:
        _clear(session, ref, task_ids=list(dict.fromkeys(others)), reset_dag_runs=not failed)
    if failed and _clear(session, ref, only_failed=True, reset_dag_runs=True).get(TaskRow.collection):
        return True
    return bool(others) and not failed


def _clear(session: Session, ref: RunRef, **options: Any) -> dict[str, Any]:
    body = {"dag_run_id": ref.run_id, "dry_run": False, "only_failed": False, "reset_dag_runs": False}
    return session.call("POST", f"{paths.dag(ref.dag_id)}/clearTaskInstances", body | options)
