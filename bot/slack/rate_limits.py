"""Slack's rate budgets, kept on our side so that the important messages get them."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

POST = "chat.postMessage"
EDIT = "chat.update"
USER = "users.info"
CHANNEL = "conversations.info"
# Edits that only show progress leave this many for urgent ones, such as the end of a run.
RESERVED_EDITS = 10
# Background work leaves this many look-ups for commands and cards.
RESERVED_USERS, RESERVED_CHANNELS = 40, 10


class _Bucket:
    def __init__(self, per_minute: float, burst: float) -> None:
        self._rate, self._burst = per_minute / 60, burst
        self._tokens, self._counted_at = burst, 0.0

    def wait(self, now: float, tokens: float) -> float:
        self._tokens = min(self._burst, self._tokens + (now - self._counted_at) * self._rate)
        self._counted_at = now
        return (tokens - self._tokens) / self._rate

    def take(self) -> None:
        self._tokens = max(0, self._tokens - 1)


class Budgets:
    def __init__(self, timer: Callable[[], float] = time.monotonic) -> None:
        self._timer = timer
        self._lock = threading.Lock()
        self._methods = {POST: _Bucket(300, 50), EDIT: _Bucket(50, 25)}
        # These are counted for `has_room`, but not enforced: a caller that cannot wait just tries.
        self._look_ups = {USER: _Bucket(100, 100), CHANNEL: _Bucket(50, 50)}
        self._channels: dict[str, _Bucket] = defaultdict(lambda: _Bucket(60, 3))
        self._paused_until: dict[tuple[str, str], float] = {}

    def wait(self, method: str, channel: str = "", reserve: int = 0) -> float:
        """Seconds until this call fits."""
        with self._lock:
            return self._wait(method, channel, reserve)

    def has_room(self, look_up: str, reserve: int) -> bool:
        with self._lock:
            return (
                not self._wait(look_up, "", 0)
                and self._look_ups[look_up].wait(self._timer(), 1 + reserve) <= 0
            )

    def take(self, method: str, channel: str) -> float:
        """Spend one call and return 0, or return the seconds to wait."""
        with self._lock:
            if not (wait := self._wait(method, channel, 0)):
                for bucket in self._buckets(method, channel):
                    bucket.take()
                if look_ups := self._look_ups.get(method):
                    look_ups.wait(self._timer(), 0)
                    look_ups.take()
            return wait

    def pause(self, method: str, channel: str, seconds: float) -> None:
        with self._lock:
            self._paused_until[self._scope(method, channel)] = self._timer() + seconds

    def _wait(self, method: str, channel: str, reserve: int) -> float:
        now = self._timer()
        paused = self._paused_until.get(self._scope(method, channel), 0) - now
        return max(0, paused, *(bucket.wait(now, 1 + reserve) for bucket in self._buckets(method, channel)))

    def _buckets(self, method: str, channel: str) -> list[_Bucket]:
        own = [self._methods[method]] if method in self._methods else []
        return [*own, self._channels[channel]] if method == POST else own

    @staticmethod
    def _scope(method: str, channel: str) -> tuple[str, str]:
        return method, channel if method == POST else ""
