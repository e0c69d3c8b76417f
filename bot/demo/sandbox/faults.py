"""Faults that a test plans for the app's next calls."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict, Unpack

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Clock

Hook = Callable[[Json], object]


class Extent(TypedDict, total=False):
    """Which calls a fault hits: by default the next one."""

    times: int
    seconds: float
    when: Callable[[Json], object]


@dataclass(eq=False)
class Fault:
    error: str | None = None
    status: int = 200
    retry_after: int = 0
    delay: float = 0
    lose_answer: bool = False
    before: Hook | None = None
    after: Hook | None = None
    hits: int = 0


@dataclass
class _Plan:
    fault: Fault
    method: str
    times: float
    until: float
    when: Callable[[Json], object]


class Faults:
    """A method is a Web API method, "response_url", "upload", or "*" for all of them."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._plans: list[_Plan] = []
        self._lock = threading.Lock()

    def rate_limit(self, method: str, retry_after: int = 1, **extent: Unpack[Extent]) -> Fault:
        return self._plan(method, Fault("ratelimited", 429, retry_after), extent)

    def server_error(self, method: str, status: int = 500, **extent: Unpack[Extent]) -> Fault:
        return self._plan(method, Fault("server_error", status), extent)

    def error(self, method: str, code: str, **extent: Unpack[Extent]) -> Fault:
        return self._plan(method, Fault(code), extent)

    def delay(self, method: str, by: float, **extent: Unpack[Extent]) -> Fault:
        return self._plan(method, Fault(delay=by), extent)

    def lose_answer(self, method: str, **extent: Unpack[Extent]) -> Fault:
        """The call takes effect, then its connection drops."""
        return self._plan(method, Fault(lose_answer=True), extent)

    def before(self, method: str, hook: Hook, *, then_drop: bool = False, **extent: Unpack[Extent]) -> Fault:
        """Runs `hook(arguments)` first. With `then_drop`, the call never takes effect."""
        fault = Fault("dropped" if then_drop else None, lose_answer=then_drop, before=hook)
        return self._plan(method, fault, extent)

    def after(self, method: str, hook: Hook, **extent: Unpack[Extent]) -> Fault:
        """Runs `hook(arguments)` once the call has taken effect, before the app hears of it."""
        return self._plan(method, Fault(after=hook), extent)

    def clear(self) -> None:
        with self._lock:
            self._plans = []

    def take(self, method: str, arguments: Json) -> list[Fault]:
        """The faults for this call. Of several that refuse it, one is used and the rest wait their turn."""
        taken: list[Fault] = []
        with self._lock:
            now = self._clock.now()
            self._plans = [plan for plan in self._plans if plan.fault.hits < plan.times and now < plan.until]
            for plan in self._plans:
                if plan.method in (method, "*") and plan.when(arguments):
                    plan.fault.hits += 1
                    taken.append(plan.fault)
                    if plan.fault.error or plan.fault.lose_answer:
                        break
        return taken

    def _plan(self, method: str, fault: Fault, extent: Extent) -> Fault:
        times = extent.get("times", math.inf if "seconds" in extent else 1)
        until = self._clock.now() + extent.get("seconds", math.inf)
        with self._lock:
            self._plans.append(_Plan(fault, method, times, until, extent.get("when", lambda _: True)))
        return fault
