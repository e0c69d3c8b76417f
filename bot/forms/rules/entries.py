"""From what an input holds to the value that is sent."""

import json
from datetime import UTC, datetime
from typing import Any

from bot.forms.model import CHOOSERS, Blank, Control, Entry, Field, Unreadable, Untouched, key_of
from bot.forms.rules.checking import fault
from bot.forms.rules.choices import choice_finder, not_a_choice
from bot.forms.rules.literals import in_quotes, read_formatted, read_json, read_one_of
from bot.kernel.secrets.redaction import MASK, redact
from bot.kernel.secrets.values import holds_mask, mask_inside, mentions_secret

# The value of a field that adds no key to the conf.
NOTHING: Any = object()


def value_of(field: Field, entry: Entry, zone: str) -> Any:
    """The checked value, or `NOTHING`. Raises `Unreadable`."""
    if is_untouched(field, entry):
        if field.untouched is Untouched.START:
            return field.start
        if field.untouched is Untouched.NOTHING:
            return NOTHING
    if is_blank(entry) and field.control is not Control.CHECKBOX:
        if field.blank is Blank.REFUSED or field.untouched is Untouched.INSIST:
            if field.control in CHOOSERS:
                raise Unreadable(not_a_choice(field))
            raise Unreadable("This needs a value.")
        return blank_value(field)
    value = read_entry(field, entry, zone)
    if problem := misfit(field, value):
        raise Unreadable(problem)
    return value


def is_untouched(field: Field, entry: Entry) -> bool:
    return _essence(entry) == _essence(field.shown)


def is_blank(entry: Entry) -> bool:
    return not _essence(entry)


def _essence(entry: Entry) -> Entry:
    """Slack may trim text, change its line ends, and reorder choices."""
    return (sorted(entry) or "") if isinstance(entry, list) else _unix_lines(entry).strip()


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def blank_value(field: Field) -> Any:
    if field.blank is Blank.EMPTY:
        return [] if field.types == ("array",) else ""
    return None if field.blank is Blank.NULL else NOTHING


def misfit(field: Field, value: Any) -> str:
    """Why the field cannot take this value; empty when it can."""
    if holds_mask(value):
        return f"A secret is hidden here. Type the real one in place of {MASK}."
    if field.usual_control in CHOOSERS and value is not None:
        keys = {choice.key for choice in field.choices}
        is_several = field.usual_control is Control.MULTI_SELECT and isinstance(value, list)
        if not keys.issuperset(map(key_of, value if is_several else [value])):
            return not_a_choice(field)
    return fault(value, field.json_schema)


def read_entry(field: Field, entry: Entry, zone: str) -> Any:
    if field.control is Control.CHECKBOX:
        return bool(entry)
    if isinstance(entry, list):
        return [_chosen(field, key) for key in entry]
    if field.control in CHOOSERS:
        return _chosen(field, entry)
    if field.control is Control.DATE_TIME:
        return datetime.fromtimestamp(int(entry), UTC).isoformat()
    if field.control is Control.JSON:
        return read_json(entry)
    if field.control is Control.QUOTED and (string := in_quotes(entry.strip())) is not None:
        return string
    if field.control is Control.PARAGRAPH and field.types in ((), ("string",)):
        return _unix_lines(entry)
    return read_text(field, _unix_lines(entry).strip(), zone)


def _chosen(field: Field, key: str) -> Any:
    for choice in field.choices:
        if choice.key == key:
            return choice.value
    # It is offered beside a Variable's choices, which are read anew on submit.
    if key == key_of(None) and field.blank is Blank.NULL:
        return None
    raise Unreadable(not_a_choice(field))


def read_text(field: Field, text: str, zone: str) -> Any:
    """The value that typed text means for this field, whatever its control."""
    if field.types == ("array",) and field.usual_control is not Control.SELECT:
        if text.startswith("[") and text.endswith("]"):
            return read_json(text)
        return read_items(field, text.split("\n"), zone)
    if field.usual_control in CHOOSERS:
        return choice_finder(field)(text).value
    value = read_one_of(text, field.types)
    return read_formatted(value, field.format, zone) if isinstance(value, str) else value


def read_items(field: Field, texts: list[str], zone: str) -> list[Any]:
    item = field.but(
        types=field.item_types,
        item_types=(),
        outline=field.outline.get("items", {}),
        usual_control=Control.TEXT,
    )
    find = choice_finder(field) if field.usual_control is Control.MULTI_SELECT else None
    items = []
    for number, text in enumerate(filter(None, map(str.strip, texts)), 1):
        try:
            items.append(find(text).value if find else read_text(item, text, zone))
        except Unreadable as error:
            raise Unreadable(f"In item {number}: {error}") from None
    return items


def without_secrets(field: Field, text: str) -> str:
    """Text that gives no valid value, as it may be shown again. Its masks are refused if it is submitted."""
    if field.is_secret:
        return MASK
    if not mentions_secret(text):
        return redact(text)
    try:
        value = read_json(text)
    except Unreadable:
        meant = {"{": "object", "[": "array"}.get(text.lstrip()[0])
        return MASK if field.control is Control.JSON or meant in field.types else redact(text)
    masked = mask_inside(value)
    return text if masked == value else json.dumps(masked, ensure_ascii=False)
