"""Fields taken together: their starts, the lists that follow another field, and their values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from bot.forms.model import CHOOSERS, Control, Entry, Field, Unreadable, Untouched, as_text, key_of, quoted
from bot.forms.rules.choices import fitting, not_a_choice
from bot.forms.rules.entries import NOTHING, is_blank, is_untouched, misfit, value_of, without_secrets
from bot.forms.rules.starts import emptied, with_misfit, with_start
from bot.kernel.secrets.redaction import MASK

# What the inputs on the screen hold, by field name. Any other field holds what it was last given.
Entries = Mapping[str, Entry]
Fields = tuple[Field, ...]

_YOURS = "Your value"


class Values(NamedTuple):
    values: dict[str, Any]
    errors: dict[str, str]


def start_each(fields: Iterable[Field], start: Callable[[Field], Field]) -> Fields:
    """Give each field a start, once it has the choices that fit the start of the field that it follows."""
    done: dict[str, Field] = {}
    for field in fields:
        done[field.name] = start(_fitted(field, done[field.parent].start) if field.parent else field)
    return tuple(done.values())


def _fitted(field: Field, parent_value: Any) -> Field:
    return field.but(choices=fitting(field, parent_value), fitted_to=key_of(parent_value))


def read_values(fields: Sequence[Field], entries: Entries, zone: str) -> Values:
    values: dict[str, Any] = {}
    errors = {}
    for field in fields:
        if field.parent:
            field = _fitted(field, values.get(field.parent))
        try:
            value = value_of(field, entries.get(field.name, field.shown), zone)
            # Its start was among the choices when the form opened, but they may have changed since.
            if field.source and value not in (NOTHING, None, "", []) and misfit(field, value):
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
    """Each list follows what its other field holds now. What was chosen stays only where it still fits."""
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
    """Errors for a view that is being replaced, where Slack cannot attach them."""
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
    """`new`, starting with what was entered in `old`."""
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
        return with_misfit(new, text, remark)
    if value is NOTHING:
        return emptied(new) if is_blank(entry) and old.untouched is not Untouched.NOTHING else new
    return with_start(new.but(is_secret=True) if old.is_secret else new, value, _YOURS)
