"""A DAG's unfinished runs, among which a submission may have a twin."""

from concurrent.futures import Future
from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.core.model.dags import Dag, DagDetails
from bot.core.model.runs import UNSTARTED, Run
from bot.core.model.tracking import TrackedRun
from bot.engine.forms.declarations import Asking
from bot.engine.runtime.engine import Engine
from bot.store import runs

# From here on Airflow would answer in several pages, so the store is trusted instead.
MANY_RUNS = 100


class ActiveRuns:
    """A quick list is asked for at once, beside the form's other checks; a slow one only if it is needed."""

    def __init__(self, engine: Engine, asking: Asking, dag: Dag) -> None:
        self._asking, self._dag_id = asking, dag.dag_id
        with engine.db.read() as db:
            self._stored = runs.unfinished(db, dag.ref)
        self._listing = None if asking.env.lists_are_slow else self._ask()

    def read(self, details: DagDetails | None) -> list[Run | TrackedRun]:
        """Airflow's word where it comes in time; the store also has requests that Airflow has not seen."""
        listing = self._listing or (self._ask() if details and not self._are_all_stored(details) else None)
        with suppress(AirflowError):
            if listing:
                return [*self._asking.result(listing), *(r for r in self._stored if r.state in UNSTARTED)]
        return list(self._stored)

    def _ask(self) -> Future[list[Run]] | None:
        if len(self._stored) >= MANY_RUNS:
            return None
        return self._asking.env.start_if_quiet(self._asking.env.api.active_runs, self._dag_id)

    def _are_all_stored(self, details: DagDetails) -> bool:
        """Airflow counts only the running ones, so this holds only where no run has to stay queued."""
        running, dag = details.running_runs, details.dag
        if running is None or dag.is_paused or (dag.max_active_runs and running >= dag.max_active_runs):
            return False
        return running <= len(self._stored) and all(run.conf is not None for run in self._stored)
