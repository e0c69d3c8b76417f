"""Keeps the stored lineages current, for as long as a card or an open alert shows them."""

from datetime import datetime

from bot.airflow.errors import Unavailable
from bot.core import clock
from bot.core.diagnosis.chains.steps import waiters_among
from bot.core.model.chains import Lineage, TrackedLineage
from bot.core.model.runs import State
from bot.engine.chains.facts import LiveFacts
from bot.engine.chains.tracing import read_chain, read_lineage
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.engine.runtime.worker import report
from bot.store import incidents, lineages, runs
from bot.store.database import StoreUnavailable

BATCH = 10
# A lineage is read again after a fifth of the time for which it has stayed the same, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 10, 600


def refresh_due(engine: Engine, env: Environment, reason: lineages.ReadReason) -> None:
    """While an alert is waiting, only the chain is read. The rest of the lineage follows soon after."""
    urgent = reason == "alert"
    with engine.db.read() as db:
        due = lineages.due(db, env.name, reason, BATCH)
    if not due:
        return
    # Before the reading, so that one which always fails holds up no other, and no later wake-up is lost.
    with engine.db.write() as db:
        for row in due:
            lineages.postpone(db, row.id, _next_reading(row), urgent)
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
            lineages.rest(db, row.id)
        return
    chain = read_chain(engine, facts, row.subject)
    if only_chain:
        lineage = Lineage(chain=chain, parent=row.lineage.parent, children=row.lineage.children)
    else:
        lineage = read_lineage(engine, facts, row.subject, chain, row.lineage if row.is_complete else None)
    is_waiting = bool(run and run.state is State.RUNNING and waiters_among(facts.tasks(run.ref)))
    with engine.adding_work() as db:
        lineages.save(db, row, lineage, run, facts.asked_at, is_complete=not only_chain)
        if only_chain:
            lineages.postpone(db, row.id, row.changed_at)
        elif not (has_alert or is_waiting or lineage.held_up):
            lineages.rest(db, row.id)
