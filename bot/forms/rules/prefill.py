"""Starts other than the defaults: the person's own name, an earlier run's values, and typed ones."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bot.forms.model import CHOOSERS, Control, Field, Unreadable, Untouched, quoted
from bot.forms.rules.choices import choice_finder
from bot.forms.rules.command import Typed
from bot.forms.rules.declaration import Declaration
from bot.forms.rules.entries import NOTHING, blank_value, misfit, read_items, read_text, without_secrets
from bot.forms.rules.literals import read_number
from bot.forms.rules.starts import emptied, with_misfit, with_start
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import MASK
from bot.kernel.secrets.values import holds_secret, mask
from bot.kernel.text import rank, simplify, some
from bot.runs.rules.names import instantiator

INSTANTIATOR = "instantiator"
_TYPED = "What you typed"


class Matched(NamedTuple):
    values: dict[str, Any]
    notices: list[str]


def with_person(field: Field, person: Person) -> Field:
    """Never someone else's name: without their own, the field starts empty."""
    for name in (instantiator(person), person.name, person.real_name, person.id):
        with suppress(Unreadable):
            value = choice_finder(field)(name).value if field.usual_control in CHOOSERS else name
            if name and not misfit(field, value):
                return with_start(field, value, "Your name")
    return emptied(field)


def earlier_values(
    conf: Mapping[str, Any], secret_names: Collection[str], declaration: Declaration
) -> dict[str, Any]:
    """A run's conf, masked. A secret that is only the DAG's default is left out, as nobody need type it."""
    names = {*secret_names, *(field.name for field in declaration.fields if field.is_secret)}
    return {
        name: value
        for name, value in mask(conf, names).items()
        if value == conf.get(name) or conf.get(name) != declaration.defaults.get(name, NOTHING)
    }


def with_earlier(field: Field, conf: Mapping[str, Any]) -> Field:
    """`conf` is from `earlier_values`. What that run left at its default keeps today's."""
    value = conf.get(field.name, NOTHING)
    if value is NOTHING or field.control is Control.HIDDEN or (field.is_secret and value in (None, "")):
        return field
    if not field.is_secret and value != MASK:
        return with_start(field, value, "That run's value")
    # Nobody could type a hidden default back in.
    field = field if field.is_secret or holds_secret(field.start) else emptied(field)
    return field.but(remark="That run's value was not kept. Enter it again.", is_lost=True)


def match_names(fields: Sequence[Field], given: Sequence[tuple[str, Any]]) -> Matched:
    """By name; else by name or label without regard to case and punctuation, if that leaves one field."""
    by_name = {field.name: field for field in fields}
    loosely: dict[str, set[str]] = {}
    for field in fields:
        for spelling in (field.name, field.label):
            loosely.setdefault(simplify(spelling), set()).add(field.name)
    values: dict[str, Any] = {}
    unknown, notices = [], []
    for key, value in given:
        names = {key} if key in by_name else loosely.get(simplify(key), set())
        if len(names) != 1:
            unknown.append(key)
        elif by_name[name := min(names)].control is Control.HIDDEN:
            notices.append(f"The DAG fixes {quoted(name)}, so your value for it was left out.")
        else:
            values[name] = value if values.get(name, value) == value else NOTHING
    return Matched(values, [*_about_unknown(unknown, fields), *dict.fromkeys(notices)])


def _about_unknown(keys: list[str], fields: Sequence[Field]) -> list[str]:
    if not keys:
        return []
    names = [field.name for field in fields if field.control is not Control.HIDDEN]
    nearest = [names[index] for index in rank(keys[0], list(map(simplify, names)), 1)]
    advice = (
        f"Did you mean {nearest[0]}?" if nearest else f"Its fields are: {some(names, 10)}." if names else ""
    )
    left_out = "they were" if len(keys) > 1 else "it was"
    return [
        f"This DAG has no field {some(list(map(quoted, keys)), 5)}, so {left_out} left out. {advice}".strip()
    ]


def with_typed(field: Field, given: Any, zone: str) -> Field:
    """`given` is from `match_names`."""
    if field.is_secret:
        return field.but(remark="A secret is not taken from the command. Type it here.")
    if given is NOTHING:
        return emptied(
            field, "Your command has two values for this. Enter the one you meant.", Untouched.INSIST
        )
    if not isinstance(given, Typed):
        if not isinstance(given, str) or not misfit(field, given):
            return with_start(field, given, _TYPED)
        given = Typed(given)
    try:
        value = _read(field, given, zone)
    except Unreadable as error:
        text = without_secrets(field, given.text)
        return with_misfit(field, text, f"{_TYPED}, {quoted(text)}, does not fit. {error}")
    return emptied(field) if value is NOTHING else with_start(field, value, _TYPED)


def _read(field: Field, typed: Typed, zone: str) -> Any:
    text = typed.text
    if typed.is_quoted and "string" in field.types and not misfit(field, text):
        return text
    if not text:
        return blank_value(field)
    if text.lower() == "null" and not typed.is_quoted and blank_value(field) is None:
        return None
    if field.types != ("array",) or field.usual_control is Control.SELECT or text.startswith("["):
        return read_text(field, text, zone)
    if {"integer", "number"} & set(field.item_types) and re.fullmatch(r"[+-]?\d{1,3}(,\d{3})+", text):
        # One number or several? Reading it as one gives the right advice.
        read_number(text, whole=False)
    if field.usual_control is Control.MULTI_SELECT:
        with suppress(Unreadable):
            return [choice_finder(field)(text).value]
    return read_items(field, [text] if text.startswith("{") else re.split("[,\n]", text), zone)
