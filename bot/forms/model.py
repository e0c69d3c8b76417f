"""A form's fields, whatever declared them, and the draft of a form that is open."""

import hashlib
import json
import secrets
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple, Self

from bot.kernel.model.dags import Dag, DagDetails, Frozen
from bot.kernel.secrets.values import holds_secret, mask_inside

# What an input holds: text, a choice's key, a date, a time or epoch seconds; or the keys of several choices.
Entry = str | list[str]

LONGEST_ENTRY = 3000
MAX_OPTIONS = 100
_LONGEST_KEY = 64
# Options are about the run, and are no part of its conf. No DAG would start the name of a param like this.
_OPTION_PREFIX = "(run) "
ASK_OWNER = "Ask the DAG's owner to fix that."

# The keyword by which a param's schema names the Variable that lists its choices.
SOURCE_KEY = "x-dagbot"


class Unreadable(Exception):
    """An entry gives no valid value. The message says what to enter instead."""


class Control(StrEnum):
    HIDDEN = "hidden"
    TEXT = "text"
    PARAGRAPH = "paragraph"
    # One line that may be in JSON's quotes, which make spaces at its edges visible.
    QUOTED = "quoted"
    LINES = "lines"
    JSON = "json"
    NUMBER = "number"
    CHECKBOX = "checkbox"
    SELECT = "select"
    MULTI_SELECT = "multi_select"
    RADIO = "radio"
    DATE = "date"
    TIME = "time"
    DATE_TIME = "date-time"


CHOOSERS = (Control.CHECKBOX, Control.SELECT, Control.MULTI_SELECT, Control.RADIO)
PICKERS = (Control.DATE, Control.TIME, Control.DATE_TIME)


class Blank(StrEnum):
    """What a cleared field sends."""

    REFUSED = "refused"
    NULL = "null"
    EMPTY = "empty"
    NOTHING = "nothing"


class Untouched(StrEnum):
    """What a field sends if the person does not change it."""

    # The field's exact starting value, even if the input shows only a part of it.
    START = "start"
    # No key at all, so that Airflow uses the DAG's own default.
    NOTHING = "nothing"
    # The field has no valid starting value, so the text that it shows is read as if it had been typed.
    AS_TYPED = "as_typed"
    # Like AS_TYPED, but a blank is refused, because it would silently drop a value that the person wanted.
    INSIST = "insist"


class Choice(NamedTuple):
    # The key is made from the value, so it keeps its meaning when the list changes.
    key: str
    value: Any
    label: str
    description: str = ""


class Source(NamedTuple):
    """The Airflow Variable that lists a field's choices."""

    variable: str
    depends_on: str | None = None


class Field(Frozen):
    name: str
    label: str
    help: str = ""
    section: str = ""
    # Values are checked against `json_schema`. The control is chosen from `outline`, which is that schema
    # with its references and alternatives merged.
    json_schema: dict[str, Any] = {}
    outline: dict[str, Any] = {}
    # JSON type names, without "null". Empty when the type is unknown.
    types: tuple[str, ...] = ()
    item_types: tuple[str, ...] = ()
    is_secret: bool = False
    # A secret default from `trigger_arguments`. The bot sends it, as Airflow fills in only those of params.
    unseen_default: Any = None
    blank: Blank = Blank.REFUSED
    # The control that suits the declaration. `control` differs if this one cannot hold the starting value.
    usual_control: Control = Control.TEXT
    # For a text control, these are suggestions.
    choices: tuple[Choice, ...] = ()
    source: Source | None = None
    # A dependent field's choices, by the other field's value.
    lists: dict[str, list[Any]] = {}
    # The key of the parent field's value for which `choices` were listed.
    fitted_to: str = ""
    # The time zone of a time picker. Without a zone, Slack's pickers use that of the device.
    zone: str = ""

    control: Control = Control.TEXT
    # The starting value, which may hold secrets. Only `shown` goes to Slack.
    start: Any = None
    shown: Entry = ""
    untouched: Untouched = Untouched.AS_TYPED
    remark: str = ""
    # The run that the form started from had a secret here, and nothing was entered in its place.
    is_lost: bool = False
    # Part of the input's ID. Slack keeps an input's content until the ID changes, so a new start adds one.
    revision: int = 0

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @property
    def is_option(self) -> bool:
        return is_option(self.name)

    @property
    def format(self) -> str:
        return str(self.outline.get("format", ""))

    @property
    def parent(self) -> str | None:
        return self.source.depends_on if self.source else None

    @property
    def shown_keys(self) -> list[str]:
        return self.shown if isinstance(self.shown, list) else [self.shown]

    @property
    def has_suggestions(self) -> bool:
        return bool(self.choices) and self.usual_control not in CHOOSERS

    @property
    def is_required(self) -> bool:
        if self.control is Control.CHECKBOX:
            return False
        if not self.shown and self.untouched in (Untouched.START, Untouched.NOTHING):
            return False
        return self.blank is Blank.REFUSED or self.untouched is Untouched.INSIST


