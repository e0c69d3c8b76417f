"""Retries or cancels a whole run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from bot.airflow import endpoints
from bot.airflow.changes.clearing import check_backfill, clear_tasks, mark_run, mark_task, tasks_cleared_with
from bot.airflow.dag_code import code_version, read_graph
from bot.airflow.errors import Conflict, Forbidden
from bot.airflow.evidence import read_evidence
from bot.airflow.paging import read_all
from bot.airflow.payloads import RunRow, TaskRow
from bot.airflow.questions import questions_of
from bot.airflow.session import Session
from bot.kernel.model import outcomes, run_graph
from bot.kernel.model.run_graph import FAILED, RunGraph, is_other_pass, key, keys
from bot.kernel.model.runs import ACTIVE, CodeVersion, Run, RunRef, State, Task
from bot.kernel.model.task_plans import Gates
from bot.kernel.model.tracking import FINISHED, Snapshot, ending_mark

RUN_CHANGED = "The run has changed since, so I left it as it is."


class Retried(NamedTuple):
    cleared: list[Task]
    # These have changed since the run ended, and were left as they are.
    changed: list[Task]
    # These come after a question that was rejected.
    held_back: list[Task]
    code: CodeVersion


def retry(session: Session, run: Run, tasks: Sequence[Task], seen: Snapshot | None) -> Retried:
    """Clears what failed or was cut short, and no finished work beside it. Safe to repeat at any point."""
    ref = run.ref
    check_backfill(session, run)
    changed = run_graph.changed_since(seen, tasks) if seen else []
    chosen = _tasks_to_clear(session, run, tasks, set(changed))
    graph = read_graph(session, ref.dag_id)
    held = Gates(tasks, graph, questions_of(session, ref)).held_back(chosen, with_skipped=False)
    held_back = [task for task in chosen if key(task) in held]
    chosen = [task for task in chosen if key(task) not in held]
    if changed and all(task.state == "upstream_failed" for task in chosen):
        raise Conflict(f"{changed[0].label} has been changed in Airflow since, so there is nothing to retry.")
    if held and not chosen:
        raise Conflict(f"The work that is left comes after {next(iter(held.values()))}")
    was_shown = seen and seen.code is not CodeVersion.UNVERSIONED
    code = seen.code if seen and was_shown else code_version(session, ref.dag_id)
    # The reads above take a while on a large run, so the run may have changed.
    if ending_mark(session.get(RunRow, endpoints.run(ref)).to_run(ref.airflow)) != ending_mark(run):
        raise Conflict(RUN_CHANGED)
    if chosen:
        clear_tasks(session, run, tasks, chosen, [*changed, *held_back], code)
        return Retried(chosen, changed, held_back, code)
    mark_run(session, ref, State.QUEUED)
    # Only a clear moves a run to the latest code.
    return Retried([], changed, [], CodeVersion.ORIGINAL if code is CodeVersion.LATEST else code)


def _tasks_to_clear(session: Session, run: Run, tasks: Sequence[Task], changed: set[Task]) -> list[Task]:
    evidence = read_evidence(session, run, tasks)
    mark = outcomes.current_mark(run, evidence)
    stop = run_graph.stop_of(run, tasks, evidence.skips, evidence.timeout, mark.at if mark else None)
    has_skips = any(task.state == "skipped" for task in tasks)
    skipped = _skipped_since(session, run.ref, stop.at) if stop and has_skips else []
    unfinished = [
        task for task in run_graph.to_clear(tasks, evidence.skips, stop, skipped) if task not in changed
    ]
    if not unfinished:
        return []
    dependent_ids = tasks_cleared_with(
        session, run.ref, {task.task_id for task in unfinished}, downstream=True
    )
    chosen = run_graph.with_dependents(tasks, unfinished, dependent_ids, evidence.skips)
    return [task for task in chosen if task not in changed]


def _skipped_since(session: Session, ref: RunRef, moment: datetime) -> list[Task]:
    query = {"state": "skipped", "updated_at_gte": moment.isoformat(), **session.dialect.task_order}
    path = f"{endpoints.run(ref)}/taskInstances"
    return read_all(session, TaskRow, path, query, TaskRow.to_task, session.dialect.task_page_size)


class Cancelled(NamedTuple):
    """The tasks that had succeeded, and that Airflow failed together with the running ones."""

    restored: Sequence[Task] = ()
    still_failed: Sequence[Task] = ()


def cancel(session: Session, ref: RunRef, read_tasks: Callable[[], Sequence[Task]]) -> Cancelled:
    """Airflow has no cancelled state, so the run is marked as failed."""
    before = read_tasks()
    # Airflow would turn a success that has just come in into a failure.
    if session.get(RunRow, endpoints.run(ref)).state not in ACTIVE:
        raise Conflict("The run had already ended.")
    if mark_run(session, ref, State.FAILED) is State.QUEUED:
        _skip_needless_teardowns(session, ref, read_tasks())
        return Cancelled()
    unfinished = {task.task_id for task in before if task.state not in FINISHED}
    done = [task for task in before if task.state == "success" and task.task_id in unfinished]
    return _restore(session, ref, done, read_tasks()) if done else Cancelled()


def _skip_needless_teardowns(session: Session, ref: RunRef, tasks: Sequence[Task]) -> None:
    """Teardowns would keep a run that never started in the queue, though nothing was set up."""
    if any(task.try_number for task in tasks):
        return
    with suppress(Forbidden):
        for task in tasks:
            if task.state == "none":
                mark_task(session, ref, task, "skipped")
        mark_run(session, ref, State.FAILED)


def _restore(session: Session, ref: RunRef, done: Sequence[Task], tasks: Sequence[Task]) -> Cancelled:
    """Airflow fails every copy and loop pass of a running task. Those that had succeeded are set back.

    A task with a failed task downstream stays failed, as a mark would clear that task and restart the run.
    """
    graph, succeeded = RunGraph(tasks, read_graph(session, ref.dag_id)), keys(done)
    failed = [task for task in tasks if task.state in FAILED]
    overwritten = sorted(
        (task for task in failed if key(task) in succeeded), key=graph.position, reverse=True
    )
    with suppress(Forbidden):
        for _, group in groupby(overwritten, key=lambda task: (task.task_id, task.loop_pass)):
            copies = list(group)
            later = {task.task_id for task in graph.below(copies[0])}
            if any(task.task_id in later and not is_other_pass(copies[0], task) for task in failed):
                continue
            for task in copies:
                mark_task(session, ref, task, "success")
                failed.remove(task)
    left = keys(failed)
    restored = [task for task in reversed(overwritten) if key(task) not in left]
    return Cancelled(restored, [task for task in failed if key(task) in succeeded])
