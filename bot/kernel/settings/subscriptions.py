"""A `[[subscriptions]]` table of `dagbot.toml`."""

import re
from datetime import datetime, time
from difflib import get_close_matches
from enum import StrEnum
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Frozen, Selector, read_selector
from bot.kernel.settings.values import AirflowName, Channel, Mentions, Table, as_list
from bot.kernel.text import straighten
from bot.kernel.times.of_day import EVERY_DAY, next_time, read_time, read_weekdays

MAX_MINUTES, MAX_HOURS = 7 * 24 * 60, 366 * 24
Minutes = Annotated[int, Field(ge=1, le=MAX_MINUTES)]


class Event(StrEnum):
    FAILURE = "failure"
    TASK_FAILURE = "task_failure"
    SUCCESS = "success"
    SLOW = "slow"
    MISSED = "missed"
    DEADLINE = "deadline"
    STALE = "stale"
    # The warning before a deadline, which comes with that event.
    AT_RISK = "at_risk"
    IMPORT_ERROR = "import_error"
    NEW_DAG = "new_dag"
    OUTAGE = "outage"


# These are news rather than trouble: they are over as soon as they are told.
MOMENTARY = (Event.SUCCESS, Event.NEW_DAG)
CHOOSABLE = tuple(event for event in Event if event is not Event.AT_RISK)


class AlertOptions(Frozen):
    events: tuple[Event, ...] = (Event.FAILURE,)
    mentions: tuple[str, ...] = ()
    # None: much longer than the DAG usually takes.
    slow_minutes: int | None = None
    late_minutes: int = 10
    deadline: time | None = None
    stale_hours: int | None = None
    # Who is pinged when nobody has taken an alert after that long.
    escalate_to: tuple[str, ...] = ()
    escalate_minutes: int = 15
    digest: time | None = None
    # Monday is 0.
    digest_days: tuple[int, ...] = tuple(range(7))
    zone: str = "UTC"

    def wants(self, event: Event) -> bool:
        return (Event.DEADLINE if event is Event.AT_RISK else event) in self.events

    def next_digest(self, after: datetime) -> datetime | None:
        return None if self.digest is None else next_time(after, self.zone, self.digest, self.digest_days)

    @property
    def problem(self) -> tuple[str, str] | None:
        """The option that is lacking, and what to do."""
        if Event.DEADLINE in self.events and self.deadline is None:
            return "deadline", "Pick the time by which a run should have succeeded."
        if Event.STALE in self.events and self.stale_hours is None:
            return "stale_hours", "Say how many hours may pass without a success."
        if not (self.events or self.digest):
            return "events", "Choose something to be told about, or a time and days for a digest."
        if self.escalate_to and not set(self.events) - set(MOMENTARY):
            return "events", "Choose a trouble to be told about, or there is no alert for anyone to take."
        return None


def _time(value: Any) -> time:
    """TOML has a time of its own, without quotes."""
    return read_time(str(value))


def _days(value: Any) -> tuple[int, ...]:
    if not (days := read_weekdays(" ".join(map(str, value)) if isinstance(value, list) else str(value))):
        raise ValueError("is empty. Leave it out to mean every day")
    return days


def _event(value: Any) -> Event:
    name = re.sub(r"[\s-]+", "_", str(value).strip().lower())
    for event in CHOOSABLE:
        if name in (event, f"{event}s", f"{event}es"):
            return event
    raise ValueError(f"“{value}” is not one of {', '.join(CHOOSABLE)}")


def _zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones()}
    if (key := name.lower().replace(" ", "_")) in zones:
        return zones[key]
    like = next((zones[one] for one in get_close_matches(key, zones, n=1)), "Europe/Berlin")
    raise ValueError(f"“{name}” is not a time zone such as {like}")


def _selector(text: str) -> Selector:
    word = re.sub(
        r"(?i)^(tag|owner)\s*[:=]\s*", lambda found: f"{found[1].lower()}:", straighten(text).strip()
    )
    try:
        selector = read_selector(word.replace('"', ""), "")
    except Refusal as error:
        raise ValueError(str(error).rstrip(".")) from None
    if not re.fullmatch(r"[\w.*?-]+" if selector.kind in ("dag", "pattern") else "[^,]+", selector.text):
        raise ValueError("should be one DAG, one pattern such as sales_*, or one tag:x or owner:x")
    return selector if selector.kind == "dag" else selector._replace(text=selector.text.lower())


def _checked_selector(text: str) -> str:
    _selector(text)
    return text


TimeOfDay = Annotated[time, BeforeValidator(_time)]


class SubscriptionSettings(Table):
    channel: Channel
    dags: Annotated[str, AfterValidator(_checked_selector)]
    airflow: AirflowName | None = None
    events: Annotated[tuple[Annotated[Event, BeforeValidator(_event)], ...], BeforeValidator(as_list)] = (
        Event.FAILURE,
    )
    mentions: Mentions = ()
    slow_minutes: Minutes | None = None
    late_minutes: Minutes | None = None
    deadline: TimeOfDay | None = None
    stale_hours: Annotated[int, Field(ge=1, le=MAX_HOURS)] | None = None
    escalate_to: Mentions = ()
    escalate_minutes: Minutes | None = None
    digest: TimeOfDay | None = None
    digest_days: Annotated[tuple[int, ...], BeforeValidator(_days)] = EVERY_DAY
    zone: Annotated[str, AfterValidator(_zone)] | None = None

    @property
    def selector(self) -> Selector:
        return _selector(self.dags)._replace(airflow=self.airflow or "")

    @property
    def options(self) -> AlertOptions:
        """A limit that is given turns its event on."""
        limits = {
            Event.SLOW: self.slow_minutes,
            Event.MISSED: self.late_minutes,
            Event.DEADLINE: self.deadline,
            Event.STALE: self.stale_hours,
        }
        events = [event for event in CHOOSABLE if event in self.events or limits.get(event) is not None]
        given = self.model_dump(include=set(AlertOptions.model_fields), exclude_none=True)
        return AlertOptions.model_validate(given | {"events": events})

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if problem := self.options.problem:
            raise ValueError(f"needs “{problem[0]}”. {problem[1].rstrip('.')}")
        for key, partner in (("digest_days", "digest"), ("escalate_minutes", "escalate_to")):
            if key in self.model_fields_set and not getattr(self, partner):
                raise ValueError(f"has “{key}”, which needs “{partner}”")
        if (self.deadline or self.digest) and not self.zone:
            raise ValueError("has a time of day, which needs a “zone” such as Europe/Berlin or UTC")
        return self
