"""What the use cases work with."""

import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.airflow.errors import Unavailable
from bot.airflow.interface import Airflow
from bot.airflow.links import Links
from bot.core.errors import Refusal
from bot.core.model.dags import Dag, DagRef
from bot.core.model.runs import RunRef
from bot.core.runs.outputs import Link
from bot.engine.runtime.dag_cache import Catalog
from bot.engine.runtime.pacing import allowances
from bot.settings.load import Settings
from bot.slack.directory import Directory
from bot.slack.gateway import Gateway
from bot.store import environments
from bot.store.database import Database

Result = TypeVar("Result")

# What a command may spend on Airflow, out of Slack's three seconds.
PATIENCE_SECONDS = 1.8
# An answer to a question that was sent this long ago still counts as current.
JOIN_SECONDS = 0.25


class Environment:
    """One Airflow. It has threads of its own, so that it cannot slow another."""

    def __init__(self, api: Airflow, ui_url: str, db: Database) -> None:
        self.name, self.api = api.name, api
        self.allowances = allowances(api.meter)
        self.catalog = Catalog(api, db, self.allowances["new DAGs"])
        self.pool = ThreadPoolExecutor(64, f"airflow-{api.name}")
        # When this process last read each DAG's latest runs.
        self.histories: dict[str, datetime] = {}
        self._under_way: TTLCache[Hashable, Future[Any]] = TTLCache(1000, JOIN_SECONDS)
        self._lock, self._optional = threading.RLock(), set[Future[Any]]()
        self._ui_url, self._db = ui_url, db
        with db.read() as connection:
            self._major = environments.state(connection, api.name).major

    @property
    def ui(self) -> Links | None:
        """None until Airflow has answered once."""
        return Links(self._ui_url, self._major) if self._major else None

    @property
    def lists_are_slow(self) -> bool:
        return self.api.lists_are_slow(len(self.catalog))

    def run_link(self, ref: RunRef) -> Link | None:
        return Link(ui.run_label, ui.run(ref)) if (ui := self.ui) else None

    def learn_version(self) -> None:
        """Kept in the store, so that a card has its links while Airflow is down."""
        if (major := self.api.version()[0]) != self._major:
            self._major = major
            with self._db.write() as db:
                environments.update(db, self.name, major=major)

    def start(self, ask: Callable[..., Result], *arguments: Hashable) -> Future[Result]:
        """People who ask the same at the same moment share one request."""
        with self._lock:
            future = self._under_way.get((ask, arguments))
            if future is None or future.done():
                future = self._under_way[ask, arguments] = self.pool.submit(ask, *arguments)
            return future

    def start_if_quiet(self, ask: Callable[..., Result], *arguments: Hashable) -> Future[Result] | None:
        """For a reading that an answer can do without: None while two others are on, so that none pile up."""
        with self._lock:
            self._optional = {future for future in self._optional if not future.done()}
            if len(self._optional) >= 2 and self._under_way.get((ask, arguments)) not in self._optional:
                return None
            self._optional.add(future := self.start(ask, *arguments))
            return future

    def if_quiet(self, seconds: float, ask: Callable[..., Result], *arguments: Hashable) -> Result | None:
        with suppress(Unavailable):
            if future := self.start_if_quiet(ask, *arguments):
                return self.result(future, seconds)
        return None

    def result(self, future: Future[Result], seconds: float = PATIENCE_SECONDS) -> Result:
        try:
            return future.result(seconds)
        except (TimeoutError, CancelledError):
            future.cancel()
            raise Unavailable("Airflow is slow to answer. Try again in a moment.") from None

    def in_time(self, ask: Callable[[], Result], seconds: float = PATIENCE_SECONDS) -> Result:
        return self.result(self.pool.submit(ask), seconds)


class Engine:
    def __init__(self, settings: Settings, db: Database, slack: Gateway, airflows: list[Airflow]) -> None:
        self.settings, self.db, self.slack = settings, db, slack
        self.directory = Directory(slack, settings.policy.groups)
        with db.write() as connection:
            environments.register(connection, settings.airflows)
        ui_urls = {name: airflow.public_url or airflow.url for name, airflow in settings.airflows.items()}
        self.environments = {api.name: Environment(api, ui_urls[api.name], db) for api in airflows}
        self.work_added = threading.Event()

    def environment(self, airflow: str) -> Environment:
        if airflow not in self.environments:
            raise Refusal(f"The bot is no longer connected to the Airflow “{airflow}”.")
        return self.environments[airflow]

    def env_label(self, airflow: str) -> str:
        """The environment's name to show; with a single Airflow, people never meet one."""
        return airflow if len(self.environments) > 1 else ""

    def known_dag(self, ref: DagRef) -> Dag | None:
        """Never asks Airflow."""
        return (
            self.environments[ref.airflow].catalog.known(ref.dag_id)
            if ref.airflow in self.environments
            else None
        )

    def dag(self, ref: DagRef, seconds: float = PATIENCE_SECONDS) -> Dag:
        env = self.environment(ref.airflow)
        return env.catalog.known(ref.dag_id) or env.in_time(lambda: env.catalog.get(ref.dag_id), seconds)

    @contextmanager
    def adding_work(self) -> Iterator[Connection]:
        """A transaction after which the workers look for rows at once."""
        with self.db.write() as db:
            yield db
        self.work_added.set()
