"""The bot's load on an Airflow: shares of one API worker's time, which add up to less than a tenth."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from bot.airflow.meter import Meter


class Share(NamedTuple):
    fraction: float
    # Unused time is kept for this many seconds, so that a burst or one slow answer does not stall a job.
    savings: float
    # A job waits no longer than this after any one round, however slow that was.
    longest_wait: float
    # A job that repeats takes no more than this, whatever it has saved or could borrow.
    briskest: float = 0.01


# The feed of endings needs all of this only with thousands of DAGs. What it leaves, the other jobs borrow.
FEED_SHARE = Share(0.074, 80, 10, briskest=0.074)
SHARES = {
    "young": Share(0.005, 2000, 10),
    "sweep": Share(0.004, 600, 600),
    "progress": Share(0.004, 1500, 40),
    "inspect": Share(0.004, 2400, 30),
    "questions": Share(0.001, 3600, 45),
    "conditions": Share(0.001, 3600, 30),
    "status": Share(0.001, 7200, 600),
    "new DAGs": Share(0.001, 7200, 600, briskest=0.005),
}
# The whole list of DAGs is read at this pace, and sooner, as "new DAGs", when their number changes.
CATALOG_SHARE = 0.004


class Timer:
    """When something was last done."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._last = clock, float("-inf")

    def fires(self, interval: float) -> bool:
        if self._clock() - self._last < interval:
            return False
        self._last = self._clock()
        return True


class Cost:
    """What a reading takes: the least of the last few, as the others also waited for something else."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=4)

    def add(self, seconds: float) -> None:
        self._recent.append(seconds)

    @property
    def seconds(self) -> float:
        """Zero until there are two, as a server's first answer is often slow."""
        recent = self._recent.copy()
        return min(recent) if len(recent) > 1 else 0.0


class Allowance:
    """Earns a share of each second, and is charged the measured time of the answers."""

    def __init__(
        self,
        meter: Meter,
        share: Share,
        lender: "Allowance | None" = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._meter, self._share, self._lender, self._clock = meter, share, lender, clock
        self._most, self._least = share.fraction * share.savings, -share.fraction * share.longest_wait
        self._saved, self._counted_at = self._most, clock()
        self._lock = threading.Lock()
        self._cost = Cost()
        self.timer = Timer(clock)
        self.last_cost = 0.0

    @property
    def credit(self) -> float:
        """Seconds in hand or on offer; at zero or below, the job waits."""
        return max(self._balance(), self._on_offer())

    @property
    def is_flush(self) -> bool:
        """Whether there is time for extras, with half of the savings left for the job's own work."""
        return self._spare() > 0 or self._on_offer() > 0

    def is_due(self, interval: float) -> bool:
        """For a job that repeats: true once an interval, or less often where its rounds are dear."""
        pause = min(self._cost.seconds / self._share.briskest, self._share.longest_wait)
        return self.credit > 0 and self.timer.fires(max(interval, pause))

    @contextmanager
    def charging(self, at_once: bool = False) -> Iterator[None]:
        """Calls that end in an error are not charged: a wait for a dead server is no work of its."""
        before = self._meter.spent()
        # Settled beforehand: another job may take the same offer while this round lasts.
        offer = self._on_offer()
        with nullcontext() if at_once else self._meter.in_background():
            yield
        self.last_cost = cost = self._meter.spent() - before
        self._cost.add(cost)
        self._balance(max(0, cost - offer))
        if self._lender:
            self._lender._balance(min(cost, offer))

    def _balance(self, charge: float = 0) -> float:
        with self._lock:
            now = self._clock()
            saved = min(self._most, self._saved + (now - self._counted_at) * self._share.fraction)
            self._saved, self._counted_at = max(self._least, saved - charge), now
            return self._saved

    def _spare(self) -> float:
        return max(0, self._balance() - self._most / 2)

    def _on_offer(self) -> float:
        """Nothing unless it covers a round, so that a loan leaves the lender its own half."""
        spare = self._lender._spare() if self._lender else 0
        return spare if spare >= self.last_cost else 0


def allowances(meter: Meter, clock: Callable[[], float] = time.monotonic) -> dict[str, Allowance]:
    feed = Allowance(meter, FEED_SHARE, clock=clock)
    return {"feed": feed} | {job: Allowance(meter, share, feed, clock) for job, share in SHARES.items()}
