"""What each field starts with, how a list follows another field, and the values of a whole form."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from bot.forms.model import (
    CHOOSERS,
    LONGEST_ENTRY,
    MAX_OPTIONS,
    PICKERS,
    Blank,
    Control,
    Entry,
    Field,
    Unreadable,
    Untouched,
    as_text,
    canonical,
    key_of,
    quoted,
    type_of,
)
from bot.forms.rules.entries import (
    NOTHING,
    blank_value,
    choices_of,
    dependent_choices,
    is_blank,
    is_untouched,
    not_a_choice,
    read_entry,
    validation_error,
    value_of,
    without_secrets,
)
from bot.kernel.secrets.redaction import MASK
from bot.kernel.secrets.values import holds_mask, mask_inside

# Slack's date-and-time picker takes only ten-digit epochs, and its number input only short plain numbers.
_EPOCHS = range(10**9, 10**10)
_PLAIN_NUMBER = re.compile(r"-?(?=[0-9.]{1,15}$)[0-9]+(\.[0-9]+)?")
_INVISIBLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_LONG_LINE = 150
DEFAULT = "The DAG's default"

# What the inputs on the screen hold, by field name. Any other field holds what it was last given.
Entries = Mapping[str, Entry]
Fields = tuple[Field, ...]

_YOURS = "Your value"


def emptied(field: Field, remark: str = "", untouched: Untouched = Untouched.AS_TYPED) -> Field:
    # A checkbox cannot be unanswered.
    control = Control.SELECT if field.usual_control is Control.CHECKBOX else field.usual_control
    return field.but(
        control=control, start=None, shown="", untouched=untouched, remark=remark, revision=field.revision + 1
    )


def with_unseen_default(field: Field, masked: Any) -> Field:
    """For a default that the bot knows only in masked form. If left untouched, the field sends nothing."""
    if field.is_secret or field.usual_control is Control.HIDDEN:
        return emptied(field, "", Untouched.NOTHING)
    return _hiding(field, masked, DEFAULT).but(start=None, untouched=Untouched.NOTHING)


def with_start(field: Field, value: Any, origin: str) -> Field:
    """`origin` names where the value is from. The field sends the secrets in it, and does not show them."""
    cleared = blank_value(field)
    field = _offering(field, value)
    if cleared is not NOTHING and canonical(value) == canonical(cleared):
        return _holding(emptied(field), value)
    masked = MASK if field.is_secret and value not in (None, "") else mask_inside(value)
    if not (problem := validation_error(field, value)) and not (value is None and field.source):
        held = _holding(emptied(field), value)
        # A menu shows only the labels of its choices.
        is_safe = masked == value or held.control in CHOOSERS
        return held if is_safe else _hiding(field, masked, origin).but(start=value)
    if value is None or (value in ("", []) and field.blank is Blank.REFUSED):
        return emptied(field)
    if masked == MASK:
        return emptied(field, f"{origin} does not fit. {problem}", Untouched.INSIST)
    if holds_mask(masked) and field.usual_control not in CHOOSERS:
        if isinstance(masked, str):
            return with_invalid_text(field, masked, problem)
        return emptied(field, problem).but(control=Control.JSON, shown=_json_text(masked) or MASK)
    is_text = isinstance(masked, str) and masked.strip() and "string" in field.types
    remark = f"{origin}, {quoted(value)}, does not fit. {problem}"
    return with_invalid_text(field, masked if is_text else canonical(masked), remark)


def _hiding(field: Field, masked: Any, origin: str) -> Field:
    remark = (
        f"{origin} {'is' if field.is_secret else 'holds'} a secret, hidden here. Untouched, it is sent whole."
    )
    if masked == MASK:
        control = Control.PARAGRAPH if field.usual_control is Control.PARAGRAPH else Control.TEXT
        return emptied(field, remark, Untouched.START).but(control=control, shown=MASK)
    held = _holding(emptied(field), masked)
    return held.but(remark=held.remark or remark)


def with_invalid_text(field: Field, text: str, remark: str) -> Field:
    """Asks for a valid value. If the control can hold the text, the text stays there to be corrected."""
    field = emptied(field, remark, Untouched.INSIST)
    if field.control in CHOOSERS:
        if field.blank is Blank.NULL and field.control is Control.SELECT:
            return _with_choices(field, [None])
        return field
    if field.control in (*PICKERS, Control.NUMBER):
        if field.blank is Blank.REFUSED:
            return field
        editable = field.but(control=Control.TEXT)
    else:
        editable = field.but(control=Control.PARAGRAPH) if "\n" in text else field
    if not _fits(text) or _INVISIBLE.search(text) or not text.strip():
        return field
    with suppress(Unreadable):
        # Slack may trim the text. If it would then pass as a valid value, the bot would be guessing.
        if not validation_error(field, read_entry(editable, text.strip(), "UTC")):
            return field
    return editable.but(shown=text, untouched=Untouched.AS_TYPED)


def _offering(field: Field, value: Any) -> Field:
    """A schema's examples are only suggestions, so the other items of a starting list become choices too."""
    is_open = not field.source and "enum" not in field.outline.get("items", {})
    if (
        field.usual_control is Control.MULTI_SELECT
        and is_open
        and isinstance(value, list)
        and not holds_mask(value)
    ):
        return _with_choices(field, value)
    return field


