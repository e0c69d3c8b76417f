"""Pauses and resumes one DAG for a maintenance. Each step is safe to repeat."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from bot.airflow.errors import Forbidden, NotFound, Rejected, ServerError
from bot.core.days.timetable import has_dates
from bot.core.maintenance import catch_up, changes
from bot.core.model.dags import Dag
from bot.core.model.maintenance import CatchUp, Hold, HoldState, Maintenance
from bot.core.model.pauses import PauseChange
from bot.core.security.access import Person
from bot.engine.runtime.engine import Engine
from bot.store import audit, maintenance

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


class Holder:
    def __init__(self, engine: Engine, one: Maintenance) -> None:
        self._engine, self._one, self._env = engine, one, engine.environment(one.airflow)

    def move(self, hold: Hold, state: HoldState, **values: Any) -> Hold | None:
        one = self._one
        with self._engine.db.write() as db:
            if (moved := maintenance.move(db, hold, state, **values)) and state in _AUDITED:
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
                maintenance.set_unchecked(db, self._one.id)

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
            maintenance.let_go(db, hold.dag, changes.UNPAUSED, but=hold)
            return maintenance.move(db, hold, HoldState.PAUSING, paused_at=now)

    def _confirm(self, hold: Hold, dag: Dag, is_recovered: bool) -> None:
        assert hold.paused_at
        logged_at = changes.own_entry(self.read_log(hold.paused_at, hold.dag_id) or [], is_recovered)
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
            return [one for one in maintenance.holds_on(db, hold.dag) if one.id != hold.id]

    def _catch_up(self, hold: Hold, dag: Dag) -> CatchUp | None:
        with suppress(*REFUSALS, ServerError):
            return catch_up.of(self._env.api.details(dag.dag_id)) if has_dates(dag.timetable) else None
        return hold.catch_up

    def resume(self, hold: Hold) -> None:
        """Airflow's log has just been read."""
        try:
            dag = self._env.catalog.fetch(hold.dag_id)
            if not dag.is_paused and hold.state is HoldState.RESUMING:
                self.move(hold, HoldState.RESUMED)
            elif change := (self._change_in_runs(hold, dag) if dag.is_paused else changes.UNPAUSED):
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
        return changes.in_runs(hold, self._env.api.latest_runs(hold.dag_id, RUNS_READ))
