"""Records a maintenance, and runs the job that pauses, watches and resumes its DAGs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound, Rejected, ServerError, Unavailable
from bot.airflow.load import Priority
from bot.features.maintenance import rules, store, views
from bot.features.maintenance.rules import (
    HOLDING_STATES,
    MAINTENANCE_MESSAGE,
    OPEN_STATES,
    PAUSING_STATES,
    CatchUp,
    Hold,
    HoldState,
    Maintenance,
    Preview,
)
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor
from bot.kernel.actions import views as action_views
from bot.kernel.actions.model import EXPIRY_SECONDS
from bot.kernel.actions.service import RECHECK_SECONDS
from bot.kernel.database import audit
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.facts import Complete
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag, DagRef, PauseChange, Selector
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.redaction import redact
from bot.slack.messages import Message

# Most pauses are made by then, so that the first that is posted is their result.
CARD_DELAY_SECONDS = 2


def preview(engine: Engine, actor: Actor, selector: Selector) -> Preview:
    """From the DAG list in memory. The selector names its Airflow."""
    if selector.kind == "dag":
        dags = [engine.dag(DagRef(selector.airflow, selector.text))]
    else:
        dags = list(filter(selector.matches, lookup.visible(engine, actor, selector.airflow)))
    if not dags:
        raise access.refusal(engine, actor, "pause", f"No DAG matches {selector} any more.")
    with engine.db.read() as db:
        held = {hold.dag_id for hold in store.holds_in(db, selector.airflow)}
    found = rules.preview(dags, access.permitted(engine, actor, Right.OPERATE), held)
    if not found.chosen:
        access.require(engine, actor, Right.OPERATE, dags[0], "pause")
    return found


def begin(
    engine: Engine,
    actor: Actor,
    key: str,
    selector: Selector,
    agreed: Preview,
    reason: str,
    until: datetime | None,
) -> None:
    """A second submission with the same key does nothing."""
    airflow, person, reason = selector.airflow, actor.person, redact(reason)
    label = "" if selector.kind == "dag" else str(selector)
    with engine.adding_work() as db:
        if store.with_key(db, key):
            return
        added = store.add(db, key, airflow, label, agreed.chosen, person, actor.channel, reason, until)
        for dag_id in agreed.chosen:
            actor.record(
                db, "pause", "requested", DagRef(airflow, dag_id), detail=f"{reason}; {_until(until)}"
            )
        outbox.add(
            db,
            _card_key(added),
            MAINTENANCE_MESSAGE,
            airflow,
            actor.channel or person.id,
            user_id=person.id,
            subject_pk=added.id,
            delay=CARD_DELAY_SECONDS,
        )


def _until(until: datetime | None) -> str:
    return f"until {until:%Y-%m-%d %H:%M} UTC" if until else "until it is resumed"


def _card_key(maintenance: Maintenance) -> str:
    return f"maintenance:{maintenance.id}"


def notify(db: Connection, maintenance: Maintenance, what: str, markup: str, broadcast: bool = False) -> None:
    """Under its card, once for each `what`."""
    card = outbox.with_key(db, _card_key(maintenance))
    assert card is not None
    data = MessageData(markup=markup, broadcast=broadcast)
    outbox.reply(db, f"{_card_key(maintenance)}:{what}", NOTE_MESSAGE, card, data=data)


def require_active(engine: Engine, actor: Actor, pk: int, action: str) -> tuple[Maintenance, list[Hold]]:
    """With its open holds. It takes the right to operate each of their DAGs."""
    with engine.db.read() as db:
        maintenance, holds = store.rows.get(db, pk), store.holds_of(db, pk, *OPEN_STATES)
    for hold in holds:
        access.require(engine, actor, Right.OPERATE, engine.dag(hold.dag), action)
    if not (maintenance and maintenance.is_active and holds):
        raise Refusal(views.ENDED)
    return maintenance, holds


def resume(engine: Engine, actor: Actor, pk: int) -> None:
    _, holds = require_active(engine, actor, pk, "unpause")
    with engine.adding_work() as db:
        if store.rows.one(db, pk).is_active:
            store.start_resuming(db, pk, actor.person)
            for hold in holds:
                actor.record(db, "unpause", "requested", hold.dag)


def set_until(engine: Engine, actor: Actor, pk: int, key: str, until: datetime | None) -> None:
    _, holds = require_active(engine, actor, pk, "retime pause")
    with engine.adding_work() as db:
        if not (maintenance := store.rows.one(db, pk)).is_active:
            raise Refusal(views.ENDED)
        if outbox.with_key(db, f"{_card_key(maintenance)}:{key}"):
            return
        store.set_until(db, pk, until, actor.person.id)
        notify(db, maintenance, key, views.retimed(actor.person.name, until))
        for hold in holds:
            actor.record(db, "retime pause", "done", hold.dag, detail=_until(until))


def held_elsewhere(engine: Engine, maintenance: Maintenance) -> set[str]:
    with engine.db.read() as db:
        return {
            hold.dag_id
            for hold in store.holds_in(db, maintenance.airflow)
            if hold.maintenance_pk != maintenance.id
        }


def render_maintenance(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        maintenance = store.rows.one(db, rendering.message.subject_pk)
        holds = store.holds_of(db, maintenance.id)
    label = rendering.engine.env_label(maintenance.airflow)
    return views.card(rendering.message.id, maintenance, holds, label, rendering.is_hidden, rendering.size)


def subjects_of_maintenance(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    pause = store.rows.one(db, message.subject_pk)
    return [Subject(hold.dag, pause.user_id) for hold in store.holds_of(db, pause.id)]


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
# Up to so many DAGs are watched one by one, and more through the list of DAGs.
MAX_FETCHED = 5
# An entry's time is taken before it is committed, and by any of Airflow's machines.
LOG_OVERLAP = timedelta(seconds=30)


class HoldWorker:
    def __init__(self, engine: Engine, maintenance: Maintenance) -> None:
        self._engine, self._maintenance, self._env = (
            engine,
            maintenance,
            engine.environment(maintenance.airflow),
        )

    def move(self, hold: Hold, state: HoldState, **values: Any) -> Hold | None:
        maintenance = self._maintenance
        with self._engine.db.write() as db:
            if (moved := store.move(db, hold, state, **values)) and state in _AUDITED:
                action, result = _AUDITED[state]
                person = Person(maintenance.user_id, maintenance.user_name)
                if action == "unpause":
                    person = (
                        Person(maintenance.resumer_id, maintenance.resumed_by)
                        if maintenance.resumer_id
                        else Person("", "dagbot")
                    )
                audit.record(db, person, maintenance.channel, action, result, hold.dag, detail=moved.detail)
        return moved

    def read_log(self, since: datetime, dag_id: str = "") -> list[PauseChange] | None:
        """None where the bot's account may not read it, which the maintenance then says."""
        with suppress(*REFUSALS):
            history = self._env.api.history
            if not (dag_id or self._maintenance.log_read_at or history.shows_bulk_changes()):
                self._set_unchecked()
            if isinstance(changes := history.pause_changes(since, dag_id), Complete):
                return changes.value
        self._set_unchecked()
        return None

    def _set_unchecked(self) -> None:
        if not self._maintenance.is_unchecked:
            self._maintenance = self._maintenance.model_copy(update={"is_unchecked": True})
            with self._engine.db.write() as db:
                store.set_unchecked(db, self._maintenance.id)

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
            elif moved := self._record_intent(hold):
                hold = moved
                dag = self._env.catalog.remember(self._env.api.set_paused(hold.dag_id, True))
                self._confirm(hold, dag, is_recovered=False)
        except REFUSALS as error:
            self.move(hold, HoldState.NOT_PAUSED, detail=str(error))

    def _record_intent(self, hold: Hold) -> Hold | None:
        now = self._env.api.now()
        with self._engine.db.write() as db:
            store.release(db, hold.dag, rules.UNPAUSED, but=hold)
            return store.move(db, hold, HoldState.PAUSING, paused_at=now)

    def _confirm(self, hold: Hold, dag: Dag, is_recovered: bool) -> None:
        assert hold.paused_at
        logged_at = rules.own_log_entry(self.read_log(hold.paused_at, hold.dag_id) or [], is_recovered)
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
            return [other for other in store.holds_on(db, hold.dag) if other.id != hold.id]

    def _catch_up(self, hold: Hold, dag: Dag) -> CatchUp | None:
        with suppress(*REFUSALS, ServerError):
            return rules.catch_up_of(self._env.api.details(dag.dag_id)) if dag.kind.is_due_by_time else None
        return hold.catch_up

    def check(self, hold: Hold) -> None:
        """A DAG whose file is gone stays held, as it is still paused if the file comes back."""
        try:
            is_paused, detail = self._env.catalog.fetch(hold.dag_id).is_paused, ""
        except NotFound:
            is_paused, detail = True, rules.NOT_LISTED
        if not is_paused:
            self.move(hold, HoldState.CHANGED, detail=rules.UNPAUSED)
        elif detail != hold.detail:
            with self._engine.db.write() as db:
                store.move(db, hold, HoldState.HELD, detail=detail)

    def resume(self, hold: Hold) -> None:
        """Airflow's log has just been read."""
        try:
            dag = self._env.catalog.fetch(hold.dag_id)
            if not dag.is_paused and hold.state is HoldState.RESUMING:
                self.move(hold, HoldState.RESUMED)
            elif change := (self._change_in_runs(hold, dag) if dag.is_paused else rules.UNPAUSED):
                self.move(hold, HoldState.CHANGED, detail=change)
            elif self._others(hold):
                self.move(hold, HoldState.HANDED_OVER, detail="")
            elif moved := self.move(hold, HoldState.RESUMING, detail="", catch_up=self._catch_up(hold, dag)):
                hold = moved
                self._env.catalog.remember(self._env.api.set_paused(hold.dag_id, False))
                self.move(hold, HoldState.RESUMED)
        except REFUSALS as error:
            self.move(hold, HoldState.NOT_RESUMED, detail=str(error))

    def _change_in_runs(self, hold: Hold, dag: Dag) -> str | None:
        """Only in place of the log: a draining DAG starts its waiting runs without being unpaused."""
        if not (self._maintenance.is_unchecked and dag.schedule):
            return None
        return rules.change_in_runs(hold, self._env.api.latest_runs(hold.dag_id, RUNS_READ))


