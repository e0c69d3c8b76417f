"""Starts and stops the runs of a range, and shows a backfill in Airflow as a range."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, NotFound, Rejected, Unavailable
from bot.airflow.load import Priority
from bot.features.days import store
from bot.features.days.rules import DayStatus
from bot.features.days.rules.ranges import Change, NewRun, Phase, Range, RangeRun, Step, is_own_attempt
from bot.features.days.views.preview import DIFFERENCES, NOT_STOPPED
from bot.features.days.views.ranges import about_day
from bot.forms.rules.options import RUN_ID_KEY
from bot.kernel import clock
from bot.kernel.actions import views as action_views
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import Complete, Fact, Partial, known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, CancelStage, Run, RunRef, State
from bot.kernel.model.timetable import Choice, Difference, Slot, attempt_token, difference, is_marked
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import mask, mask_inside, seal, secret_values, unseal
from bot.kernel.times.dates import INSTANT, Span, data_date
from bot.runs.service import reconcile
from bot.runs.service.actions import retry_run
from bot.runs.service.reconcile import classify_again
from bot.runs.views import actions

Item = TypeVar("Item")
# Rows to a transaction, so that a person's submission never waits long for the database.
_CHUNK = 25


class Values(NamedTuple):
    conf: dict[str, Any]
    note: str


def to_store(engine: Engine, values: Values, secret_names: Collection[str]) -> dict[str, Any]:
    """The range's columns for the conf and note of its new runs, with their secrets encrypted."""
    secrets = list(secret_values(values.conf, secret_names))
    masked = Values(mask(values.conf, secret_names), mask_inside(values.note, secrets))
    sealed = "" if masked == values else seal(engine.sealing_key, values._asdict())
    return masked._asdict() | {"sealed": sealed, "secret_names": sorted(secret_names)}


def opened(engine: Engine, range_: Range) -> Values:
    if not range_.sealed:
        return Values(range_.conf, range_.note)
    if (fields := unseal(engine.sealing_key, range_.sealed)) is None:
        raise Rejected(action_views.SECRETS_LOST)
    return Values(**fields)


def secrets_of(engine: Engine, range_: Range) -> list[str]:
    """What Airflow's refusal may quote."""
    fields = range_.sealed and unseal(engine.sealing_key, range_.sealed)
    return list(secret_values(fields["conf"], range_.secret_names)) if fields else []


def all_of(fact: Fact[Item]) -> Complete[Item]:
    """For a caller that changes runs, and so cannot do with some of them."""
    if isinstance(fact, Partial):
        raise Rejected(f"I could not check every run of those days, because {fact.gap}. Choose fewer days.")
    return fact


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))


