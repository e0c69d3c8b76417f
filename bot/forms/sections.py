"""How a feature adds its own fields to the form, and decides what submitting the form does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from bot.forms.model import Draft
from bot.forms.rules.declaration import Declared
from bot.forms.rules.form import Entries, Fields
from bot.forms.rules.options import RunOptions, conf_of, read_options
from bot.kernel.access import Actor
from bot.kernel.engine import Engine
from bot.kernel.help import Example
from bot.kernel.listeners import Call
from bot.kernel.model.dags import Dag, DagDetails
from bot.slack.blocks import Block


class Submission(NamedTuple):
    """A page of the form, as a person submitted it."""

    engine: Engine
    actor: Actor
    view_id: str
    # Its fields start with what the person entered.
    draft: Draft
    # What the DAG declares now. None before the last page, and when Airflow did not answer in time.
    declared: Declared | None
    # By field name. A field whose entry is not valid has no value here.
    values: dict[str, Any]
    now: datetime

    @property
    def details(self) -> DagDetails:
        return self.declared.details if self.declared else self.draft.details

    @property
    def options(self) -> RunOptions:
        return read_options(self.values)

    @property
    def conf(self) -> dict[str, Any]:
        return conf_of(self.values)


class Response(NamedTuple):
    """The answer to a submission. By default the form closes."""

    # By field name, all on the present page.
    errors: dict[str, str] = {}
    # Shown in place of the form.
    draft: Draft | None = None
    # Builds a modal that is shown on top of the form.
    push: Callable[[Call], Block] | None = None
    # Called once the form has closed.
    after_closing: Callable[[Call], None] | None = None


class Wording(NamedTuple):
    """The form's words about what submitting it does."""

    submit_label: str
    # The title of the step that asks for a confirmation, and the start of each of its paragraphs.
    confirmation_title: str = "Nothing has started yet"
    confirmation_sign: str = "⚠️ "
    # Completes "A second person has to approve".
    to_approve: str = "this run before it starts"
    # Mrkdwn that is shown in place of the DAG picker.
    heading: str = ""
    # Follows "Page 1 of 3".
    about_pages: str = ""
    warns_of_pause: bool = True


@dataclass(frozen=True)
class FormSection:
    """A section may build on those of earlier features, so its fields are fitted after theirs.

    For the same reason, it is asked before them for its words in a command and for a submission.
    Its fields have names from `option_name`.
    """

    name: str
    # For `/trigger help`.
    examples: Sequence[Example]
    # Splits a command into the rest and the words that are meant for this section.
    take_words: Callable[[str], tuple[str, str]]
    # The fields of a new form, given the DAG, those words (or ""), the person's time zone and the time.
    first_fields: Callable[[Dag, str, str, datetime], Fields]
    # Adds and removes this section's fields to suit the entries. It also gets the time zone and the time.
    fit: Callable[[Fields, Entries, str, datetime], Fields]
    # Whether this section handles a submission with these values, in place of starting one run now.
    takes_over: Callable[[Draft, Mapping[str, Any]], bool]
    # These two are called only for the section that takes over. `check` returns errors by field name.
    check: Callable[[Submission], dict[str, str]]
    submit: Callable[[Submission], Response]
    # The fields whose entries `fit` reads. The form is redrawn when one of them changes.
    watched: Sequence[str] = ()
    # The fields that choose the date which the run is for.
    date_fields: Sequence[str] = ()
    reword: Callable[[Draft, Wording], Wording] | None = None


def take_words(sections: Sequence[FormSection], command: str) -> tuple[str, dict[str, str]]:
    """The rest of the command, and the words that were found for each section, by its name."""
    found = {}
    for section in reversed(sections):
        command, words = section.take_words(command)
        if words:
            found[section.name] = words
    return command, found


def fit_fields(
    sections: Sequence[FormSection], fields: Fields, entries: Entries, zone: str, now: datetime
) -> Fields:
    for section in sections:
        fields = section.fit(fields, entries, zone, now)
    return fields


def taking_over(
    sections: Sequence[FormSection], draft: Draft, values: Mapping[str, Any]
) -> FormSection | None:
    return next((section for section in reversed(sections) if section.takes_over(draft, values)), None)
