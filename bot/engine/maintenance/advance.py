"""One turn of the worker at a maintenance: pause some DAGs, look for changes, or resume some."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, ServerError, Unavailable
from bot.airflow.load import Priority
from bot.core import clock
from bot.core.maintenance import changes
from bot.core.model.maintenance import HOLDING, OPEN, UNSETTLED, Hold, HoldState, Maintenance
from bot.core.model.requests import EXPIRY_SECONDS
from bot.core.security.access import Right
from bot.engine.maintenance.asking import tell
from bot.engine.maintenance.holding import Holder
from bot.engine.requests.execute import RECHECK_SECONDS
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.jobs import JobKind
from bot.slack.views import actions
from bot.slack.views.maintenance import card as words
from bot.store import maintenance
from bot.store.jobs import Job

# So that a long list does not keep another maintenance waiting, and the log is fresh for each DAG.
BATCH = 20
WATCH_SECONDS = 60
# An entry's time is taken before it is committed, and by any of Airflow's machines.
LOG_OVERLAP = timedelta(seconds=30)


def advance(engine: Engine, job: Job) -> datetime | None:
    with engine.db.read() as db:
        one = maintenance.rows.one(db, job.pk)
    if one.finished_at:
        return None
    one, unsettled = _check_timer(engine, one), _holds(engine, one, *UNSETTLED)
    try:
        if unsettled:
            _pause(engine, one, unsettled)
        elif one.resuming_since:
            holder = Holder(engine, one)
            _read_log(engine, one, holder)
            _each(holder.resume, _holds(engine, one, *HOLDING))
        else:
            # The log keeps until Airflow answers again.
            with suppress(AirflowError):
                _watch(engine, one)
    except Unavailable:
        # One lost answer is made good before anybody could read of it.
        if job.attempts > 2 and not one.is_delayed:
            _set_delayed(engine, one)
        raise
    with engine.adding_work() as db:
        return _end_turn(engine, db, maintenance.rows.one(db, one.id), was_pausing=bool(unsettled))


def _holds(engine: Engine, one: Maintenance, *states: HoldState) -> list[Hold]:
    with engine.db.read() as db:
        return maintenance.holds_of(db, one.id, *states)


def _may_operate(engine: Engine, one: Maintenance, user_id: str, holds: Sequence[Hold]) -> bool:
    person = engine.directory.person(user_id, certain=True)
    allowed = engine.settings.policy.viewable(person, one.channel or None, Right.OPERATE)
    catalog = engine.environment(one.airflow).catalog
    return all(allowed(catalog.get(hold.dag_id)) for hold in holds)


def _check_timer(engine: Engine, one: Maintenance) -> Maintenance:
    if not (one.is_standing and one.until and one.until <= clock.now()):
        return one
    is_allowed = _may_operate(engine, one, one.timer_user_id, _holds(engine, one, *OPEN))
    with engine.adding_work() as db:
        current = maintenance.rows.one(db, one.id)
        if current.is_standing and current.until == one.until:
            if is_allowed:
                maintenance.start_resuming(db, one.id, None)
            else:
                maintenance.set_until(db, one.id, None, one.timer_user_id)
                tell(db, one, f"right lost:{one.until}", words.RIGHT_LOST, broadcast=True)
        return maintenance.rows.one(db, one.id)


def _each(step: Callable[[Hold], None], holds: Sequence[Hold]) -> None:
    """A DAG about which Airflow keeps failing does not hold up those after it."""
    failure, done = None, 0
    for hold in holds:
        try:
            step(hold)
        except ServerError as error:
            failure = error
            continue
        if (done := done + 1) == BATCH:
            return
    if failure:
        raise failure


def _pause(engine: Engine, one: Maintenance, unsettled: Sequence[Hold]) -> None:
    age, too_late = clock.since(one.created_at), ""
    # A long list may take longer than a request is tried, so the time counts from the last that was paused.
    last_worked = max(
        [one.created_at, *(hold.paused_at or one.created_at for hold in _holds(engine, one, *HOLDING))]
    )
    if one.resuming_since:
        too_late = words.ENDED_FIRST
    elif clock.since(last_worked) > EXPIRY_SECONDS:
        too_late = actions.GAVE_UP
    elif age > RECHECK_SECONDS and not _may_operate(engine, one, one.user_id, unsettled):
        too_late = actions.RIGHT_LOST
    # Giving up on one that was never tried needs no answer from Airflow.
    untried_first = sorted(unsettled, key=lambda hold: hold.state is not HoldState.WANTED)
    _each(partial(Holder(engine, one).pause, too_late=too_late), untried_first if too_late else unsettled)


def _read_log(engine: Engine, one: Maintenance, holder: Holder) -> None:
    if not (holds := _holds(engine, one, *HOLDING)):
        return
    now = engine.environment(one.airflow).api.now()
    since = one.log_read_at - LOG_OVERLAP if one.log_read_at else min(hold.ours_until for hold in holds)
    if (logged := holder.read_log(since)) is None:
        return
    for hold in holds:
        if change := changes.in_log(hold, logged):
            holder.move(hold, HoldState.CHANGED, detail=change)
    with engine.db.write() as db:
        maintenance.set_log_read(db, one.id, now)


def _watch(engine: Engine, one: Maintenance) -> None:
    holder, catalog = Holder(engine, one), engine.environment(one.airflow).catalog
    _read_log(engine, one, holder)
    if one.is_unchecked:
        catalog.keep_fresh()
    for hold in _holds(engine, one, HoldState.HELD):
        # The list may have been read before the pause.
        listed = catalog.known(hold.dag_id)
        if listed and not listed.is_paused and not catalog.fetch(hold.dag_id).is_paused:
            holder.move(hold, HoldState.CHANGED, detail=changes.UNPAUSED)


def _set_delayed(engine: Engine, one: Maintenance) -> None:
    with engine.adding_work() as db:
        maintenance.set_delayed(db, one.id, True)
        if one.resuming_since:
            tell(db, one, "delayed", words.RESUME_DELAYED)


def _end_turn(engine: Engine, db: Connection, one: Maintenance, was_pausing: bool) -> datetime | None:
    holds, label = maintenance.holds_of(db, one.id), engine.env_label(one.airflow)
    states = {hold.state for hold in holds}
    is_pausing = not states.isdisjoint(UNSETTLED)
    if was_pausing and not is_pausing:
        maintenance.show_now(db, one.id)
        if HoldState.NOT_PAUSED in states and not one.resumer_id:
            tell(db, one, "not paused", words.not_paused(one, holds))
    if states.isdisjoint(OPEN):
        maintenance.finish(db, one.id)
        if one.resuming_since and any(hold.paused_at for hold in holds):
            tell(db, one, "over", words.over(one, holds, label, clock.now()), broadcast=True)
        return None
    if one.is_delayed:
        maintenance.set_delayed(db, one.id, False)
    due = clock.now() if was_pausing or one.resuming_since else clock.after(WATCH_SECONDS)
    return min(due, one.until or due)


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    if maintenance.rows.one(db, pk := job.pk).finished_at:
        return
    left = {HoldState.WANTED: HoldState.NOT_PAUSED, HoldState.HELD: HoldState.NOT_RESUMED}
    for hold in maintenance.holds_of(db, pk, *OPEN):
        maintenance.move(db, hold, left.get(hold.state, HoldState.UNKNOWN), detail=words.GAVE_UP)
    maintenance.finish(db, pk)
    one = maintenance.rows.one(db, pk)
    tell(db, one, "abandoned", words.abandoned(one, engine.settings.env.dagbot_contact), broadcast=True)


# Two maintenances that share a DAG must not decide about it at once, on any replica.
MAINTENANCE = JobKind(maintenance.JOB, advance, Priority.HIGH, is_exclusive=True, abandon=abandon)
