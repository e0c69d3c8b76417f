"""The job of a maintenance: pauses its DAGs, looks for changes, and resumes them. Safe to repeat."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound, Rejected, ServerError, Unavailable
from bot.airflow.load import Priority
from bot.features.maintenance import rules, store, views
from bot.features.maintenance.model import HOLDING, OPEN, UNSETTLED, CatchUp, Hold, HoldState, Maintenance
from bot.features.maintenance.service.asking import tell
from bot.kernel import clock
from bot.kernel.actions import views as action_views
from bot.kernel.actions.model import EXPIRY_SECONDS
from bot.kernel.actions.service import RECHECK_SECONDS
from bot.kernel.database import audit
from bot.kernel.engine import Engine
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag, PauseChange
from bot.kernel.policy import Person, Right

REFUSALS = (Forbidden, NotFound, Rejected)
RUNS_READ = 10
# What the audit trail says of each state that settles a request.
_AUDITED = {
    HoldState.HELD: ("pause", "done"),
    HoldState.ALREADY_PAUSED: ("pause", "not needed"),
    HoldState.NOT_PAUSED: ("pause", "failed"),
    HoldState.RESUMED: ("unpause", "done"),
    HoldState.HANDED_OVER: ("unpause", "left to another pause"),
    HoldState.NOT_RESUMED: ("unpause", "failed"),
    HoldState.CHANGED: ("unpause", "left alone"),
}

# So that a long list does not keep another maintenance waiting, and the log is fresh for each DAG.
BATCH = 20
WATCH_SECONDS = 60
# An entry's time is taken before it is committed, and by any of Airflow's machines.
LOG_OVERLAP = timedelta(seconds=30)


class Holder:
    def __init__(self, engine: Engine, one: Maintenance) -> None:
        self._engine, self._one, self._env = engine, one, engine.environment(one.airflow)

    def move(self, hold: Hold, state: HoldState, **values: Any) -> Hold | None:
        one = self._one
        with self._engine.db.write() as db:
            if (moved := store.move(db, hold, state, **values)) and state in _AUDITED:
                action, result = _AUDITED[state]
                person = Person(one.user_id, one.user_name)
                if action == "unpause":
                    person = (
                        Person(one.resumer_id, one.resumed_by) if one.resumer_id else Person("", "dagbot")
                    )
                audit.record(db, person, one.channel, action, result, hold.dag, detail=moved.detail)
        return moved

    def read_log(self, since: datetime, dag_id: str = "") -> list[PauseChange] | None:
        """None where the bot's account may not read it, which the maintenance then says."""
        with suppress(*REFUSALS):
            history = self._env.api.history
            if not (dag_id or self._one.log_read_at or history.shows_bulk_changes()):
                self._set_unchecked()
            return history.pause_changes(since, dag_id)
        self._set_unchecked()
        return None

    def _set_unchecked(self) -> None:
        if not self._one.is_unchecked:
            self._one = self._one.model_copy(update={"is_unchecked": True})
            with self._engine.db.write() as db:
                store.set_unchecked(db, self._one.id)

    def pause(self, hold: Hold, too_late: str = "") -> None:
        """With `too_late`, a reason, it only finds out what became of an earlier try."""
        if too_late and hold.state is HoldState.WANTED:
            self.move(hold, HoldState.NOT_PAUSED, detail=too_late)
            return
        try:
            dag = self._env.catalog.fetch(hold.dag_id)
            if dag.is_paused and hold.state is HoldState.PAUSING:
                self._confirm(hold, dag, is_recovered=True)
            elif dag.is_paused:
                self._join(hold)
            elif too_late:
                self.move(hold, HoldState.NOT_PAUSED, detail=too_late)
            elif moved := self._intend(hold):
                hold = moved
                dag = self._env.catalog.remember(self._env.api.set_paused(hold.dag_id, True))
                self._confirm(hold, dag, is_recovered=False)
        except REFUSALS as error:
            self.move(hold, HoldState.NOT_PAUSED, detail=str(error))

    def _intend(self, hold: Hold) -> Hold | None:
        now = self._env.api.now()
        with self._engine.db.write() as db:
            store.let_go(db, hold.dag, rules.UNPAUSED, but=hold)
            return store.move(db, hold, HoldState.PAUSING, paused_at=now)

    def _confirm(self, hold: Hold, dag: Dag, is_recovered: bool) -> None:
        assert hold.paused_at
        logged_at = rules.own_entry(self.read_log(hold.paused_at, hold.dag_id) or [], is_recovered)
        if logged_at is None:
            self._set_unchecked()
        self.move(hold, HoldState.HELD, logged_at=logged_at, catch_up=self._catch_up(hold, dag))

    def _join(self, hold: Hold) -> None:
        """A DAG that another maintenance paused is shared with it. Anybody else's pause is left alone."""
        if not (others := self._others(hold)):
            self.move(hold, HoldState.ALREADY_PAUSED)
            return
        first = others[0]
        if first.logged_at is None:
            self._set_unchecked()
        self.move(
            hold,
            HoldState.HELD,
            paused_at=first.paused_at,
            logged_at=first.logged_at,
            catch_up=first.catch_up,
        )

    def _others(self, hold: Hold) -> list[Hold]:
        with self._engine.db.read() as db:
            return [one for one in store.holds_on(db, hold.dag) if one.id != hold.id]

    def _catch_up(self, hold: Hold, dag: Dag) -> CatchUp | None:
        with suppress(*REFUSALS, ServerError):
            return rules.of(self._env.api.details(dag.dag_id)) if dag.kind.has_dates else None
        return hold.catch_up

    def resume(self, hold: Hold) -> None:
        """Airflow's log has just been read."""
        try:
            dag = self._env.catalog.fetch(hold.dag_id)
            if not dag.is_paused and hold.state is HoldState.RESUMING:
                self.move(hold, HoldState.RESUMED)
            elif change := (self._change_in_runs(hold, dag) if dag.is_paused else rules.UNPAUSED):
                self.move(hold, HoldState.CHANGED, detail=change)
            elif self._others(hold):
                self.move(hold, HoldState.HANDED_OVER)
            elif moved := self.move(hold, HoldState.RESUMING, catch_up=self._catch_up(hold, dag)):
                hold = moved
                self._env.catalog.remember(self._env.api.set_paused(hold.dag_id, False))
                self.move(hold, HoldState.RESUMED)
        except REFUSALS as error:
            self.move(hold, HoldState.NOT_RESUMED, detail=str(error))

    def _change_in_runs(self, hold: Hold, dag: Dag) -> str | None:
        """Only in place of the log: a draining DAG starts its waiting runs without being unpaused."""
        if not (self._one.is_unchecked and dag.schedule):
            return None
        return rules.in_runs(hold, self._env.api.latest_runs(hold.dag_id, RUNS_READ))


