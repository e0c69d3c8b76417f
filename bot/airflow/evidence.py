"""Reads what explains how a run ended, and the questions that it asked, with as few requests as possible."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from bot.airflow import endpoints, payloads
from bot.airflow.dag_code import read_graph
from bot.airflow.endpoints import AIRFLOW_2, PAGE_SIZE
from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.paging import read_all, read_first
from bot.airflow.payloads import EventRow, QuestionRow
from bot.airflow.session import Session
from bot.kernel.model import outcomes, run_graph
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.outcomes import Evidence, Mark
from bot.kernel.model.run_graph import Skips
from bot.kernel.model.runs import Question, Run, RunRef, State, Task

MARK_EVENTS = ("patch_dag_run", "dagrun_failed", "dagrun_success", "api.update_dag_run_state")
CLEAR_EVENTS = (
    *("clear_dag_run", "post_clear_task_instances"),
    *("clear", "dagrun_clear", "api.clear_dag_run", "api.post_clear_task_instances"),
)


def read_evidence(session: Session, run: Run, tasks: Sequence[Task]) -> Evidence:
    graph: list[GraphTask] = []
    if any(map(run_graph.may_be_cut_short, tasks)):
        # The DAG's file may be gone.
        with suppress(NotFound):
            graph = read_graph(session, run.ref.dag_id)
    skips = _sort_skips(session, run, tasks, graph)
    teardowns = frozenset(node.task_id for node in graph if node.trigger_rule == run_graph.TEARDOWN_RULE)
    evidence = Evidence(tasks, skips, teardowns)
    if not outcomes.is_unusual(run, tasks, skips):
        return evidence
    if run.state is State.FAILED and run.started_at:
        evidence = evidence._replace(timeout=_timeout(session, run.ref.dag_id))
    with suppress(Forbidden, NotFound, Rejected):
        return evidence._replace(mark=_last_mark(session, run))
    return evidence


def _sort_skips(session: Session, run: Run, tasks: Sequence[Task], graph: Sequence[GraphTask]) -> Skips:
    skips = run_graph.sort_skips(run, tasks, graph)
    may_have_branched = skips.cut_short and any(task.state == "success" for task in tasks)
    if may_have_branched and (branches := _branching_tasks(session, run.ref)):
        return run_graph.sort_skips(run, tasks, graph, branches)
    return skips


def _branching_tasks(session: Session, ref: RunRef) -> set[str]:
    """Every operator that skips others leaves this XCom."""
    path, query = f"{endpoints.run(ref)}/taskInstances/~/xcomEntries", {"xcom_key": "skipmixin_key"}
    with suppress(Forbidden, NotFound):
        return set(read_all(session, payloads.XComRow, path, query, lambda row: row.task_id))
    return set()


def _timeout(session: Session, dag_id: str) -> timedelta | None:
    with suppress(NotFound):
        return session.get(payloads.DetailsPayload, f"{endpoints.dag(dag_id)}/details").dag_run_timeout
    return None


def _last_mark(session: Session, run: Run) -> Mark | None:
    names = MARK_EVENTS + CLEAR_EVENTS
    query = {
        "dag_id": run.ref.dag_id,
        "run_id": run.ref.run_id,
        "included_events": ",".join(names) if session.dialect is AIRFLOW_2 else names,
        "order_by": "-when",
    }
    events = read_first(session, EventRow, "/eventLogs", query, PAGE_SIZE)
    relevant = (event for event in events if event.marked_as or event.is_clear)
    last = max(relevant, key=lambda event: event.when, default=None)
    if last is None or last.marked_as not in (State.SUCCESS, State.FAILED):
        return None
    return Mark(State(last.marked_as), last.when)


def questions_of(session: Session, ref: RunRef) -> list[Question]:
    """Answered ones too. Empty before 3.1, and where the bot's account may not read them."""
    if session.version >= (3, 1):
        path, query = f"{endpoints.run(ref)}/hitlDetails", {"order_by": "ti_id"}
        with suppress(Forbidden):
            return read_all(session, QuestionRow, path, query, lambda row: row.to_question(ref.airflow))
    return []
