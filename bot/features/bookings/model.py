"""A booking, its schedule in its owner's time zone, and when it is due."""

from calendar import day_name
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from itertools import islice, takewhile
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import AliasChoices, Field

from bot.features.days.rules import DayStatus
from bot.features.days.rules.ranges import UNDER_WAY
from bot.kernel.actions.model import Outcome
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import DagRef, Frozen
from bot.kernel.model.runs import Result
from bot.kernel.model.timetable import Scope
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox.model import MessageData
from bot.kernel.policy import Person
from bot.kernel.times import of_day
from bot.kernel.times.dates import DAY, Span, day_words
from bot.kernel.times.typed import read_span

# Kinds of message. The subject of each is a booking.
BOOKING_MESSAGE = "booking"
BOOKING_NOTICE_MESSAGE = "booking_notice"

SHOWN_STARTS = 3
_SHORTEST_MONTH = 28

MAX_PER_PERSON = 50
MAX_FAILURES = 5
GRACE = timedelta(hours=1)
# Between starts, a booking's owner, values and latest runs are checked this often.
CHECK_INTERVAL = timedelta(hours=1)
# This interval is used while one more failed run would stop the booking.
CLOSE_CHECK_INTERVAL = timedelta(seconds=10)
# Every day of the week, and every length of a month, comes up in so many starts.
_SAMPLE_STARTS = 14
_FIVE_WEEKS = 35 * DAY


class Repeat(StrEnum):
    ONCE = "once"
    DAILY = "daily"
    WEEKDAYS = "weekdays"
    WEEKLY = "weekly"
    MONTHLY = "monthly"


class Schedule(Frozen):
    repeat: Repeat
    zone: str
    at: time
    # The day of a single start, or the last day on which a repeating one may start.
    last_day: date | None = None
    # The days of a weekly schedule. Monday is 0.
    weekdays: tuple[int, ...] = ()
    day_of_month: int | None = None

    @property
    def repeats(self) -> bool:
        return self.repeat is not Repeat.ONCE

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.zone))

    def day_of(self, moment: datetime) -> date:
        return self.local(moment).date()

    def next_after(self, moment: datetime) -> datetime | None:
        if not self.repeats:
            return only if (only := self.only_start) > moment else None
        weekdays = range(5) if self.repeat is Repeat.WEEKDAYS else self.weekdays
        found = of_day.next_time(moment, self.zone, self.at, weekdays, self.day_of_month)
        return None if self.last_day and self.day_of(found) > self.last_day else found

    @property
    def only_start(self) -> datetime:
        assert self.last_day is not None
        return of_day.instant(datetime.combine(self.last_day, self.at), self.zone)

    def starts_from(self, first: datetime | None) -> Iterator[datetime]:
        while first:
            yield first
            first = self.next_after(first)

    def upcoming(self, now: datetime, limit: int = SHOWN_STARTS) -> list[datetime]:
        return list(islice(self.starts_from(self.next_after(now)), limit))

    def moment_words(self, moment: datetime, now: datetime) -> str:
        """`Tue 5 Jan at 02:00`."""
        local = self.local(moment)
        return f"{day_words(local.date(), self.day_of(now))} at {local:%H:%M}"

    @property
    def words(self) -> str:
        """`Every Monday at 02:00 Madrid time, with no end date`."""
        at = f"{self.at:%H:%M} {of_day.zone_words(self.zone)}"
        last = self.last_day and day_words(self.last_day, date.min)
        if not self.repeats:
            return f"Once, on {last} at {at}"
        end = f"up to and including {last}" if last else "with no end date"
        return f"{self._days} at {at}, {end}"

    @property
    def _days(self) -> str:
        if self.day_of_month:
            short = ", or the last of a shorter one," * (self.day_of_month > _SHORTEST_MONTH)
            return f"On day {self.day_of_month} of every month{short}"
        if self.weekdays:
            *others, final = (day_name[day] for day in self.weekdays)
            return f"Every {', '.join(others)}{' and ' * bool(others)}{final}"
        return "Every day" if self.repeat is Repeat.DAILY else "Monday to Friday"


class BookingSpec(Frozen):
    """What a person booked, and an approver agrees to. It never holds a secret."""

    schedule: Schedule
    # The values of the DAG's own fields, and the names of the fields that were emptied to send nothing.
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
        return read_span(self.days, self.schedule.local(moment)) if self.days else None


class Status(StrEnum):
    ACTIVE = "active"
    # The booking has no start left.
    ENDED = "ended"
    STOPPED = "stopped"
    CANCELLED = "cancelled"


class StartOutcome(StrEnum):
    OPEN = "open"
    FAILED = "failed"
    # Anything else that is over: a success, a cancel, nothing to run, or an end that is not known.
    NOT_FAILED = "not_failed"


class Attempt(Frozen):
    """One start of a booking. It has no request if it ended before one was made."""

    request_pk: int | None = None
    # Release 0.2.0 stored this as "verdict".
    outcome: StartOutcome = Field(StartOutcome.OPEN, validation_alias=AliasChoices("outcome", "verdict"))