def advance(engine: Engine, job: Job) -> datetime | None:
    with engine.db.read() as db:
        one = store.rows.one(db, job.pk)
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
        return _end_turn(engine, db, store.rows.one(db, one.id), was_pausing=bool(unsettled))


def _holds(engine: Engine, one: Maintenance, *states: HoldState) -> list[Hold]:
    with engine.db.read() as db:
        return store.holds_of(db, one.id, *states)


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
        current = store.rows.one(db, one.id)
        if current.is_standing and current.until == one.until:
            if is_allowed:
                store.start_resuming(db, one.id, None)
            else:
                store.set_until(db, one.id, None, one.timer_user_id)
                tell(db, one, f"right lost:{one.until}", views.RIGHT_LOST, broadcast=True)
        return store.rows.one(db, one.id)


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
        too_late = views.ENDED_FIRST
    elif clock.since(last_worked) > EXPIRY_SECONDS:
        too_late = action_views.GAVE_UP
    elif age > RECHECK_SECONDS and not _may_operate(engine, one, one.user_id, unsettled):
        too_late = action_views.RIGHT_LOST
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
        if change := rules.in_log(hold, logged):
            holder.move(hold, HoldState.CHANGED, detail=change)
    with engine.db.write() as db:
        store.set_log_read(db, one.id, now)


def _watch(engine: Engine, one: Maintenance) -> None:
    holder, catalog = Holder(engine, one), engine.environment(one.airflow).catalog
    _read_log(engine, one, holder)
    if one.is_unchecked:
        catalog.keep_fresh()
    for hold in _holds(engine, one, HoldState.HELD):
        # The list may have been read before the pause.
        listed = catalog.known(hold.dag_id)
        if listed and not listed.is_paused and not catalog.fetch(hold.dag_id).is_paused:
            holder.move(hold, HoldState.CHANGED, detail=rules.UNPAUSED)


def _set_delayed(engine: Engine, one: Maintenance) -> None:
    with engine.adding_work() as db:
        store.set_delayed(db, one.id, True)
        if one.resuming_since:
            tell(db, one, "delayed", views.RESUME_DELAYED)


def _end_turn(engine: Engine, db: Connection, one: Maintenance, was_pausing: bool) -> datetime | None:
    holds, label = store.holds_of(db, one.id), engine.env_label(one.airflow)
    states = {hold.state for hold in holds}
    is_pausing = not states.isdisjoint(UNSETTLED)
    if was_pausing and not is_pausing:
        store.show_now(db, one.id)
        if HoldState.NOT_PAUSED in states and not one.resumer_id:
            tell(db, one, "not paused", views.not_paused(one, holds))
    if states.isdisjoint(OPEN):
        store.finish(db, one.id)
        if one.resuming_since and any(hold.paused_at for hold in holds):
            tell(db, one, "over", views.over(one, holds, label, clock.now()), broadcast=True)
        return None
    if one.is_delayed:
        store.set_delayed(db, one.id, False)
    due = clock.now() if was_pausing or one.resuming_since else clock.after(WATCH_SECONDS)
    return min(due, one.until or due)


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    if store.rows.one(db, pk := job.pk).finished_at:
        return
    left = {HoldState.WANTED: HoldState.NOT_PAUSED, HoldState.HELD: HoldState.NOT_RESUMED}
    for hold in store.holds_of(db, pk, *OPEN):
        store.move(db, hold, left.get(hold.state, HoldState.UNKNOWN), detail=views.GAVE_UP)
    store.finish(db, pk)
    one = store.rows.one(db, pk)
    tell(db, one, "abandoned", views.abandoned(one, engine.settings.env.dagbot_contact), broadcast=True)


# Two maintenances that share a DAG must not decide about it at once, on any replica.
MAINTENANCE = JobKind(store.JOB, advance, Priority.HIGH, is_exclusive=True, abandon=abandon)
