"""Reads the environment and the file into `Settings`, or says in one line what is wrong."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

import structlog
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from bot.kernel.model.dags import DagRef
from bot.kernel.policy import DEFAULT_CONTACT, Policy, Right, Rule
from bot.kernel.settings import file
from bot.kernel.settings.file import AirflowSettings, ChoiceSource, Commands, DagSettings, SettingsFile
from bot.kernel.settings.values import BaseUrl, OutputTemplate, Table, Who, unquoted

# The name of the one Airflow that environment variables describe.
DEFAULT_AIRFLOW = "default"
AIRFLOW_VARIABLES = {
    key: f"AIRFLOW_{key.upper()}" for key in AirflowSettings.model_fields if key != "output_url"
}
_SECRET_KEYS = {"password": "password_env", "token": "token_env"}
_PLAIN_WORDS = {
    "missing": "is missing",
    "too_short": "is empty. Leave it out to mean all",
    "tuple_type": 'should be a list such as ["a", "b"]',
    "string_type": "should be text in quotes",
    "string_pattern_mismatch": "should be a name of up to 30 letters, digits, dashes and underscores",
    "int_parsing": "should be a whole number",
    "model_type": "should be a table",
    "dict_type": "should be a table",
}
log = structlog.get_logger()


class SettingsError(Exception):
    pass


def _starts_with(*prefixes: str) -> AfterValidator:
    def check(value: SecretStr) -> SecretStr:
        if not value.get_secret_value().startswith(prefixes):
            raise ValueError(f"should start with {' or '.join(prefixes[:2])}")
        return value

    return AfterValidator(check)


def _database_address(value: SecretStr) -> SecretStr:
    """An @ or / in a password moves the rest of it into the host or port, which errors then quote."""
    with suppress(ArgumentError, ValueError):
        url = make_url(value.get_secret_value())
        if url.drivername == "sqlite" or "@" not in f"{url.host}{url.database}":
            return value
    raise ValueError("is not a valid address. Percent-encode any symbols in its password")


class Environment(BaseSettings):
    model_config = SettingsConfigDict(frozen=True)

    slack_bot_token: Annotated[SecretStr, _starts_with("xoxb-")] | None = None
    slack_app_token: Annotated[SecretStr, _starts_with("xapp-")] | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: Annotated[BaseUrl, AfterValidator(lambda url: url.removesuffix("/api") + "/api/")] = (
        "https://slack.com/api/"
    )
    dagbot_allow: Annotated[Who, NoDecode] = ()
    dagbot_admins: Annotated[Who, NoDecode] = ()
    dagbot_contact: str = Field(DEFAULT_CONTACT, max_length=100)
    dagbot_output_url: OutputTemplate | None = None
    dagbot_database_url: Annotated[
        SecretStr,
        _starts_with("sqlite:///", "postgresql://", "postgres://", "postgresql+psycopg"),
        AfterValidator(_database_address),
    ] = SecretStr("sqlite:///dagbot.db")
    dagbot_port: int = Field(8080, ge=1, le=65535)
    dagbot_host: str | None = None
    dagbot_config: Path | None = None
    dagbot_log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: level.strip().lower())
    ] = "info"

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = {name: unquoted(str(value)).strip() for name, value in given.items()}
        # Kubernetes sets DAGBOT_PORT to the address of a Service named dagbot.
        return {name: value for name, value in values.items() if value and not value.startswith("tcp://")}


@dataclass(frozen=True)
class Settings:
    env: Environment
    file: SettingsFile
    airflows: Mapping[str, AirflowSettings]
    policy: Policy

    def output_template(self, dag: DagRef) -> str | None:
        own = (settings.output_url for settings in self._for_dag(dag.dag_id) if settings.output_url)
        return next(own, self.airflows[dag.airflow].output_url or self.env.dagbot_output_url)

    def result_task(self, dag_id: str) -> str | None:
        return next((settings.result for settings in self._for_dag(dag_id) if settings.result), None)

    def runbook_url(self, dag_id: str) -> str:
        return next((settings.runbook_url for settings in self._for_dag(dag_id) if settings.runbook_url), "")

    def is_sensitive(self, dag_id: str) -> bool:
        """Only the DAG's own table can exempt it from a pattern, so the order of patterns exposes nothing."""
        if (own := self.file.dags.get(dag_id)) and own.sensitive is not None:
            return own.sensitive
        return any(settings.sensitive for settings in self._for_dag(dag_id))

    @property
    def has_sensitive_dags(self) -> bool:
        return any(settings.sensitive for settings in self.file.dags.values())

    def choice_sources(self, dag_id: str) -> dict[str, ChoiceSource]:
        return {name: source for s in reversed(self._for_dag(dag_id)) for name, source in s.choices.items()}

    def secrets(self) -> list[str]:
        values = [*dict(self.env).values(), *(v for a in self.airflows.values() for v in dict(a).values())]
        return [value.get_secret_value() for value in values if isinstance(value, SecretStr)]

    def _for_dag(self, dag_id: str) -> list[DagSettings]:
        """The DAG's own table first, then the patterns in the file's order."""
        names = [name for name in self.file.dags if fnmatchcase(dag_id.lower(), name.lower())]
        return [self.file.dags[name] for name in sorted(names, key=lambda name: name != dag_id)]


