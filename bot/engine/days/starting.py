"""Creates, clears and stops the runs of a range one by one. Each step is safe to repeat after a crash."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from bot.airflow.errors import AirflowError, Conflict, NotFound, Unavailable
from bot.core import clock
from bot.core.days.ranges import Change, Phase, Range, RangeRun, Step, is_own_attempt
from bot.core.days.timetable import Difference, difference, is_marked
from bot.core.forms.options import RUN_ID_KEY
from bot.core.model.results import CancelStage
from bot.core.model.runs import ACTIVE, Run
from bot.core.security.access import Person
from bot.core.security.redaction import redact
from bot.engine.days import values
from bot.engine.runs import reconcile
from bot.engine.runs.judging import judge_again
from bot.engine.runs.retrying import retry_run
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views import actions as words
from bot.slack.views.days.range_card import about_day
from bot.slack.views.days.terms import DIFFERENCES, NOT_STOPPED
from bot.store import messages, ranges, runs

Item = TypeVar("Item")
# Rows to a transaction, so that a person's submission never waits long for the database.
_CHUNK = 25


def chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))


def start(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> None:
    (_create if run.step is Step.CREATE else _clear)(engine, env, range_, run)


def _begin(engine: Engine, run: RangeRun) -> bool:
    """Records that a write is about to be sent, unless the range has been paused or cancelled."""
    with engine.db.write() as db:
        range_ = ranges.rows.one(db, run.range_pk)
        may_write = not (range_.is_paused or range_.is_cancelled)
        ranges.set_phase(db, run, Phase.STARTING if may_write else Phase.PLANNED)
    return may_write


def _leave_alone(engine: Engine, run: RangeRun, reason: str) -> None:
    with engine.adding_work() as db:
        ranges.leave_alone(db, run, reason)


def _remark(engine: Engine, range_: Range, run: RangeRun, topic: str, text: str) -> None:
    """In the card's thread."""
    with engine.adding_work() as db:
        if card := messages.range_card(db, range_.id):
            key = f"{card.key}:{topic}:{run.id}:{range_.round}"
            messages.add_note(db, card, key, about_day(run, clock.now().date(), text))


def _create(engine: Engine, env: Environment, range_: Range, run: RangeRun) -> None:
    """Airflow itself refuses a second run for a logical date, so no read is needed before the first try."""
    ref = range_.ref(run)
    if not (run.phase is Phase.STARTING and reconcile.reread(engine, env, ref)):
        conf, note = values.opened(engine, range_)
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
        ranges.set_started(db, run, run.run_id, is_new=True)
        ranges.credit(db, range_, run.run_id)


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
                _remark(engine, range_, run, "changed", words.left_alone(changed))
        except AirflowError as raised:
            error = raised
        # A conflict means that nothing was changed. After any other error, Airflow may have taken the write.
        may_have_written, (_, found) = not isinstance(error, Conflict), look()
    if found is Difference.RAN_AGAIN and may_have_written:
        with engine.adding_work() as db:
            ranges.set_started(db, run, run.run_id, run.is_new)
    elif found:
        _leave_alone(engine, run, DIFFERENCES[found])
    elif error is None or isinstance(error, Conflict | NotFound):
        _leave_alone(
            engine, run, redact(str(error or "Airflow took the request, but did not queue the run."))
        )
    else:
        # The write had no effect, so a later change of this run is someone else's.
        with engine.db.write() as db:
            ranges.set_phase(db, run, Phase.PLANNED)
        raise error


def stop(engine: Engine, env: Environment, range_: Range) -> None:
    """After a cancel in Airflow, the runs under way go on, as Airflow has it."""
    with engine.adding_work() as db:
        stored = ranges.runs_of(db, range_.id)
        ranges.drop(db, [run for run in stored if run.phase is Phase.PLANNED])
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
                ranges.add_change(db, run, Change.STOPPED)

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
            judge_again(engine, env, live.ref)
        if cancelled.still_failed:
            _remark(engine, range_, run, "still failed", words.failed_by_cancel(cancelled.still_failed))
    reconcile.reread(engine, env, live.ref)
