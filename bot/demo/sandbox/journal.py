"""What happened in the sandbox, and when."""

import logging
import threading
import time
from dataclasses import dataclass, field

from bot.demo.sandbox import Json

log = logging.getLogger(__name__)


class Refusal(Exception):
    """Slack's `ok: false`. A malformed request is the app's own mistake, and counts as a violation."""

    def __init__(self, error: str, *details: str, malformed: bool = False, **fields: object) -> None:
        super().__init__("; ".join((error, *details)))
        self.error = error
        self.malformed = malformed
        self.answer: Json = {"ok": False, "error": error, **fields}
        if details:
            self.answer["response_metadata"] = {"messages": [f"[ERROR] {each}" for each in details]}


@dataclass(frozen=True)
class Call:
    method: str
    arguments: Json
    result: Json
    status: int
    at: float = field(default_factory=time.time)

    @property
    def error(self) -> str | None:
        return self.result.get("error")


@dataclass(frozen=True)
class Ack:
    """One payload sent to the app. `seconds` is None when no acknowledgement came in time."""

    kind: str
    sent_at: float
    seconds: float | None
    answer: Json | None = None


@dataclass(frozen=True)
class Violation:
    kind: str
    detail: str


class Clock:
    """Ages trigger IDs, response URLs and rate budgets. Tests move it on instead of waiting."""

    def __init__(self) -> None:
        self._ahead = 0.0

    def now(self) -> float:
        return time.monotonic() + self._ahead

    def advance(self, seconds: float) -> None:
        self._ahead += seconds


class Journal:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.acks: list[Ack] = []
        self.violations: list[Violation] = []
        self.version = 0
        self._changed = threading.Condition()

    def violation(self, kind: str, detail: str) -> None:
        log.warning("Slack would not accept this: %s", detail)
        self.violations.append(Violation(kind, detail))

    def changed(self) -> None:
        with self._changed:
            self.version += 1
            self._changed.notify_all()

    def wait_for_change(self, since: int, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.version != since, timeout)
