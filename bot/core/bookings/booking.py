"""A booking: what it starts, what is due, and when it must stop."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import islice, takewhile
from typing import Any, NamedTuple

from bot.core.bookings.schedule import SHOWN_STARTS, Schedule
from bot.core.days.calendar import Standing
from bot.core.days.dates import DAY, Span
from bot.core.days.plan import Scope
from bot.core.days.ranges import UNDER_WAY
from bot.core.days.typed import read_span
from bot.core.errors import Refusal
from bot.core.model.dags import DagRef, Frozen
from bot.core.model.requests import Outcome
from bot.core.model.results import Result
from bot.core.model.tracking import TrackedRun

MOST_A_PERSON = 50
MOST_FAILURES = 5
GRACE = timedelta(hours=1)
# Between its starts, a booking's person and its latest runs are looked at this often.
REVIEW = timedelta(hours=1)
# While a run is under way whose failure would stop it.
CLOSE_REVIEW = timedelta(seconds=10)
# Every day of the week, and every length of a month, comes up in so many starts.
_TELLING_STARTS = 14
_FIVE_WEEKS = 35 * DAY


class Terms(Frozen):
    """What a person booked, and an approver agrees to. It never holds a secret."""

    schedule: Schedule
    # Of the DAG's own fields, and the fields that were emptied so as to send nothing.
    values: dict[str, Any] = {}
    left_out: tuple[str, ...] = ()
    extra_conf: dict[str, Any] = {}
    note: str = ""
    logical_date: datetime | None = None
    # Dates for a single start. For repeats, words such as "yesterday", read anew on the day of each start.
    days: str = ""
    scope: Scope = Scope.MISSING_AND_FAILED

    @property
    def conf(self) -> dict[str, Any]:
        return self.values | self.extra_conf

    def span_at(self, moment: datetime) -> Span | None:
        return read_span(self.days, self.schedule.day_of(moment)) if self.days else None


class Status(StrEnum):
    ACTIVE = "active"
    # It has no start left.
    ENDED = "ended"
    STOPPED = "stopped"
    CANCELLED = "cancelled"


class Verdict(StrEnum):
    OPEN = "open"
    FAILED = "failed"
    # Anything else that is over: a success, a cancel, nothing to run, or an end that is not known.
    NOT_FAILED = "not_failed"


class Attempt(Frozen):
    """One start. With no request, it did not get as far as one."""

    request_pk: int | None = None
    verdict: Verdict = Verdict.OPEN


class Booking(Frozen):
    id: int
    airflow: str
    dag_id: str
    user_id: str
    user_name: str
    channel: str
    terms: Terms
    # The request that gave it its present terms.
    request_pk: int
    approver_id: str | None = None
    approver_name: str = ""
    status: Status = Status.ACTIVE
    # None unless it is active.
    next_at: datetime | None = None
    skipped_at: datetime | None = None
    # The start that did not happen, for as long as Run now is offered for it.
    missed_at: datetime | None = None
    # Why it stopped, as plain text: the bot's own sentence, and what a shared channel is not shown.
    reason: str = ""
    detail: str = ""
    cancelled_by_name: str = ""
    # The latest few, oldest first.
    latest: tuple[Attempt, ...] = ()
    # Counts every change, so that nothing is done on the strength of an older reading.
    revision: int = 0

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    @property
    def schedule(self) -> Schedule:
        return self.terms.schedule

    @property
    def upcoming(self) -> list[datetime]:
        return list(islice(self.schedule.starts_from(self.next_at), SHOWN_STARTS))

    @property
    def is_changeable(self) -> bool:
        return self.status in (Status.ACTIVE, Status.STOPPED)

    @property
    def can_skip(self) -> bool:
        return self.status is Status.ACTIVE and self.schedule.repeats


class Turn(NamedTuple):
    """The start of a booking that a request is made for."""

    booking: Booking
    moment: datetime
    # By Run now. That is outside the schedule, and so outside what was approved.
    is_by_hand: bool = False

    @property
    def approver_id(self) -> str | None:
        return None if self.is_by_hand else self.booking.approver_id


class Due(NamedTuple):
    # The latest start whose time has come, and how many came before it without being made.
    moment: datetime
    earlier: int
    is_missed: bool


def due(booking: Booking, now: datetime) -> Due | None:
    come = list(takewhile(lambda moment: moment <= now, booking.schedule.starts_from(booking.next_at)))
    return Due(come[-1], len(come) - 1, now - come[-1] >= GRACE) if come else None


def has_failed_too_often(latest: Sequence[Attempt]) -> bool:
    return [one.verdict for one in latest[-MOST_FAILURES:]] == [Verdict.FAILED] * MOST_FAILURES


def next_look(booking: Booking, now: datetime) -> datetime | None:
    if booking.next_at is None:
        return None
    if has_failed_too_often(booking.latest):
        return now
    verdicts = [one.verdict for one in booking.latest[-MOST_FAILURES:]]
    is_close = verdicts.count(Verdict.FAILED) == MOST_FAILURES - 1 and Verdict.OPEN in verdicts
    return min(booking.next_at, now + (CLOSE_REVIEW if is_close else REVIEW))


def verdict_of(outcome: Outcome, run: TrackedRun | None, days: Sequence[Standing]) -> Verdict:
    """From a start's request, and the run or the range of days that it made."""
    if outcome in (Outcome.AWAITING_APPROVAL, Outcome.PENDING):
        return Verdict.OPEN
    if outcome in (Outcome.FAILED, Outcome.EXPIRED, Outcome.REJECTED):
        return Verdict.FAILED
    if (run and run.result is None) or any(standing in UNDER_WAY for standing in days):
        return Verdict.OPEN
    result = run.result if run else None
    has_failed = Standing.FAILED in days or (result and (result.is_failure or result is Result.NOT_STARTED))
    return Verdict.FAILED if has_failed else Verdict.NOT_FAILED


def moves_with_starts(text: str, schedule: Schedule, now: datetime) -> bool:
    """Whether these days can be read on the day of every start, and are other days as time goes on."""
    days = [schedule.day_of(moment) for moment in schedule.upcoming(now, _TELLING_STARTS)]
    try:
        for day in days:
            read_span(text, day)
        # A date without a year moves too, but not twice in ten weeks.
        later = [day + step * _FIVE_WEEKS for day in days[:1] for step in range(3)]
        return len({read_span(text, day).first for day in later}) == len(later)
    except Refusal:
        return False