def load_environment() -> Environment:
    known = [name.upper() for name in Environment.model_fields]
    for name, value in os.environ.items():
        # Kubernetes sets DAGBOT_SERVICE_HOST and the like for a Service named dagbot.
        injected = name.startswith("DAGBOT_SERVICE_") or (name.startswith("DAGBOT_PORT_") and "_TCP" in name)
        if name.startswith("DAGBOT_") and name not in known and value and not injected:
            raise SettingsError(f"{name} is not a setting.{_nearest(name, known)}")
    try:
        return Environment()
    except ValidationError as error:
        location, problem = _first_problem(error)
        raise SettingsError(f"{location.upper()} {problem}") from None


def load_settings() -> Settings:
    env = load_environment()
    if not env.slack_bot_token:
        raise SettingsError(_unset("SLACK_BOT_TOKEN"))
    if not (env.slack_app_token or env.slack_signing_secret):
        raise SettingsError(_unset("SLACK_APP_TOKEN") + " For HTTP mode, set SLACK_SIGNING_SECRET instead.")
    settings_file = _load_file(env.dagbot_config)
    if settings_file.airflows and _variable("AIRFLOW_URL"):
        raise SettingsError("AIRFLOW_URL is set beside [airflows] in dagbot.toml. Keep one of them.")
    airflows = settings_file.airflows or {DEFAULT_AIRFLOW: _airflow_from_environment()}
    for number, one in enumerate(settings_file.subscriptions, 1):
        if one.airflow and one.airflow not in airflows:
            raise SettingsError(
                f"dagbot.toml: subscriptions.{number} names no known Airflow: {one.airflow}."
                + _nearest(one.airflow, airflows)
            )
    return Settings(env, settings_file, airflows, _policy(env, settings_file, airflows))


def load_commands(env: Environment) -> Commands:
    """Needs none of the secrets that the rest of the file names."""
    return _load_file(env.dagbot_config, only="commands").commands


def load_public_urls(env: Environment) -> list[str]:
    """Where people open each Airflow, as far as that is set yet. Needs no sign-in."""
    path, given = _path(env.dagbot_config), {}
    airflows = _read_tables(path).get("airflows") if path else None
    for name, table in airflows.items() if isinstance(airflows, dict) else ():
        if isinstance(table, dict):
            key = "public_url" if "public_url" in table else "url"
            given[f"{path}: airflows.{name}.{key}"] = table.get(key)
    variable = "AIRFLOW_PUBLIC_URL" if _variable("AIRFLOW_PUBLIC_URL") else "AIRFLOW_URL"
    urls = []
    for place, url in (given or {variable: _variable(variable)}).items():
        try:
            urls += [TypeAdapter(BaseUrl).validate_python(str(url).strip())] if url else []
        except ValidationError as error:
            raise SettingsError(f"{place} {_first_problem(error)[1]}") from None
    return urls


def _path(given: Path | None) -> Path | None:
    return given or (file.DEFAULT_PATH if file.DEFAULT_PATH.exists() else None)


def _read_tables(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{path} is not valid TOML: {error}. Check that line's quotes and spaces."
        ) from None
    except OSError as error:
        raise SettingsError(f"{path} (DAGBOT_CONFIG) cannot be read: {error.strerror}.") from None


def _load_file(given: Path | None, only: str | None = None) -> SettingsFile:
    if not (path := _path(given)):
        return SettingsFile()
    tables = _read_tables(path)
    if only:
        # Unknown keys stay, so that a mistyped table is named and not passed over.
        tables = {
            key: table for key, table in tables.items() if key == only or key not in SettingsFile.model_fields
        }
    if isinstance(airflows := tables.get("airflows"), dict):
        for name, table in airflows.items():
            _read_secrets(table, f"{path}: airflows.{name}")
    try:
        return SettingsFile.model_validate(tables)
    except ValidationError as error:
        location, problem = _first_problem(error, {key: key for key in AIRFLOW_VARIABLES} | _SECRET_KEYS)
        raise SettingsError(f"{path}: {location} {problem}") from None


def _read_secrets(table: Any, place: str) -> None:
    for key, pointer in _SECRET_KEYS.items():
        if isinstance(table, dict) and pointer in table:
            variable = str(table.pop(pointer)).strip()
            if not variable.isidentifier():
                raise SettingsError(f"{place}.{pointer} should be the name of a variable, not its value.")
            table[key] = _variable(variable)
            if not table[key]:
                raise SettingsError(f"{place}.{pointer}: {_unset(variable)}")


