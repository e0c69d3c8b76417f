"""Keeps the stored lineages current, for as long as a card or an open alert shows them."""

from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.load import Priority
from bot.features.upstream import store
from bot.features.upstream.model import Lineage, TrackedLineage
from bot.features.upstream.rules.steps import waiters_among
from bot.features.upstream.service.tracing import LiveFacts, read_chain, read_lineage
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import State

# A lineage is read again after a fifth of the time for which it has stayed the same, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 10, 600
MAX_SHARING_SECONDS = 5


class _SharedFacts:
    """Lets consecutive jobs share Airflow's answers, so that many chains with one root read the root once."""

    def __init__(self, _engine: Engine, env: Environment) -> None:
        self._facts = LiveFacts(env)

    def fresh_for(self, row: TrackedLineage) -> LiveFacts:
        oldest = max(filter(None, [row.wanted_at, row.read_at, clock.after(-MAX_SHARING_SECONDS)]))
        if self._facts.asked_at < oldest:
            self._facts = LiveFacts(self._facts.env)
        return self._facts


def refresh(engine: Engine, job: Job) -> None:
    """While an alert waits, only the chain is read. Another job then reads the rest of the lineage."""
    with engine.db.read() as db:
        row = store.rows.get(db, job.pk)
        if row is None or row.wanted_at is None:
            return
        run, viewers = runs.rows.get(db, row.run_pk), engine.extensions(store.LineageViewer)
        has_viewer = any(viewer.shows(db, row.subject.dag, row.run_pk) for viewer in viewers)
    if not (has_viewer or (run and run.followed)):
        with engine.db.write() as db:
            store.stop_refreshing(db, row)
        return
    facts = engine.instance(_SharedFacts, engine.environment(job.airflow)).fresh_for(row)
    chain = read_chain(engine, facts, row.subject)
    if job.kind == store.ALERT_JOB:
        lineage = Lineage(chain=chain, parent=row.lineage.parent, children=row.lineage.children)
        with engine.adding_work() as db:
            store.save(db, row, lineage, run, facts.asked_at, is_complete=False)
            jobs.add(db, store.EVENT_JOB, job.airflow, row.id)
        return
    lineage = read_lineage(engine, facts, row.subject, chain, row.lineage if row.is_complete else None)
    is_waiting = bool(run and run.state is State.RUNNING and waiters_among(facts.tasks(run.ref)))
    with engine.adding_work() as db:
        store.save(db, row, lineage, run, facts.asked_at, is_complete=True)
        if has_viewer or is_waiting or lineage.held_up:
            jobs.add(db, store.RECHECK_JOB, job.airflow, row.id, _recheck_time(store.rows.one(db, row.id)))
        else:
            store.stop_refreshing(db, row)


def _recheck_time(row: TrackedLineage) -> datetime:
    return clock.after(min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, clock.since(row.changed_at) / 5)))


def _abandon(_engine: Engine, db: Connection, job: Job) -> None:
    if row := store.rows.get(db, job.pk):
        store.stop_refreshing(db, row)


JOBS = (
    JobKind(store.ALERT_JOB, refresh, Priority.HIGH, concurrency=2, abandon=_abandon),
    JobKind(store.EVENT_JOB, refresh, Priority.NORMAL, concurrency=2, abandon=_abandon),
    JobKind(store.RECHECK_JOB, refresh, Priority.POLL, abandon=_abandon),
)
