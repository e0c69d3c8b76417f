"""Buttons and inputs: what they hold, what survives an update, and what Slack's client checks itself."""

import re
import secrets
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from bot.demo.sandbox import Json
from bot.demo.sandbox.shapes import length

NUMBER = r"-?[0-9]+(\.[0-9]+)?"
# Slack's clients are written in JavaScript, which holds no larger integer exactly.
LARGEST_NUMBER = 2**53 - 1

_ONE = ("initial_option", "selected_option")
_SEVERAL = ("initial_options", "selected_options")
# Element type: the key of its default, and the key of its value in `state.values`.
_KEYS = {
    "plain_text_input": ("initial_value", "value"),
    "number_input": ("initial_value", "value"),
    "static_select": _ONE,
    "external_select": _ONE,
    "radio_buttons": _ONE,
    "multi_static_select": _SEVERAL,
    "multi_external_select": _SEVERAL,
    "checkboxes": _SEVERAL,
    "multi_users_select": ("initial_users", "selected_users"),
    "datepicker": ("initial_date", "selected_date"),
    "timepicker": ("initial_time", "selected_time"),
    "datetimepicker": ("initial_date_time", "selected_date_time"),
}


@dataclass(frozen=True)
class Control:
    """An interactive element with the block that holds it."""

    block: Json
    element: Json

    @property
    def kind(self) -> str:
        return str(self.element["type"])

    @property
    def ids(self) -> tuple[str, str]:
        return self.block["block_id"], self.element["action_id"]

    @property
    def holds_value(self) -> bool:
        return self.kind in _KEYS

    @property
    def holds_several(self) -> bool:
        return self.kind.startswith("multi_") or self.kind == "checkboxes"

    @property
    def sends_actions(self) -> bool:
        return self.block["type"] != "input" or bool(self.block.get("dispatch_action"))

    def shown_zone(self, device_zone: str) -> str:
        """The time zone in which a person reads a picker. Their profile's plays no part."""
        return str(self.element.get("timezone", device_zone))

    def state(self, value: Any) -> Json:
        """The entry in `state.values` once the element is given this value."""
        if isinstance(value, str):
            line_break = "\n" if self.element.get("multiline") else " "
            value = re.sub(r"\r\n?|\n", line_break, value).strip()
        elif self.kind == "datetimepicker" and value:
            value -= value % 60
        zone = {"timezone": self.element["timezone"]} if "timezone" in self.element else {}
        return {"type": self.kind, _KEYS[self.kind][1]: value or ([] if self.holds_several else None), **zone}

    def value(self, values: Json) -> Any:
        block_id, action_id = self.ids
        return values[block_id][action_id][_KEYS[self.kind][1]]


def controls(blocks: list[Json]) -> Iterator[Control]:
    for block in blocks:
        elements = block["elements"] if block["type"] == "actions" else []
        for element in [*elements, *(block[key] for key in ("element", "accessory") if key in block)]:
            if element["type"] != "image":
                yield Control(block, element)


def listed_options(menu: Json) -> list[Json]:
    return [option for group in menu.get("option_groups", [menu]) for option in group.get("options", [])]


def with_ids(blocks: list[Json]) -> list[Json]:
    """A copy in which, as in Slack, whatever lacks an ID has a new random one."""
    blocks = deepcopy(blocks)
    for block in blocks:
        block.setdefault("block_id", secrets.token_urlsafe(4))
    for control in controls(blocks):
        control.element.setdefault("action_id", secrets.token_urlsafe(4))
    return blocks


def state_values(blocks: list[Json], kept: Json) -> Json:
    """An input whose IDs are in `kept` keeps that value, whatever its default now is."""
    values: Json = {}
    for control in controls(blocks):
        if control.holds_value:
            block_id, action_id = control.ids
            state = kept.get(block_id, {}).get(action_id)
            if state is None or state["type"] != control.kind:
                state = control.state(control.element.get(_KEYS[control.kind][0]))
            values.setdefault(block_id, {})[action_id] = state
    return values


def untouched_values(view: Json) -> Json:
    """The `state.values` that Slack submits for a view in which nobody changed anything."""
    return state_values(with_ids(view["blocks"]), {})


def client_errors(blocks: list[Json], values: Json) -> dict[str, str]:
    """What Slack's client objects to, by block ID. With any of these, the app gets no submission."""
    inputs = (control for control in controls(blocks) if control.block["type"] == "input")
    return {each.ids[0]: error for each in inputs if (error := _objection(each, each.value(values)))}


def _objection(control: Control, value: Any) -> str | None:
    element = control.element
    if not value:
        return None if control.block.get("optional") else "Please complete this required field."
    if control.kind == "number_input":
        return _number_objection(element, value)
    if control.kind == "plain_text_input":
        least, most = element.get("min_length", 0), element.get("max_length", 3000)
        return None if least <= length(value) <= most else f"Enter {least} to {most} characters."
    if "max_selected_items" in element and len(value) > element["max_selected_items"]:
        return f"Select at most {element['max_selected_items']}."
    return None


def _number_objection(element: Json, value: str) -> str | None:
    if not re.fullmatch(NUMBER, value):
        return "Enter a number."
    if "." in value and not element["is_decimal_allowed"]:
        return "Enter a whole number."
    if Decimal(value) < Decimal(least := element.get("min_value", -LARGEST_NUMBER)):
        return f"Enter a number that is at least {least}."
    if Decimal(value) > Decimal(most := element.get("max_value", LARGEST_NUMBER)):
        return f"Enter a number that is at most {most}."
    return None
