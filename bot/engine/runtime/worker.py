"""Works through one table of due rows, each under a lease."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps

import structlog
from sqlalchemy import Connection, Table

from bot.airflow.errors import AirflowError
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.fencing import LeaseLost
from bot.slack.gateway import SlackBusy, SlackError
from bot.store import leases
from bot.store.database import StoreUnavailable
from bot.store.records import MissingRow

log = structlog.get_logger()
# Given the rows already in hand, the rows to take next.
Pick = Callable[[Connection, Collection[int]], Sequence[int]]
# Records that a row is given up, in the transaction that takes it off the queue.
Abandon = Callable[[Connection, int], None]
STORE_PAUSE_SECONDS = 0.5
# Slack or Airflow may be away for a weekend: this many tries take three days.
MOST_ATTEMPTS = 3 * 24 * 3600 // leases.LONGEST_BACKOFF
# A fault of the bot's own rarely mends itself: this many tries take about a minute and a half.
MOST_FAULTS = 10
# Of one core.
PACED_SHARE = 0.02
LONGEST_PACED_SECONDS = 60


class Timer:
    """When something was last done."""

    def __init__(self) -> None:
        self._last = float("-inf")

    def has_passed(self, interval: float) -> bool:
        return time.monotonic() - self._last >= interval

    def fires(self, interval: float) -> bool:
        """True, and then restarted, once the interval has passed."""
        if is_due := self.has_passed(interval):
            self.restart()
        return is_due

    def restart(self) -> None:
        self._last = time.monotonic()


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


class Worker:
    """`work` releases the lease in the transaction that records its result.

    If it raises, the row waits and is tried again, but not for ever.
    """

    def __init__(
        self,
        engine: Engine,
        table: Table,
        threads: int,
        pick: Pick,
        work: Callable[[int], None],
        abandon: Abandon | None = None,
    ) -> None:
        self._engine, self.table, self._threads = engine, table, threads
        self._pick, self._work, self._abandon = pick, work, abandon
        self._faults: Counter[int] = Counter()
        self._pool = ThreadPoolExecutor(threads, table.name)
        self.in_hand: set[int] = set()

    def poll(self, db: Connection) -> None:
        in_hand = self.in_hand.copy()
        if room := self._threads - len(in_hand):
            for pk in [pk for pk in self._pick(db, in_hand) if pk not in in_hand][:room]:
                self.in_hand.add(pk)
                self._pool.submit(self._run, pk)

    def renew(self, db: Connection) -> None:
        if in_hand := self.in_hand.copy():
            leases.renew(db, self.table, in_hand)

    def _run(self, pk: int) -> None:
        structlog.contextvars.clear_contextvars()
        try:
            with self._engine.db.write() as db:
                is_ours = leases.claim(db, self.table, pk)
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
            is_hopeless = isinstance(error, MissingRow) or self._faults[pk] >= MOST_FAULTS
            if not is_hopeless and leases.attempts(db, self.table, pk) < MOST_ATTEMPTS:
                leases.postpone(db, self.table, pk, error.seconds if isinstance(error, SlackBusy) else None)
                return
        self._faults.pop(pk, None)
        log.warning("given up", table=self.table.name, row=pk)
        try:
            with self._engine.db.write() as db:
                if self._abandon:
                    self._abandon(db, pk)
                leases.abandon(db, self.table, pk)
        except StoreUnavailable:
            raise
        except Exception as fault:
            # What broke the work may break the telling of it too.
            report(fault, table=self.table.name, row=pk)
            with self._engine.db.write() as db:
                leases.abandon(db, self.table, pk)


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
