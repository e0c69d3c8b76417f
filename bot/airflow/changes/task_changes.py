"""Clears or marks one task of a run, and writes its note."""

from collections.abc import Sequence

from bot.airflow import paths
from bot.airflow.changes.marks import mark_run, mark_task
from bot.airflow.changes.retry import check_backfill, clear_options, clear_tasks, clears_by_index
from bot.airflow.dialects import AIRFLOW_2
from bot.airflow.evidence import read_graph
from bot.airflow.http.paging import rows_in
from bot.airflow.http.session import Session
from bot.airflow.payloads import RunRow, TaskRow
from bot.core.model.runs import ACTIVE, Run, RunRef, State, Task
from bot.core.runs.cut_short import TEARDOWN_RULE
from bot.core.runs.task_plans import TaskPlan, Verb, check, plan, wholly_cleared

LONGEST_NOTE = 1000


class TaskChanges:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def preview(self, ref: RunRef, verb: Verb, task: Task, tasks: Sequence[Task]) -> TaskPlan:
        """Changes nothing. Raises a `Refusal` where the action does not fit the task."""
        check(verb, task)
        session, graph = self._session, read_graph(self._session, ref.dag_id)
        companions: set[str] = set()
        # A task that awaits its retry still has its set-up.
        if task.state != "up_for_retry":
            follows = verb is not Verb.RERUN
            listed = clear_tasks(
                session, ref, task_ids=[task.task_id], include_downstream=follows, dry_run=True
            )
            named = {row.task_id for row in rows_in(session, TaskRow, listed)}
            companions = named - _at_or_below(task.task_id, {node.task_id: node.downstream for node in graph})
            companions |= named & {node.task_id for node in graph if node.trigger_rule == TEARDOWN_RULE}
        return plan(verb, task, tasks, graph, companions - {task.task_id}, clears_by_index(session))

    def set_note(self, ref: RunRef, task: Task, note: str) -> None:
        path = paths.task(ref, task.task_id) + (f"/{task.map_index}" if task.map_index >= 0 else "")
        suffix = "/setNote" if self._session.dialect is AIRFLOW_2 else ""
        self._session.call("PATCH", path + suffix, {"note": note[:LONGEST_NOTE]})

    def carry_out(self, run: Run, planned: TaskPlan) -> None:
        session, ref = self._session, run.ref
        if run.run_type == "backfill" and run.state not in ACTIVE:
            check_backfill(session, run)
        if state := planned.verb.mark:
            mark_task(session, ref, planned.task, state)
            return
        options = clear_options(session, session.get(RunRow, paths.run(ref)))
        if clears_by_index(session):
            chosen = [(t.task_id, t.map_index) if t.map_index >= 0 else t.task_id for t in planned.cleared]
            clear_tasks(session, ref, task_ids=chosen, reset_dag_runs=True, **options)
            return
        every, whole = {task.task_id for task in planned.cleared}, wholly_cleared(planned.cleared)
        if whole:
            clear_tasks(session, ref, task_ids=sorted(whole), reset_dag_runs=whole == every)
        if whole != every:
            # It names them all, as the scheduler may have blocked the others again meanwhile.
            clear_tasks(session, ref, task_ids=sorted(every), only_failed=True, reset_dag_runs=True)

    def queue(self, ref: RunRef) -> None:
        """A finished run whose last task is marked keeps its old state until it is queued again."""
        mark_run(self._session, ref, State.QUEUED)


def _at_or_below(task_id: str, downstream: dict[str, tuple[str, ...]]) -> set[str]:
    reached, edge = set(), {task_id}
    while edge:
        reached |= edge
        edge = {lower for upper in edge for lower in downstream.get(upper, ())} - reached
    return reached
