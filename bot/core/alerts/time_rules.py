"""When a run counts as slow, as not started, or as not done in time. The caller supplies the clock."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from bot.core.model.subscriptions import AlertOptions

# A short job is not slow just because it took twice its usual few seconds.
LEAST_OVERRUN = timedelta(minutes=5)


def needs_usual(options: Iterable[AlertOptions], age: timedelta) -> bool:
    """The usual time costs a request, so it is read only once it can matter."""
    return age > LEAST_OVERRUN and not all(one.slow_minutes for one in options)


def slow_after(options: AlertOptions, usual_seconds: float | None) -> timedelta | None:
    if options.slow_minutes:
        return timedelta(minutes=options.slow_minutes)
    if usual_seconds is None:
        return None
    usual = timedelta(seconds=usual_seconds)
    return usual + max(usual, LEAST_OVERRUN)


def is_late(options: AlertOptions, due_at: datetime | None, now: datetime) -> bool:
    return due_at is not None and now - due_at >= timedelta(minutes=options.late_minutes)


def last_deadlines(options: AlertOptions, now: datetime) -> tuple[datetime, datetime]:
    """The two latest instants at which the wall clock reached the deadline, earlier first.

    Runs due between them had to be done by the second. When the clocks change, a time that happens
    twice counts the first time, and one that is skipped counts an hour later.
    """
    assert options.deadline is not None
    zone = ZoneInfo(options.zone)
    today = now.astimezone(zone).date()
    instants = [
        datetime.combine(today - timedelta(days), options.deadline, zone).astimezone(UTC)
        for days in (3, 2, 1, 0)
    ]
    earlier, latest = [instant for instant in instants if instant <= now][-2:]
    return earlier, latest
