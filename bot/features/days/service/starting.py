"""The conf and note of a range's new runs. Like a request's, they are stored with their secrets encrypted."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from bot.airflow.errors import AirflowError, Conflict, NotFound, Rejected, Unavailable
from bot.features.days import store
from bot.features.days.rules.ranges import Change, Phase, Range, RangeRun, Step, is_own_attempt
from bot.features.days.views.range_card import about_day
from bot.features.days.views.terms import DIFFERENCES, NOT_STOPPED
from bot.forms.rules.options import RUN_ID_KEY
from bot.kernel import clock
from bot.kernel.actions import views as action_views
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.model.runs import ACTIVE, CancelStage, Run
from bot.kernel.model.timetable import Difference, difference, is_marked
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import mask, mask_inside, seal, secret_values, unseal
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
    """The range's columns."""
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
        return live, difference(live, run.state_before, run.mark_before)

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
