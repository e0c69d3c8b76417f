"""Keeps a message to five buttons in sight. The others go into menus, where they stood."""

from collections import Counter
from typing import Any

# A menu's action ID. An option's value is a button's action ID, a space, and its value.
MORE = "more"
MAX_IN_SIGHT = 5
_MAX_IN_MENU, _LONGEST_OPTION_VALUE = 5, 150

_Json = dict[str, Any]


def fold(blocks: list[_Json]) -> list[_Json]:
    """First go the buttons that repeat down a list, then the last of the others."""
    offers = [one for block in blocks for one in _elements(block) if one["type"] == "button"]
    movable = [one for one in offers if _fits_a_menu(one)]
    hidden: set[int] = set()
    for label, times in Counter(one["text"]["text"] for one in movable).most_common():
        if times > 1 and len(offers) - len(hidden) > MAX_IN_SIGHT:
            hidden |= {id(one) for one in movable if one["text"]["text"] == label}
    if (excess := len(offers) - len(hidden) - MAX_IN_SIGHT) > 0:
        # One more, as the menu takes a button's room.
        hidden |= set([id(one) for one in movable if id(one) not in hidden][-excess - 1 :])
    return [_with_menu(block, hidden) for block in blocks]


def menu_of(buttons: list[_Json]) -> _Json:
    options = [{"text": one["text"], "value": _value(one)} for one in buttons]
    return {"type": "overflow", "action_id": MORE, "options": options}


def _elements(block: _Json) -> list[_Json]:
    if block["type"] == "actions":
        return list(block["elements"])
    return [block["accessory"]] if "accessory" in block else []


def _value(button: _Json) -> str:
    return f"{button['action_id']} {button.get('value', '')}"


def _fits_a_menu(button: _Json) -> bool:
    """An option cannot ask for a confirmation of its own."""
    return "confirm" not in button and len(_value(button)) <= _LONGEST_OPTION_VALUE


def _with_menu(block: _Json, hidden: set[int]) -> _Json:
    moved = [one for one in _elements(block) if id(one) in hidden][-_MAX_IN_MENU:]
    if not moved:
        return block
    menu = menu_of(moved)
    if "accessory" in block:
        return block | {"accessory": menu}
    return block | {"elements": [*(one for one in block["elements"] if one not in moved), menu]}