def option_name(word: str) -> str:
    return _OPTION_PREFIX + word


def is_option(name: str) -> bool:
    return name.startswith(_OPTION_PREFIX)


def canonical(value: Any) -> str:
    """Equal only for equal values of equal types: Python's `==` takes 1 for True."""
    return json.dumps(value, sort_keys=True)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:20]


def key_of(value: Any) -> str:
    """The value of a choice's option in Slack."""
    text = canonical(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text if len(text) <= _LONGEST_KEY and not holds_secret(value) else f"#{digest(value)}"


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def quoted(value: Any, limit: int = 60) -> str:
    text = " ".join(as_text(mask_inside(value)).split())
    return f"“{text if len(text) <= limit else text[: limit - 1] + '…'}”"


def type_of(value: Any) -> str:
    names = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
    return names.get(type(value), "null")


def types_of(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(type_of(value) for value in values if value is not None))


LOGICAL_DATE, NOTE, EXTRA_CONF, IF_PAUSED = map(option_name, ("date", "note", "conf", "paused"))


class Page(NamedTuple):
    # Indexes into the draft's fields.
    start: int = 0
    stop: int = 0
    number: int = 1
    of: int = 1

    @property
    def is_last(self) -> bool:
        return self.number == self.of


class Sealed(Frozen):
    """The state of an open modal. It may hold secrets, so it is stored encrypted."""

    # The same for every draft of one form, and part of each input's ID.
    form_id: str
    version: str = ""
    # The key that its stored drafts are encrypted with. Only the view in Slack keeps it.
    seal: str = ""
    dag: Dag

    def but(self, **changes: Any) -> Self:
        seal = self.seal or secrets.token_hex(32)
        return self.model_copy(update={"version": secrets.token_hex(4), "seal": seal, **changes})

    @property
    def key(self) -> str:
        """Finds the stored draft and decrypts it."""
        return f"{self.form_id}:{self.version}:{self.seal}"


class Draft(Sealed):
    # The Airflow's name to show, where there are several.
    env_label: str = ""
    needs_approval: bool = False
    fields: tuple[Field, ...]
    signature: str
    wants_run_id: bool = False
    # The DAG's start and end are kept, so that a warning about them does not depend on a quick Airflow.
    start_date: datetime | None = None
    end_date: datetime | None = None
    page: Page = Page()
    # Plain text, shown above the fields.
    notices: tuple[str, ...] = ()
    # Texts to confirm, by key. They are shown in place of the fields, and submitting again accepts them.
    cautions: dict[str, str] = {}
    # The ID of the row that the form changes, when a section opened the form to edit something of its own.
    replaces: int | None = None

    @property
    def details(self) -> DagDetails:
        """The DAG's details as they were when the form opened."""
        return DagDetails(dag=self.dag, start_date=self.start_date, end_date=self.end_date)

    @property
    def on_page(self) -> list[Field]:
        fields = () if self.cautions else self.fields[self.page.start : self.page.stop]
        return [f for f in fields if f.control is not Control.HIDDEN]

    @property
    def declared(self) -> list[Field]:
        return [field for field in self.fields if not field.is_option]

    @property
    def has_more_options(self) -> bool:
        return any(field.name == LOGICAL_DATE for field in self.fields)

    @property
    def secret_names(self) -> set[str]:
        return {field.name for field in self.fields if field.is_secret}
