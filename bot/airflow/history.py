"""A DAG's past beyond its latest runs: its last success, and its last pause."""

import re

from bot.airflow import paths
from bot.airflow.dialects import AIRFLOW_2
from bot.airflow.paging import rows_in
from bot.airflow.payloads import EventRow, RunRow
from bot.airflow.session import Session
from bot.core.model.pauses import PauseChange
from bot.core.model.runs import Run, State

# The command line logs the machine's account, which says nothing of the person.
_COMMANDS = {"cli_dag_pause": True, "cli_dag_unpause": False}
_PAUSE_EVENTS = ("paused", "patch_dag", "api.patch_dag", "ui.patch_dag", *_COMMANDS)


class _PauseRow(EventRow):
    owner: str = ""

    def to_change(self) -> PauseChange | None:
        if self.event in _COMMANDS:
            return PauseChange(is_paused=_COMMANDS[self.event], by="", at=self.when)
        value = re.search(r"""is_paused["'][:,] (true|false)""", self.extra, re.IGNORECASE)
        # Airflow also logs a request that it refused for its mask, as it does that of `dagbot doctor`.
        mask = re.search(r'"update_mask": ([^,]*)', self.extra)
        if value is None or (mask and "is_paused" not in mask[1]):
            return None
        return PauseChange(is_paused=value[1].lower() == "true", by=self.owner, at=self.when)


class History:
    def __init__(self, name: str, session: Session) -> None:
        self._name, self._session = name, session

    def last_successes(self, dag_id: str, limit: int) -> list[Run]:
        """The last to end first."""
        query = {"state": [State.SUCCESS], "order_by": "-end_date", "limit": limit}
        fields = self._session.call("GET", f"{paths.dag(dag_id)}/dagRuns", query=query)
        return [row.to_run(self._name) for row in rows_in(self._session, RunRow, fields)]

    def last_pause_change(self, dag_id: str) -> PauseChange | None:
        names = ",".join(_PAUSE_EVENTS) if self._session.dialect is AIRFLOW_2 else _PAUSE_EVENTS
        query = {"dag_id": dag_id, "included_events": names, "order_by": "-when", "limit": 20}
        rows = rows_in(self._session, _PauseRow, self._session.call("GET", "/eventLogs", query=query))
        return next(filter(None, (row.to_change() for row in rows)), None)