def start(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> None:
    (_create if run.step is Step.CREATE else _clear)(engine, env, range_, run)


def _begin(engine: Engine, run: RangeRun) -> bool:
    """Records that a write is about to be sent, unless the range has been paused or cancelled."""
    with engine.db.write() as db:
        range_ = store.rows.one(db, run.range_pk)
        may_write = not (range_.is_paused or range_.is_cancelled)
        store.set_phase(db, run, Phase.STARTING if may_write else Phase.PLANNED)
    return may_write


def _leave_alone(engine: Engine, run: RangeRun, reason: str) -> None:
    with engine.adding_work() as db:
        store.leave_alone(db, run, reason)


def _remark(engine: Engine, range_: Range, run: RangeRun, topic: str, text: str) -> None:
    """In the card's thread."""
    with engine.adding_work() as db:
        if card := store.card_of(db, range_.id):
            key = f"{card.key}:{topic}:{run.id}:{range_.round}"
            outbox.add_note(db, card, key, about_day(run, clock.now().date(), text))


def _create(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> None:
    """Airflow itself refuses a second run for a logical date, so no read is needed before the first try."""
    ref = range_.ref(run)
    if not (run.phase is Phase.STARTING and reconcile.reread(engine, env, ref)):
        conf, note = opened(engine, range_)
        conf = conf | ({RUN_ID_KEY: run.run_id} if range_.wants_run_id else {})
        if not _begin(engine, run):
            return
        try:
            env.api.trigger(ref, conf, note, run.logical_date, False, run.slot.interval)
        except Conflict:
            _leave_alone(engine, run, DIFFERENCES[Difference.APPEARED])
            return
        if not reconcile.reread(engine, env, ref):
            _leave_alone(engine, run, DIFFERENCES[Difference.DELETED])
            return
    with engine.adding_work() as db:
        store.set_started(db, run, run.run_id, is_new=True)
        store.credit(db, range_, run.run_id)


def has_marked_task(env: Environment, run: Run, previewed_at: datetime | None) -> bool:
    """Marking a last task leaves its run as it was, so only the tasks show that change."""
    if previewed_at is None:
        return False
    changed = env.api.backfills.tasks_changed_since(run.ref.dag_id, previewed_at, run.ref.run_id)
    return any(is_marked(task, run.ended_at) for _, task in changed)


def _clear(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> None:
    def look() -> tuple[Run | None, Difference | None]:
        live = reconcile.reread(engine, env, range_.ref(run))
        return live, difference(live, run.state_before, run.token_before)

    live, found = look()
    may_have_written, error = run.phase is Phase.STARTING, None
    if live and not found and run.step is Step.CLEAR and has_marked_task(env, live, range_.previewed_at):
        found = Difference.TASK_MARKED
    if live and not found:
        if not _begin(engine, run):
            return
        try:
            if run.step is Step.CLEAR:
                env.api.rerun(live.ref, range_.code)
            elif changed := retry_run(engine, env, live).changed:
                _remark(engine, range_, run, "changed", actions.left_alone(changed))
        except AirflowError as raised:
            error = raised
        # A conflict means that nothing was changed. After any other error, Airflow may have taken the write.
        may_have_written, (_, found) = not isinstance(error, Conflict), look()
    if found is Difference.RAN_AGAIN and may_have_written:
        with engine.adding_work() as db:
            store.set_started(db, run, run.run_id, run.is_new)
    elif found:
        _leave_alone(engine, run, DIFFERENCES[found])
    elif error is None or isinstance(error, Conflict | NotFound):
        _leave_alone(
            engine, run, redact(str(error or "Airflow took the request, but did not queue the run."))
        )
    else:
        # The write had no effect, so a later change of this run is someone else's.
        with engine.db.write() as db:
            store.set_phase(db, run, Phase.PLANNED)
        raise error


def stop(engine: Engine, env: Environment, range_: Range) -> None:
    """After a cancel in Airflow, the runs under way go on, as Airflow has it."""
    with engine.adding_work() as db:
        stored = store.runs_of(db, range_.id)
        store.drop(db, [run for run in stored if run.phase is Phase.PLANNED])
    if not range_.cancelled_by:
        return
    if range_.backfill_id and not env.api.backfills.get(range_.backfill_id).completed_at:
        env.api.backfills.cancel(range_.backfill_id)
    started = {run.run_id: run for run in stored if run.phase is Phase.STARTED}
    for listed in env.api.active_runs(range_.dag_id):
        if not (run := started.get(listed.ref.run_id)):
            continue
        live = reconcile.reread(engine, env, listed.ref)
        if not (live and live.state in ACTIVE):
            continue
        if is_own_attempt(run, live):
            _cancel(engine, env, range_, run, live, Person(range_.cancelled_by, range_.cancelled_by_name))
        else:
            _leave_alone(engine, run, NOT_STOPPED)


def _cancel(engine: Engine, env: Environment, range_: Range, run: RangeRun, live: Run, by: Person) -> None:
    def record(stage: CancelStage) -> None:
        with engine.db.write() as db:
            if tracked := runs.find(db, live.ref):
                runs.set_cancel(db, tracked.id, stage, by)
            if stage is CancelStage.SENT:
                store.add_change(db, run, Change.STOPPED)

    record(CancelStage.SENT)
    try:
        cancelled = env.api.cancel(live.ref)
    except (Conflict, NotFound):
        record(CancelStage.NOT_ASKED)
    except Unavailable:
        if (after := reconcile.reread(engine, env, live.ref)) and after.state in ACTIVE:
            raise
    else:
        record(CancelStage.TAKEN)
        if cancelled.restored:
            classify_again(engine, env, live.ref)
        if cancelled.still_failed:
            _remark(engine, range_, run, "still failed", actions.failed_by_cancel(cancelled.still_failed))
    reconcile.reread(engine, env, live.ref)


# The runs of a backfill are stored a few at a time, so the job waits this long for the rest.
GATHER_SECONDS = 1
# Between two searches for the backfill of a run that seems to have none, such as a cleared old run.
NO_BACKFILL_SECONDS = 60


def recheck(engine: Engine, env: Environment, range_: Range, runs: Sequence[RangeRun]) -> None:
    """Before a range says how it ended. No poll notices that a run which succeeded was deleted."""
    started = [run for run in runs if run.phase is Phase.STARTED and run.status is not DayStatus.DELETED]
    if not started:
        return
    dates = [run.logical_date for run in started]
    found = env.api.backfills.runs_between(range_.dag_id, min(dates), max(dates) + INSTANT)
    tokens = {run.run_id: attempt_token(run) for run in known(found) if run.state not in ACTIVE}
    for run in started:
        if run.run_id not in tokens or tokens[run.run_id] != run.token_before:
            reconcile.reread(engine, env, range_.ref(run))


def find_runs(engine: Engine, env: Environment, range_: Range, unstarted: Sequence[RangeRun]) -> None:
    """Airflow may still be making them, so one that is not there yet is looked for again."""
    assert range_.backfill_id is not None
    backfill = env.api.backfills.get(range_.backfill_id)
    dates = [run.logical_date for run in unstarted]
    found = env.api.backfills.runs_between(range_.dag_id, min(dates), max(dates) + INSTANT)
    made = {run.logical_date: run for run in all_of(found).value}
    asked_at, active = clock.now(), env.api.active_runs(range_.dag_id)
    reconcile.observe(engine, env, active, asked_at)
    observed = {run.ref.run_id for run in active}
    for chunk in chunks(unstarted):
        taken = {
            run.id: live
            for run in chunk
            if (live := made.get(run.logical_date))
            and (run.is_new or live.state in ACTIVE or attempt_token(live) != run.token_before)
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
        for run in all_of(api.runs_between(dag.dag_id, backfill.from_date, backfill.to_date + INSTANT)).value
        if run.run_type == "backfill"
        # A run that started earlier belongs to another backfill.
        and (run.state is State.QUEUED or ((token := attempt_token(run)) and token >= backfill.created_at))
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
