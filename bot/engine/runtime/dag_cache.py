"""One Airflow's DAGs: in memory for search, and in the store for restarts and other replicas."""

import threading
import time
from datetime import datetime
from pathlib import PurePath

from cachetools import TTLCache, cached
from sqlalchemy import Connection

from bot.airflow.errors import NotFound
from bot.airflow.interface import Airflow
from bot.core import clock
from bot.core.model.dags import Dag, DagDetails
from bot.core.runs import history
from bot.core.text.search import simplify
from bot.engine.runtime.pacing import CATALOG_SHARE, Allowance
from bot.store import alerts, environments
from bot.store.database import Database

IN_USE_SECONDS = 300
BUSY_INTERVAL = 10
IDLE_INTERVAL = 900
USUAL_SECONDS = 600
ONE_PAGE = 100
_CHUNK = 500


class Catalog:
    def __init__(self, api: Airflow, db: Database, allowance: Allowance) -> None:
        self._api, self._db, self._allowance = api, db, allowance
        self._dags: dict[str, Dag] = {}
        self._simplified: dict[str, str] = {}
        self._details: TTLCache[str, DagDetails] = TTLCache(200, 60)
        self._lock = threading.Lock()
        self.usual_seconds = cached(TTLCache(5000, USUAL_SECONDS), lock=threading.Lock())(self._read_usual)
        self._read_at: datetime | None = None
        self._used_at = time.monotonic()
        self._count = 0
        self.is_loaded = threading.Event()

    def __len__(self) -> int:
        return len(self._dags)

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
        """Those that have gone too. A file that never loaded stands for a DAG of its own name."""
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
        if self.known(dag.dag_id) != dag:
            with self._lock:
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
        return history.usual_seconds(self._api.latest_runs(dag_id, history.DEPTH))

    def sync(self) -> None:
        """Take over what another replica has read, or read Airflow's list when it is due."""
        with self._db.read() as db:
            state = environments.state(db, self._api.name)
            if state.dags_read_at != self._read_at:
                self._replace(environments.load_dags(db, self._api.name), state.dags_read_at)
            wanted = time.monotonic() - self._used_at < IN_USE_SECONDS or alerts.is_watched(
                db, self._api.name
            )
        interval = max(BUSY_INTERVAL if wanted else IDLE_INTERVAL, state.dags_read_seconds / CATALOG_SHARE)
        if state.dags_read_at is None or clock.since(state.dags_read_at) >= interval:
            self._read_airflow()
        elif wanted and self._allowance.is_due(BUSY_INTERVAL):
            with self._allowance.charging():
                self._look_for_new_dags()

    def _look_for_new_dags(self) -> None:
        # A list of one page costs no more than its count.
        count = self._api.dag_count() if self._count > ONE_PAGE else None
        if count != self._count:
            self._read_airflow()
            # Airflow 3's count leaves out the DAGs of broken files.
            self._count = count or self._count

    def _read_airflow(self) -> None:
        spent = self._api.meter.spent()
        with self._api.meter.in_background():
            dags = self._api.dags()
        spent = self._api.meter.spent() - spent
        with self._db.read() as db:
            stored = set(environments.load_dags(db, self._api.name))
        changed = [dag for dag in dags if dag not in stored]
        for start in range(0, len(changed), _CHUNK):
            with self._db.write() as db:
                environments.save_dags(db, self._api.name, changed[start : start + _CHUNK])
        read_at = clock.now()
        with self._db.write() as db:
            environments.mark_dags_gone(
                db, self._api.name, {dag.dag_id for dag in stored} - {dag.dag_id for dag in dags}
            )
            environments.update(db, self._api.name, dags_read_at=read_at, dags_read_seconds=spent)
        self._replace(dags, read_at)
        self._allowance.timer.fires(0)

    def _replace(self, dags: list[Dag], read_at: datetime | None) -> None:
        with self._lock:
            self._dags = {dag.dag_id: dag for dag in sorted(dags, key=lambda dag: dag.dag_id.lower())}
            self._simplified = {dag_id: self.simplified(dag_id) for dag_id in self._dags}
        self._read_at, self._count = read_at, len(dags)
        self.is_loaded.set()
