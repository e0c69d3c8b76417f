"""Keeps the stored lineages current, for as long as a card or an open alert shows them."""

from datetime import datetime

from bot.airflow.errors import Unavailable
from bot.features.alerts.store import incidents
from bot.features.upstream import store
from bot.features.upstream.model import Lineage, TrackedLineage
from bot.features.upstream.rules.steps import waiters_among
from bot.features.upstream.service.tracing import LiveFacts, read_chain, read_lineage
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs.worker import report
from bot.kernel.model.runs import State

BATCH = 10
# A lineage is read again after a fifth of the time for which it has stayed the same, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 10, 600


def refresh_due(engine: Engine, env: Environment, reason: store.ReadReason) -> None:
    """While an alert is waiting, only the chain is read. The rest of the lineage follows soon after."""
    urgent = reason == "alert"
    with engine.db.read() as db:
        due = store.due(db, env.name, reason, BATCH)
    if not due:
        return
    # Before the reading, so that one which always fails holds up no other, and no later wake-up is lost.
    with engine.db.write() as db:
        for row in due:
            store.postpone(db, row.id, _next_reading(row), urgent)
    facts = LiveFacts(env)
    for row in due:
        try:
            _refresh(engine, facts, row, urgent)
        except (Unavailable, StoreUnavailable):
            raise
        except Exception as error:
            report(error, dag_id=row.dag_id, run_id=row.run_id)


def _next_reading(row: TrackedLineage) -> datetime:
    return clock.after(min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, clock.since(row.changed_at) / 5)))


def _refresh(engine: Engine, facts: LiveFacts, row: TrackedLineage, only_chain: bool) -> None:
    with engine.db.read() as db:
        run = runs.rows.get(db, row.run_pk)
        has_alert = incidents.any_alert_shows(db, row.subject.dag, row.run_pk)
    if not (has_alert or (run and run.followed)):
        with engine.db.write() as db:
            store.rest(db, row.id)
        return
    chain = read_chain(engine, facts, row.subject)
    if only_chain:
        lineage = Lineage(chain=chain, parent=row.lineage.parent, children=row.lineage.children)
    else:
        lineage = read_lineage(engine, facts, row.subject, chain, row.lineage if row.is_complete else None)
    is_waiting = bool(run and run.state is State.RUNNING and waiters_among(facts.tasks(run.ref)))
    with engine.adding_work() as db:
        store.save(db, row, lineage, run, facts.asked_at, is_complete=not only_chain)
        if only_chain:
            store.postpone(db, row.id, row.changed_at)
        elif not (has_alert or is_waiting or lineage.held_up):
            store.rest(db, row.id)