def _airflow_from_environment() -> AirflowSettings:
    given = {key: value for key, name in AIRFLOW_VARIABLES.items() if (value := _variable(name))}
    if "url" not in given:
        raise SettingsError(_unset("AIRFLOW_URL"))
    _refuse_slips([name for key, name in AIRFLOW_VARIABLES.items() if key not in given])
    for one, other in (("username", "password"), ("password", "username")):
        if one in given and other not in given:
            raise SettingsError(_unset(AIRFLOW_VARIABLES[other]))
    try:
        return AirflowSettings.model_validate(given)
    except ValidationError as error:
        location, problem = _first_problem(error, AIRFLOW_VARIABLES)
        raise SettingsError(f"{AIRFLOW_VARIABLES.get(location, 'Airflow')} {problem}") from None


def _refuse_slips(unset: list[str]) -> None:
    """Airflow has AIRFLOW_ variables of its own, so only one that is nearly ours counts as mistyped."""
    for name in os.environ.keys() - AIRFLOW_VARIABLES.values():
        if name.startswith("AIRFLOW_") and get_close_matches(name, unset, cutoff=0.92):
            raise SettingsError(f"{name} is not a setting.{_nearest(name, unset)}")


def _policy(env: Environment, settings_file: SettingsFile, airflows: Mapping[str, AirflowSettings]) -> Policy:
    short = [
        Rule("DAGBOT_ADMINS", env.dagbot_admins, tuple(Right)),
        Rule("DAGBOT_ALLOW", env.dagbot_allow, (Right.VIEW, Right.TRIGGER)),
    ]
    short = [rule for rule in short if rule.who]
    rules = [Rule(f"rule {number}", **dict(rule)) for number, rule in enumerate(settings_file.rules, 1)]
    if short and rules:
        raise SettingsError(
            f"{short[0].name} is set beside rules in dagbot.toml and would undo them. Unset it."
        )
    if not any(rule.who for rule in short + rules):
        raise SettingsError(
            "Nobody may use the bot yet. Set DAGBOT_ALLOW to “members” or to Slack user and group IDs "
            "(or DAGBOT_ADMINS, or rules in dagbot.toml)."
        )
    for rule in rules:
        for name in set(rule.airflows) - set(airflows):
            raise SettingsError(
                f"dagbot.toml: {rule.name} names no known Airflow: {name}.{_nearest(name, airflows)}"
            )
    return Policy(short + rules, env.dagbot_contact)


def _variable(name: str) -> str:
    return unquoted(os.environ.get(name, ""))


def _unset(name: str) -> str:
    known = {*map(str.upper, Environment.model_fields), *AIRFLOW_VARIABLES.values(), name}
    slips = get_close_matches(name, set(os.environ) - known, n=1, cutoff=0.85)
    return f"{name} is not set." + (f" Is {slips[0]} a slip for it?" if slips else "")


def _nearest(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in get_close_matches(name, list(known), n=1))


def _first_problem(error: ValidationError, names: Mapping[str, str] | None = None) -> tuple[str, str]:
    """Where and what, without the value: it may be a secret."""
    # A mistyped key also shows as a missing one; the slip is the one to name.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    parts = [str(part + 1) if isinstance(part, int) else part for part in problem["loc"] if part != "[key]"]
    location = " ".join(".".join(parts).splitlines())
    if problem["type"] == "extra_forbidden":
        keys = [
            *_SECRET_KEYS.values(),
            *(key for table in Table.__subclasses__() for key in table.model_fields),
        ]
        return location, f"is not a setting.{_nearest(parts[-1].lower(), keys)}"
    message = _PLAIN_WORDS.get(problem["type"], problem["msg"])
    message = message.removeprefix("Value error, ").removeprefix("Input ")
    if location in ("rules", "subscriptions"):
        message = f"should be tables that each begin with [[{location}]], in double brackets"
    for key, name in (names or {}).items():
        message = message.replace(f"{{{key}}}", name)
    return location, f"{message}."


def with_moved_channels(settings: Settings, moves: Mapping[str, str]) -> Settings:
    """It is the same channel, so its rules and subscriptions hold, as when a public channel is shared."""
    rules, subscriptions = settings.policy.rules, settings.file.subscriptions
    named = {
        *(channel for rule in rules for channel in rule.channels),
        *(one.channel for one in subscriptions),
    }
    for old_id in sorted(named & moves.keys()):
        log.warning("the settings name a channel's old ID: replace it", old_id=old_id, new_id=moves[old_id])
    # A rule keeps the old ID too, for the rows that are yet to be moved.
    rules = [
        replace(rule, channels=(*rule.channels, *(moves[one] for one in rule.channels if one in moves)))
        for rule in rules
    ]
    subscriptions = tuple(
        one.model_copy(update={"channel": moves.get(one.channel, one.channel)}) for one in subscriptions
    )
    return replace(
        settings,
        policy=replace(settings.policy, rules=rules),
        file=settings.file.model_copy(update={"subscriptions": subscriptions}),
    )
