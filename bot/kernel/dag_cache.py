"""One Airflow's DAGs in memory, so that a search or a check of rights asks nobody."""

import math
import threading
import time
from pathlib import PurePath

from cachetools import TTLCache, cached
from sqlalchemy import Connection

from bot.airflow.errors import NotFound
from bot.airflow.interface import Airflow
from bot.kernel.database import environments
from bot.kernel.database.connection import Database
from bot.kernel.model import runs
from bot.kernel.model.dags import Dag, DagDetails
from bot.kernel.text import simplify

IN_USE_SECONDS = 300
USUAL_SECONDS = 600


class DagCache:
    def __init__(self, api: Airflow, db: Database) -> None:
        self._api, self._db = api, db
        self._dags: dict[str, Dag] = {}
        self._simplified: dict[str, str] = {}
        self._remembered_at: dict[str, float] = {}
        self._details: TTLCache[str, DagDetails] = TTLCache(200, 60)
        self._lock = threading.Lock()
        self.usual_seconds = cached(TTLCache(5000, USUAL_SECONDS), lock=threading.Lock())(self._read_usual)
        self._used_at = time.monotonic()
        self.is_loaded = threading.Event()

    @property
    def is_in_use(self) -> bool:
        return time.monotonic() - self._used_at < IN_USE_SECONDS

    def all(self) -> list[Dag]:
        """Never asks Airflow. Being used keeps the list fresh."""
        self.keep_fresh()
        return self.snapshot()

    def keep_fresh(self) -> None:
        self._used_at = time.monotonic()

    def snapshot(self) -> list[Dag]:
        """For background jobs, whose reading is no sign that people need a fresh list."""
        return list(self._dags.values())

    def in_file(self, db: Connection, file: str) -> list[Dag]:
        """Also DAGs that Airflow no longer lists. A file that never loaded counts as a DAG of its name."""
        found = [dag for dag in self._dags.values() if dag.file == file]
        found = found or [
            dag for dag in environments.load_dags(db, self._api.name, gone=True) if dag.file == file
        ]
        return found or [Dag(self._api.name, PurePath(file).stem)]

    def simplified(self, dag_id: str) -> str:
        return self._simplified.get(dag_id) or simplify(dag_id)

    def known(self, dag_id: str) -> Dag | None:
        return self._dags.get(dag_id)

    def get(self, dag_id: str) -> Dag:
        """For a DAG that once existed; one that Airflow has forgotten has only its name."""
        if dag := self.known(dag_id):
            return dag
        with self._db.read() as db:
            if dag := environments.load_dag(db, self._api.name, dag_id):
                return dag
        try:
            return self.fetch(dag_id)
        except NotFound:
            return Dag(self._api.name, dag_id)

    def fetch(self, dag_id: str) -> Dag:
        return self.remember(self._api.dag(dag_id))

    def remember(self, dag: Dag) -> Dag:
        with self._lock:
            self._remembered_at[dag.dag_id] = time.monotonic()
            if self.known(dag.dag_id) != dag:
                self._dags = self._dags | {dag.dag_id: dag}
        return dag

    def details(self, dag_id: str) -> DagDetails:
        """Up to a minute old: good for links and explanations, not for a form."""
        with self._lock:
            details = self._details.get(dag_id)
        if details is None:
            details = self._api.details(dag_id)
            with self._lock:
                self._details[dag_id] = details
        return details

    def _read_usual(self, dag_id: str) -> float | None:
        latest = self._api.latest_runs(dag_id, runs.HISTORY_DEPTH)
        return runs.usual_seconds_in_airflow(latest, self._api.was_resumed)

    def replace(self, dags: list[Dag], asked_at: float = math.inf) -> None:
        """A long list takes minutes to read, so what was learned of a DAG since `asked_at` stays."""
        with self._lock:
            newer = [self._dags[dag_id] for dag_id, at in self._remembered_at.items() if at > asked_at]
            self._remembered_at.clear()
            self._dags = {
                dag.dag_id: dag for dag in sorted([*dags, *newer], key=lambda dag: dag.dag_id.lower())
            }
            self._simplified = {dag_id: self.simplified(dag_id) for dag_id in self._dags}
        self.is_loaded.set()