def advance(engine: Engine, job: Job) -> datetime | None:
    with engine.db.read() as db:
        maintenance = store.rows.one(db, job.pk)
    if maintenance.finished_at:
        return None
    maintenance, pausing = _check_timer(engine, maintenance), _holds(engine, maintenance, *PAUSING_STATES)
    try:
        if pausing:
            _pause(engine, maintenance, pausing)
        elif maintenance.resuming_since:
            worker = HoldWorker(engine, maintenance)
            _read_log(engine, maintenance, worker)
            _for_batch(worker.resume, _holds(engine, maintenance, *HOLDING_STATES))
        else:
            # The log keeps until Airflow answers again.
            with suppress(AirflowError):
                _watch(engine, maintenance)
    except Unavailable:
        # One lost answer is made good before anybody could read of it.
        if job.attempts > 2 and not maintenance.is_delayed:
            _set_delayed(engine, maintenance)
        raise
    with engine.adding_work() as db:
        return _finish_step(engine, db, store.rows.one(db, maintenance.id), was_pausing=bool(pausing))


def _holds(engine: Engine, maintenance: Maintenance, *states: HoldState) -> list[Hold]:
    with engine.db.read() as db:
        return store.holds_of(db, maintenance.id, *states)


def _may_operate(engine: Engine, maintenance: Maintenance, user_id: str, holds: Sequence[Hold]) -> bool:
    person = engine.directory.person(user_id, certain=True)
    allowed = engine.settings.policy.viewable(person, maintenance.channel or None, Right.OPERATE)
    catalog = engine.environment(maintenance.airflow).catalog
    return all(allowed(catalog.get(hold.dag_id)) for hold in holds)


