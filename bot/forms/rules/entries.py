"""A field's choices, and the way from what an input holds to the value that is sent."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

from bot.forms.model import (
    ASK_OWNER,
    CHOOSERS,
    MAX_OPTIONS,
    Blank,
    Choice,
    Control,
    Entry,
    Field,
    Unreadable,
    Untouched,
    as_text,
    canonical,
    key_of,
    type_of,
)
from bot.forms.rules.values import (
    in_quotes,
    read_boolean,
    read_formatted,
    read_json,
    read_one_of,
    schema_error,
)
from bot.kernel.errors import Refusal
from bot.kernel.secrets.redaction import MASK, is_secret_name, redact
from bot.kernel.secrets.values import holds_mask, mask_inside, mentions_secret
from bot.kernel.text import some, straighten

MAX_CHOICES = 50_000
LONGEST_VARIABLE = 2_000_000

# The value of a field that adds no key to the conf.
NOTHING: Any = object()


def choices_of(values: Iterable[Any], outline: Mapping[str, Any]) -> tuple[Choice, ...]:
    display = outline.get("values_display") or outline.get("items", {}).get("values_display")
    display = display if isinstance(display, dict) else {}
    # JSON has turned each key into a string. In a key that was an object, the members may be in any order.
    for spelled in [spelled for spelled in display if spelled.startswith(("{", "["))]:
        with suppress(Unreadable):
            display = display | {canonical(read_json(spelled)): display[spelled]}
    unique = {key_of(value): value for value in values}
    labels = {key: _label(value, display) for key, value in unique.items()}
    uses = Counter(labels.values())
    return tuple(
        Choice(
            key, value, labels[key] + (f" ({canonical(mask_inside(value))})" if uses[labels[key]] > 1 else "")
        )
        for key, value in unique.items()
    )


def _label(value: Any, display: Mapping[str, Any]) -> str:
    for spelled in (value,) if isinstance(value, str) else (canonical(value), str(value)):
        if display.get(spelled) is not None and (label := as_text(display[spelled]).strip()):
            return redact(label)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value is None or value == "":
        return "(none)" if value is None else "(empty)"
    return " ".join(public_text(value).split()) or canonical(value)


def public_text(value: Any) -> str:
    """Hides only the credential in a value, so that two addresses can still be told apart."""
    return redact(value) if isinstance(value, str) else as_text(mask_inside(value))


def choice_finder(field: Field) -> Callable[[str], Choice]:
    """The finder matches a value or a label: first exactly, and then ignoring case if only one matches."""

    @cache
    def index(same: Callable[[str], str], by_label: bool) -> dict[str, list[Choice]]:
        spellings = defaultdict(list)
        for choice in field.choices:
            spellings[same(choice.label if by_label else as_text(choice.value))].append(choice)
        return spellings

    def find(text: str) -> Choice:
        for same, by_label in ((str, False), (str, True), (_folded, False), (_folded, True)):
            match index(same, by_label).get(same(text)):
                case [only]:
                    return only
                case [first, second, *_]:
                    raise Unreadable(f"That could be {first.label} or {second.label}. Choose one.")
        for choice in field.choices:
            with suppress(Unreadable):
                if isinstance(choice.value, bool) and choice.value is read_boolean(text):
                    return choice
            if choice.value is None and text.lower() in ("", "none"):
                return choice
        raise Unreadable(not_a_choice(field))

    return find


def _folded(text: str) -> str:
    return " ".join(straighten(text).casefold().split())


def not_a_choice(field: Field) -> str:
    if not field.choices:
        return "There is nothing to choose from here" + (" yet." if field.parent else ".")
    return f"Choose from the list: {some([choice.label[:40] for choice in field.choices], 5)}."


def with_variable(field: Field, text: str | None) -> Field:
    """The field with the choices that its Variable lists."""
    assert field.source
    subject = f"The choices for {field.label} come from the Airflow Variable “{field.source.variable}”"
    try:
        content = _read_variable(field.source.variable, text)
        if field.parent:
            if not isinstance(content, dict) or not all(isinstance(one, list) for one in content.values()):
                raise Unreadable("should be a JSON object of lists")
            return field.but(lists={key: _typed(field, values) for key, values in content.items()})
        if not isinstance(content, list):
            raise Unreadable("should hold one choice a line, or a JSON list")
        return field.but(choices=choices_of(_typed(field, content), field.outline))
    except Unreadable as error:
        raise Refusal(f"{subject}, which {error}. {ASK_OWNER}") from None


def _read_variable(name: str, text: str | None) -> Any:
    if text is None:
        raise Unreadable("does not exist")
    if is_secret_name(name) or text == "***":
        raise Unreadable("is named like a secret, and so is not shown")
    if len(text) > LONGEST_VARIABLE:
        raise Unreadable(f"is longer than {LONGEST_VARIABLE:,} characters")
    text = text.lstrip("\ufeff").strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return [line.strip() for line in text.splitlines() if line.strip()]
    try:
        return read_json(text)
    except Unreadable:
        raise Unreadable("is not valid JSON") from None


def _typed(field: Field, values: list[Any]) -> list[Any]:
    if len(values) > MAX_CHOICES:
        raise Unreadable(f"lists more than {MAX_CHOICES:,} choices")
    types = field.item_types if field.types == ("array",) else field.types
    try:
        return [
            value
            if value is None or not types or type_of(value) in types
            else read_one_of(as_text(value), types)
            for value in values
        ]
    except Unreadable:
        raise Unreadable(f"lists a choice that is not of the type {' or '.join(types)}") from None


def dependent_choices(field: Field, parent_value: Any) -> tuple[Choice, ...]:
    """A dependent field's choices while the other field has this value, or these values."""
    parents = parent_value if isinstance(parent_value, list) else [parent_value]
    values = [value for parent in parents for value in field.lists.get(as_text(parent), ())]
    return choices_of(values, field.outline)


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
    if problem := validation_error(field, value):
        raise Unreadable(problem)
    return value


def is_untouched(field: Field, entry: Entry) -> bool:
    return _normalized(entry) == _normalized(field.shown)


def is_blank(entry: Entry) -> bool:
    return not _normalized(entry)


def _normalized(entry: Entry) -> Entry:
    """Slack may trim text, change its line ends, and reorder choices."""
    return (sorted(entry) or "") if isinstance(entry, list) else _unix_lines(entry).strip()


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def blank_value(field: Field) -> Any:
    if field.blank is Blank.EMPTY:
        return [] if field.types == ("array",) else ""
    return None if field.blank is Blank.NULL else NOTHING


def validation_error(field: Field, value: Any) -> str:
    """Why the field cannot take this value; empty when it can."""
    if holds_mask(value):
        return f"A secret is hidden here. Type the real one in place of {MASK}."
    if field.usual_control in CHOOSERS and value is not None:
        keys = {choice.key for choice in field.choices}
        is_several = field.usual_control is Control.MULTI_SELECT and isinstance(value, list)
        if not keys.issuperset(map(key_of, value if is_several else [value])):
            return not_a_choice(field)
    known = [*(field.start if isinstance(field.start, list) else [field.start])]
    known += [choice.value for choice in field.choices[:MAX_OPTIONS]]
    return schema_error(value, field.json_schema, [] if field.is_secret else known)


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
    # "(none)" may have been offered beside a Variable's choices, but is not among them when they are reread.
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
    """Masks invalid text so that it can be shown again. Text that still has a mask cannot be submitted."""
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
