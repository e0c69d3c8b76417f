"""Limits the load that the bot puts on one Airflow.

Polls are paced, so that together they take under a tenth of one API worker's time. Work that the bot owes
someone is not paced: it is limited to a few requests in flight, and to fewer while Airflow is overloaded.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import partial
from typing import NamedTuple, ParamSpec, TypeVar

POLL_SHARE = 0.095
WINDOW_SECONDS = 60
# The room below a ceiling is spread over this long, so that polls slow down gradually and do not stop dead.
SPREAD_SECONDS = 10
# How often the list of finished runs is read, if its pace allows.
ENDINGS_POLL_SECONDS = 4

MAX_IN_FLIGHT = 4
# An answer that takes this long is a sign of overload, and its request no longer counts as in flight.
SLOW_SECONDS = 2
# After an overload, one more request may be in flight each time that this much time has passed.
RECOVERY_SECONDS = 5
MAX_RETRY_AFTER_SECONDS = 60

# The most that Airflow itself spends on its cheapest answer.
CHEAPEST_ANSWER_SECONDS = 0.005
# However far away Airflow seems, this part of an answer's time counts as Airflow's work.
MIN_WORK_FRACTION = 0.25
_RECHECK_SECONDS = 0.05

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Priority(IntEnum):
    # Someone is waiting for the answer, so the request is sent at once.
    PERSON = auto()
    # Work that someone expects at a certain time, such as a request or the cause of a failure.
    HIGH = auto()
    # Work that can wait a few seconds.
    NORMAL = auto()
    # Pictures and other extras.
    LOW = auto()
    # The list of finished runs.
    POLL_ENDINGS = auto()
    # Runs that were triggered from Slack and may end at any moment.
    POLL_YOUNG = auto()
    # Every other poll: unfinished runs, progress, questions, the list of DAGs, health.
    POLL = auto()


class Pace(NamedTuple):
    """In shares of one API worker's time."""

    guaranteed: float
    # This kind of poll may go faster while all polls together have used less than this in the last minute.
    ceiling: float


# The guaranteed shares add up to `POLL_SHARE`. Routine polls have the lower ceiling, to leave room for the
# polls of young runs.
PACES = {
    Priority.POLL_ENDINGS: Pace(guaranteed=0.075, ceiling=POLL_SHARE),
    Priority.POLL_YOUNG: Pace(guaranteed=0.01, ceiling=0.09),
    Priority.POLL: Pace(guaranteed=0.01, ceiling=0.07),
}
# A request lets later ones of a higher priority go first for this long, so nothing starves.
YIELD_SECONDS = {Priority.NORMAL: 2, Priority.LOW: 10}

_priority = ContextVar("priority", default=Priority.PERSON)


def current_priority() -> Priority:
    return _priority.get()


@contextmanager
def priority(level: Priority) -> Iterator[None]:
    """Gives this priority to the requests that the calling thread makes inside the block."""
    token = _priority.set(level)
    try:
        yield
    finally:
        _priority.reset(token)


@contextmanager
def at_least(level: Priority) -> Iterator[None]:
    """For a read that is owed even when a poll leads to it. A caller with a higher priority keeps its own."""
    with priority(min(level, _priority.get())):
        yield


@dataclass
class _Poll:
    sent_at: float
    cost: float = 0


class Pacer:
    """Spaces out each kind of poll by what its requests have cost in the last minute."""

    def __init__(self) -> None:
        self._polls = {level: deque[_Poll]() for level in PACES}
        # Kept apart, as the pause after a costly poll can be longer than the window.
        self._latest: dict[Priority, _Poll] = {}

    def note_sent(self, level: Priority, now: float) -> None:
        self._latest[level] = _Poll(now)
        self._polls[level].append(self._latest[level])

    def add_cost(self, level: Priority, seconds: float) -> None:
        if latest := self._latest.get(level):
            latest.cost += seconds

    def allows(self, level: Priority, now: float) -> bool:
        for polls in self._polls.values():
            while polls and polls[0].sent_at <= now - WINDOW_SECONDS:
                polls.popleft()
        used = self._used_share()
        # Other polls never hold up the list of finished runs, as every alert depends on that list.
        if used >= POLL_SHARE and level is not Priority.POLL_ENDINGS:
            return False
        pace, latest = PACES[level], self._latest.get(level)
        share = max(pace.guaranteed, (pace.ceiling - used) * WINDOW_SECONDS / SPREAD_SECONDS)
        return not latest or now - latest.sent_at >= (self._mean_cost(level) or latest.cost) / share

    def _used_share(self) -> float:
        shares = {level: self._cost(level) / WINDOW_SECONDS for level in PACES}
        # Just after a start, the list of finished runs has not yet used the share that it is going to need.
        endings = Priority.POLL_ENDINGS
        needed = min(PACES[endings].guaranteed, self._mean_cost(endings) / ENDINGS_POLL_SECONDS)
        shares[endings] = max(shares[endings], needed)
        return sum(shares.values())

    def _cost(self, level: Priority) -> float:
        return sum(poll.cost for poll in self._polls[level])

    def _mean_cost(self, level: Priority) -> float:
        return self._cost(level) / max(1, len(self._polls[level]))


