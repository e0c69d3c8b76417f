"""The shape of `dagbot.toml`. An unknown key is an error, so that a typing slip cannot open access."""

import shlex
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    StringConstraints,
    model_validator,
)

from bot.kernel.policy import Right
from bot.kernel.settings.subscriptions import SubscriptionSettings
from bot.kernel.settings.values import (
    AirflowName,
    BaseUrl,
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

DEFAULT_PATH = Path("dagbot.toml")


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


SignInKind = Annotated[Literal["password", "token", "command", "composer", "mwaa"], BeforeValidator(lower)]
ShellWords = Annotated[tuple[str, ...], BeforeValidator(_shell_words)]
CommandName = Annotated[
    str, BeforeValidator(lower), StringConstraints(pattern=r"^/?[a-z0-9_-]{1,31}$"), AfterValidator(_command)
]
Rights = Annotated[tuple[Annotated[Right, BeforeValidator(lower)], ...], BeforeValidator(as_list)]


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
