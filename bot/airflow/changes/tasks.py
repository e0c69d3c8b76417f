"""Clears or marks one task of a run, and writes its note."""

from collections.abc import Sequence

from bot.airflow import endpoints
from bot.airflow.changes import clearing
from bot.airflow.changes.clearing import loop_pass, mark_run, mark_task
from bot.airflow.dag_code import code_version, read_graph
from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.load import submit
from bot.airflow.questions import questions_of
from bot.airflow.session import Session
from bot.kernel.model.run_graph import TEARDOWN_RULE, key, keys
from bot.kernel.model.runs import ACTIVE, Question, Run, RunRef, State, Task
from bot.kernel.model.task_plans import NotApplicable, TaskPlan, Verb, check, plan

MAX_NOTE_LENGTH = 1000


class TaskChanges:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def questions(self, ref: RunRef) -> list[Question]:
        return questions_of(self._session, ref)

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
        graph = read_graph(session, ref.dag_id)
        companions: set[str] = set()
        # A task that awaits its retry still has its setup, but older releases clear that with it anyway.
        if task.state != "up_for_retry" or not clearing.clears_by_id(session):
            follows = verb is not Verb.RERUN and task.state != "up_for_retry"
            named = clearing.tasks_cleared_with(session, ref, task_ids, follows)
            companions = named - _at_or_below(task_ids, {node.task_id: node.downstream for node in graph})
            companions |= named & {node.task_id for node in graph if node.trigger_rule == TEARDOWN_RULE}
        by_index = clearing.clears_by_index(session)
        planned = plan(verb, task, tasks, graph, companions - task_ids, by_index, questions, chosen[1:])
        if run.state in ACTIVE and (markers := self._markers_reached(planned)):
            raise NotApplicable(
                f"Airflow 2 would also clear tasks of another DAG, through {markers[0].label}. "
                "Wait for this run to end, and I can prevent that."
            )
        if verb.mark and (blocked := [one.task_id for one in planned.cleared if clearing.is_marker(one)]):
            clearing.check_stays_in_run(session, ref, task_ids=blocked, only_failed=True)
        clearing.check_backfill(session, run)
        return planned.model_copy(update={"code": code.result()}) if code else planned

    def _markers_reached(self, planned: TaskPlan) -> list[Task]:
        """Airflow 2 follows these into other DAGs when it clears the failed tasks after a marked one."""
        is_risky = planned.verb.mark and self._session.dialect is AIRFLOW_2
        return list(filter(clearing.is_marker, planned.cleared)) if is_risky else []

    def set_note(self, ref: RunRef, task: Task, note: str) -> None:
        suffix = "/setNote" if self._session.dialect is AIRFLOW_2 else ""
        body = {"note": note[:MAX_NOTE_LENGTH], **loop_pass(task)}
        self._session.call("PATCH", endpoints.instance(ref, task) + suffix, body)

    def carry_out(self, run: Run, planned: TaskPlan, tasks: Sequence[Task]) -> None:
        """`planned` was made from these `tasks`, which have just been read."""
        session = self._session
        if state := planned.verb.mark:
            if markers := self._markers_reached(planned):
                clearing.clear_markers(session, run.ref, markers)
            mark_task(session, run.ref, planned.task, state)
        else:
            listed = keys(planned.cleared)
            protected = [task for task in tasks if key(task) not in listed]
            clearing.clear_tasks(session, run, tasks, planned.cleared, protected, planned.code)

    def queue(self, ref: RunRef) -> None:
        """A finished run whose last task is marked keeps its old state until it is queued again."""
        mark_run(self._session, ref, State.QUEUED)


def _at_or_below(task_ids: set[str], downstream: dict[str, tuple[str, ...]]) -> set[str]:
    reached, edge = set(), task_ids
    while edge:
        reached |= edge
        edge = {lower for upper in edge for lower in downstream.get(upper, ())} - reached
    return reached
