"""Stops a run. Airflow has no such state, so the run is marked as failed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from bot.airflow import paths
from bot.airflow.changes.marks import mark_run, mark_task
from bot.airflow.errors import Conflict, Forbidden
from bot.airflow.evidence import read_graph
from bot.airflow.http.session import Session
from bot.airflow.payloads import RunRow
from bot.core.model.runs import ACTIVE, RunRef, State, Task
from bot.core.model.tracking import FINISHED
from bot.core.runs.cut_short import FAILED
from bot.core.runs.run_graph import RunGraph, is_other_pass, key, keys


class Cancelled(NamedTuple):
    """The tasks that had succeeded, and that Airflow failed together with the running ones."""

    restored: Sequence[Task] = ()
    still_failed: Sequence[Task] = ()


def cancel(session: Session, ref: RunRef, read_tasks: Callable[[], Sequence[Task]]) -> Cancelled:
    before = read_tasks()
    # Airflow would turn a success that has just come in into a failure.
    if session.get(RunRow, paths.run(ref)).state not in ACTIVE:
        raise Conflict("The run had already ended.")
    if mark_run(session, ref, State.FAILED) is State.QUEUED:
        _skip_needless_teardowns(session, ref, read_tasks())
        return Cancelled()
    unfinished = {task.task_id for task in before if task.state not in FINISHED}
    done = [task for task in before if task.state == "success" and task.task_id in unfinished]
    return _restore(session, ref, done, read_tasks()) if done else Cancelled()


def _skip_needless_teardowns(session: Session, ref: RunRef, tasks: Sequence[Task]) -> None:
    """They would keep the run queued until its turn came, though nothing was set up."""
    if any(task.try_number for task in tasks):
        return
    with suppress(Forbidden):
        for task in tasks:
            if task.state == "none":
                mark_task(session, ref, task, "skipped")
        mark_run(session, ref, State.FAILED)


def _restore(session: Session, ref: RunRef, done: Sequence[Task], tasks: Sequence[Task]) -> Cancelled:
    """Airflow fails every copy and loop pass of a running task. Those that had succeeded are set back.

    A task with a failed one after it stays failed, as a mark would clear that one and restart the run.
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
