"""Works through one table of due rows, each under a lease."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps

import structlog
from sqlalchemy import Connection, Table

from bot.airflow.errors import AirflowError
from bot.kernel.clock import Timer
from bot.kernel.database import tables
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.database.records import MissingRow
from bot.kernel.engine import Engine
from bot.kernel.jobs import leases
from bot.kernel.jobs.fencing import LeaseLost
from bot.kernel.outbox import store as outbox
from bot.slack.gateway import SlackBusy, SlackError

log = structlog.get_logger()
# Given the rows already in hand, the rows to take next.
Pick = Callable[[Connection, Collection[int]], Sequence[int]]
STORE_PAUSE_SECONDS = 0.5
# Slack or Airflow may be away for a weekend.
GIVE_UP_SECONDS = 3 * 24 * 3600
MAX_ATTEMPTS = GIVE_UP_SECONDS // leases.LONGEST_BACKOFF
# A fault of the bot's own rarely mends itself: this many tries take about a minute and a half.
MAX_FAULTS = 10
# Of one core.
PACED_SHARE = 0.02
LONGEST_PACED_SECONDS = 60


def paced(job: Callable[[], None], cpu_clock: Callable[[], float] = time.thread_time) -> Callable[[], None]:
    """For a check whose cost grows with the DAGs and subscriptions: after a costly round it skips some."""
    timer, pause = Timer(), 0.0

    @wraps(getattr(job, "func", job))
    def run() -> None:
        nonlocal pause
        if timer.fires(pause):
            before = cpu_clock()
            job()
            pause = min(LONGEST_PACED_SECONDS, (cpu_clock() - before) / PACED_SHARE)

    return run


class Worker(ABC):
    """Claims rows and works on them. A row whose work raises waits and is tried again, but not for ever."""

    def __init__(self, engine: Engine, table: Table, threads: int) -> None:
        self._engine, self.table, self._threads = engine, table, threads
        self._faults: Counter[int] = Counter()
        self._pool = ThreadPoolExecutor(threads, table.name)
        self.in_hand: set[int] = set()

    @abstractmethod
    def _pick(self, db: Connection, in_hand: set[int]) -> Sequence[int]:
        """The rows to take next. Those already in hand may be among them."""

    def _claim(self, db: Connection, pk: int) -> bool:
        return leases.claim(db, self.table, pk)

    @abstractmethod
    def _work(self, pk: int) -> None:
        """Does the work, and releases the lease."""

    @abstractmethod
    def _retry(self, db: Connection, pk: int, error: Exception, is_hopeless: bool) -> bool:
        """Postpones the row after an error, or returns False to have it given up."""

    @abstractmethod
    def _abandon(self, db: Connection, pk: int) -> None:
        """Records that the row is given up, in the transaction that takes it off the queue."""

    @abstractmethod
    def _dequeue(self, db: Connection, pk: int) -> None:
        """Takes a row that is given up off the queue."""

    def take(self, db: Connection) -> list[int]:
        """Takes as many due rows in hand as there is room for. Pass each to `submit` or `run`."""
        in_hand = self.in_hand.copy()
        if not (room := self._threads - len(in_hand)):
            return []
        taken = [pk for pk in self._pick(db, in_hand) if pk not in in_hand][:room]
        self.in_hand.update(taken)
        return taken

    def submit(self, pk: int) -> None:
        self._pool.submit(self.run, pk)

    def renew(self, db: Connection) -> None:
        if in_hand := self.in_hand.copy():
            leases.renew(db, self.table, in_hand)

    def run(self, pk: int) -> None:
        structlog.contextvars.clear_contextvars()
        try:
            with self._engine.db.write() as db:
                is_ours = self._claim(db, pk)
            if is_ours:
                self._work(pk)
                self._faults.pop(pk, None)
        except LeaseLost:
            log.warning("lease lost, so the work is left to its next worker", table=self.table.name, row=pk)
        except Exception as error:
            report(error, table=self.table.name, row=pk)
            if isinstance(error, StoreUnavailable):
                time.sleep(STORE_PAUSE_SECONDS)
            # If this fails too, the lease runs out.
            with suppress(StoreUnavailable):
                self._after_failure(pk, error)
        finally:
            self.in_hand.discard(pk)
            self._engine.work_added.set()

    def _after_failure(self, pk: int, error: Exception) -> None:
        if not isinstance(error, StoreUnavailable | AirflowError | SlackError):
            self._faults[pk] += 1
        with self._engine.db.write() as db:
            if not leases.is_ours(db, self.table, pk):
                return
            is_hopeless = isinstance(error, MissingRow) or self._faults[pk] >= MAX_FAULTS
            if self._retry(db, pk, error, is_hopeless):
                return
        self._give_up(pk)

    def _give_up(self, pk: int) -> None:
        self._faults.pop(pk, None)
        log.warning("given up", table=self.table.name, row=pk)
        try:
            with self._engine.db.write() as db:
                self._abandon(db, pk)
                self._dequeue(db, pk)
        except (StoreUnavailable, LeaseLost):
            raise
        except Exception as fault:
            # What broke the work may break the telling of it too.
            report(fault, table=self.table.name, row=pk)
            with self._engine.db.write() as db:
                self._dequeue(db, pk)


class OutboxWorker(Worker):
    """`deliver` releases the message's lease in the transaction that records the result."""

    def __init__(self, engine: Engine, threads: int, pick: Pick, deliver: Callable[[int], None]) -> None:
        super().__init__(engine, tables.messages, threads)
        self._pick_messages, self._deliver = pick, deliver

    def _pick(self, db: Connection, in_hand: set[int]) -> Sequence[int]:
        return self._pick_messages(db, in_hand)

    def _work(self, pk: int) -> None:
        self._deliver(pk)

    def _retry(self, db: Connection, pk: int, error: Exception, is_hopeless: bool) -> bool:
        if is_hopeless or leases.attempts(db, self.table, pk) >= MAX_ATTEMPTS:
            return False
        leases.postpone(db, self.table, pk, requested_delay(error))
        return True

    def _abandon(self, db: Connection, pk: int) -> None:
        outbox.abandon(db, pk)

    def _dequeue(self, db: Connection, pk: int) -> None:
        leases.abandon(db, self.table, pk)


def requested_delay(error: Exception) -> float | None:
    return error.seconds if isinstance(error, SlackBusy) else None


def report(error: Exception, **context: object) -> None:
    """Trouble outside the bot is one line; a fault of its own has a traceback."""
    if isinstance(error, StoreUnavailable):
        log.warning("database unavailable", cause=error.cause, **context)
    elif isinstance(error, AirflowError | SlackError):
        log.warning(
            "will try again",
            service="slack" if isinstance(error, SlackError) else "airflow",
            cause=str(error),
            **context,
        )
    elif isinstance(error, MissingRow):
        log.warning("a row is gone", cause=str(error), **context)
    else:
        log.error("unexpected error", exc_info=error, **context)
