"""A DAG's timetable, its runs by logical date, and Airflow 3's backfills."""

from collections.abc import Hashable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from bot.airflow import endpoints
from bot.airflow.dag_code import code_options
from bot.airflow.endpoints import AIRFLOW_2, RUN_BATCH_SIZE
from bot.airflow.errors import AirflowError, Conflict
from bot.airflow.paging import TooManyRows, read_all, read_first, rows_in, run_list
from bot.airflow.payloads import DefinitionRow, DetailsPayload, Payload, Row, RunRow, TaskRow
from bot.airflow.session import Session
from bot.kernel import clock
from bot.kernel.facts import Complete, Fact, Gap, Partial
from bot.kernel.model.runs import CodeVersion, Task
from bot.kernel.model.timetable import MAX_RUNS, Backfill, BackfillOrder, DatedRun, Scope, Slot, Timetable
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import secret_values

MAX_RUNS_BETWEEN = 3 * MAX_RUNS
# How far the `Date` header, from which the bot reads Airflow's clock, can be behind.
_CLOCK_LAG = timedelta(seconds=1.5)
_REPROCESS = {Scope.MISSING: "none", Scope.MISSING_AND_FAILED: "failed", Scope.ALL: "completed"}


class _TimetablePayload(DetailsPayload):
    next_dagrun_data_interval_start: datetime | None = None
    timetable_partitioned: bool = False
    allowed_run_types: list[str] = ["manual"]

    def to_timetable(self) -> Timetable:
        start, end = self.next_dagrun_data_interval_start, self.next_dagrun_data_interval_end
        date = self.next_logical_date
        return Timetable(
            kind=self.schedule.kind,
            expression=self.schedule.expression,
            upcoming=Slot(logical_date=date, start=start, end=end) if date else None,
            start_date=self.start_date,
            end_date=self.end_date,
            catchup=self.catchup,
            is_paused=self.is_paused,
            is_partitioned=self.timetable_partitioned,
            allows_manual_runs="manual" in self.allowed_run_types,
        )


class _DatedRow(RunRow):
    logical_date: datetime
    data_interval_start: datetime | None = None

    def to_dated(self) -> DatedRun:
        return DatedRun(
            run_id=self.dag_run_id,
            slot=Slot(
                logical_date=self.logical_date, start=self.data_interval_start, end=self.data_interval_end
            ),
            state=self.state,
            run_type=self.run_type,
            started_at=self.start_date,
            ended_at=self.end_date,
        )


class _PastRow(DefinitionRow):
    depends_on_past: bool = False


class _BackfillRow(Row):
    collection = "backfills"

    id: int
    from_date: datetime
    to_date: datetime
    is_paused: bool = False
    reprocess_behavior: str = "none"
    max_active_runs: int = 10
    created_at: datetime
    completed_at: datetime | None = None

    @property
    def identity(self) -> Hashable:
        return self.id

    def to_backfill(self) -> Backfill:
        scopes = {word: scope for scope, word in _REPROCESS.items()}
        return Backfill(scope=scopes.get(self.reprocess_behavior, Scope.MISSING), **self.model_dump())


class _Listed(Payload):
    logical_date: datetime | None = None


class _DryRunPayload(Payload):
    backfills: list[_Listed]


