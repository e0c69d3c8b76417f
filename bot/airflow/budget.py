"""Limits the bot to under a tenth of one API worker: a priority queue over a token bucket.

The bucket holds seconds of a worker's time. It refills at `SHARE`, and each background request is charged
the time that its answer took, less the network's. A larger or slower Airflow is therefore asked less often.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import NamedTuple

SHARE = 0.09
# Saved up for bursts, such as the first list of DAGs.
CAPACITY_SECONDS = 50
# After one very slow answer, such as a huge log, the others wait about 20 s at most.
MOST_DEBT_SECONDS = 2
# Background requests go one at a time, but one that hangs holds up the next no longer than this.
LONGEST_TURN_SECONDS = 0.7
# While a run is about to end, its question must not find the worker busy with the bot's own lists. So after
# a slow answer, requests that can wait pause for some times as long as it took.
SLOW_SECONDS, PAUSE_FACTOR, LONGEST_PAUSE_SECONDS = 0.1, 4, 2
ENDING_EXPECTED_SECONDS = 1
# The most that Airflow itself spends on its cheapest answer.
CHEAPEST_ANSWER_SECONDS = 0.005
# However far away Airflow seems, this part of an answer's time is charged.
LEAST_CHARGED = 0.25
_RECHECK_SECONDS = 0.1


class _Terms(NamedTuple):
    # What a request leaves in the bucket for more urgent ones.
    reserve: float
    # How long it lets more urgent ones pass. Then it is overdue and goes first, so that nothing starves.
    patience: float


class Priority(_Terms, Enum):
    # Someone is waiting for the answer, so it is neither queued nor charged.
    PERSON = (0, -1)
    # A run that is about to end, the cause of one that failed, or the rest of a person's answer.
    ENDING = (0, 0)
    FEED = (0, 1)
    # What a message lacks: progress, a picture, a task's question.
    MESSAGE = (10, 10)
    ROUTINE = (20, 30)


_URGENT = (Priority.ENDING, Priority.FEED)
_priority = ContextVar("priority", default=Priority.PERSON)


@contextmanager
def priority(level: Priority) -> Iterator[None]:
    """Gives this priority to the requests that the calling thread makes meanwhile."""
    token = _priority.set(level)
    try:
        yield
    finally:
        _priority.reset(token)


class Waiter(NamedTuple):
    overdue_at: float
    priority: Priority
    thread: int


def next_in_line(waiting: list[Waiter], balance: float, now: float) -> Waiter | None:
    """Of the requests that the bucket can pay for, the one that is overdue soonest."""
    affordable = (one for one in waiting if balance > (0 if one.overdue_at <= now else one.priority.reserve))
    return min(affordable, default=None)


class Bucket:
    def __init__(self, now: float) -> None:
        self._seconds, self._counted_at = float(CAPACITY_SECONDS), now

    def balance(self, now: float) -> float:
        return min(CAPACITY_SECONDS, self._seconds + (now - self._counted_at) * SHARE)

    def charge(self, seconds: float, now: float) -> None:
        self._seconds, self._counted_at = max(-MOST_DEBT_SECONDS, self.balance(now) - seconds), now


class Budget:
    """Of one Airflow."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._bucket = clock, Bucket(clock())
        self._waiting: list[Waiter] = []
        self._turns_end: dict[Waiter, float] = {}
        self._changed = threading.Condition()
        self._spent = ContextVar("spent", default=0.0)
        self._round_trips = deque[float](maxlen=10)
        self._ending_expected_until = self._paused_until = float("-inf")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Around one request: waits until it may be sent."""
        if (level := _priority.get()) is Priority.PERSON:
            yield
            return
        me = Waiter(self._clock() + level.patience, level, threading.get_ident())
        with self._changed:
            self._waiting.append(me)
            while not self._may_go(me):
                self._changed.wait(_RECHECK_SECONDS)
            self._waiting.remove(me)
            self._turns_end[me] = self._clock() + LONGEST_TURN_SECONDS
        spent_before = self.spent()
        try:
            yield
        finally:
            with self._changed:
                del self._turns_end[me]
                self._note_answer(level, self.spent() - spent_before)
                self._changed.notify_all()

    def _note_answer(self, level: Priority, seconds: float) -> None:
        if level is Priority.ENDING:
            self._ending_expected_until = self._clock() + ENDING_EXPECTED_SECONDS
        elif seconds > SLOW_SECONDS:
            self._paused_until = self._clock() + min(LONGEST_PAUSE_SECONDS, PAUSE_FACTOR * seconds)

    def _may_go(self, waiter: Waiter) -> bool:
        now, waiting = self._clock(), self._waiting
        if any(end > now for end in self._turns_end.values()):
            # The notice of a run's end does not wait for a slow list that is already under way.
            waiting = [one for one in waiting if one.priority is Priority.ENDING]
        elif now < min(self._paused_until, self._ending_expected_until):
            waiting = [one for one in waiting if one.priority in _URGENT or one.overdue_at <= now]
        return next_in_line(waiting, self._bucket.balance(now), now) == waiter

    def note_round_trip(self, seconds: float) -> None:
        """How long Airflow's cheapest answer took."""
        self._round_trips.append(seconds)

    def charge(self, seconds: float, is_round_trip: bool = False) -> None:
        if is_round_trip:
            network = max(0, min(self._round_trips.copy(), default=0) - CHEAPEST_ANSWER_SECONDS)
            seconds = max(LEAST_CHARGED * seconds, seconds - network)
        self._spent.set(self._spent.get() + seconds)
        if _priority.get() is not Priority.PERSON:
            with self._changed:
                self._bucket.charge(seconds, self._clock())

    def spent(self) -> float:
        """How long Airflow has taken to answer the calling thread, in all."""
        return self._spent.get()
