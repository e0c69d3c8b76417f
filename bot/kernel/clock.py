"""The bot's own clock."""

import time
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo


def now() -> datetime:
    return datetime.now(UTC)


def local(zone: str) -> datetime:
    return now().astimezone(ZoneInfo(zone))


def today(zone: str) -> date:
    return local(zone).date()


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)


def since(moment: datetime) -> float:
    return (now() - moment).total_seconds()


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