class Backfills:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def are_native(self) -> bool:
        """Airflow 2 has no backfills in its API."""
        return self._session.dialect is not AIRFLOW_2

    def timetable(self, dag_id: str) -> Timetable:
        return self._session.get(_TimetablePayload, f"{endpoints.dag(dag_id)}/details").to_timetable()

    def depends_on_past(self, dag_id: str) -> bool:
        fields = self._session.call("GET", f"{endpoints.dag(dag_id)}/tasks")
        return any(task.depends_on_past for task in rows_in(self._session, _PastRow, fields))

    def runs_between(self, dag_id: str, start: datetime, stop: datetime) -> Fact[list[DatedRun]]:
        """The runs with a logical date from `start` up to, but without, `stop`. Of too many, the latest."""
        dates = {self._date_key("gte"): start.isoformat(), **self._before(stop)}
        query, asked_at = {"dag_ids": [dag_id], **dates, "order_by": "id"}, clock.now()
        try:
            runs = read_all(
                self._session,
                _DatedRow,
                endpoints.RUN_BATCH,
                query,
                _DatedRow.to_dated,
                RUN_BATCH_SIZE,
                MAX_RUNS_BETWEEN,
            )
        except TooManyRows:
            latest = self.runs_before(dag_id, stop, endpoints.PAGE_SIZE)
            return Partial([run for run in latest if run.logical_date >= start], asked_at, Gap.LIMIT)
        return Complete(runs, asked_at)

    def runs_before(self, dag_id: str, moment: datetime, limit: int) -> list[DatedRun]:
        """The latest by logical date."""
        query = {**self._before(moment), "order_by": f"-{self._date_key()}"}
        rows = read_first(self._session, _DatedRow, *run_list(self._session, dag_id, query), limit)
        return [row.to_dated() for row in rows]

    def tasks_changed_since(self, dag_id: str, moment: datetime, run_id: str = "") -> list[tuple[str, Task]]:
        """Each with its run's ID. `moment` is a reading of Airflow's clock, which may be a little behind."""
        path = f"{endpoints.dag(dag_id)}/dagRuns/{endpoints.segment(run_id) if run_id else '~'}/taskInstances"
        dialect = self._session.dialect
        query = {"updated_at_gte": (moment + _CLOCK_LAG).isoformat(), **dialect.task_order}
        rows = read_all(self._session, TaskRow, path, query, lambda row: row, dialect.task_page_size)
        return [(row.dag_run_id, row.to_task()) for row in rows]

    def _date_key(self, comparison: str = "") -> str:
        name = "logical_date" if self.are_native else "execution_date"
        return f"{name}_{comparison}" if comparison else name

    def _before(self, moment: datetime) -> dict[str, str]:
        return {self._date_key("lte"): (moment - timedelta(microseconds=1)).isoformat()}

    def latest(self, dag_id: str) -> list[Backfill]:
        """Newest first."""
        if not self.are_native:
            return []
        query = {"dag_id": dag_id, "order_by": "-id"}
        return read_all(self._session, _BackfillRow, "/backfills", query, _BackfillRow.to_backfill)

    def get(self, backfill_id: int) -> Backfill:
        return self._session.get(_BackfillRow, f"/backfills/{backfill_id}").to_backfill()

    def would_run(self, dag_id: str, order: BackfillOrder) -> list[datetime]:
        """The logical dates that such a backfill would create or clear."""
        fields = self._session.call("POST", "/backfills/dry_run", _body(dag_id, order))
        listed = self._session.parse(_DryRunPayload, fields).backfills
        return [row.logical_date for row in listed if row.logical_date]

    def start(self, dag_id: str, order: BackfillOrder, conf: dict[str, Any], code: CodeVersion) -> Backfill:
        """Not safe to repeat: after a lost answer, look in `latest`. `Conflict` if one is under way."""
        # Even an empty conf would replace that of the runs which it clears.
        body = _body(dag_id, order) | ({"dag_run_conf": conf} if conf else {})
        body |= code_options(self._session, code)
        try:
            return self._session.parse(
                _BackfillRow, self._session.call("POST", "/backfills", body)
            ).to_backfill()
        except AirflowError as error:
            raise type(error)(redact(str(error), secret_values(conf))) from None

    def set_paused(self, backfill_id: int, paused: bool) -> None:
        """`Conflict` if it is over."""
        self._session.call("PUT", f"/backfills/{backfill_id}/{'pause' if paused else 'unpause'}")

    def cancel(self, backfill_id: int) -> None:
        """Airflow marks its queued runs as failed. Those that are running go on."""
        # `Conflict` means that the backfill has already ended.
        with suppress(Conflict):
            self._session.call("PUT", f"/backfills/{backfill_id}/cancel")


def _body(dag_id: str, order: BackfillOrder) -> dict[str, Any]:
    return {
        "dag_id": dag_id,
        "from_date": order.from_date.isoformat(),
        "to_date": order.to_date.isoformat(),
        "reprocess_behavior": _REPROCESS[order.choice.scope],
        "max_active_runs": order.choice.at_once,
        "run_backwards": order.choice.newest_first,
    }
