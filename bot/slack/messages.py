"""A message, and the one function that lays out its actions: three buttons and a menu at most."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from bot.slack.blocks import Block, Priority, actions, context, option, plain, plain_section, priority_of
from bot.slack.text import as_plain, clip, clip_markup

# A menu's action ID. An option's value is a button's action ID, a space, and its value.
MORE = "more"
MAX_BUTTONS = 3
# Slack's limits. The "⋯" menu holds five options, and a drop-down list a hundred.
_MAX_IN_OVERFLOW, _MAX_IN_LIST, _MAX_OPTION_VALUE = 5, 100, 150
# From a control's action ID and value to whether it stays.
IsKept = Callable[[str, str], bool]


class Message(NamedTuple):
    # mrkdwn: what a notification shows.
    text: str
    blocks: list[Block]

    def payload(self) -> dict[str, Any]:
        # Slack may draw a table at the bottom wherever it is sent, so it is last for every reader.
        blocks = sorted(lay_out(self.blocks), key=lambda block: block["type"] == "table")
        return {"text": clip_markup(self.text, 1000), "blocks": blocks}

    def with_table_as_text(self) -> "Message":
        parts = (_table_as_text(block) if block["type"] == "table" else [block] for block in self.blocks)
        return self._replace(blocks=[block for part in parts for block in part])

    def markup(self) -> str:
        """All of its mrkdwn. Plain text is left out, as nothing in it is live."""
        texts = [text for block in self.blocks for text in (block.get("text"), *block.get("elements", ()))]
        return "\n".join([self.text, *(text["text"] for text in texts if text and text["type"] == "mrkdwn")])

    def with_footer(self, markup: str) -> "Message":
        return self._replace(blocks=[*self.blocks, context(markup)])


def _table_as_text(block: Block) -> list[Block]:
    """A line for each row, in as few sections as hold them."""
    texts: list[str] = []
    for row in block["rows"]:
        line = " | ".join(" ".join(cell["text"].split()) for cell in row)
        if texts and clip(joined := f"{texts[-1]}\n{line}", 3000) == joined:
            texts[-1] = joined
        else:
            texts.append(line)
    return [plain_section(text) for text in texts]


def lay_out(blocks: list[Block]) -> list[Block]:
    """The likeliest actions stay buttons, and the others go into one menu at the end of the message.

    A modal and the Home tab have room for every button, and do not come here.
    """
    placed = [(block, one) for block in blocks for one in _controls(block)]
    moved = _for_the_menu(placed)
    if not moved:
        return blocks
    own = sorted((one for block, one in placed if id(one) in moved and "elements" in block), key=priority_of)
    options = [_option(one) for one in own]
    for block, one in placed:
        if id(one) in moved and "accessory" in block:
            options += _options_of_row(block, one)
    left = [rest for block in blocks if (rest := _with_controls(block, lambda one: _unless(one, moved)))]
    menu = _menu(list({one["value"]: one for one in options}.values()))
    rows = [index for index, block in enumerate(left) if block["type"] == "actions"]
    if not rows:
        return [*left, actions([menu])]
    left[rows[-1]] = left[rows[-1]] | {"elements": [*left[rows[-1]]["elements"], menu]}
    return left


def _for_the_menu(placed: list[tuple[Block, Block]]) -> set[int]:
    """The `id` of each control that leaves its place."""
    buttons = [(block, one) for block, one in placed if one["type"] == "button"]
    row_menus = {id(one) for block, one in placed if one["type"] == "overflow" and "accessory" in block}
    moved = {id(one) for _, one in buttons if priority_of(one) is Priority.LOW and _fits_a_menu(one)}
    if len(buttons) - len(moved) > MAX_BUTTONS:
        # A button that repeats down a list goes from every row, as no row is likelier than the others.
        times = Counter(one["action_id"] for block, one in buttons if "accessory" in block)
        moved |= {
            id(one)
            for block, one in buttons
            if "accessory" in block and times[one["action_id"]] > 1 and _fits_a_menu(one)
        }
    left = [one for _, one in buttons if id(one) not in moved]
    left.sort(key=lambda one: (_fits_a_menu(one), priority_of(one)))
    moved |= {id(one) for one in left[MAX_BUTTONS:] if _fits_a_menu(one)}
    return moved | row_menus if moved or len(row_menus) > 1 else set()


def _unless(control: Block, moved: set[int]) -> Block | None:
    return None if id(control) in moved else control


def _controls(block: Block) -> list[Block]:
    if block["type"] == "actions":
        return list(block["elements"])
    return [block["accessory"]] if "accessory" in block else []


def _fits_a_menu(button: Block) -> bool:
    """An option cannot ask for a confirmation of its own."""
    return "confirm" not in button and len(_option(button)["value"]) <= _MAX_OPTION_VALUE


def _option(button: Block) -> Block:
    return {"text": button["text"], "value": f"{button['action_id']} {button.get('value', '')}"}


def _options_of_row(row: Block, control: Block) -> list[Block]:
    """Away from its row, an action has to say which row it is for."""
    without_links = re.sub(r"(?: · )?<http[^>]*>", "", row["text"]["text"])
    first, _, rest = as_plain(without_links).partition("\n")
    return [
        option(f"{one['text']['text']}: {first}", one["value"], rest.partition("\n")[0])
        for one in control.get("options") or [_option(control)]
    ]


def _menu(options: list[Block]) -> Block:
    if len(options) <= _MAX_IN_OVERFLOW:
        return {"type": "overflow", "action_id": MORE, "options": options}
    listed = {"placeholder": plain("More…"), "options": options[:_MAX_IN_LIST]}
    return {"type": "static_select", "action_id": MORE} | listed


def menu_of(buttons: list[Block]) -> Block:
    """For a row that has several actions, as Slack gives a row room for one control."""
    return _menu([_option(one) for one in buttons])


def keep(blocks: list[Block], is_kept: IsKept) -> list[Block]:
    return [rest for block in blocks if (rest := _with_controls(block, lambda one: _kept(one, is_kept)))]


def _with_controls(block: Block, change: Callable[[Block], Block | None]) -> Block | None:
    """`change` gives None to remove a control. A row of buttons that is left empty goes too."""
    left = [changed for one in _controls(block) if (changed := change(one))]
    if block["type"] == "actions":
        return block | {"elements": left} if left else None
    rest = {key: value for key, value in block.items() if key != "accessory"}
    return rest | {"accessory": left[0]} if left else rest


def _kept(element: Block, is_kept: IsKept) -> Block | None:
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
