"""Reads what explains how a run ended, and the questions that it asked, with as few requests as possible."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from bot.airflow import endpoints, payloads
from bot.airflow.dag_code import read_graph
from bot.airflow.endpoints import AIRFLOW_2, PAGE_SIZE
from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.paging import read_all, read_first
from bot.airflow.payloads import EventRow, QuestionRow
from bot.airflow.session import Session
from bot.kernel import clock
from bot.kernel.facts import Complete, Fact, Gap, Partial, derived, known
from bot.kernel.model import outcomes, run_graph
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.outcomes import Evidence, Mark
from bot.kernel.model.run_graph import Skips
from bot.kernel.model.runs import Question, Run, RunRef, State, Task

T = TypeVar("T")

MARK_EVENTS = ("patch_dag_run", "dagrun_failed", "dagrun_success", "api.update_dag_run_state")
CLEAR_EVENTS = (
    *("clear_dag_run", "post_clear_task_instances"),
    *("clear", "dagrun_clear", "api.clear_dag_run", "api.post_clear_task_instances"),
)


def read_evidence(session: Session, run: Run, tasks: Sequence[Task]) -> Fact[Evidence]:
    """Partial if Airflow withholds something that could change how the ending reads."""
    graph: Fact[list[GraphTask]] = Complete([], clock.now())
    if any(map(run_graph.may_be_cut_short, tasks)):
        graph = _if_allowed(lambda: read_graph(session, run.ref.dag_id), [])
    skips, sources = _sort_skips(session, run, tasks, known(graph)), list[Fact[object]]([graph])
    teardowns = (node.task_id for node in known(graph) if node.trigger_rule == run_graph.TEARDOWN_RULE)
    evidence = Evidence(tasks, skips, frozenset(teardowns))
    if any(task.has_asked for task in tasks) or any(node.asks_question for node in known(graph)):
        questions = questions_of(session, run.ref)
        evidence = evidence._replace(questions=known(questions))
        # With no task skipped, no answer has held any work back.
        sources += [questions] if any(task.state == "skipped" for task in tasks) else []
    if outcomes.is_unusual(run, tasks, skips):
        if run.state is State.FAILED and run.started_at:
            sources.append(timeout := _if_allowed(lambda: _timeout(session, run.ref.dag_id), None))
            evidence = evidence._replace(timeout=known(timeout))
        sources.append(mark := _if_allowed(lambda: _last_mark(session, run), None))
        evidence = evidence._replace(mark=known(mark))
    return derived(evidence, sources)


def _if_allowed(read: Callable[[], T], nothing: T) -> Fact[T]:
    """An outage still raises, so that the caller tries again."""
    try:
        return Complete(read(), clock.now())
    except (Forbidden, NotFound, Rejected) as error:
        return Partial(nothing, clock.now(), Gap.NO_RIGHT if isinstance(error, Forbidden) else Gap.ERROR)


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
    return session.get(payloads.DetailsPayload, f"{endpoints.dag(dag_id)}/details").dag_run_timeout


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


def questions_of(session: Session, ref: RunRef) -> Fact[list[Question]]:
    """Answered ones too. Airflow has none before 3.1."""
    if session.version < (3, 1):
        return Complete([], clock.now())
    path, query = f"{endpoints.run(ref)}/hitlDetails", {"order_by": "ti_id"}
    return _if_allowed(
        lambda: read_all(session, QuestionRow, path, query, lambda row: row.to_question(ref.airflow)), []
    )
