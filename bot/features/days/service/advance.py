"""Shares a DAG's `max_active_runs` between a range and the DAG's own schedule, which goes first."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, Unavailable
from bot.airflow.load import Priority
from bot.features.days import store
from bot.features.days.rules.ranges import (
    UNSTARTED,
    Phase,
    Range,
    RangeRun,
    Step,
    audit_summary,
    failed,
    is_over,
    next_to_start,
    share_of,
)
from bot.features.days.service import backfills, starting
from bot.features.days.service.reading import current_runs, shown_range
from bot.features.days.views import range_card
from bot.kernel import clock
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import ENDED
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData
from bot.kernel.secrets.redaction import redact
from bot.runs import store as endings
from bot.runs.service import reconcile

# The store may not have heard of the DAG's newest runs yet.
SPARE_PLACES = 3

log = structlog.get_logger()

# A long range is looked at less often, as each look reads all of its rows.
TICK_SECONDS, RUNS_PER_SECOND = 1, 300
# Between two questions to Airflow about a backfill or a cancel.
CHECK_SECONDS = 15
# Between two questions to Airflow about whether the DAG has room for another run.
YIELDING_SECONDS = 5


def room_for(engine: Engine, env: Environment, range_: Range, wanted: int) -> int:
    """How many of the runs that the range wants to start it may start now."""
    room, yields_since = wanted, None
    if wanted and _is_near_limit(engine, range_, wanted):
        # In this order, a run that the scheduler makes in between is counted twice instead of missed.
        dag, active = env.catalog.fetch(range_.dag_id), env.api.active_runs(range_.dag_id)
        # Airflow 3's backfills have a limit of their own.
        counted = [run for run in active if run.run_type != "backfill" or not env.api.backfills.are_native]
        room, yields_since = share_of(dag, len(counted), range_.yields_since, env.api.now())
    if yields_since != range_.yields_since:
        with engine.adding_work() as db:
            store.set_yielding(db, range_.id, yields_since)
    return min(room, wanted)


def _is_near_limit(engine: Engine, range_: Range, wanted: int) -> bool:
    """By what is stored, so that a DAG with room to spare costs Airflow no request."""
    if (dag := engine.known_dag(range_.dag)) is None:
        return True
    if not dag.schedule or dag.max_active_runs is None:
        return False
    with engine.db.read() as db:
        return store.active_run_count(db, range_.dag) + wanted + SPARE_PLACES > dag.max_active_runs


def advance(engine: Engine, job: Job) -> datetime | None:
    env, pk = engine.environment(job.airflow), job.pk
    with engine.db.read() as db:
        range_ = store.rows.one(db, pk)
    if range_.finished_at:
        return None
    structlog.contextvars.bind_contextvars(dag_id=range_.dag_id, range=pk)
    secrets = starting.secrets_of(engine, range_)
    try:
        _read_endings(engine, env, range_)
        _act(engine, env, range_, _take_news(engine, range_))
    except Unavailable as error:
        with engine.adding_work() as db:
            store.set_problem(db, pk, f"{redact(str(error), secrets)} I will keep trying.")
        raise Unavailable(redact(str(error), secrets)) from None
    except AirflowError as error:
        # The other days would be refused alike.
        with engine.adding_work() as db:
            unstarted = [run for run in store.runs_of(db, pk) if run.phase in UNSTARTED]
            store.drop(db, unstarted, redact(str(error), secrets))
            store.set_problem(db, pk, "" if unstarted else redact(str(error), secrets))
    else:
        if range_.problem:
            with engine.adding_work() as db:
                store.set_problem(db, pk, "")
    with engine.db.write() as db:
        return _settle(engine, db, pk)


def _read_endings(engine: Engine, env: Environment, range_: Range) -> None:
    """One request judges all the successes. The others are left to the workers that find causes."""

    def unread() -> list[TrackedRun]:
        with engine.db.read() as db:
            heard = store.readings(db, range_).values()
        return [run for run, ending in heard if run.state in ENDED and not ending]

    if not (ended := unread()):
        return
    with suppress(Forbidden):
        reconcile.classify_runs(engine, env, reconcile.unclassified_successes(ended))
    if ended := unread():
        with engine.adding_work() as db:
            for ending in endings.latest_of(db, ended).values():
                endings.diagnose_soon(db, ending.id)


def _take_news(engine: Engine, range_: Range) -> list[RangeRun]:
    with engine.db.read() as db:
        stored = store.runs_of(db, range_.id)
        runs = current_runs(db, range_, stored)
    for chunk in starting.chunks([run for run, before in zip(runs, stored, strict=True) if run != before]):
        with engine.adding_work() as db:
            for run in chunk:
                store.set_status(db, run)
    return runs


def _act(engine: Engine, env: Environment, range_: Range, runs: Sequence[RangeRun]) -> None:
    of_backfill = [run for run in runs if run.step is Step.BACKFILL]
    if unstarted := [run for run in of_backfill if run.phase in UNSTARTED]:
        backfills.find_runs(engine, env, range_, unstarted)
        return
    # A start that was cut short is seen through first.
    for run in runs:
        if run.phase is Phase.STARTING:
            starting.start(engine, env, range_, run)
    wanted = next_to_start(range_, runs)
    for run in wanted[: room_for(engine, env, range_, len(wanted))]:
        starting.start(engine, env, range_, run)
    if not range_.checked_at or clock.since(range_.checked_at) > CHECK_SECONDS:
        with engine.db.write() as db:
            store.set_checked(db, range_)
        if range_.is_cancelled:
            starting.stop(engine, env, range_)
        elif range_.backfill_id and of_backfill:
            backfills.follow(engine, env, range_)


def _settle(engine: Engine, db: Connection, pk: int) -> datetime | None:
    """Pings, ends the range if it is over, and returns when to look at it again."""
    range_, runs = store.rows.one(db, pk), store.runs_of(db, pk)
    has_ended, failures = is_over(runs), failed(runs)
    needs_conf = any(run.phase in UNSTARTED and run.step is not Step.RETRY for run in runs)
    if range_.sealed and not needs_conf:
        store.forget_secrets(db, pk)
    if has_ended:
        store.finish(db, pk)
        store.record_end(
            db, range_, "cancelled" if range_.is_cancelled else "ended", audit_summary(range_, runs)
        )
        log.info("range over")
    if has_ended or (failures and not range_.is_cancelled):
        _ping(engine, db, pk, None if has_ended else failures[0])
    tick = (YIELDING_SECONDS if range_.yields_since else TICK_SECONDS) + len(runs) / RUNS_PER_SECOND
    return None if has_ended else clock.after(tick)


def _ping(engine: Engine, db: Connection, pk: int, first_failure: RangeRun | None) -> None:
    range_ = store.rows.one(db, pk)
    key = f"range:{pk}:{range_.created_at.timestamp()}:{range_.round}:{'failure' if first_failure else 'end'}"
    if outbox.with_key(db, key) or not (card := store.card_of(db, pk)):
        return
    shown, ping = (
        shown_range(engine, db, range_),
        [one for one in (range_.user_id, range_.round_user_id) if one],
    )
    if first_failure:
        data = MessageData(
            markup=range_card.first_failure(shown, first_failure, ping), detail=first_failure.cause
        )
    else:
        # Where the days have different reasons, the card gives each its own.
        reasons = {run.cause or run.reason for run in shown.runs if run.phase is Phase.DROPPED} - {""}
        refusal = reasons.pop() if len(reasons) == 1 else ""
        data = MessageData(markup=range_card.ending(shown, ping), detail=refusal)
    outbox.reply(db, key, NOTE_MESSAGE, card, data=data)


def abandon(_engine: Engine, db: Connection, job: Job) -> None:
    """After days without Airflow, or a fault of the bot's own."""
    if store.rows.one(db, pk := job.pk).finished_at:
        return
    unstarted = [run for run in store.runs_of(db, pk) if run.phase is Phase.PLANNED]
    store.drop(db, unstarted)
    store.finish(db, pk, "The bot gave up on this range, so the rest is not known. Look at it in Airflow.")
    range_ = store.rows.one(db, pk)
    store.record_end(db, range_, "given up", audit_summary(range_, store.runs_of(db, pk)))
    if card := store.card_of(db, pk):
        outbox.add_note(db, card, f"{card.key}:abandoned", range_card.abandoned(card.user_id))


RANGE = JobKind(store.JOB, advance, Priority.NORMAL, concurrency=4, abandon=abandon)
