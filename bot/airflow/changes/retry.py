"""Runs again what failed or was cut short, and no finished work beside it. Safe to repeat at any point."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from bot.airflow import paths
from bot.airflow.changes.clearing import check_backfill, clear_tasks, reach_of
from bot.airflow.changes.code_versions import code_version
from bot.airflow.changes.marks import mark_run
from bot.airflow.errors import Conflict
from bot.airflow.evidence import read_evidence, read_graph
from bot.airflow.http.paging import read_all
from bot.airflow.http.session import Session
from bot.airflow.payloads import RunRow, TaskRow
from bot.airflow.questions import questions_of
from bot.core.model.runs import CodeVersion, Run, RunRef, State, Task
from bot.core.model.tracking import Snapshot
from bot.core.runs import cut_short, verdicts
from bot.core.runs.question_gates import Gates
from bot.core.runs.readings import ending_mark
from bot.core.runs.run_graph import key

RUN_CHANGED = "The run has changed since, so I left it as it is."


class Retried(NamedTuple):
    cleared: list[Task]
    # These have changed since the run ended, and were left as they are.
    changed: list[Task]
    # These come after a question that was rejected.
    held_back: list[Task]
    code: CodeVersion


def retry(session: Session, run: Run, tasks: Sequence[Task], seen: Snapshot | None) -> Retried:
    ref = run.ref
    check_backfill(session, run)
    changed = cut_short.changed_since(seen, tasks) if seen else []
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
    # The readings above take a while on a large run.
    if ending_mark(session.get(RunRow, paths.run(ref)).to_run(ref.airflow)) != ending_mark(run):
        raise Conflict(RUN_CHANGED)
    if chosen:
        clear_tasks(session, run, tasks, chosen, [*changed, *held_back], code)
        return Retried(chosen, changed, held_back, code)
    mark_run(session, ref, State.QUEUED)
    # Only a clear moves a run to the latest code.
    return Retried([], changed, [], CodeVersion.ORIGINAL if code is CodeVersion.LATEST else code)


def _tasks_to_clear(session: Session, run: Run, tasks: Sequence[Task], changed: set[Task]) -> list[Task]:
    evidence = read_evidence(session, run, tasks)
    mark = verdicts.current_mark(run, evidence)
    stop = cut_short.stop_of(run, tasks, evidence.skips, evidence.timeout, mark.at if mark else None)
    has_skips = any(task.state == "skipped" for task in tasks)
    skipped = _skipped_since(session, run.ref, stop.at) if stop and has_skips else []
    unfinished = [
        task for task in cut_short.to_clear(tasks, evidence.skips, stop, skipped) if task not in changed
    ]
    if not unfinished:
        return []
    dependent_ids = reach_of(session, run.ref, {task.task_id for task in unfinished}, downstream=True)
    chosen = cut_short.with_dependents(tasks, unfinished, dependent_ids, evidence.skips)
    return [task for task in chosen if task not in changed]


def _skipped_since(session: Session, ref: RunRef, moment: datetime) -> list[Task]:
    query = {"state": "skipped", "updated_at_gte": moment.isoformat(), **session.dialect.task_order}
    path = f"{paths.run(ref)}/taskInstances"
    return read_all(session, TaskRow, path, query, TaskRow.to_task, session.dialect.task_page_size)
