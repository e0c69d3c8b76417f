"""A DAG's past beyond its latest runs: its last successes, and its pauses from Airflow's event log."""

import json
import re
from collections.abc import Hashable
from contextlib import suppress
from datetime import datetime
from typing import Any

from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.errors import Forbidden
from bot.airflow.paging import read_all, read_first_runs, read_up_to, rows_in
from bot.airflow.payloads import EventRow
from bot.airflow.session import Session
from bot.kernel import clock
from bot.kernel.facts import Complete, Fact, Gap, Partial, derived, known
from bot.kernel.model.dags import PauseChange
from bot.kernel.model.runs import Run, State

_COMMANDS = {"cli_dag_pause": True, "cli_dag_unpause": False}
_BY_FILTER = ("patch_dags", "api.patch_dags", "ui.patch_dags")
_BY_LIST = "bulk_dags"
PAUSE_EVENTS = ("paused", "patch_dag", "api.patch_dag", "ui.patch_dag", *_BY_FILTER, _BY_LIST, *_COMMANDS)
_MASKS = ("is_paused", "scheduling_state")

MAX_PAUSE_EVENTS = 20


def _is_paused(fields: dict[str, Any]) -> bool | None:
    if state := fields.get("scheduling_state"):
        return bool(state != "active")
    return {"true": True, "false": False}.get(str(fields.get("is_paused")).lower())


def _like(pattern: str) -> str:
    """Airflow's filter ignores case, matches anywhere, and has SQL's wildcards, | for "or" and ~ for all."""
    special = {"%": ".*", "_": ".", "|": "|", "~": "", " ": ""}
    return "(?i)" + "".join(special.get(letter, re.escape(letter)) for letter in pattern)


class PauseRow(EventRow):
    event_log_id: int
    dag_id: str = ""
    owner: str = ""

    @property
    def identity(self) -> Hashable:
        return self.event_log_id

    def to_changes(self) -> list[PauseChange]:
        if self.event in _COMMANDS:
            # The command line logs the machine's account, which says nothing of the person.
            change = PauseChange(is_paused=_COMMANDS[self.event], by="", at=self.when, dag_id=self.dag_id)
            is_regex = "--treat-dag" in self.extra
            return [change.model_copy(update={"pattern": self.dag_id}) if is_regex else change]
        fields = self._fields()
        if self.event == _BY_LIST:
            entities = [one for action in fields.get("actions", ()) for one in action.get("entities", ())]
            found = (
                self._change(one, dag_id=one.get("dag_id", "")) for one in entities if isinstance(one, dict)
            )
            return [change for changes in found for change in changes]
        # Airflow also logs a request that it refused for its update mask, such as `dagbot doctor`'s probe.
        if not any(name in str(fields.get("update_mask", _MASKS)) for name in _MASKS):
            return []
        if self.event not in _BY_FILTER:
            return self._change(fields, dag_id=self.dag_id)
        pattern = fields.get("dag_id_pattern") or fields.get("dag_id_prefix_pattern") or ""
        # Of several tags, the log keeps only one, so tags narrow nothing.
        return self._change(fields, pattern=_like(str(pattern)))

    def _fields(self) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(fields := json.loads(self.extra), dict):
                return fields
        # The scheduler, which pauses a DAG that keeps failing, writes a list of pairs as Python prints it.
        return dict(re.findall(r"'(is_paused)', '?(\w+)", self.extra))

    def _change(self, fields: dict[str, Any], dag_id: str = "", pattern: str = "") -> list[PauseChange]:
        if (is_paused := _is_paused(fields)) is None:
            return []
        return [PauseChange(is_paused=is_paused, by=self.owner, at=self.when, dag_id=dag_id, pattern=pattern)]


class History:
    def __init__(self, name: str, session: Session) -> None:
        self._name, self._session = name, session

    def last_successes(self, dag_id: str, limit: int) -> list[Run]:
        """Sorted by end time, latest first."""
        query = {"state": [State.SUCCESS], "order_by": "-end_date"}
        return [row.to_run(self._name) for row in read_first_runs(self._session, dag_id, query, limit)]

    def last_pause_change(self, dag_id: str) -> Fact[PauseChange | None]:
        query = {**self._pause_events, "dag_id": dag_id, "order_by": "-when"}
        listed = read_up_to(self._session, PauseRow, "/eventLogs", query, MAX_PAUSE_EVENTS)
        # Before 3.3, a concurrent request can change the sort order of this request.
        rows = sorted(known(listed), key=lambda row: row.when, reverse=True)
        last = next((change for row in rows for change in row.to_changes()), None)
        # Once a change is found, the older rows that were not read do not matter.
        return Complete(last, listed.read_at) if last else derived(None, [listed])

    def pause_changes(self, since: datetime, dag_id: str = "") -> Fact[list[PauseChange]]:
        """Oldest first. Changes to many DAGs at once are included only when no `dag_id` is given."""
        query = {**self._pause_events, "after": since.isoformat(), "order_by": "event_log_id"}
        query |= {"dag_id": dag_id} if dag_id else {}
        asked_at = clock.now()
        try:
            rows = read_all(self._session, PauseRow, "/eventLogs", query, PauseRow.to_changes)
        except Forbidden:
            return Partial([], asked_at, Gap.NO_RIGHT)
        return Complete([change for changes in rows for change in changes], asked_at)

    def shows_bulk_changes(self) -> bool:
        """Airflow 3 may silently hide the rows that name no DAG, such as the row for its own start."""
        if self._session.dialect is AIRFLOW_2:
            return True
        query = {"included_events": ["cli_scheduler", "cli_api_server", "patch_dags"], "limit": 1}
        return bool(rows_in(self._session, PauseRow, self._session.call("GET", "/eventLogs", query=query)))

    @property
    def _pause_events(self) -> dict[str, Any]:
        return {
            "included_events": ",".join(PAUSE_EVENTS) if self._session.dialect is AIRFLOW_2 else PAUSE_EVENTS
        }