def _with_choices(field: Field, values: list[Any]) -> Field:
    return field.but(choices=choices_of([*(c.value for c in field.choices), *values], field.outline))


def _holding(field: Field, value: Any) -> Field:
    field = field.but(start=value, untouched=Untouched.START)
    if field.control is Control.MULTI_SELECT and isinstance(value, list) and len(value) > MAX_OPTIONS:
        field = field.but(control=Control.LINES)
    if field.control in CHOOSERS:
        return _choosing(field, value)
    if value is None or value == "" or (value == [] and field.control is Control.LINES):
        return field
    if field.control in PICKERS and (picked := _picked(field.control, value)):
        is_whole = field.control is Control.DATE or not re.search(r":\d\d:(?!00(\.0+)?(?![.\d]))", value)
        return field.but(shown=picked, remark="" if is_whole else f"Left as it is, this sends {value}.")
    if not field.json_schema.get("type") and type_of(value) not in field.types:
        field = field.but(types=(*(field.types or ("string",)), type_of(value)))
    control, text = _spelled(field, value)
    if text and _fits(text):
        return field.but(control=control, shown=text)
    return field.but(
        control=control,
        remark=f"Its value is too long to show: {len(as_text(value)):,} characters, starting "
        f"{quoted(value)}. Leave this blank to send it whole, or type another.",
    )


def _choosing(field: Field, value: Any) -> Field:
    if field.usual_control is Control.CHECKBOX and isinstance(value, bool):
        return field.but(control=Control.CHECKBOX, shown=[key_of(True)] if value else [])
    shown: Entry
    if field.control is Control.MULTI_SELECT:
        shown = list(dict.fromkeys(map(key_of, value or ())))
    else:
        shown = key_of(value) if any(choice.key == key_of(value) for choice in field.choices) else ""
    return field.but(shown=shown)


def _picked(control: Control, value: Any) -> str:
    """What a picker shows for this value, or "" if the picker cannot show it."""
    if not isinstance(value, str):
        return ""
    if control is Control.DATE:
        return value if re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d", value) else ""
    if control is Control.TIME:
        return value[:5] if re.match(r"\d\d:\d\d:", value) else ""
    try:
        epoch = int(datetime.fromisoformat(value.upper()).timestamp()) // 60 * 60
    except (ValueError, OverflowError):
        return ""
    return str(epoch) if epoch in _EPOCHS else ""


def _spelled(field: Field, value: Any) -> tuple[Control, str]:
    """The plainest text that reads back as exactly this value, so an edit changes only what it touches."""
    control, text = field.control, as_text(value)
    if control is Control.LINES and isinstance(value, list):
        text = "\n".join(map(as_text, value))
    elif control is Control.JSON or isinstance(value, dict | list):
        return (Control.JSON if len(field.types) < 2 else Control.PARAGRAPH), _json_text(value)
    elif control in PICKERS:
        return Control.TEXT, text
    elif control is Control.NUMBER and not _PLAIN_NUMBER.fullmatch(text):
        control = Control.TEXT
    elif control is Control.NUMBER:
        # A whole number may be declared as 5.0, which its input would refuse.
        return control, text.removesuffix(".0") if field.types == ("integer",) else text
    elif "\n" in text.strip() or len(text) > _LONG_LINE:
        control = Control.PARAGRAPH
    with suppress(Unreadable):
        read = read_entry(field.but(control=control), text, "UTC")
        is_same = canonical(read) == canonical(value) or (
            control is Control.PARAGRAPH and isinstance(read, str)
        )
        if is_same and text.strip() and not _INVISIBLE.search(text):
            return control, text
    if isinstance(value, str):
        return Control.QUOTED, canonical(value)
    return (Control.JSON, _json_text(value)) if isinstance(value, list) else (Control.TEXT, text)


