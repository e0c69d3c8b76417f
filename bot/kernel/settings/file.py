"""The shape of `dagbot.toml`. An unknown key is an error, so that a typing slip cannot open access."""

import re
import shlex
import ssl
from datetime import datetime, time
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, StringConstraints, model_validator

from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Frozen, Selector, read_selector
from bot.kernel.policy import Right
from bot.kernel.settings.values import (
    AirflowName,
    BaseUrl,
    Channel,
    Channels,
    DagPattern,
    Mentions,
    Names,
    OutputTemplate,
    SafeUrl,
    Table,
    TaskId,
    Who,
    as_list,
    lower,
)
from bot.kernel.text import straighten
from bot.kernel.times.of_day import EVERY_DAY, next_time
from bot.kernel.times.typed import read_time, read_weekdays

MAX_MINUTES, MAX_HOURS = 7 * 24 * 60, 366 * 24
Minutes = Annotated[int, Field(ge=1, le=MAX_MINUTES)]
DEFAULT_PATH = Path("dagbot.toml")
SignInKind = Annotated[Literal["password", "token", "command", "composer", "mwaa"], BeforeValidator(lower)]
Rights = Annotated[tuple[Annotated[Right, BeforeValidator(lower)], ...], BeforeValidator(as_list)]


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
    # Leaves out runs that neither the schedule nor an asset started.
    scheduled_only: bool = False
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

    def wants_run(self, is_scheduled: bool) -> bool:
        return is_scheduled or not self.scheduled_only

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
    try:
        return read_time(str(value))
    except Refusal:
        raise ValueError(f"“{str(value).strip()[:40]}” is not a time of day such as 08:30") from None


def _days(value: Any) -> tuple[int, ...]:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    try:
        days = read_weekdays(text)
    except Refusal:
        raise ValueError(f"“{text[:40]}” is not a day of the week such as mon, mon-fri or weekdays") from None
    if not days:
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
    scheduled_only: bool = False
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


def _command(name: str) -> str:
    return "/" + name.removeprefix("/")


def _shell_words(command: Any) -> Any:
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        raise ValueError("has a quote without its partner") from None


def _ca_file(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path.expanduser())
    except OSError:
        raise ValueError(f"should be a readable file of PEM certificates, which {path} is not") from None
    return path.expanduser()


ShellWords = Annotated[tuple[str, ...], BeforeValidator(_shell_words)]
CommandName = Annotated[
    str, BeforeValidator(lower), StringConstraints(pattern=r"^/?[a-z0-9_-]{1,31}$"), AfterValidator(_command)
]


class AirflowSettings(Table):
    """One Airflow. In the file, `password_env` and `token_env` name the variables that hold the secrets."""

    url: BaseUrl
    public_url: BaseUrl | None = None
    sign_in: SignInKind | None = None
    username: str | None = None
    password: SecretStr | None = None
    token: SecretStr | None = None
    token_command: ShellWords = ()
    mwaa_environment: str | None = None
    ca_file: Annotated[Path, AfterValidator(_ca_file)] | None = None
    output_url: OutputTemplate | None = None

    @property
    def sign_in_kind(self) -> str:
        return self.sign_in or self._given()[0]

    def _given(self) -> list[str]:
        given = {
            "password": self.username and self.password,
            "token": self.token,
            "command": self.token_command,
            "mwaa": self.mwaa_environment,
            "composer": self.sign_in == "composer",
        }
        return [kind for kind, present in given.items() if present]

    @model_validator(mode="after")
    def _has_one_way_to_sign_in(self) -> Self:
        given = self._given()
        if not given or self.sign_in_kind not in given:
            raise ValueError(
                "needs {username} and {password}, or {token}, {token_command}, {mwaa_environment}, "
                "or {sign_in} set to composer"
            )
        if len(given) > 1 and not self.sign_in:
            raise ValueError(
                f"has several ways to sign in ({', '.join(given)}); keep one, or set {{sign_in}}"
            )
        return self


class ChoiceSource(Table):
    variable: str
    depends_on: str | None = None


class DagSettings(Table):
    output_url: OutputTemplate | None = None
    # The task whose return value is the run's result.
    result: TaskId | None = None
    runbook_url: SafeUrl | None = None
    # Channels see none of its details, and people need the `logs` right to.
    sensitive: bool | None = None
    choices: dict[str, ChoiceSource] = {}


class RuleSettings(Table):
    who: Who = ()
    allow: Rights = ()
    # An empty list is refused: it reads as "none", while leaving the key out means "all".
    dags: Annotated[tuple[DagPattern, ...], BeforeValidator(as_list)] = Field((), min_length=1)
    tags: Names = Field((), min_length=1)
    airflows: Annotated[tuple[AirflowName, ...], BeforeValidator(as_list)] = Field((), min_length=1)
    channels: Channels = Field((), min_length=1)
    second_person: bool = False

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if bool(self.who) != bool(self.allow) or not (self.who or self.second_person):
            raise ValueError("needs both “who” and “allow”, or “second_person = true”")
        return self


class Commands(Table):
    trigger: CommandName = "/trigger"
    status: CommandName = "/dag-status"
    watch: CommandName = "/dag-watch"

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if len({self.trigger, self.status, self.watch}) < 3:
            raise ValueError("needs three different names")
        return self


class Limits(Table):
    triggers_per_minute: int = Field(30, ge=1)
    approval_minutes: float = Field(24 * 60, gt=0, le=365 * 24 * 60)
    keep_days: int = Field(90, ge=1, le=36500)


class SettingsFile(Table):
    airflows: dict[AirflowName, AirflowSettings] = {}
    # By DAG ID or pattern.
    dags: dict[DagPattern, DagSettings] = {}
    rules: tuple[RuleSettings, ...] = ()
    subscriptions: tuple[SubscriptionSettings, ...] = ()
    # Airflow owner -> whom alerts mention.
    owners: dict[str, Mentions] = {}
    # Airflow user -> the Slack users who answer questions assigned to that user.
    airflow_users: dict[str, Mentions] = {}
    commands: Commands = Commands()
    limits: Limits = Limits()
