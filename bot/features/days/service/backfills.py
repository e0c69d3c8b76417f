"""Shows a backfill in Airflow as a range: finds it, finds its runs, and follows it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.load import Priority
from bot.features.days import store
from bot.features.days.rules.ranges import NewRun, Phase, Range, RangeRun, Step
from bot.features.days.service.starting import chunks
from bot.kernel import clock
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, RunRef, State
from bot.kernel.model.timetable import Choice, Slot, attempt_token
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.times.dates import INSTANT, Span, data_date
from bot.runs.service import reconcile

# The runs of a backfill are stored a few at a time, so the job waits this long for the rest.
GATHER_SECONDS = 1
# Between two searches for the backfill of a run that seems to have none, such as a cleared old run.
NO_BACKFILL_SECONDS = 60


def find_runs(engine: Engine, env: Environment, range_: Range, unstarted: Sequence[RangeRun]) -> None:
    """Airflow may still be making them, so one that is not there yet is looked for again."""
    assert range_.backfill_id is not None
    backfill = env.api.backfills.get(range_.backfill_id)
    dates = [run.logical_date for run in unstarted]
    made = {
        run.logical_date: run
        for run in env.api.backfills.runs_between(range_.dag_id, min(dates), max(dates) + INSTANT)
    }
    asked_at, active = clock.now(), env.api.active_runs(range_.dag_id)
    reconcile.observe(engine, env, active, asked_at)
    observed = {run.ref.run_id for run in active}
    for chunk in chunks(unstarted):
        taken = {
            run.id: live
            for run in chunk
            if (live := made.get(run.logical_date))
            and (run.is_new or live.state in ACTIVE or attempt_token(live) != run.mark_before)
        }
        for live in taken.values():
            if live.run_id not in observed:
                reconcile.reread(engine, env, RunRef(*range_.dag, live.run_id))
        with engine.adding_work() as db:
            for run in chunk:
                if live := taken.get(run.id):
                    store.set_started(db, run, live.run_id, run.is_new and live.run_type == "backfill")
                elif backfill.completed_at:
                    store.drop(db, [run], "Airflow's backfill left it out.")


def follow(engine: Engine, env: Environment, range_: Range) -> None:
    """It can be paused and cancelled in Airflow too."""
    assert range_.backfill_id is not None
    backfill = env.api.backfills.get(range_.backfill_id)
    with engine.adding_work() as db:
        current = store.rows.one(db, range_.id)
        if backfill.is_cancelled and not current.is_cancelled:
            store.set_cancelled(db, range_.id, None)
        elif not backfill.completed_at and current.is_paused == range_.is_paused != backfill.is_paused:
            store.set_paused(db, range_.id, backfill.is_paused)


def queue_adoption(db: Connection, run: TrackedRun) -> None:
    """A backfill changes the type of a finished run that it takes over, but that is not stored yet."""
    if not run.followed and (run.run_type == "backfill" or run.endings):
        jobs.add(db, ADOPT.name, run.airflow, run.dag_id, clock.after(GATHER_SECONDS))


def adopt(engine: Engine, job: Job) -> datetime | None:
    """Makes a range, with no card, of a backfill of this DAG that was started in Airflow."""
    env, dag = engine.environment(job.airflow), DagRef(job.airflow, job.key)

    def loose_runs() -> list[TrackedRun]:
        with engine.db.read() as db:
            return store.loose_backfill_runs(db, dag)

    if not (found := loose_runs()):
        return None
    if env.api.backfills.are_native:
        _adopt_native(engine, env, dag)
    else:
        _adopt_runs(engine, dag, found)
    return clock.after(NO_BACKFILL_SECONDS) if loose_runs() else None


def _adopt_native(engine: Engine, env: Environment, dag: DagRef) -> None:
    api = env.api.backfills
    backfill = next((one for one in api.latest(dag.dag_id) if not one.completed_at), None)
    if not backfill:
        return
    its_runs = [
        run
        for run in api.runs_between(dag.dag_id, backfill.from_date, backfill.to_date + INSTANT)
        if run.run_type == "backfill"
        # A run that started earlier belongs to another backfill.
        and (run.state is State.QUEUED or ((mark := attempt_token(run)) and mark >= backfill.created_at))
    ]
    with engine.adding_work() as db:
        known = store.under_way_for(db, dag)
        if not its_runs or any(one.backfill_id == backfill.id for one in known):
            return
        days = sorted(data_date(run.logical_date) for run in its_runs)
        choice = Choice(scope=backfill.scope, at_once=backfill.max_active_runs)
        range_ = store.add(
            db,
            dag,
            Span(days[0], days[-1]),
            choice,
            backfill_id=backfill.id,
            is_paused=backfill.is_paused,
        )
        store.add_runs(
            db, range_, [NewRun(run.slot, Step.BACKFILL, run.run_id) for run in its_runs], Phase.STARTING
        )


def _adopt_runs(engine: Engine, dag: DagRef, found: Sequence[TrackedRun]) -> None:
    """Airflow 2's `dags backfill` is known only by its runs, which it makes a few at a time."""
    dated = [(Slot(logical_date=run.logical_date), run.run_id) for run in found if run.logical_date]
    days = [data_date(slot.logical_date) for slot, _ in dated]
    with engine.adding_work() as db:
        range_ = next((one for one in store.under_way_for(db, dag) if not one.user_id), None)
        if range_:
            store.set_span(db, range_.id, Span(min(*days, range_.span.first), max(*days, range_.span.last)))
        elif len(dated) > 1:
            range_ = store.add(db, dag, Span(min(days), max(days)), Choice(at_once=len(dated)))
        else:
            return
        store.add_runs(
            db, range_, [NewRun(slot, Step.BACKFILL, run_id) for slot, run_id in dated], Phase.STARTED
        )


ADOPT = JobKind("adopt_backfill", adopt, Priority.NORMAL, concurrency=2)
