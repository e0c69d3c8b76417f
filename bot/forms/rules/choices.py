"""A field's choices: their labels, those that a Variable lists, and finding the one that was typed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from bot.forms.model import ASK_OWNER, Choice, Field, Unreadable, as_text, canonical, key_of, type_of
from bot.forms.rules.literals import read_boolean, read_json, read_one_of
from bot.kernel.errors import Refusal
from bot.kernel.secrets.names import is_secret_name
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import mask_inside
from bot.kernel.text import some, straighten

MAX_CHOICES = 50_000
LONGEST_VARIABLE = 2_000_000


def choices_of(values: Iterable[Any], outline: Mapping[str, Any]) -> tuple[Choice, ...]:
    display = outline.get("values_display") or outline.get("items", {}).get("values_display")
    display = display if isinstance(display, dict) else {}
    # JSON has turned each key into a string, an object's with its keys in any order.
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
    """Only the credential goes, so that two addresses can still be told apart."""
    return redact(value) if isinstance(value, str) else as_text(mask_inside(value))


def choice_finder(field: Field) -> Callable[[str], Choice]:
    """Finds by value or by label; then the same without regard to case, if that leaves only one."""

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


def fitting(field: Field, parent_value: Any) -> tuple[Choice, ...]:
    """A dependent field's choices while the other field has this value, or these values."""
    parents = parent_value if isinstance(parent_value, list) else [parent_value]
    values = [value for parent in parents for value in field.lists.get(as_text(parent), ())]
    return choices_of(values, field.outline)
