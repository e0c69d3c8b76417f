"""A DAG's unfinished runs, among which a submission may have a twin."""

from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.core.model.dags import Dag
from bot.core.model.runs import UNSTARTED, Run
from bot.core.model.tracking import TrackedRun
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline
from bot.store import runs

# From here on Airflow would answer in several pages, which takes longer than a submission may.
MANY_RUNS = 100


class ActiveRuns:
    """Asks at once, so that the answer comes while the form is being checked."""

    def __init__(self, engine: Engine, dag: Dag) -> None:
        env = engine.environment(dag.airflow)
        with engine.db.read() as db:
            self._stored = runs.unfinished(db, dag.ref)
        self._listing = env.ask(env.api.active_runs, dag.dag_id) if len(self._stored) < MANY_RUNS else None

    def read(self, deadline: Deadline) -> tuple[list[Run | TrackedRun], bool]:
        """With whether Airflow listed them in time. The store also has requests that Airflow has not seen."""
        with suppress(AirflowError):
            if self._listing:
                unstarted = (run for run in self._stored if run.state in UNSTARTED)
                return [*self._listing.wait(deadline.left), *unstarted], True
        return list(self._stored), False
