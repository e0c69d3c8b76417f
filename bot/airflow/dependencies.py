"""What ties DAGs to each other: external-task sensors, assets and triggered children."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cachetools import TTLCache
from pydantic import AliasPath, Field

from bot.airflow import assets, endpoints
from bot.airflow.endpoints import AIRFLOW_2, only_in_batches
from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.paging import read_all, read_up_to, rows_in, run_list
from bot.airflow.payloads import Payload, RunRow, TaskRow, XComRow
from bot.airflow.session import Query, Session
from bot.kernel.facts import Fact, known
from bot.kernel.model.dags import Condition
from bot.kernel.model.runs import Awaited, Run, RunRef, Task

# The most rows that are read from a list of every DAG's tasks.
MAX_TASKS = 500
MAX_RUNS = 1000
MAX_PARENTS_ASKED = 10
# An older release may ignore the filter, and answer with every task of the run.
GROUP_FILTER_SINCE = (3, 2)
# A sensor's function may choose another date at each poke.
AWAITED_SECONDS = 120
WAITING_STATES = ("running", "deferred", "up_for_reschedule")
# The time from a child's creation to its start, on a release that does not say when it was queued.
_START_DELAY = timedelta(minutes=1)
_POKE = re.compile(r"Poking for (?:tasks|task_group|DAG) .* on (\d{4}-\S+) \.\.\.")
_TRIGGER_DATES = re.compile(r"'(?:execution|logical)_dates': \[(.*?)\]")
_PRINTED_DATE = re.compile(r"DateTime\(([\d, ]+), tzinfo=Timezone\('([\w/+-]+)'\)\)")


class _Deferral(Payload):
    # As Python prints a dict. From 3.3, Airflow blanks it.
    arguments: str = Field("", validation_alias=AliasPath("trigger", "kwargs"))


class _QueuedRun(RunRow):
    queued_at: datetime | None = None


class Dependencies:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(
        self, name: str, session: Session, log_lines: Callable[[RunRef, Task], Iterator[str]]
    ) -> None:
        self._name, self._session, self._log_lines = name, session, log_lines
        self._awaited: TTLCache[tuple[RunRef, str, int], Awaited] = TTLCache(2000, AWAITED_SECONDS)
        self._lock = threading.Lock()

    def condition(self, dag_id: str) -> Fact[Condition | None]:
        """The assets that start this DAG, and which of them have been updated."""
        return assets.read_condition(self._session, dag_id)

    def consumers(self, dag_id: str) -> Fact[list[str]]:
        return assets.read_consumers(self._session, dag_id)

    def run_for(self, dag_id: str, logical_date: datetime) -> Run | None:
        query = self._dates(logical_date, logical_date)
        fields = self._session.call("GET", f"{endpoints.dag(dag_id)}/dagRuns", query=query)
        return next((row.to_run(self._name) for row in rows_in(self._session, RunRow, fields)), None)

    def runs_for(self, dag_id: str, first: datetime, last: datetime) -> Fact[list[Run]]:
        """The runs with a logical date from `first` to `last`."""
        query = {**self._dates(first, last), "order_by": "id"}
        rows = read_up_to(self._session, RunRow, *run_list(self._session, dag_id, query), MAX_RUNS)
        return rows.map(lambda rows: [row.to_run(self._name) for row in rows])

    def _dates(self, first: datetime, last: datetime) -> dict[str, str]:
        key = "execution_date" if self._session.dialect is AIRFLOW_2 else "logical_date"
        return {f"{key}_gte": first.isoformat(), f"{key}_lte": last.isoformat()}

    def group_members(self, ref: RunRef, group_id: str) -> tuple[str, ...]:
        """The IDs of a task group's tasks in this run. Empty if Airflow does not show them."""
        if self._session.version < GROUP_FILTER_SINCE:
            return ()
        path = f"{endpoints.run(ref)}/taskInstances"
        query = {"task_group_id": group_id, **self._session.dialect.task_order}
        return tuple(sorted(set(read_all(self._session, TaskRow, path, query, lambda row: row.task_id))))

    def awaited(self, ref: RunRef, task: Task) -> Awaited:
        """The run that this task triggered, or the runs that it waits for. Empty if Airflow does not say."""
        key = ref, task.label, task.try_number
        with self._lock:
            if known := self._awaited.get(key):
                return known
        found = Awaited()
        with suppress(NotFound, Forbidden, Rejected):
            found = self._read_awaited(ref, task)
        if found.dates or found.run_ids:
            with self._lock:
                self._awaited[key] = found
        return found

    def _read_awaited(self, ref: RunRef, task: Task) -> Awaited:
        if task.dependency and task.dependency.is_trigger:
            return Awaited(run_ids=self._run_ids(ref, task, "trigger_run_id"))
        if task.state == "deferred":
            path = endpoints.task(ref, task.task_id) + (f"/{task.map_index}" if task.map_index >= 0 else "")
            return Awaited(dates=deferred_dates(self._session.get(_Deferral, path).arguments))
        if dates := poked_dates(self._log_lines(ref, task)):
            return Awaited(dates=dates)
        # A deferrable sensor logs no date, but recent versions push this XCom when they end.
        return Awaited(run_ids=self._run_ids(ref, task, "external_run_ids"))

    def _run_ids(self, ref: RunRef, task: Task, key: str) -> tuple[str, ...]:
        query = {"map_index": task.map_index, "stringify": "false", **endpoints.region(task)}
        value = self._session.get(
            XComRow, f"{endpoints.task(ref, task.task_id)}/xcomEntries/{key}", query
        ).value
        return tuple(one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str))

    def waiting_tasks(self) -> Fact[list[tuple[RunRef, Task]]]:
        """The tasks of all DAGs that now wait for another DAG."""
        at_work = self._every_task({"state": WAITING_STATES})
        return at_work.map(lambda found: [(ref, task) for ref, task in found if task.waits_for_dag])

    def parent(self, child: RunRef) -> RunRef | None:
        """A child does not name its parent, so this searches the tasks that ran when the child began.

        None means that no parent was found, and not that there is none.
        """
        row = self._session.get(_QueuedRun, endpoints.run(child))
        latest = row.queued_at or row.start_date or self._session.clock.now()
        earliest = row.queued_at or latest - _START_DELAY
        # The batch call has no filter for updates, so there a task must have started just before its child.
        since = "start_date_gte" if only_in_batches(self._session.version) else "updated_at_gte"
        query = {"start_date_lte": latest.isoformat(), since: (earliest - _START_DELAY).isoformat()}
        triggers = [
            (ref, task)
            for ref, task in known(self._every_task(query))
            if task.dependency and task.dependency.is_trigger and task.dependency.dag_id == child.dag_id
        ]
        triggers.sort(key=lambda found: found[1].started_at or latest, reverse=True)
        return next(
            (
                ref
                for ref, task in triggers[:MAX_PARENTS_ASKED]
                if child.run_id in self.awaited(ref, task).run_ids
            ),
            None,
        )

    def _every_task(self, query: Query) -> Fact[list[tuple[RunRef, Task]]]:
        """Airflow 2 cannot sort tasks, so there the pages are as large as it allows."""
        dialect = self._session.dialect
        path = endpoints.TASK_BATCH if only_in_batches(self._session.version) else endpoints.ALL_TASKS
        query = {**query, **dialect.task_order}
        rows = read_up_to(self._session, TaskRow, path, query, MAX_TASKS, dialect.task_page_size)
        return rows.map(lambda rows: [(row.run_ref(self._name), row.to_task()) for row in rows])


def poked_dates(log: Iterator[str]) -> tuple[datetime, ...]:
    """The logical dates of a sensor's last poke."""
    last = ""
    for line in log:
        if "Poking for " in line and (poke := _POKE.search(line)):
            last = poke[1]
    with suppress(ValueError):
        dates = [datetime.fromisoformat(text) for text in last.split(",")]
        return tuple(date.astimezone(UTC) for date in dates) if all(date.tzinfo for date in dates) else ()
    return ()


def deferred_dates(kwargs: str) -> tuple[datetime, ...]:
    """The logical dates that a deferred sensor gave its trigger; none unless all can be read."""
    listed = found[1] if (found := _TRIGGER_DATES.search(kwargs)) else ""
    printed = _PRINTED_DATE.findall(listed)
    if len(printed) != listed.count("tzinfo"):
        return ()
    with suppress(ValueError, TypeError, LookupError):
        return tuple(_moment(numbers, zone) for numbers, zone in printed)
    return ()


def _moment(numbers: str, zone: str) -> datetime:
    year, month, day, hour, minute, second, microsecond = [*map(int, numbers.split(",")), 0][:7]
    return datetime(year, month, day, hour, minute, second, microsecond, ZoneInfo(zone)).astimezone(UTC)
