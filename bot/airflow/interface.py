"""Everything that the bot asks of an Airflow. Calls are thread-safe, time out, and raise `AirflowError`."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, Protocol

from bot.airflow.backfills import Backfills
from bot.airflow.changes import Cancelled, Retried, TaskChanges
from bot.airflow.dependencies import Dependencies
from bot.airflow.history import History
from bot.airflow.load import Load
from bot.airflow.xcoms import RunOutputs
from bot.kernel.facts import Fact
from bot.kernel.model.dags import Dag, DagDetails, GraphTask, ImportFailure
from bot.kernel.model.outcomes import Evidence
from bot.kernel.model.runs import CodeVersion, Question, Run, RunRef, Task
from bot.kernel.model.tracking import Snapshot


class Airflow(Protocol):
    name: str
    load: Load
    backfills: Backfills
    run_outputs: RunOutputs
    dependencies: Dependencies
    history: History
    task_changes: TaskChanges

    def version(self) -> tuple[int, ...]:
        """Asked once, and again after an upgrade changes the API under us."""

    def now(self) -> datetime:
        """Airflow's time, from its `Date` headers and never ahead. Only the first call makes a request."""

    def dags(self, only_paused: bool = False) -> list[Dag]:
        """The active DAGs, and those whose file has an import error that the bot's account may read."""

    def dag_count(self) -> int:
        """Takes one request, so it is a cheap way to notice that DAGs were added or removed."""

    def dag(self, dag_id: str) -> Dag: ...

    def details(self, dag_id: str) -> DagDetails: ...

    def likely_source_key(self, dag_id: str) -> str:
        """What `details` will probably give as the key, or "" if that is not known. Asks nothing."""

    def source(self, source_key: str) -> str: ...

    def measure_network(self) -> None:
        """Measures the network's delay, which `load` then leaves out of each request's cost."""

    def graph(self, dag_id: str, with_groups: bool = False) -> list[GraphTask]: ...

    def set_paused(self, dag_id: str, paused: bool) -> Dag: ...

    def variable(self, key: str) -> str | None:
        """None when there is no such Variable."""

    def import_failures(self) -> list[ImportFailure]: ...

    def scheduler_is_alive(self) -> bool: ...

    def full_pools(self) -> Fact[set[str]]: ...

    def trigger(
        self,
        ref: RunRef,
        conf: dict[str, Any],
        note: str,
        logical_date: datetime | None,
        drain: bool,
        interval: tuple[datetime, datetime] | None = None,
    ) -> Run:
        """Create exactly this run, or return it if it exists: safe to repeat after any error or crash.

        With no date it gets Airflow's "now", unique and never ahead. `Conflict` means that another run
        has the chosen date. `drain` (3.4) runs a paused DAG without resuming its schedule. Without an
        `interval`, Airflow infers one that ends at the logical date, where a scheduled run's may start there.
        """

    def run(self, ref: RunRef) -> Run: ...

    def latest_runs(self, dag_id: str, limit: int) -> list[Run]:
        """Newest first."""

    def active_runs(self, dag_id: str = "~") -> list[Run]:
        """Queued and running."""

    def ended_since(self, since: datetime, failed_only: bool = False) -> list[Run]:
        """Runs that ended or were re-marked since then, by Airflow's clock; none is lost between pages."""

    def tasks(self, runs: Sequence[RunRef], states: Collection[str] = ()) -> dict[RunRef, list[Task]]:
        """The tasks of many runs in few requests. Every run is a key; a deleted one has no tasks."""

    def next_retry_at(self, ref: RunRef, task: Task) -> datetime | None:
        """When a task that is up for retry is due; None when that cannot be known."""

    def evidence(self, run: Run, tasks: Sequence[Task]) -> Fact[Evidence]:
        """The facts that explain how this run ended, given all its tasks. A plain ending takes no request."""

    def was_resumed(self, run: Run) -> bool:
        """Whether the run was partly cleared, so that some tasks ended before the run last started."""

    def log_lines(self, ref: RunRef, task: Task) -> Iterator[str]:
        """The last try's log as it streams in, with a structured exception written as a traceback."""

    def published_outputs(self, ref: RunRef) -> Fact[list[Any]]:
        """The values of this run's XComs whose key is `output_url`."""

    def code_version(self, dag_id: str) -> CodeVersion:
        """The code with which this DAG's cleared tasks run."""

    def retry(self, run: Run, seen: Snapshot | None = None) -> Retried:
        """Clear what failed or was cut short, and what depends on it, and queue the run.

        Tasks that have changed since `seen` are left alone, and so is the work after a rejected question.
        `Conflict` says why nothing was cleared.
        """

    def rerun(self, ref: RunRef, code: CodeVersion | None = None) -> None:
        """Clear every task of this finished run, and of no other. `Conflict` if it would never start."""

    def cancel(self, ref: RunRef) -> Cancelled:
        """Mark the run as failed. It goes on until its teardowns have run. `Conflict` if it has ended."""

    def open_questions(self, ref: RunRef | None = None) -> Fact[list[Question]]:
        """Those still waiting, in one run or in all. Empty, with no request, before 3.1."""

    def question(self, ref: RunRef, task: Task) -> Question: ...

    def answer(self, ref: RunRef, task: Task, chosen: Sequence[str], params: dict[str, Any]) -> None:
        """`Conflict` when it has an answer already; `Forbidden` when it is assigned to other accounts."""