def _check_timer(engine: Engine, maintenance: Maintenance) -> Maintenance:
    if not (maintenance.is_active and maintenance.until and maintenance.until <= clock.now()):
        return maintenance
    is_allowed = _may_operate(
        engine, maintenance, maintenance.timer_user_id, _holds(engine, maintenance, *OPEN_STATES)
    )
    with engine.adding_work() as db:
        current = store.rows.one(db, maintenance.id)
        if current.is_active and current.until == maintenance.until:
            if is_allowed:
                store.start_resuming(db, maintenance.id, None)
            else:
                store.set_until(db, maintenance.id, None, maintenance.timer_user_id)
                notify(db, maintenance, f"right lost:{maintenance.until}", views.RIGHT_LOST, broadcast=True)
        return store.rows.one(db, maintenance.id)


def _for_batch(step: Callable[[Hold], None], holds: Sequence[Hold]) -> None:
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


def _pause(engine: Engine, maintenance: Maintenance, pausing: Sequence[Hold]) -> None:
    age, too_late = clock.since(maintenance.created_at), ""
    # A long list may take longer than a request is tried, so the time counts from the last that was paused.
    last_worked = max(
        [
            maintenance.created_at,
            *(
                hold.paused_at or maintenance.created_at
                for hold in _holds(engine, maintenance, *HOLDING_STATES)
            ),
        ]
    )
    if maintenance.resuming_since:
        too_late = views.ENDED_FIRST
    elif clock.since(last_worked) > EXPIRY_SECONDS:
        too_late = action_views.GAVE_UP
    elif age > RECHECK_SECONDS and not _may_operate(engine, maintenance, maintenance.user_id, pausing):
        too_late = action_views.RIGHT_LOST
    # Giving up on one that was never tried needs no answer from Airflow.
    untried_first = sorted(pausing, key=lambda hold: hold.state is not HoldState.WANTED)
    _for_batch(
        partial(HoldWorker(engine, maintenance).pause, too_late=too_late),
        untried_first if too_late else pausing,
    )


