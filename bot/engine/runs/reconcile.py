"""Brings the stored runs into line with what Airflow said. Every reading of a run passes through here."""

import time
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, NotFound
from bot.airflow.load import Priority, at_least
from bot.core import clock
from bot.core.model.results import Result
from bot.core.model.runs import ACTIVE, Run, RunRef
from bot.core.model.tracking import Findings, NewEnding
from bot.core.runs.readings import Clocks, Deletion, deletion_of, ending_of, is_news, must_wait
from bot.core.runs.verdicts import Evidence
from bot.engine.runs.endings import record_ending, record_not_started
from bot.engine.runs.judging import read_evidence
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views import actions as words
from bot.store import alerts, environments, lineages, runs

_CHUNK = 20
# So that a person's submission never waits long for the database, however slow the machine.
_TRANSACTION_SECONDS = 0.1


def observe(engine: Engine, env: Environment, seen: Sequence[Run], asked_at: datetime) -> None:
    """`asked_at` is when the question was sent."""
    with engine.db.read() as db:
        known = runs.summaries(db, env.name, [run.ref for run in seen])
    changed = [run for run in seen if is_news(run, known.get(run.ref), asked_at)]
    if not changed:
        return
    changed.sort(key=lambda run: run.ended_at.timestamp() if run.ended_at else 0)
    # An alert may show a run that has ended before.
    shown = {ref for ref, summary in known.items() if summary.followed or summary.endings}
    now, airflow_now = clock.now(), env.api.now()
    for start in range(0, len(changed), _CHUNK):
        chunk = changed[start : start + _CHUNK]
        try:
            with at_least(Priority.HIGH):
                evidence = read_evidence(
                    env, [run for run in chunk if run.state not in ACTIVE and run.ref in shown]
                )
        except AirflowError:
            # The notices still go out, say what is not known, and are completed later.
            evidence, shown = {}, set()
        while chunk:
            with engine.adding_work() as db:
                clocks = Clocks(now, airflow_now, environments.state(db, env.name).cursor)
                commit_at = time.monotonic() + _TRANSACTION_SECONDS
                while chunk and time.monotonic() < commit_at:
                    run = chunk.pop(0)
                    _apply(db, run, asked_at, clocks, evidence.get(run.ref))


def _apply(db: Connection, run: Run, asked_at: datetime, clocks: Clocks, evidence: Evidence | None) -> None:
    stored = runs.find(db, run.ref)
    if not is_news(run, stored, asked_at):
        return
    tracked = stored or runs.add_seen(db, run)
    lineages.wake(db, tracked)
    if run.state not in ACTIVE:
        if must_wait(stored, evidence):
            return
        ending = ending_of(run, stored, clocks, evidence)
        needs_alerts = ending.needs_alerts and alerts.is_watched(db, run.ref.airflow)
        runs.set_ended(db, tracked.id, run)
        record_ending(db, tracked, ending._replace(needs_alerts=needs_alerts))
    elif stored:
        runs.set_active(db, stored, run)


def reread(engine: Engine, env: Environment, ref: RunRef, is_repeat: bool = False) -> Run | None:
    """Asks for one run by its ID. None means that Airflow has no such run."""
    asked_at = clock.now()
    try:
        run = env.api.run(ref)
    except NotFound:
        mark_deleted(engine, [ref], asked_at)
        return None
    observe(engine, env, [run], asked_at)
    with engine.db.read() as db:
        stored = runs.find(db, ref)
    # Another reading was stored meanwhile, and says otherwise. Only a third can tell which is the later.
    if not is_repeat and stored and stored.changed_at > asked_at and is_news(run, stored, clock.now()):
        return reread(engine, env, ref, is_repeat=True)
    return run


def mark_deleted(engine: Engine, refs: Sequence[RunRef], asked_at: datetime) -> None:
    for start in range(0, len(refs), _CHUNK):
        with engine.adding_work() as db:
            for stored in filter(None, (runs.find(db, ref) for ref in refs[start : start + _CHUNK])):
                match deletion_of(stored, asked_at):
                    case Deletion.TELL:
                        record_ending(db, stored, NewEnding(Findings(Result.DELETED), clock.now()))
                    case Deletion.NOT_STARTED:
                        record_not_started(db, stored, words.NEVER_ARRIVED)
                    case Deletion.RECORD:
                        runs.set_deleted(db, stored.id)
