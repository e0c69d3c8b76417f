"""Connections and transactions, alike on SQLite and PostgreSQL.

Only one write transaction runs at a time, so it may read, decide and write without further locks.
Keep it short: it must not span a network call, or open another connection.
"""

import json
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from enum import Enum
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Engine, create_engine, event, exc, make_url

from bot.kernel.errors import Refusal

# A submission waits for this process and then for the database, and Slack allows 3 s in all.
WAIT_SECONDS = 1.2
# Nobody waits for background work, and a write that timed out would make it start again.
BACKGROUND_WAIT_SECONDS = 10
READERS = 19
_PURGE_MILLISECONDS = 50
# Each connection has a cache of its own, and drops it whenever another one writes, so a large one saves
# little. Its pages are freed to whichever thread read them, until every thread holds that much memory.
_CACHE_KIBIBYTES = 256
_WRITERS_LOCK = 0x646167626F74
# On a full disk a small write may still fit, so one that works does not show that there is room again.
FULL_SECONDS = 30
# Called at the start of each write transaction. A worker sets it, and raises there if it has lost its lease.
write_guard: ContextVar[Callable[[Connection], None] | None] = ContextVar("write_guard", default=None)
_is_background = ContextVar("is_background", default=False)


class Fault(Enum):
    """What is wrong with a database that still answers."""

    FULL = "The database cannot be written: its disk is full, failing or read-only."
    DAMAGED = "The database is damaged. Restore a backup."


# By SQLite's primary result code, and by PostgreSQL's SQLSTATE.
_FAULTS: dict[int | str, Fault] = {
    **dict.fromkeys((sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY), Fault.FULL),
    **dict.fromkeys(("53100", "58030", "25006"), Fault.FULL),
    **dict.fromkeys((sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, "XX001", "XX002"), Fault.DAMAGED),
}
_UNREACHABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)


class StoreUnavailable(Refusal):
    def __init__(self, cause: str, fault: Fault | None = None) -> None:
        super().__init__("The bot cannot use its database right now, so nothing was done. Try again shortly.")
        self.cause, self.fault = cause, fault


@contextmanager
def background_writes() -> Iterator[None]:
    """The calling thread's writes let those of people go first, and wait longer before they give up."""
    token = _is_background.set(True)
    try:
        yield
    finally:
        _is_background.reset(token)


class WriteLock:
    """Serves people before background work, and each of the two in the order of arrival.

    SQLite's own wait is a sleep loop, and a plain lock has no order, so either would let a writer starve.
    """

    def __init__(self) -> None:
        self._mutex, self._is_held = threading.Lock(), False
        self._people, self._background = deque[threading.Event](), deque[threading.Event]()

    def acquire(self) -> bool:
        """False if the wait timed out."""
        is_background, granted = _is_background.get(), threading.Event()
        queue = self._background if is_background else self._people
        with self._mutex:
            if not self._is_held:
                self._is_held = True
                return True
            queue.append(granted)
        granted.wait(BACKGROUND_WAIT_SECONDS if is_background else WAIT_SECONDS)
        with self._mutex:
            # The lock may have been handed over just after the timeout.
            if not granted.is_set():
                queue.remove(granted)
            return granted.is_set()

    def release(self) -> None:
        with self._mutex:
            if queue := self._people or self._background:
                queue.popleft().set()
            else:
                self._is_held = False