def _read_log(engine: Engine, maintenance: Maintenance, worker: HoldWorker) -> None:
    if not (holds := _holds(engine, maintenance, *HOLDING_STATES)):
        return
    now = engine.environment(maintenance.airflow).api.now()
    since = (
        maintenance.log_read_at - LOG_OVERLAP
        if maintenance.log_read_at
        else min(hold.ours_until for hold in holds)
    )
    if (logged := worker.read_log(since)) is None:
        return
    for hold in holds:
        if change := rules.change_in_log(hold, logged):
            worker.move(hold, HoldState.CHANGED, detail=change)
    with engine.db.write() as db:
        store.set_log_read(db, maintenance.id, now)


def _watch(engine: Engine, maintenance: Maintenance) -> None:
    """Airflow's log names no DAG for a bulk unpause or a missing file, so the DAGs are looked at too."""
    worker, catalog = HoldWorker(engine, maintenance), engine.environment(maintenance.airflow).catalog
    _read_log(engine, maintenance, worker)
    holds = _holds(engine, maintenance, HoldState.HELD)
    if uses_list := len(holds) > MAX_FETCHED:
        catalog.keep_fresh()
    for hold in holds:
        # Only a DAG that the list shows as paused is taken on trust, as the list may be older than the pause.
        if uses_list and (listed := catalog.known(hold.dag_id)) and listed.is_paused and not hold.detail:
            continue
        with suppress(Forbidden, ServerError):
            worker.check(hold)


def _set_delayed(engine: Engine, maintenance: Maintenance) -> None:
    with engine.adding_work() as db:
        store.set_delayed(db, maintenance.id, True)
        if maintenance.resuming_since:
            notify(db, maintenance, "delayed", views.RESUME_DELAYED)


def _finish_step(
    engine: Engine, db: Connection, maintenance: Maintenance, was_pausing: bool
) -> datetime | None:
    holds, label = store.holds_of(db, maintenance.id), engine.env_label(maintenance.airflow)
    states = {hold.state for hold in holds}
    is_pausing = not states.isdisjoint(PAUSING_STATES)
    if was_pausing and not is_pausing:
        store.show_now(db, maintenance.id)
        if HoldState.NOT_PAUSED in states and not maintenance.resumer_id:
            notify(db, maintenance, "not paused", views.not_paused(maintenance, holds))
    if states.isdisjoint(OPEN_STATES):
        store.finish(db, maintenance.id)
        if maintenance.resuming_since and any(hold.paused_at for hold in holds):
            notify(
                db,
                maintenance,
                "over",
                views.ended_notice(maintenance, holds, label, clock.now()),
                broadcast=True,
            )
        return None
    if maintenance.is_delayed:
        store.set_delayed(db, maintenance.id, False)
    due = clock.now() if was_pausing or maintenance.resuming_since else clock.after(WATCH_SECONDS)
    return min(due, maintenance.until or due)


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    if store.rows.one(db, pk := job.pk).finished_at:
        return
    left = {HoldState.WANTED: HoldState.NOT_PAUSED, HoldState.HELD: HoldState.NOT_RESUMED}
    for hold in store.holds_of(db, pk, *OPEN_STATES):
        store.move(db, hold, left.get(hold.state, HoldState.UNKNOWN), detail=views.GAVE_UP)
    store.finish(db, pk)
    maintenance = store.rows.one(db, pk)
    notify(
        db,
        maintenance,
        "abandoned",
        views.abandoned(maintenance, engine.settings.env.dagbot_contact),
        broadcast=True,
    )


# Two maintenances that share a DAG must not decide about it at once, on any replica.
MAINTENANCE = JobKind(store.JOB, advance, Priority.HIGH, is_exclusive=True, abandon=abandon)