@dataclass(eq=False)
class Ticket:
    """One background request, from joining the queue until its answer."""

    level: Priority
    due_at: float
    sent_at: float = 0


class RequestQueue:
    """Decides when each background request may be sent. The caller gives the time, and does the waiting."""

    def __init__(self) -> None:
        self.pacer = Pacer()
        self._waiting: list[Ticket] = []
        self._sent: list[Ticket] = []
        self._reduced_limit, self._reduced_at = MAX_IN_FLIGHT, 0.0
        self._paused_until = float("-inf")

    def join(self, level: Priority, now: float) -> Ticket:
        self._waiting.append(ticket := Ticket(level, now + YIELD_SECONDS.get(level, 0)))
        return ticket

    def try_send(self, ticket: Ticket, now: float) -> bool:
        if now < self._paused_until or ticket is not self._next_like(ticket, now):
            return False
        self._waiting.remove(ticket)
        self._sent.append(ticket)
        ticket.sent_at = now
        if ticket.level in PACES:
            self.pacer.note_sent(ticket.level, now)
        return True

    def finish(self, ticket: Ticket, now: float) -> None:
        self._sent.remove(ticket)
        if now - ticket.sent_at >= SLOW_SECONDS:
            self.back_off(now)

    def back_off(self, now: float, retry_after: float = 0) -> None:
        self._paused_until = max(self._paused_until, now + min(retry_after, MAX_RETRY_AFTER_SECONDS))
        self._reduced_limit, self._reduced_at = max(1, self._limit(now) // 2), self._paused_until

    def _limit(self, now: float) -> int:
        recovered = int(max(0, now - self._reduced_at) / RECOVERY_SECONDS)
        return min(MAX_IN_FLIGHT, self._reduced_limit + recovered)

    def _next_like(self, ticket: Ticket, now: float) -> Ticket | None:
        """Each kind of poll has a line of its own, and all owed work shares one."""
        in_flight = [one.level for one in self._sent if now - one.sent_at < SLOW_SECONDS]
        if ticket.level not in PACES:
            return self._next_owed([level for level in in_flight if level not in PACES], self._limit(now))
        first = next(one for one in self._waiting if one.level is ticket.level)
        is_free = first is ticket and ticket.level not in in_flight
        return ticket if is_free and self.pacer.allows(ticket.level, now) else None

    def _next_owed(self, in_flight: list[Priority], limit: int) -> Ticket | None:
        if len(in_flight) >= limit:
            return None
        # Lower priorities get half of the places, so that a notice or a cause rarely finds them all taken.
        has_room_for_lower = sum(level is not Priority.HIGH for level in in_flight) < max(1, limit // 2)
        levels = (Priority.HIGH, Priority.NORMAL, Priority.LOW) if has_room_for_lower else (Priority.HIGH,)
        ready = (one for one in self._waiting if one.level in levels)
        return min(ready, key=lambda one: one.due_at, default=None)


class Load:
    """Makes threads wait for one Airflow's `RequestQueue`, and measures what their requests cost."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._queue = clock, RequestQueue()
        self._changed = threading.Condition()
        self._spent = ContextVar("spent", default=0.0)
        self._round_trips = deque[float](maxlen=10)

    @contextmanager
    def acquire(self) -> Iterator[None]:
        """Wraps one request, and waits until it may be sent. Never call this inside a transaction."""
        if (level := _priority.get()) is Priority.PERSON:
            yield
            return
        with self._changed:
            ticket = self._queue.join(level, self._clock())
            while not self._queue.try_send(ticket, self._clock()):
                self._changed.wait(_RECHECK_SECONDS)
            # There may be room for the next in line too.
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._queue.finish(ticket, self._clock())
                self._changed.notify_all()

    def back_off(self, retry_after: float) -> None:
        """Call this when Airflow, or a gateway in front of it, says that it is overloaded."""
        with self._changed:
            self._queue.back_off(self._clock(), retry_after)

    def note_round_trip(self, seconds: float) -> None:
        """Records how long Airflow's cheapest answer took, which is nearly all the network's time."""
        self._round_trips.append(seconds)

    def add_cost(self, seconds: float, is_round_trip: bool = False) -> None:
        if is_round_trip:
            network = max(0, min(self._round_trips.copy(), default=0) - CHEAPEST_ANSWER_SECONDS)
            seconds = max(MIN_WORK_FRACTION * seconds, seconds - network)
        self._spent.set(self._spent.get() + seconds)
        with self._changed:
            self._queue.pacer.add_cost(_priority.get(), seconds)

    def spent(self) -> float:
        """How long Airflow has worked for the calling thread, in all."""
        return self._spent.get()


def submit(
    read: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Future[Result]:
    """Starts a read in parallel, at the caller's priority, so that several reads take one round trip.

    Each read gets its own thread. In a shared pool, a read could wait behind the callers that wait for it.
    """
    thread = ThreadPoolExecutor(1, "airflow-read")
    future = thread.submit(copy_context().run, partial(read, *arguments, **options))
    thread.shutdown(wait=False)
    return future