class Database:
    def __init__(self, address: str) -> None:
        self.url = make_url(address)
        self.is_sqlite = self.url.drivername == "sqlite"
        self._write_lock = WriteLock()
        self._fault_seen_at: dict[Fault, float] = {}
        postgres_options = {
            "connect_timeout": 2,
            "tcp_user_timeout": 5000,
            # A replica that freezes inside a transaction must not keep the writers' lock.
            "options": f"-c lock_timeout={WAIT_SECONDS}s -c idle_in_transaction_session_timeout=10s",
        }
        new_pool = partial(
            create_engine,
            self.url if self.is_sqlite else self.url.set(drivername="postgresql+psycopg"),
            connect_args={"timeout": WAIT_SECONDS, "isolation_level": None}
            if self.is_sqlite
            else postgres_options,
            json_serializer=partial(json.dumps, default=to_jsonable_python),
            hide_parameters=True,
            pool_pre_ping=not self.is_sqlite,
            pool_timeout=WAIT_SECONDS,
        )
        # The writer has a connection of its own. If it waited for a reader's, every other write would too.
        self._readers = new_pool(pool_size=READERS // 2, max_overflow=READERS - READERS // 2)
        self._writer = new_pool(pool_size=1, max_overflow=0)
        if self.is_sqlite:
            for pool in (self._readers, self._writer):
                event.listen(pool, "connect", _configure_sqlite)

    def read(self) -> AbstractContextManager[Connection]:
        return self._connect(self._readers)

    @contextmanager
    def _connect(self, pool: Engine) -> Iterator[Connection]:
        try:
            with pool.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if fault := _FAULTS.get(code):
                self._fault_seen_at[fault] = time.monotonic()
            elif not isinstance(error, _UNREACHABLE):
                raise
            raise StoreUnavailable(str(cause).strip().splitlines()[0], fault) from error

    def set_options(self, **options: Any) -> None:
        """Each later connection has them in `get_execution_options()`."""
        for pool in (self._readers, self._writer):
            pool.update_execution_options(**options)

    @property
    def fault(self) -> Fault | None:
        """What this process has seen. Damage counts until a restart, even if other pages can be read."""
        if Fault.DAMAGED in self._fault_seen_at:
            return Fault.DAMAGED
        is_full = time.monotonic() - self._fault_seen_at.get(Fault.FULL, float("-inf")) < FULL_SECONDS
        return Fault.FULL if is_full else None

    def check_pages(self) -> None:
        """Reads all of SQLite's file, and raises `StoreUnavailable` if a page is damaged."""
        if self.is_sqlite:
            with self.read() as connection:
                result = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
            if result != "ok":
                self._fault_seen_at[Fault.DAMAGED] = time.monotonic()
                raise StoreUnavailable(f"it is damaged ({result.splitlines()[-1]})", Fault.DAMAGED)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        if not self._write_lock.acquire():
            raise StoreUnavailable("another write is taking too long")
        try:
            with self._connect(self._writer) as connection:
                connection.exec_driver_sql(
                    "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
                )
                if guard := write_guard.get():
                    guard(connection)
                yield connection
                connection.commit()
        finally:
            self._write_lock.release()

    def prepare_file(self) -> None:
        if self.is_sqlite:
            # It holds a secret argument for the moment between a submission and its run.
            try:
                os.close(os.open(self.url.database or "", os.O_CREAT, 0o600))
            except OSError as error:
                raise StoreUnavailable(f"{error.filename}: {error.strerror}") from None

    def use_write_ahead_log(self) -> None:
        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def truncate_log(self) -> None:
        """Empty SQLite's log, where a secret would outlive its row.

        A reader such as a backup holds that up, and writers must not wait for it, so this is called often.
        """
        if not self.is_sqlite:
            return
        with self.read() as connection:
            _, logged, copied = connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
            if logged > 0 and logged == copied and self._write_lock.acquire():
                try:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout={_PURGE_MILLISECONDS}")
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
                finally:
                    self._write_lock.release()
                    connection.exec_driver_sql(f"PRAGMA busy_timeout={WAIT_SECONDS * 1000:.0f}")

    def rewrite_file(self) -> None:
        """Leaves nothing of deleted rows in SQLite's free pages. Call it before any other thread writes."""
        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("VACUUM")
            self.truncate_log()

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()


def _configure_sqlite(connection: Any, _record: Any) -> None:
    # A secret argument must not outlive its row.
    connection.execute("PRAGMA secure_delete=ON")
    connection.execute(f"PRAGMA cache_size=-{_CACHE_KIBIBYTES}")
