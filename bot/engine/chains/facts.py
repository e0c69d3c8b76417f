"""Answers the questions of a chain from a live Airflow."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from datetime import datetime
from typing import Any, TypeVar

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import submit
from bot.core import clock
from bot.core.diagnosis.chains.facts import Awaited, Facts, UnreadableError
from bot.core.model.assets import Condition
from bot.core.model.dags import Dag, GraphTask
from bot.core.model.runs import Run, RunRef, Task
from bot.engine.runtime.environment import Environment

Result = TypeVar("Result")

LATEST_RUNS = 10


class LiveFacts(Facts):
    """Asks each question once, so chains that are traced together share the readings of their root.

    With `prefetches`, for a person who waits, what each step is likely to need is asked for at once.
    """

    def __init__(self, env: Environment, prefetches: bool = False) -> None:
        self.env, self.asked_at = env, clock.now()
        self._api, self._answers = env.api, dict[Hashable, Any]()
        self._prefetches, self._prefetched = prefetches, dict[Hashable, Future[Any]]()

    def _prefetch(self, read: Callable[[str], object], dag_id: str) -> None:
        key = (read, (dag_id,))
        if self._prefetches and key not in self._answers and key not in self._prefetched:
            self._prefetched[key] = submit(read, dag_id)

    def _ask(self, read: Callable[..., Result], *arguments: Hashable) -> Result | None:
        if (key := (read, arguments)) not in self._answers:
            try:
                early = self._prefetched.pop(key, None)
                self._answers[key] = early.result() if early else read(*arguments)
            except NotFound:
                self._answers[key] = None
            except Forbidden as error:
                raise UnreadableError from error
        answer: Result | None = self._answers[key]
        return answer

    def dag(self, dag_id: str) -> Dag | None:
        return self._ask(self.env.catalog.fetch, dag_id)

    def run(self, dag_id: str, run_id: str) -> Run | None:
        return self._ask(self._api.run, RunRef(self.env.name, dag_id, run_id))

    def _remember(self, runs: Sequence[Run]) -> None:
        for run in runs:
            self._answers.setdefault((self._api.run, (run.ref,)), run)

    def run_for(self, dag_id: str, logical_date: datetime) -> Run | None:
        run = self._ask(self._api.dependencies.run_for, dag_id, logical_date)
        self._remember([run] if run else [])
        return run

    def latest_runs(self, dag_id: str) -> Sequence[Run]:
        self._prefetch(self.env.catalog.fetch, dag_id)
        if (known := self.env.catalog.known(dag_id)) and known.is_started_by_assets:
            self._prefetch(self._api.dependencies.condition, dag_id)
        self._remember(runs := self._ask(self._api.latest_runs, dag_id, LATEST_RUNS) or ())
        return runs

    def tasks(self, ref: RunRef) -> Sequence[Task]:
        # The details say what must be kept out of a failed task's cause.
        for read in (self.env.catalog.fetch, self.env.catalog.details, self._api.graph):
            self._prefetch(read, ref.dag_id)
        return (self._ask(self._api.tasks, (ref,)) or {}).get(ref, ())

    def graph(self, dag_id: str) -> Sequence[GraphTask]:
        return self._ask(self._api.graph, dag_id) or ()

    def awaited(self, ref: RunRef, task: Task) -> Awaited:
        return self._ask(self._api.dependencies.awaited, ref, task) or Awaited()

    def condition(self, dag_id: str) -> Condition | None:
        dag = self.dag(dag_id)
        return (
            self._ask(self._api.dependencies.condition, dag_id) if dag and dag.is_started_by_assets else None
        )

    def consumers(self, dag_id: str) -> Sequence[str]:
        if not any(dag.is_started_by_assets for dag in self.env.catalog.snapshot()):
            return ()
        return self._ask(self._api.dependencies.consumers, dag_id) or ()

    def waiting_runs(self, dag_id: str) -> Sequence[RunRef]:
        waiting = self._ask(self._api.dependencies.waiting_tasks) or ()
        return sorted({ref for ref, task in waiting if task.dependency and task.dependency.dag_id == dag_id})
