"""Slack's rate limits, as token buckets."""

import math
from dataclasses import dataclass

from bot.demo.sandbox.journal import Clock

CHANNEL_BURST = 3
CHANNEL_POSTS_A_SECOND = 1


@dataclass
class _Bucket:
    size: float
    per_second: float
    tokens: float
    counted_at: float

    def seconds_until_free(self, now: float) -> float:
        self.tokens = min(self.size, self.tokens + (now - self.counted_at) * self.per_second)
        self.counted_at = now
        return max(0, 1 - self.tokens) / self.per_second


class Budgets:
    def __init__(self, clock: Clock, scale: float) -> None:
        self._clock = clock
        self._scale = scale
        self._buckets: dict[str, _Bucket] = {}

    def spend(self, method: str, per_minute: int, channel_id: str | None) -> int:
        """Takes one call and returns 0, or takes nothing and returns the seconds for Retry-After."""
        buckets = [self._bucket(method, per_minute, per_minute / 60)]
        if channel_id:
            buckets.append(self._bucket(channel_id, CHANNEL_BURST, CHANNEL_POSTS_A_SECOND))
        now = self._clock.now()
        wait = max(bucket.seconds_until_free(now) for bucket in buckets)
        if not wait:
            for bucket in buckets:
                bucket.tokens -= 1
        return math.ceil(wait)

    def _bucket(self, key: str, size: float, per_second: float) -> _Bucket:
        size = max(1, size * self._scale)
        return self._buckets.setdefault(key, _Bucket(size, per_second * self._scale, size, self._clock.now()))
