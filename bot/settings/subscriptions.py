"""A `[[subscriptions]]` table of `dagbot.toml`."""

import re
from datetime import time
from difflib import get_close_matches
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bot.core.errors import Refusal
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import CHOOSABLE, MOST_HOURS, MOST_MINUTES, AlertOptions, Event
from bot.core.text.selectors import read_selector
from bot.core.text.times import EVERY_DAY, read_time, read_weekdays
from bot.core.text.typed import straighten
from bot.settings.values import AirflowName, Channel, Mentions, Table, as_list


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
Minutes = Annotated[int, Field(ge=1, le=MOST_MINUTES)]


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
    stale_hours: Annotated[int, Field(ge=1, le=MOST_HOURS)] | None = None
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
