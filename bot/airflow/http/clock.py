"""Airflow's clock, worked out from its `Date` headers."""

import threading
import time
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz

# The header drops the fraction of a second, and servers refresh it about once a second.
HEADER_LAG_SECONDS = 3
# Clocks drift, so an old reading gives way to a fresh one even if that is less exact.
READING_LIFE_SECONDS = 60


class ServerClock:
    """Each header is a lower bound on the server's time. This keeps the highest recent one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._offset: float | None = None
        self._read_at = 0.0

    def observe(self, header: str, sent_at: float, received_at: float) -> None:
        parts = parsedate_tz(header)
        if not parts and self._offset is not None:
            return
        stamp = mktime_tz(parts) if parts else time.time()
        least, most = stamp - received_at, stamp + HEADER_LAG_SECONDS - sent_at
        with self._lock:
            is_fresh = received_at - self._read_at < READING_LIFE_SECONDS
            if self._offset is None or not is_fresh or not least < self._offset <= most:
                self._offset, self._read_at = least, received_at

    def now(self) -> datetime:
        assert self._offset is not None
        return datetime.fromtimestamp(time.monotonic() + self._offset, UTC)
