"""One field as an input block, and what that input holds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bot.core.forms.hints import hint_of, remark_of
from bot.core.forms.model import LONGEST_ENTRY, MOST_OPTIONS, Choice, Control, Entry, Field, digest
from bot.slack.views.blocks import Block, actions, header, input_block, option, plain, present
from bot.slack.views.form.labels import distinct
from bot.slack.views.text import clip

FIELD = "form_field"
SUGGESTION = "form_suggestion"
# Of a hint's 2,000 characters; the rest is for the bot's own words.
_LONGEST_HELP = 1400

State = Mapping[str, Mapping[str, Mapping[str, Any]]]


def block_id(form_id: str, field: Field) -> str:
    return f"{digest([form_id, field.name])}:{field.revision}"


def suggestion_id(form_id: str, field: Field) -> str:
    return f"{block_id(form_id, field)}:suggestions"


def is_searched(field: Field) -> bool:
    """Its choices load as the person types. A list that follows another thus never outgrows its page."""
    return not 0 < len(field.choices) <= MOST_OPTIONS or field.parent is not None


def options(choices: Sequence[Choice]) -> list[Block]:
    labels = distinct([choice.label for choice in choices])
    return [option(label, c.key, c.description) for label, c in zip(labels, choices, strict=True)]


def search_menu(action_id: str, placeholder: str) -> Block:
    return {
        "type": "external_select",
        "action_id": action_id,
        "placeholder": plain(placeholder),
        "min_query_length": 0,
    }


def field_blocks(
    form_id: str, field: Field, previous: Field | None, is_followed: bool = False, is_live: bool = True
) -> list[Block]:
    """With its section's heading where that begins. Without `is_live`, nothing in it needs a listener."""
    blocks = []
    if field.section != (previous.section if previous else ""):
        blocks.append(header(field.section) if field.section else {"type": "divider"})
    element = _element(field) | {"action_id": FIELD}
    if is_followed and element["type"].endswith("_input"):
        element["dispatch_action_config"] = {"trigger_actions_on": ["on_enter_pressed"]}
    hint = "\n".join(filter(None, [remark_of(field), clip(field.help, _LONGEST_HELP), hint_of(field)]))
    blocks.append(
        input_block(block_id(form_id, field), field.label, element, hint, not field.is_required, is_followed)
    )
    if is_live and field.has_suggestions:
        menu = _menu(field, Control.SELECT) | {"action_id": SUGGESTION, "placeholder": plain("Suggestions")}
        blocks.append(actions([menu], suggestion_id(form_id, field)))
    return blocks


def _element(field: Field) -> Block:
    shown = field.shown
    match field.control:
        case Control.CHECKBOX:
            yes = options(field.choices[:1])
            return present(type="checkboxes", options=yes, initial_options=yes if shown else None)
        case Control.SELECT | Control.MULTI_SELECT | Control.RADIO:
            return _chooser(field)
        case Control.DATE:
            return present(type="datepicker", initial_date=shown)
        case Control.TIME:
            return present(type="timepicker", initial_time=shown, timezone=field.zone)
        case Control.DATE_TIME:
            return present(type="datetimepicker", initial_date_time=shown and int(str(shown)))
        case Control.NUMBER:
            return present(
                type="number_input", is_decimal_allowed="number" in field.types, initial_value=shown
            )
    is_multiline = field.control in (Control.PARAGRAPH, Control.LINES, Control.JSON)
    return present(
        type="plain_text_input", multiline=is_multiline, initial_value=shown, max_length=LONGEST_ENTRY
    )


def _menu(field: Field, kind: Control) -> Block:
    several = "multi_" if kind is Control.MULTI_SELECT else ""
    if is_searched(field):
        return {"type": f"{several}external_select", "min_query_length": 0}
    return {"type": f"{several}static_select", "options": options(field.choices)}


def _chooser(field: Field) -> Block:
    if field.control is Control.RADIO:
        element: Block = {"type": "radio_buttons", "options": options(field.choices)}
    else:
        words = "Type to search" if len(field.choices) > MOST_OPTIONS else "Choose"
        element = _menu(field, field.control) | {"placeholder": plain(words)}
    keys = field.shown_keys
    wanted = set(keys)
    offered = element.get("options") or options([choice for choice in field.choices if choice.key in wanted])
    by_key = {one["value"]: one for one in offered}
    chosen = [by_key[key] for key in keys if key in by_key]
    if field.control is Control.MULTI_SELECT:
        return element | present(initial_options=chosen)
    return element | present(initial_option=next(iter(chosen), None))


def entries_in(state: State, form_id: str, fields: Iterable[Field]) -> dict[str, Entry]:
    held = {field.name: state.get(block_id(form_id, field), {}).get(FIELD) for field in fields}
    return {name: _entry(value) for name, value in held.items() if value is not None}


def _entry(held: Mapping[str, Any]) -> Entry:
    if "selected_options" in held:
        return [one["value"] for one in held["selected_options"] or ()]
    if held.get("selected_option"):
        return str(held["selected_option"]["value"])
    keys = ("value", "selected_date", "selected_time", "selected_date_time")
    return next((str(held[key]) for key in keys if held.get(key) is not None), "")


def errors_by_block(form_id: str, fields: Iterable[Field], errors: Mapping[str, str]) -> dict[str, str]:
    return {
        block_id(form_id, field): clip(errors[field.name], 500) for field in fields if field.name in errors
    }
