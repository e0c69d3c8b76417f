"""Reads an ending's links, its cause and which tasks have a result. The notice never waits for it."""

from contextlib import suppress

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import Priority, submit
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import known
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import Run, State
from bot.kernel.model.tracking import Ending, ending_token
from bot.runs import store
from bot.runs.hooks import FailureReader, OnDiagnosed
from bot.runs.service import display, reconcile

MAX_ATTEMPTS = 50
# A remote log is uploaded only after its task has ended.
LOG_RETRY_SECONDS = (5, 20, 60)


def diagnose(engine: Engine, job: Job) -> NotYet | None:
    env, pk = engine.environment(job.airflow), job.pk
    with engine.db.read() as db:
        ending = store.rows.one(db, pk)
    awaits_log = False
    with suppress(NotFound, Forbidden):
        awaits_log = job.attempts <= MAX_ATTEMPTS and examine(engine, env, ending)
    again = LOG_RETRY_SECONDS[job.attempts - 1 :] if awaits_log else ()
    # Retry warns while stopped tasks may still run, so the messages are drawn again after that.
    stopping_until = ending.tasks_may_run_until
    redraw_at = stopping_until if stopping_until and clock.now() < stopping_until else None
    with engine.adding_work() as db:
        if stopping_until and not redraw_at:
            store.redraw(db, pk)
        store.set_diagnosed(db, pk)
        if not ending.is_diagnosed:
            for hook in engine.extensions(OnDiagnosed):
                hook.call(db, store.rows.one(db, pk))
    if again:
        return NotYet(again[0])
    return NotYet(-clock.since(redraw_at)) if redraw_at else None


def examine(engine: Engine, env: Environment, ending: Ending, live: Run | None = None) -> bool:
    """Returns whether a log is missing that may yet come. `live` is the run, if it has just been read."""
    with engine.db.read() as db:
        run = runs.rows.one(db, ending.run_pk)
    structlog.contextvars.bind_contextvars(dag_id=run.dag_id, run_id=run.run_id)
    live = live or env.api.run(run.ref)
    run = display.describe(engine, env, run, live)
    # Once the run was cleared, its tasks tell of another ending.
    is_latest = run.endings == ending.number and run.ending_token == ending_token(live)
    was_read = ending.is_diagnosed and ending.cause and run.is_classified
    if is_latest and not was_read:
        links = submit(display.read_published_links, env, run, live) if run.started_at else None
        evidence = reconcile.classify_runs(engine, env, [run]).get(run.ref)
        published = links.result() if links else []
        with engine.adding_work() as db:
            runs.set_published(db, run.id, published)
            ending = store.rows.one(db, ending.id)
        for reader in engine.extensions(FailureReader):
            reader.after_ending(engine, env, run, ending, known(evidence).tasks if evidence else None)
    failed = ending.failed
    if ending.state is State.CANCELLED or not (failed and failed.first):
        return False
    awaits_log = False
    for reader in engine.extensions(FailureReader):
        cause, awaits_log = reader.find_cause(engine, env, run, live, failed.first[0])
        with engine.adding_work() as db:
            store.set_cause(db, ending.id, cause)
    return awaits_log


def abandon(_engine: Engine, db: Connection, job: Job) -> None:
    """A range that waits for the diagnosis goes on without it."""
    store.set_diagnosed(db, job.pk)


FAILURE = JobKind(store.FAILURE_JOB, diagnose, Priority.HIGH, concurrency=3, abandon=abandon)
ENDING = JobKind(store.ENDING_JOB, diagnose, Priority.NORMAL, concurrency=3, abandon=abandon)