class Booking(Frozen):
    id: int
    airflow: str
    dag_id: str
    user_id: str
    user_name: str
    channel: str
    # The column has the name that release 0.2.0 gave it.
    spec: BookingSpec = Field(validation_alias=AliasChoices("spec", "terms"))
    # The request that gave the booking its present spec.
    request_pk: int
    approver_id: str | None = None
    approver_name: str = ""
    status: Status = Status.ACTIVE
    # None unless the booking is active.
    next_at: datetime | None = None
    skipped_at: datetime | None = None
    # The start that did not happen, for as long as Run now is offered for it.
    missed_at: datetime | None = None
    # Why the booking stopped or is blocked, as plain text. A shared channel is not shown `detail`.
    reason: str = ""
    detail: str = ""
    cancelled_by_name: str = ""
    # The latest few starts, oldest first.
    latest: tuple[Attempt, ...] = ()
    # Counts every change, so that nothing is done from an outdated copy of the booking.
    revision: int = 0

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    @property
    def schedule(self) -> Schedule:
        return self.spec.schedule

    @property
    def upcoming(self) -> list[datetime]:
        return list(islice(self.schedule.starts_from(self.next_at), SHOWN_STARTS))

    def skipped(self, now: datetime) -> list[datetime]:
        """The coming starts that are skipped. Skip next takes them in order, and `skipped_at` is the last."""
        last, coming = self.skipped_at or now, self.schedule.starts_from(self.schedule.next_after(now))
        return list(takewhile(lambda moment: moment <= last, coming))

    @property
    def is_blocked(self) -> bool:
        """Whether the next start would fail, with the DAG as it was last read."""
        return self.status is Status.ACTIVE and bool(self.reason)

    @property
    def is_changeable(self) -> bool:
        return self.status in (Status.ACTIVE, Status.STOPPED)

    @property
    def can_skip(self) -> bool:
        return self.status is Status.ACTIVE and self.schedule.repeats


class Occurrence(NamedTuple):
    """The start of a booking that a request is made for."""

    booking: Booking
    moment: datetime
    # True for Run now, which is outside the schedule and so is not covered by the booking's approval.
    is_manual: bool = False

    @property
    def approver(self) -> Person | None:
        booking = self.booking
        if self.is_manual or not booking.approver_id:
            return None
        return Person(booking.approver_id, booking.approver_name)


class Due(NamedTuple):
    # The latest start whose time has come, and how many came before it without being made.
    moment: datetime
    earlier: int
    is_missed: bool


def due(booking: Booking, now: datetime) -> Due | None:
    latest_due = list(takewhile(lambda moment: moment <= now, booking.schedule.starts_from(booking.next_at)))
    return Due(latest_due[-1], len(latest_due) - 1, now - latest_due[-1] >= GRACE) if latest_due else None


def has_failed_too_often(latest: Sequence[Attempt]) -> bool:
    return [one.outcome for one in latest[-MAX_FAILURES:]] == [StartOutcome.FAILED] * MAX_FAILURES


def next_check(booking: Booking, now: datetime) -> datetime | None:
    if booking.next_at is None:
        return None
    if has_failed_too_often(booking.latest):
        return now
    outcomes = [one.outcome for one in booking.latest[-MAX_FAILURES:]]
    is_close = outcomes.count(StartOutcome.FAILED) == MAX_FAILURES - 1 and StartOutcome.OPEN in outcomes
    return min(booking.next_at, now + (CLOSE_CHECK_INTERVAL if is_close else CHECK_INTERVAL))


def outcome_of(outcome: Outcome, run: TrackedRun | None, days: Sequence[DayStatus]) -> StartOutcome:
    """How a start ended, given its request's outcome and the run or the days that the request started."""
    if outcome in (Outcome.AWAITING_APPROVAL, Outcome.PENDING):
        return StartOutcome.OPEN
    if outcome in (Outcome.FAILED, Outcome.EXPIRED, Outcome.REJECTED):
        return StartOutcome.FAILED
    if (run and run.result is None) or any(standing in UNDER_WAY for standing in days):
        return StartOutcome.OPEN
    result = run.result if run else None
    has_failed = DayStatus.FAILED in days or (result and (result.is_failure or result is Result.NOT_STARTED))
    return StartOutcome.FAILED if has_failed else StartOutcome.NOT_FAILED


def moves_with_starts(text: str, schedule: Schedule, now: datetime) -> bool:
    """Whether the text is valid on the day of every start, and names later days for later starts."""
    starts = [schedule.local(moment) for moment in schedule.upcoming(now, _SAMPLE_STARTS)]
    try:
        for start in starts:
            read_span(text, start)
        # A date without a year moves too, but not twice in ten weeks.
        later = [start + step * _FIVE_WEEKS for start in starts[:1] for step in range(3)]
        return len({read_span(text, start).first for start in later}) == len(later)
    except Refusal:
        return False


class NoticeData(MessageData):
    # The missed start that the notice offers Run now for.
    moment: datetime | None = None
