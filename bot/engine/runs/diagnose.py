"""Reads an ending's links, its cause and which tasks have a result. The notice never waits for it."""

from contextlib import suppress

import structlog

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.http.parallel import meanwhile
from bot.core import clock
from bot.core.diagnosis.failure import NO_LOG
from bot.core.model.runs import Run, State
from bot.core.model.tracking import Ending
from bot.core.runs.readings import ending_mark
from bot.engine.runs import deliverables, judging, outputs, task_failures, task_logs
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import endings, runs

MOST_ATTEMPTS = 50


def diagnose(engine: Engine, env: Environment, pk: int) -> None:
    with engine.db.read() as db:
        ending = endings.rows.one(db, pk)
    awaits_log = False
    with suppress(NotFound, Forbidden):
        awaits_log = ending.attempts <= MOST_ATTEMPTS and examine(engine, env, ending)
    if ending.attempts <= MOST_ATTEMPTS:
        deliverables.note_sources(engine, env, pk)
    again = task_logs.LOG_RETRY_SECONDS[ending.attempts - 1 :] if awaits_log else ()
    # Retry warns while stopped tasks may still run, so the messages are drawn again after that.
    stopping_until = ending.tasks_may_run_until
    redraw_at = stopping_until if stopping_until and clock.now() < stopping_until else None
    with engine.db.write() as db:
        if stopping_until and not redraw_at:
            endings.redraw(db, pk)
        endings.diagnose_again_at(db, pk, clock.after(again[0]) if again else redraw_at)


def examine(engine: Engine, env: Environment, ending: Ending, live: Run | None = None) -> bool:
    """Returns whether a log is missing that may yet come. `live` is the run, if it has just been read."""
    with engine.db.read() as db:
        run = runs.rows.one(db, ending.run_pk)
    structlog.contextvars.bind_contextvars(dag_id=run.dag_id, run_id=run.run_id)
    live = live or env.api.run(run.ref)
    run = outputs.describe(engine, env, run, live)
    # Once the run was cleared, its tasks tell of another ending.
    is_latest = run.endings == ending.number and run.ending_mark == ending_mark(live)
    only_lacks_log = ending.attempts > 1 and ending.cause == NO_LOG and run.is_judged
    if is_latest and not only_lacks_log:
        reading = meanwhile(outputs.read_published_links, env, run, live) if run.started_at else None
        evidence = judging.judge(engine, env, [run]).get(run.ref)
        published = reading.result() if reading else []
        with engine.adding_work() as db:
            runs.set_published(db, run.id, published)
            ending = endings.rows.one(db, ending.id)
        task_failures.observe_ended(engine, env, run, ending, evidence.tasks if evidence else None)
    failed = ending.failed
    if ending.state is State.CANCELLED or not (failed and failed.first):
        return False
    cause, awaits_log = task_logs.find_cause(engine, env, run, live, failed.first[0])
    with engine.adding_work() as db:
        endings.set_cause(db, ending.id, cause)
    return awaits_log
