"""Creates, clears and stops the runs of a range one by one. Each step is safe to repeat after a crash."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from bot.airflow.errors import Conflict, NotFound, Unavailable
from bot.core.days.ranges import Phase, Range, RangeRun, Step
from bot.core.days.timetable import mark_of
from bot.core.forms.options import RUN_ID_KEY
from bot.core.model.results import CancelStage
from bot.core.model.runs import ACTIVE, Run
from bot.core.security.access import Person
from bot.engine.days import values
from bot.engine.runs import reconcile
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import ranges, runs

Item = TypeVar("Item")
INSTANT = timedelta(microseconds=1)
# Rows to a transaction, so that a person's submission never waits long for the database.
_CHUNK = 25


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))


def start(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> None:
    with engine.db.write() as db:
        range_ = ranges.rows.one(db, range_.id)
        if run.phase is Phase.PLANNED and (range_.is_paused or range_.is_cancelled):
            return
        ranges.set_starting(db, [run])
    run_id = (
        _create(engine, env, range_, run) if run.step is Step.CREATE else _clear(engine, env, range_, run)
    )
    live = reconcile.reread(engine, env, range_.ref(run)._replace(run_id=run_id)) if run_id else None
    with engine.adding_work() as db:
        if live:
            is_ours = run.is_new and run_id == run.run_id
            ranges.set_started(db, run, run_id, is_ours)
            if is_ours:
                ranges.credit(db, range_, run_id)
        else:
            ranges.drop(db, [run], "" if range_.is_cancelled else "Its run was deleted in Airflow.")


def _create(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> str:
    """Returns the ID of the day's run. After a cancel it only looks whether an earlier try made one."""
    if range_.is_cancelled:
        return run.run_id
    conf, note = values.opened(engine, range_)
    conf = conf | ({RUN_ID_KEY: run.run_id} if range_.wants_run_id else {})
    try:
        env.api.trigger(range_.ref(run), conf, note, run.logical_date, False, run.slot.interval)
    except Conflict:
        # The scheduler or a person has started this day meanwhile, and once is enough.
        for other in env.api.backfills.runs_between(
            range_.dag_id, run.logical_date, run.logical_date + INSTANT
        ):
            return other.run_id
        raise Unavailable(f"Airflow says that {run.day} has a run, but does not list it.") from None
    return run.run_id


def _clear(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> str:
    live = reconcile.reread(engine, env, range_.ref(run))
    # Otherwise an earlier try, or someone else, has cleared it already.
    if live and live.state not in ACTIVE and mark_of(live) == run.mark_before:
        if range_.is_cancelled:
            return ""
        if run.step is Step.CLEAR:
            env.api.backfills.clear(live.ref)
        else:
            env.api.retry(live.ref)
    return run.run_id


def stop(engine: Engine, env: Environment, range_: Range) -> None:
    """After a cancel in Airflow, the runs under way go on, as Airflow has it."""
    with engine.adding_work() as db:
        stored = ranges.runs_of(db, range_.id)
        ranges.drop(db, [run for run in stored if run.phase is Phase.PLANNED])
    if not range_.cancelled_by:
        return
    if range_.backfill_id:
        env.api.backfills.cancel(range_.backfill_id)
    ours = {
        run.run_id
        for run in stored
        if run.phase is Phase.STARTED and (run.is_new or run.step is not Step.CREATE)
    }
    for live in env.api.active_runs(range_.dag_id):
        if live.ref.run_id in ours:
            _cancel(engine, env, live, Person(range_.cancelled_by, range_.cancelled_by_name))


def _cancel(engine: Engine, env: Environment, live: Run, by: Person) -> None:
    def record(stage: CancelStage) -> None:
        with engine.db.write() as db:
            if tracked := runs.find(db, live.ref):
                runs.set_cancel(db, tracked.id, stage, by)

    record(CancelStage.SENT)
    try:
        env.api.cancel(live.ref)
    except (Conflict, NotFound):
        record(CancelStage.NOT_ASKED)
    else:
        record(CancelStage.TAKEN)
    reconcile.reread(engine, env, live.ref)
