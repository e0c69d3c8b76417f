"""Marks or clears chosen task instances of one run and no others, as far as each release allows."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from bot.airflow import endpoints
from bot.airflow.backfills import Backfills
from bot.airflow.dag_code import code_options
from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.errors import Conflict, Forbidden, NotFound
from bot.airflow.paging import rows_in
from bot.airflow.payloads import RunRow, TaskRow
from bot.airflow.session import Session
from bot.kernel.model.run_graph import FAILED, key, keys
from bot.kernel.model.runs import ACTIVE, CodeVersion, Run, RunRef, State, Task
from bot.kernel.model.timetable import owner_of


def mark_run(session: Session, ref: RunRef, state: State) -> State:
    """Returns the run's state afterwards: with a teardown still to run, a failed mark does not end it."""
    return session.parse(RunRow, session.call("PATCH", endpoints.run(ref), {"state": state})).state


def mark_task(session: Session, ref: RunRef, task: Task, state: str) -> None:
    for_real = {"dry_run": False} if session.dialect is AIRFLOW_2 else {}
    session.send("PATCH", endpoints.instance(ref, task), {"new_state": state, **for_real, **loop_pass(task)})


def loop_pass(task: Task) -> dict[str, str | int]:
    """The part of a request's body that picks this pass of a loop."""
    return endpoints.region(task) if task.loop_pass else {}


def clears_by_id(session: Session) -> bool:
    """Airflow 3.4 takes the IDs of tries, which is the only way to pick one pass of a loop."""
    return session.version >= (3, 4)


def clears_by_index(session: Session) -> bool:
    """Airflow 3.0 takes one index of a mapped task too, but beside any other task it clears every copy."""
    return session.version >= (3, 1)


def is_marker(task: Task) -> bool:
    """Before 3.1, clearing such a task can also clear tasks of the DAG that it names."""
    return task.operator == "ExternalTaskMarker"


def clear_run(session: Session, run: Run, code: CodeVersion) -> None:
    check_backfill(session, run)
    if session.dialect is AIRFLOW_2:
        # Its call that clears a whole run follows each ExternalTaskMarker into other DAGs.
        _clear(session, run.ref, reset_dag_runs=True)
    else:
        check_stays_in_run(session, run.ref)
        session.call(
            "POST", f"{endpoints.run(run.ref)}/clear", {"dry_run": False} | code_options(session, code)
        )


def clear_tasks(
    session: Session,
    run: Run,
    tasks: Sequence[Task],
    chosen: Sequence[Task],
    protected: Collection[Task],
    code: CodeVersion,
) -> None:
    """Clears `chosen`, out of all the run's `tasks`, and queues the run if it has ended.

    Older releases add setups and teardowns by themselves. If that would reach one of `protected`, nothing is
    changed and `Conflict` names the task.
    """
    options = {"reset_dag_runs": True, **code_options(session, code)}
    if clears_by_id(session):
        _clear_by_id(session, run.ref, chosen, options)
        return
    chosen_keys, task_ids = keys(chosen), {task.task_id for task in chosen}
    others = [
        task for task in tasks if key(task) not in chosen_keys and task.state not in ("none", "removed")
    ]
    in_part = task_ids & {task.task_id for task in others}
    reached = tasks_cleared_with(session, run.ref, task_ids) - task_ids
    _check_protected([task for task in protected if task.task_id in reached and task.state != "none"])
    has_marker = _follows_markers(session) and any(map(is_marker, chosen))
    if clears_by_index(session) or not (in_part or has_marker):
        copies = [(task.task_id, task.map_index) for task in chosen if task.task_id in in_part]
        _clear(session, run.ref, task_ids=[*sorted(task_ids - in_part), *copies], **options)
    else:
        _clear_as_failed(session, run.ref, chosen, others, in_part)


