"""One Airflow, and the one way in which a person's command or click waits for it."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from datetime import datetime
from typing import Any, Generic, TypeVar

from cachetools import TTLCache

from bot.airflow.errors import Unavailable
from bot.airflow.interface import Airflow
from bot.airflow.links import Links
from bot.airflow.load import Priority, priority
from bot.kernel.dag_cache import DagCache
from bot.kernel.database import environments
from bot.kernel.database.connection import Database
from bot.kernel.model.runs import Link, RunRef

Result = TypeVar("Result")

# What a command may spend on Airflow, out of Slack's three seconds.
TIMEOUT_SECONDS = 1.8
# People who ask the same within this time share one request.
SHARING_SECONDS = 0.25


class Deadline:
    def __init__(self, seconds: float = TIMEOUT_SECONDS) -> None:
        self._at = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0, self._at - time.monotonic())


class Answer(Generic[Result]):
    def __init__(self, future: Future[Result]) -> None:
        self._future = future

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
        self, read: Callable[..., Result], *arguments: Hashable, level: Priority = Priority.PERSON
    ) -> Answer[Result]:
        """Starts `read(*arguments)`. A lower `level` is for what the person's answer can do without."""
        pool = self._for_people if level is Priority.PERSON else self._for_background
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
