"""Retries or cancels a run, and clears or marks its tasks and no others, as far as each release allows."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from bot.airflow import endpoints
from bot.airflow.backfills import Backfills
from bot.airflow.dag_code import code_options, code_version, read_graph, read_run_graph
from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.errors import Conflict, Forbidden, NotFound
from bot.airflow.evidence import questions_of, read_evidence
from bot.airflow.load import submit
from bot.airflow.paging import read_all, rows_in
from bot.airflow.payloads import RunRow, TaskRow
from bot.airflow.session import Session
from bot.kernel.facts import known
from bot.kernel.model import outcomes, run_graph
from bot.kernel.model.run_graph import FAILED, TEARDOWN_RULE, RunGraph, Skips, is_other_pass, key, keys
from bot.kernel.model.runs import ACTIVE, CodeVersion, Question, Run, RunRef, State, Task
from bot.kernel.model.task_plans import Gates, NotApplicable, TaskPlan, Verb, check, plan
from bot.kernel.model.timetable import owner_of
from bot.kernel.model.tracking import FINISHED, Snapshot, ending_token

RUN_CHANGED = "The run has changed since, so I left it as it is."
MAX_NOTE_LENGTH = 1000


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
    graph = read_run_graph(session, ref.dag_id, tasks)
    held = Gates(tasks, graph, known(questions_of(session, ref))).held_back(chosen, with_skipped=False)
    held_back = [task for task in chosen if key(task) in held]
    chosen = [task for task in chosen if key(task) not in held]
    if changed and all(task.state == "upstream_failed" for task in chosen):
        raise Conflict(f"{changed[0].label} has been changed in Airflow since, so there is nothing to retry.")
    if held and not chosen:
        raise Conflict(f"The work that is left comes after {next(iter(held.values()))}")
    # Queueing it would only turn it into a success, and start any task that the DAG has gained since.
    if tasks and not chosen and all(task.state in FINISHED for task in tasks):
        raise Conflict("None of its tasks failed or was cut short, so there is nothing to retry.")
    was_shown = seen and seen.code is not CodeVersion.UNVERSIONED
    code = seen.code if seen and was_shown else code_version(session, ref.dag_id)
    # The reads above take a while on a large run, so the run may have changed.
    if ending_token(session.get(RunRow, endpoints.run(ref)).to_run(ref.airflow)) != ending_token(run):
        raise Conflict(RUN_CHANGED)
    if chosen:
        clear_tasks(session, run, tasks, chosen, [*changed, *held_back], code)
        return Retried(chosen, changed, held_back, code)
    mark_run(session, ref, State.QUEUED)
    # Only a clear moves a run to the latest code.
    return Retried([], changed, [], CodeVersion.ORIGINAL if code is CodeVersion.LATEST else code)


def _unfinished_work(session: Session, run: Run, tasks: Sequence[Task]) -> tuple[list[Task], Skips]:
    """The tasks of a finished run that failed or were cut short, and how its skips came about."""
    evidence = known(read_evidence(session, run, tasks))
    mark = outcomes.current_mark(run, evidence)
    stop = run_graph.stop_of(run, tasks, evidence.skips, evidence.timeout, mark.at if mark else None)
    has_skips = any(task.state == "skipped" for task in tasks)
    skipped = _skipped_since(session, run.ref, stop.at) if stop and has_skips else []
    return run_graph.to_clear(tasks, evidence.skips, stop, skipped), evidence.skips


def _cut_short(session: Session, run: Run, tasks: Sequence[Task]) -> list[Task]:
    if run.state in ACTIVE or not any(task.state == "skipped" for task in tasks):
        return []
    return [task for task in _unfinished_work(session, run, tasks)[0] if task.state == "skipped"]


def _tasks_to_clear(session: Session, run: Run, tasks: Sequence[Task], changed: set[Task]) -> list[Task]:
    unfinished, skips = _unfinished_work(session, run, tasks)
    unfinished = [task for task in unfinished if task not in changed]
    if not unfinished:
        return []
    dependent_ids = tasks_cleared_with(
        session, run.ref, {task.task_id for task in unfinished}, downstream=True
    )
    chosen = run_graph.with_dependents(tasks, unfinished, dependent_ids, skips)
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


class TaskChanges:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def questions(self, ref: RunRef) -> list[Question]:
        """Empty if the bot may not read them. Plans then treat every answer as not approved."""
        return known(questions_of(self._session, ref))

    def preview(
        self,
        run: Run,
        verb: Verb,
        chosen: Sequence[Task],
        tasks: Sequence[Task],
        questions: Sequence[Question],
    ) -> TaskPlan:
        """Changes nothing. Raises a `Refusal` where the action does not fit. A mark takes one task."""
        task, task_ids = chosen[0], {one.task_id for one in chosen}
        check(verb, task)
        session, ref = self._session, run.ref
        code = None if verb.mark else submit(code_version, session, ref.dag_id)
        graph, cut_short = read_run_graph(session, ref.dag_id, tasks), _cut_short(session, run, tasks)
        if verb is Verb.RETRY_NOW:
            task_ids |= {one.task_id for one in cut_short}
        companions: set[str] = set()
        # A task that awaits its retry still has its setup, but older releases clear that with it anyway.
        if task.state != "up_for_retry" or not clears_by_id(session):
            follows = verb is not Verb.RERUN and task.state != "up_for_retry"
            named = tasks_cleared_with(session, ref, task_ids, follows)
            companions = named - _at_or_below(task_ids, {node.task_id: node.downstream for node in graph})
            companions |= named & {node.task_id for node in graph if node.trigger_rule == TEARDOWN_RULE}
        by_index = clears_by_index(session)
        planned = plan(
            verb, task, tasks, graph, companions - task_ids, by_index, questions, chosen[1:], cut_short
        )
        if run.state in ACTIVE and (markers := self._markers_reached(planned)):
            raise NotApplicable(
                f"Airflow 2 would also clear tasks of another DAG, through {markers[0].label}. "
                "Wait for this run to end, and I can prevent that."
            )
        if verb.mark and (blocked := [one.task_id for one in planned.cleared if is_marker(one)]):
            check_stays_in_run(session, ref, task_ids=blocked, only_failed=True)
        check_backfill(session, run)
        return planned.model_copy(update={"code": code.result()}) if code else planned

    def _markers_reached(self, planned: TaskPlan) -> list[Task]:
        """Airflow 2 follows these into other DAGs when it clears the failed tasks after a marked one."""
        is_risky = planned.verb.mark and self._session.dialect is AIRFLOW_2
        return list(filter(is_marker, planned.cleared)) if is_risky else []

    def set_note(self, ref: RunRef, task: Task, note: str) -> None:
        suffix = "/setNote" if self._session.dialect is AIRFLOW_2 else ""
        body = {"note": note[:MAX_NOTE_LENGTH], **loop_pass(task)}
        self._session.call("PATCH", endpoints.instance(ref, task) + suffix, body)

    def carry_out(self, run: Run, planned: TaskPlan, tasks: Sequence[Task]) -> None:
        """`planned` was made from these `tasks`, which have just been read."""
        session = self._session
        if state := planned.verb.mark:
            if markers := self._markers_reached(planned):
                clear_markers(session, run.ref, markers)
            mark_task(session, run.ref, planned.task, state)
        else:
            listed = keys(planned.cleared)
            protected = [task for task in tasks if key(task) not in listed]
            clear_tasks(session, run, tasks, planned.cleared, protected, planned.code)

    def queue(self, ref: RunRef) -> None:
        """A finished run whose last task is marked keeps its old state until it is queued again."""
        mark_run(self._session, ref, State.QUEUED)


def _at_or_below(task_ids: set[str], downstream: dict[str, tuple[str, ...]]) -> set[str]:
    reached, edge = set(), task_ids
    while edge:
        reached |= edge
        edge = {lower for upper in edge for lower in downstream.get(upper, ())} - reached
    return reached
