"""One DAG's status: its schedule and its latest runs."""

from collections.abc import Sequence
from contextlib import suppress

from bot.airflow.errors import AirflowError, NotFound, Unavailable
from bot.airflow.load import Priority
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline, Environment
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import HISTORY_DEPTH, UNSTARTED, RunRef
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import Right
from bot.runs.sections import DagQuery, DagSection
from bot.runs.service import progress, reconcile
from bot.runs.service.display import shown
from bot.status.views import status
from bot.status.views.status import DagReport

# For a reading that would only confirm what the store has.
SHORT_WAIT = 0.15
MAX_EXPLAINED = 3


def dag_report(
    engine: Engine, actor: Actor, dag: Dag, channel: Reader | None = None, is_redraw: bool = False
) -> DagReport:
    """For the actor, or for a `channel` to read. A redraw follows a change to the DAG, and lists no runs."""
    reader = channel or Reader(actor)
    is_hidden = hides_details(engine, reader, dag.ref)
    env, caveat, listed = engine.environment(dag.airflow), "", None
    with engine.db.read() as db:
        state = environments.state(db, env.name)
    # Once a DAG's history is in the store, the poller keeps it current.
    is_stored = dag.dag_id in env.history_read_at and (is_redraw or state.is_current)
    fetching, deadline = env.ask(env.catalog.fetch, dag.dag_id), Deadline()
    query = DagQuery(engine, actor, dag, reader, is_airflow_down=bool(state.down_since))
    sections = sorted(engine.extensions(DagSection), key=lambda section: section.order)
    started = [(section.order, section.start(query)) for section in sections]
    try:
        if not is_stored:
            listed = env.ask(_read_latest, engine, env, dag).wait()
        elif not is_redraw:
            with suppress(Unavailable):
                listed = env.ask(_read_latest, engine, env, dag, level=Priority.NORMAL).wait(SHORT_WAIT)
        # The cached list may be hours old, and whether the DAG is paused heads the answer.
        dag = fetching.wait(SHORT_WAIT if state.down_since else max(SHORT_WAIT, deadline.left))
    except NotFound:
        caveat = status.FILE_GONE
    except Unavailable:
        if listed is None and not is_stored:
            caveat = status.out_of_date(engine.env_label(env.name), state.read_at, True)
    added = [(order, finish(dag)) for order, finish in started]
    with engine.db.read() as db:
        latest = runs.latest(db, dag.ref, 2 * HISTORY_DEPTH)
        latest = [run for run in latest if listed is None or run.ref in listed or run.state in UNSTARTED]
    latest = latest[:HISTORY_DEPTH]
    latest = (
        reconcile.ready_to_show(engine, latest) if listed is None else _explained(engine, env, dag, latest)
    )
    with engine.db.read() as db:
        rows = [shown(engine, db, run, reader) for run in latest]
    may_trigger, may_operate = (
        access.may(engine, actor, right, dag) for right in (Right.TRIGGER, Right.OPERATE)
    )
    url = env.ui and env.ui.dag(dag.dag_id)
    if is_hidden and not reader.is_shared:
        caveat = f"{caveat} {outbox_views.SENSITIVE}".strip()
    return DagReport(
        dag,
        engine.env_label(dag.airflow),
        url,
        rows,
        may_trigger,
        may_operate,
        caveat,
        above=[part for order, part in added if order < 0],
        below=[part for order, part in added if order >= 0],
    )


def report_to_share(engine: Engine, actor: Actor, dag: Dag, is_shared: bool) -> DagReport:
    report = dag_report(engine, actor, dag, Reader(is_shared=is_shared))
    with engine.db.write() as db:
        actor.record(db, "share", "done", dag.ref)
    return report


def _read_latest(engine: Engine, env: Environment, dag: Dag) -> set[RunRef]:
    asked_at, latest = clock.now(), env.api.latest_runs(dag.dag_id, HISTORY_DEPTH)
    reconcile.observe(engine, env, latest, asked_at)
    env.history_read_at[dag.dag_id] = asked_at
    return {run.ref for run in latest}


def _explained(engine: Engine, env: Environment, dag: Dag, latest: Sequence[TrackedRun]) -> list[TrackedRun]:
    """Reads at once why the unfinished runs wait, and how the others ended."""
    with engine.db.read() as db:
        unexplained = tuple(run.id for run in runs.unfinished(db, dag.ref) if not run.followed)
    if not unexplained:
        return reconcile.ready_to_show(engine, latest)
    deadline = Deadline(SHORT_WAIT)
    reading = env.ask(progress.refresh, engine, env, unexplained[-MAX_EXPLAINED:], level=Priority.NORMAL)
    reconcile.ready_to_show(engine, latest)
    with suppress(AirflowError):
        reading.wait(deadline.left)
    with engine.db.read() as db:
        return runs.by_ids(db, [run.id for run in latest])
