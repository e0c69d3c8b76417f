"""What following a chain needs to know of one Airflow."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from bot.core.model.assets import Condition
from bot.core.model.dags import Dag, GraphTask
from bot.core.model.runs import Run, RunRef, Task


class UnreadableError(Exception):
    """The bot's Airflow account may not read that."""


class Awaited(NamedTuple):
    """The runs that a task waits for. With neither field, Airflow does not show which."""

    dates: tuple[datetime, ...] = ()
    run_ids: tuple[str, ...] = ()


class Facts(Protocol):
    """None means that Airflow has no such thing. Each call may raise `UnreadableError`."""

    def dag(self, dag_id: str) -> Dag | None: ...

    def run(self, dag_id: str, run_id: str) -> Run | None: ...

    def run_for(self, dag_id: str, logical_date: datetime) -> Run | None: ...

    def latest_runs(self, dag_id: str) -> Sequence[Run]:
        """A few, the newest first."""

    def tasks(self, ref: RunRef) -> Sequence[Task]: ...

    def graph(self, dag_id: str) -> Sequence[GraphTask]: ...

    def awaited(self, ref: RunRef, task: Task) -> Awaited: ...

    def condition(self, dag_id: str) -> Condition | None:
        """Of a DAG that assets start."""

    def consumers(self, dag_id: str) -> Sequence[str]:
        """The DAGs that are scheduled on an asset which this one makes."""

    def waiting_runs(self, dag_id: str) -> Sequence[RunRef]:
        """The runs in which a task now waits for some run of this DAG."""
