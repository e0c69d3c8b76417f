"""Runs again what failed or was cut short, and no finished work beside it. Safe to repeat at any point."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from enum import Enum, auto
from typing import Any

from bot.airflow import paths, payloads
from bot.airflow.backfills import Backfills
from bot.airflow.changes.marks import mark_run, mark_task
from bot.airflow.dialects import AIRFLOW_2
from bot.airflow.errors import Conflict, Forbidden
from bot.airflow.evidence import read_evidence
from bot.airflow.http.paging import read_all, rows_in
from bot.airflow.http.session import Session
from bot.airflow.payloads import RunRow, TaskRow
from bot.core.days.backfills import owner_of
from bot.core.model.runs import ACTIVE, Run, RunRef, State, Task
from bot.core.runs import cut_short, verdicts


class CodeVersion(Enum):
    """The code with which a retried run runs."""

    # Airflow keeps only the DAG's present code.
    UNVERSIONED = auto()
    LATEST = auto()
    ORIGINAL = auto()


def retry(session: Session, ref: RunRef, tasks: Sequence[Task]) -> CodeVersion:
    before = session.get(RunRow, paths.run(ref))
    run = before.to_run(ref.airflow)
    if run.run_type == "backfill":
        check_backfill(session, run)
    options = clear_options(session, before)
    has_queued = _clear_all(session, ref, tasks, _tasks_to_clear(session, run, tasks), options)
    if not has_queued and session.get(RunRow, paths.run(ref)).state not in ACTIVE:
        mark_run(session, ref, State.QUEUED)
    if not before.bundle_version:
        return CodeVersion.UNVERSIONED
    return CodeVersion.LATEST if options and has_queued else CodeVersion.ORIGINAL


def check_backfill(session: Session, run: Run) -> None:
    """Airflow would take the clear, and leave the run queued for good."""
    if session.dialect is AIRFLOW_2:
        raise Conflict(
            "Airflow 2 runs a backfill only while `airflow dags backfill` is running, so this run would "
            "stay queued. Run that command again for its date."
        )
    owner = None
    with suppress(Forbidden):
        owner = run.logical_date and owner_of(run.logical_date, Backfills(session).latest(run.ref.dag_id))
    if owner and owner.is_paused:
        raise Conflict(
            "Its backfill was cancelled, so Airflow would never start it. Backfill its date again instead."
            if owner.is_cancelled
            else "Its backfill is paused, so Airflow would not start it. Unpause the backfill first."
        )


def clear_options(session: Session, run: RunRow) -> dict[str, Any]:
    """People rerun after a fix, so only a DAG that says otherwise keeps its old code."""
    if not run.bundle_version or session.version < (3, 1):
        return {}
    details = session.get(payloads.DetailsPayload, f"{paths.dag(run.dag_id)}/details")
    return {"run_on_latest_version": True} if details.rerun_with_latest_version else {}


def _tasks_to_clear(session: Session, run: Run, tasks: Sequence[Task]) -> list[Task]:
    evidence = read_evidence(session, run, tasks)
    mark = verdicts.current_mark(run, evidence)
    stop = cut_short.stop_of(run, tasks, evidence.skips, evidence.timeout, mark.at if mark else None)
    has_skips = any(task.state == "skipped" for task in tasks)
    skipped = _skipped_since(session, run.ref, stop.at) if stop and has_skips else []
    if not (unfinished := cut_short.to_clear(tasks, evidence.skips, stop, skipped)):
        return []
    # Airflow knows the run's own version of the graph, and which set-up and tear-down tasks belong.
    task_ids = sorted({task.task_id for task in unfinished})
    preview = clear_tasks(session, run.ref, task_ids=task_ids, include_downstream=True, dry_run=True)
    dependent_ids = {row.task_id for row in rows_in(session, TaskRow, preview)}
    return cut_short.with_dependents(tasks, unfinished, dependent_ids, evidence.skips)


def _skipped_since(session: Session, ref: RunRef, moment: datetime) -> list[Task]:
    query = {"state": "skipped", "updated_at_gte": moment.isoformat(), **session.dialect.task_order}
    path = f"{paths.run(ref)}/taskInstances"
    return read_all(session, TaskRow, path, query, TaskRow.to_task, session.dialect.task_page_size)


def _clear_all(
    session: Session, ref: RunRef, tasks: Sequence[Task], chosen: Sequence[Task], options: dict[str, Any]
) -> bool:
    """Returns whether that also queued the run.

    Airflow 2 can pick copies of a mapped task only by clearing all that failed, so it is told that they
    did. The failed tasks go last, with the run still at rest until then, so that a repeat finds them again.
    """
    others = [task for task in chosen if task.state not in cut_short.FAILED]
    left_out = Counter(task.task_id for task in tasks) - Counter(task.task_id for task in chosen)
    copies = [task for task in others if task.task_id in left_out]
    selection: list[Any] = sorted({task.task_id for task in others} - set(left_out))
    if clears_by_index(session):
        selection += [(task.task_id, task.map_index) for task in copies]
        copies = []
    # Before 3.4, only the clear that queues the run also moves it to the latest code.
    is_last = not copies and not any(task.state in cut_short.FAILED for task in tasks)
    if selection:
        clear_tasks(session, ref, task_ids=selection, reset_dag_runs=is_last, **options)
        if is_last:
            return True
    for task in copies:
        mark_task(session, ref, task, "failed")
    cleared = clear_tasks(session, ref, only_failed=True, reset_dag_runs=True, **options)
    return bool(cleared.get(TaskRow.collection))


def clears_by_index(session: Session) -> bool:
    """Airflow 3.0 takes one index of a mapped task too, but beside any other task it clears every copy."""
    return session.version >= (3, 1)


def clear_tasks(session: Session, ref: RunRef, **options: Any) -> dict[str, Any]:
    body = {"dag_run_id": ref.run_id, "dry_run": False, "only_failed": False, "reset_dag_runs": False}
    return session.call("POST", f"{paths.dag(ref.dag_id)}/clearTaskInstances", body | options)
