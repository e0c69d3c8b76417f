"""When a digest is due: once on each of its days, whatever the clocks do."""

from datetime import datetime, timedelta

from bot.core import wall_clock
from bot.core.model.subscriptions import AlertOptions

FIRST_SPAN, LONGEST_SPAN = timedelta(days=1), timedelta(days=7)
LEAST_GAP = timedelta(hours=1)


def next_time(options: AlertOptions, after: datetime) -> datetime | None:
    """None without a digest."""
    if options.digest is None:
        return None
    return wall_clock.next_time(after, options.zone, options.digest, options.digest_days)


def is_superseded(options: AlertOptions, now: datetime) -> bool:
    """Of one that an outage has held up: the next is so near that this would only say the same."""
    coming = next_time(options, now)
    return coming is None or coming - now < LEAST_GAP


def covers_since(last_sent_at: datetime | None, now: datetime) -> datetime:
    return max(last_sent_at, now - LONGEST_SPAN) if last_sent_at else now - FIRST_SPAN
