"""A DAG's past beyond its latest runs: its last success, and its pauses."""

from datetime import datetime
from typing import Any

from bot.airflow.dialects import AIRFLOW_2
from bot.airflow.http.paging import read_all, read_first, rows_in
from bot.airflow.http.session import Session
from bot.airflow.pause_events import EVENTS, PauseRow
from bot.airflow.run_pages import read_first_runs
from bot.core.model.pauses import PauseChange
from bot.core.model.runs import Run, State

MAX_PAUSE_EVENTS = 20


class History:
    def __init__(self, name: str, session: Session) -> None:
        self._name, self._session = name, session

    def last_successes(self, dag_id: str, limit: int) -> list[Run]:
        """The last to end first."""
        query = {"state": [State.SUCCESS], "order_by": "-end_date"}
        return [row.to_run(self._name) for row in read_first_runs(self._session, dag_id, query, limit)]

    def last_pause_change(self, dag_id: str) -> PauseChange | None:
        query = {**self._pause_events, "dag_id": dag_id, "order_by": "-when"}
        rows = read_first(self._session, PauseRow, "/eventLogs", query, MAX_PAUSE_EVENTS)
        # Before 3.3, another request can change this one's order.
        rows.sort(key=lambda row: row.when, reverse=True)
        return next((change for row in rows for change in row.to_changes()), None)

    def pause_changes(self, since: datetime, dag_id: str = "") -> list[PauseChange]:
        """Oldest first. Only with no `dag_id` are the changes of many DAGs at once among them."""
        query = {**self._pause_events, "after": since.isoformat(), "order_by": "event_log_id"}
        query |= {"dag_id": dag_id} if dag_id else {}
        rows = read_all(self._session, PauseRow, "/eventLogs", query, PauseRow.to_changes)
        return [change for changes in rows for change in changes]

    def shows_bulk_changes(self) -> bool:
        """Airflow 3 may leave out, without a word, the rows that name no DAG. Its own start is such a row."""
        if self._session.dialect is AIRFLOW_2:
            return True
        query = {"included_events": ["cli_scheduler", "cli_api_server", "patch_dags"], "limit": 1}
        return bool(rows_in(self._session, PauseRow, self._session.call("GET", "/eventLogs", query=query)))

    @property
    def _pause_events(self) -> dict[str, Any]:
        return {"included_events": ",".join(EVENTS) if self._session.dialect is AIRFLOW_2 else EVENTS}
