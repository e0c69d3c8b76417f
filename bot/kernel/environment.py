"""One Airflow: its DAGs in memory, and the way in which a command or a click waits for it."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from concurrent import futures
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import PurePath
from typing import Any, Generic, TypeVar

from cachetools import TTLCache, cached
from sqlalchemy import Connection

from bot.airflow.errors import NotFound, Unavailable
from bot.airflow.interface import Airflow
from bot.airflow.links import Links
from bot.airflow.load import Priority, current_priority, priority
from bot.kernel import clock
from bot.kernel.database import environments
from bot.kernel.database.connection import Database, StoreUnavailable
from bot.kernel.model import runs
from bot.kernel.model.dags import Dag, DagDetails
from bot.kernel.model.runs import Link, RunRef
from bot.kernel.text import simplify

IN_USE_SECONDS = 300
USUAL_SECONDS = 600
Result = TypeVar("Result")
# What a command may spend on Airflow, out of Slack's three seconds.
TIMEOUT_SECONDS = 1.8
# People who ask the same within this time share one request.
SHARING_SECONDS = 0.25


class DagCache:
    def __init__(self, api: Airflow, db: Database) -> None:
        self._api, self._db = api, db
        self._dags: dict[str, Dag] = {}
        self._simplified: dict[str, str] = {}
        self._remembered_at: dict[str, float] = {}
        self._details: TTLCache[str, DagDetails] = TTLCache(200, 60)
        self._titles: dict[str, dict[str, str]] = {}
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

    def fetched_at(self, dag_id: str) -> datetime | None:
        """When this DAG was last read by itself, if that was after the whole list was read."""
        at = self._remembered_at.get(dag_id)
        return None if at is None else clock.after(at - time.monotonic())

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
            if titles := {param.name: param.title for param in details.params if param.title}:
                self.save_titles(dag_id, titles, keeps_others=True)
        return details

    def save_titles(self, dag_id: str, titles: dict[str, str], keeps_others: bool = False) -> None:
        """Stored, as a message is drawn without asking Airflow. Only a form knows all of a DAG's titles."""
        with suppress(StoreUnavailable):
            with self._db.read() as db:
                stored = environments.load_titles(db, self._api.name, dag_id)
            titles = self._titles[dag_id] = (
                self._titles.get(dag_id, stored) if keeps_others else {}
            ) | titles
            if titles != stored:
                with self._db.write() as db:
                    environments.save_titles(db, self._api.name, dag_id, titles)

    def titles(self, db: Connection, dag_id: str) -> dict[str, str]:
        """A new DAG has no stored row until the list of DAGs is next read, so memory is asked first."""
        known = self._titles.get(dag_id)
        return environments.load_titles(db, self._api.name, dag_id) if known is None else known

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


class Deadline:
    def __init__(self, seconds: float = TIMEOUT_SECONDS) -> None:
        self._at = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0, self._at - time.monotonic())


class Answer(Generic[Result]):
    def __init__(self, future: Future[Result]) -> None:
        self._future = future

    def has_come(self, seconds: float = 0) -> bool:
        """Waits up to this long. Unlike `wait`, it leaves a late call queued."""
        return not futures.wait([self._future], seconds).not_done

    def wait(self, seconds: float = TIMEOUT_SECONDS) -> Result:
        """Raises `Unavailable` when it is late. A call that has begun still runs to its end."""
        try:
            return self._future.result(seconds)
        except (TimeoutError, CancelledError):
            self._future.cancel()
            raise Unavailable("Airflow is slow to answer. Try again in a moment.") from None


class Environment:
    """It has threads of its own, so that a slow Airflow cannot hold up another."""

    def __init__(self, api: Airflow, ui_url: str, db: Database) -> None:
        self.name, self.api = api.name, api
        self.catalog = DagCache(api, db)
        # When this process last read each DAG's latest runs.
        self.history_read_at: dict[str, datetime] = {}
        self._for_people = ThreadPoolExecutor(64, f"airflow-{api.name}")
        # Background requests may have to wait, and must not take the threads that people need.
        self._for_background = ThreadPoolExecutor(8, f"airflow-{api.name}-background")
        self._recent: TTLCache[Hashable, Future[Any]] = TTLCache(1000, SHARING_SECONDS)
        self._lock = threading.Lock()
        self._ui_url, self._db = ui_url, db
        with db.read() as connection:
            self._major = environments.state(connection, api.name).major

    def ask(
        self, read: Callable[..., Result], *arguments: Hashable, level: Priority | None = None
    ) -> Answer[Result]:
        """Starts `read(*arguments)`, by default with the caller's priority, so a job stays behind people.

        A lower `level` is for what the person's answer can do without.
        """
        # The caller may hold a background thread itself, and must not wait for another.
        pool = self._for_people if level in (None, Priority.PERSON) else self._for_background
        level = level or current_priority()
        with self._lock:
            future = self._recent.get((read, arguments, level))
            if future is None or future.done():
                future = self._recent[read, arguments, level] = pool.submit(priority(level)(read), *arguments)
        return Answer(future)

    def after_answering(self, job: Callable[[], None]) -> None:
        """Runs a job that sends the rest of a person's answer."""
        self._for_background.submit(priority(Priority.HIGH)(job))

    @property
    def ui(self) -> Links | None:
        """None until Airflow has answered once."""
        return Links(self._ui_url, self._major) if self._major else None

    def run_link(self, ref: RunRef) -> Link | None:
        return Link(ui.run_label, ui.run(ref)) if (ui := self.ui) else None

    def learn_version(self) -> None:
        """Kept in the store, so that a card has its links while Airflow is down."""
        if (major := self.api.version()[0]) != self._major:
            self._major = major
            with self._db.write() as db:
                environments.set_major_version(db, self.name, major)
