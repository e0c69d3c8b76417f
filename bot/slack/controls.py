"""Removes buttons and menu options from blocks that are already built."""

from collections.abc import Callable

from bot.slack.blocks import Block
from bot.slack.menus import MORE

# From a control's action ID and value to whether it stays.
IsKept = Callable[[str, str], bool]


def keep(blocks: list[Block], is_kept: IsKept) -> list[Block]:
    """A menu or a row that is left empty goes too, as Slack refuses one."""
    kept = []
    for block in blocks:
        if block["type"] == "actions":
            if elements := [left for one in block["elements"] if (left := _control(one, is_kept))]:
                kept.append(block | {"elements": elements})
        elif "accessory" in block:
            rest = {key: value for key, value in block.items() if key != "accessory"}
            left = _control(block["accessory"], is_kept)
            kept.append(rest | {"accessory": left} if left else rest)
        else:
            kept.append(block)
    return kept


def _control(element: Block, is_kept: IsKept) -> Block | None:
    if element["type"] == "button":
        return element if is_kept(element["action_id"], element.get("value", "")) else None
    if "options" not in element:
        return element
    options = [one for one in element["options"] if is_kept(*_meaning(element["action_id"], one["value"]))]
    return element | {"options": options} if options else None


def _meaning(action_id: str, value: str) -> tuple[str, str]:
    """An option of the "⋯" menu stands for a button."""
    if action_id == MORE:
        action_id, _, value = value.partition(" ")
    return action_id, value