def _clear_by_id(session: Session, ref: RunRef, chosen: Sequence[Task], options: dict[str, bool]) -> None:
    """A task gets a new ID when it is cleared, so Airflow itself refuses a selection that is out of date."""
    ids = [task.instance_id for task in chosen]
    try:
        _clear(session, ref, task_instance_ids=ids, include_later_loop_iterations=False, **options)
    except NotFound:
        raise Conflict(
            "Its tasks were cleared or deleted in Airflow just now, so I changed nothing."
        ) from None


def _clear_as_failed(
    session: Session, ref: RunRef, chosen: Sequence[Task], others: Sequence[Task], in_part: Collection[str]
) -> None:
    """Before 3.1, the only way to pick copies of a mapped task is to clear all that have failed.

    So the chosen copies are marked as failed first. The failed tasks go last, and a finished run is queued
    only then, so that a repeat after a crash finds them again. A blocked marker is cleared this way too, as
    Airflow 3.0 then follows it only to failed tasks.
    """
    to_mark = [task for task in chosen if task.task_id in in_part and task.state not in FAILED]
    # A mark also clears the failed tasks after it, so those that reach into other DAGs are cleared before.
    first = {
        task.task_id
        for task in chosen
        if task.task_id not in in_part and (task.state not in FAILED or (to_mark and is_marker(task)))
    }
    _check_protected(
        [task for task in others if task.state in FAILED and (to_mark or task.task_id in in_part)]
    )
    every = sorted({task.task_id for task in chosen})
    check_stays_in_run(session, ref, task_ids=every, only_failed=True)
    if first:
        check_stays_in_run(session, ref, task_ids=sorted(first))
        is_all = first == set(every)
        _clear(session, ref, task_ids=sorted(first), reset_dag_runs=is_all)
        if is_all:
            return
    for task in to_mark:
        mark_task(session, ref, task, "failed")
    # This clear names every task, as the scheduler may have blocked the first ones again by now.
    _clear(session, ref, task_ids=every, only_failed=True, reset_dag_runs=True)


def _check_protected(reached: Sequence[Task]) -> None:
    if reached:
        raise Conflict(
            f"This Airflow would also clear {reached[0].label}, which has changed or was not in the preview. "
            "I changed nothing."
        )


def _follows_markers(session: Session) -> bool:
    """Airflow 3.0 follows each cleared marker into the DAG that it names, and cannot be told not to."""
    return session.version[:2] == (3, 0)


def check_stays_in_run(session: Session, ref: RunRef, **options: Any) -> None:
    """Raises `Conflict` if a clear with these options would reach another run."""
    if not _follows_markers(session):
        return
    for row in rows_in(session, TaskRow, _clear(session, ref, dry_run=True, **options)):
        if row.run_ref(ref.airflow) != ref:
            raise Conflict(
                "Airflow 3.0 would also clear another DAG's run, through an ExternalTaskMarker, so I changed "
                "nothing. If you want that, do it in Airflow."
            )


def clear_markers(session: Session, ref: RunRef, markers: Sequence[Task]) -> None:
    """Clears these failed markers within their own DAG, and does not queue the run."""
    _clear(session, ref, task_ids=sorted({task.task_id for task in markers}), only_failed=True)


def tasks_cleared_with(
    session: Session, ref: RunRef, task_ids: Collection[str], downstream: bool = False
) -> set[str]:
    """What Airflow would clear with these tasks. It knows the run's own graph, setups and teardowns."""
    listed = _clear(session, ref, task_ids=sorted(task_ids), include_downstream=downstream, dry_run=True)
    return {row.task_id for row in rows_in(session, TaskRow, listed) if row.run_ref(ref.airflow) == ref}


def check_backfill(session: Session, run: Run) -> None:
    """Raises `Conflict` for a backfill's run that Airflow would clear and then leave queued for good."""
    if run.run_type != "backfill" or run.state in ACTIVE:
        return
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


def _clear(session: Session, ref: RunRef, **options: Any) -> dict[str, Any]:
    body = {"dag_run_id": ref.run_id, "dry_run": False, "only_failed": False, "reset_dag_runs": False}
    return session.call("POST", f"{endpoints.dag(ref.dag_id)}/clearTaskInstances", body | options)