def _json_text(value: Any) -> str:
    """As readable as fits."""
    is_unprintable = bool(_INVISIBLE.search(as_text(value)))
    texts = (
        json.dumps(value, ensure_ascii=is_unprintable, indent=indent, separators=separators)
        for indent, separators in ((2, None), (None, None), (None, (",", ":")))
    )
    return next(filter(_fits, texts), "")


def _fits(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) <= 2 * LONGEST_ENTRY


class Values(NamedTuple):
    values: dict[str, Any]
    errors: dict[str, str]


def start_each(fields: Iterable[Field], start: Callable[[Field], Field]) -> Fields:
    """Starts each field. A dependent field first gets the choices that fit its parent's start."""
    done: dict[str, Field] = {}
    for field in fields:
        done[field.name] = start(_fitted(field, done[field.parent].start) if field.parent else field)
    return tuple(done.values())


def _fitted(field: Field, parent_value: Any) -> Field:
    return field.but(choices=dependent_choices(field, parent_value), fitted_to=key_of(parent_value))


def read_values(fields: Sequence[Field], entries: Entries, zone: str) -> Values:
    values: dict[str, Any] = {}
    errors = {}
    for field in fields:
        if field.parent:
            field = _fitted(field, values.get(field.parent))
        try:
            value = value_of(field, entries.get(field.name, field.shown), zone)
            # The starting value was a choice when the form opened, but the Variable may have changed since.
            if field.source and value not in (NOTHING, None, "", []) and validation_error(field, value):
                raise Unreadable(not_a_choice(field))
        except Unreadable as error:
            errors[field.name] = str(error)
        else:
            if value is not NOTHING:
                values[field.name] = value
            elif field.unseen_default is not None:
                values[field.name] = field.unseen_default
    return Values(values, errors)


def refitted(fields: Sequence[Field], entries: Entries, zone: str) -> Fields:
    """Lists each dependent field's choices for its parent's entry. A choice stays if it is still listed."""
    done: dict[str, Field] = {}
    current = dict(entries)
    for field in fields:
        if field.parent:
            parent_value = _held(done[field.parent], current, zone)
            if key_of(parent_value) != field.fitted_to:
                field = _keeping_what_fits(_fitted(field, parent_value), _held(field, current, zone))
                current.pop(field.name, None)
        done[field.name] = field
    return tuple(done.values())


def _held(field: Field, entries: Entries, zone: str) -> Any:
    with suppress(Unreadable):
        if (value := value_of(field, entries.get(field.name, field.shown), zone)) is not NOTHING:
            return value
    return None


def _keeping_what_fits(field: Field, value: Any) -> Field:
    keys = {choice.key for choice in field.choices}
    if field.usual_control is Control.MULTI_SELECT:
        kept = [item for item in value or () if key_of(item) in keys] or None
    else:
        kept = value if key_of(value) in keys else None
    return emptied(field) if kept is None else with_start(field, kept, _YOURS)


def with_remarks(fields: Iterable[Field], errors: Mapping[str, str]) -> Fields:
    """Shows errors as hints, because Slack cannot attach errors to a view that is being replaced."""
    return tuple(f.but(remark=errors[f.name]) if f.name in errors else f for f in fields)


def remembering(fields: Iterable[Field], entries: Entries, zone: str) -> Fields:
    """The fields with what was entered as their starts."""
    return tuple(
        field
        if is_untouched(field, entry := entries.get(field.name, field.shown))
        else carried(field, entry, field, zone)
        for field in fields
    )


def carried(old: Field, entry: Entry, new: Field, zone: str) -> Field:
    """Returns the field `new`, starting with what the person entered in the field `old`."""
    if Control.HIDDEN in (old.control, new.control):
        return new
    new = new.but(is_lost=old.is_lost and is_untouched(old, entry))
    try:
        value = value_of(old, entry, zone)
    except Unreadable as error:
        if is_blank(entry) or old.control in CHOOSERS:
            return emptied(new, old.remark, Untouched.INSIST)
        if old.is_secret or new.is_secret:
            return emptied(new, f"{_YOURS} does not fit. {error}", Untouched.INSIST)
        text = without_secrets(old, as_text(entry))
        remark = str(error) if MASK in text else f"{_YOURS}, {quoted(text)}, does not fit. {error}"
        return with_invalid_text(new, text, remark)
    if value is NOTHING:
        return emptied(new) if is_blank(entry) and old.untouched is not Untouched.NOTHING else new
    return with_start(new.but(is_secret=True) if old.is_secret else new, value, _YOURS)
