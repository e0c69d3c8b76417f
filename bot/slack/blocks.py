"""Block Kit builders. Slack's size limits are applied here, and surplus buttons are folded into a menu."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from bot.kernel.errors import Refusal
from bot.slack.text import clip, clip_markup

Block = dict[str, Any]
MAX_METADATA_LENGTH = 3000
# A menu's action ID. An option's value is a button's action ID, a space, and its value.
MORE = "more"
MAX_VISIBLE_BUTTONS = 5
_MAX_IN_MENU, _MAX_OPTION_VALUE = 5, 150
# From a control's action ID and value to whether it stays.
IsKept = Callable[[str, str], bool]


class Message(NamedTuple):
    # mrkdwn: what a notification shows.
    text: str
    blocks: list[Block]

    def payload(self) -> dict[str, Any]:
        # Slack may draw a table at the bottom wherever it is sent, so it is last for every reader.
        blocks = sorted(fold(self.blocks), key=lambda block: block["type"] == "table")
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


def present(**keys: Any) -> Block:
    """Slack refuses nulls and empty values, so such keys are left out."""
    return {key: value for key, value in keys.items() if value not in (None, "", [])}


def plain(text: str, limit: int = 3000) -> Block:
    return {"type": "plain_text", "text": clip(text, limit) or " ", "emoji": False}


def mrkdwn(markup: str, limit: int = 3000) -> Block:
    # Without `verbatim`, a bare @channel in foreign text would ping.
    return {"type": "mrkdwn", "text": clip_markup(markup, limit) or " ", "verbatim": True}


def section(markup: str, accessory: Block | None = None, block_id: str | None = None) -> Block:
    return present(type="section", text=mrkdwn(markup), accessory=accessory, block_id=block_id)


def unfolded_section(markup: str) -> Block:
    """Slack would hide the end of a long one behind "see more"."""
    return section(markup) | {"expand": True}


def plain_section(text: str) -> Block:
    return {"type": "section", "text": plain(text)}


def field_sections(texts: Sequence[str]) -> list[Block]:
    """Plain text, in two columns."""
    fields = [plain(text, 2000) for text in texts]
    return [{"type": "section", "fields": fields[start : start + 10]} for start in range(0, len(fields), 10)]


def table(rows: Sequence[Sequence[str]], is_numeric: Sequence[bool]) -> Block:
    """A message takes one, and shows it last. Slack refuses an empty cell."""
    return {
        "type": "table",
        "rows": [[{"type": "raw_text", "text": cell or " "} for cell in row] for row in rows],
        "column_settings": [{"align": "right"} if one else {"is_wrapped": True} for one in is_numeric],
    }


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


def context(*markups: str) -> Block:
    return {"type": "context", "elements": [mrkdwn(markup) for markup in markups[:10]]}


def header(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def divider() -> Block:
    return {"type": "divider"}


def preformatted(text: str, limit: int = 3000) -> Block:
    element = {"type": "text", "text": clip(text, limit) or " "}
    return {"type": "rich_text", "elements": [{"type": "rich_text_preformatted", "elements": [element]}]}


def actions(elements: Iterable[Block], block_id: str | None = None) -> Block:
    return present(type="actions", elements=list(elements), block_id=block_id)


def button(
    label: str,
    action_id: str,
    value: str | None = None,
    style: Literal["primary", "danger"] | None = None,
    confirm: Block | None = None,
) -> Block:
    return present(
        type="button", text=plain(label, 75), action_id=action_id, value=value, style=style, confirm=confirm
    )


def confirmation(title: str, text: str, yes: str, no: str) -> Block:
    return {
        "title": plain(title, 100),
        "text": plain(text, 300),
        "confirm": plain(yes, 30),
        "deny": plain(no, 30),
    }


def option(label: str, value: str, description: str = "") -> Block:
    return present(text=plain(label, 75), value=value, description=description and plain(description, 75))


def input_block(
    block_id: str, label: str, element: Block, hint: str = "", optional: bool = False, dispatch: bool = False
) -> Block:
    return present(
        type="input",
        block_id=block_id,
        label=plain(label, 2000),
        element=element,
        hint=hint and plain(hint, 2000),
        optional=optional,
        dispatch_action=dispatch,
    )


def modal(
    title: str,
    blocks: list[Block],
    callback_id: str = "",
    submit: str = "",
    metadata: Mapping[str, Any] | None = None,
    close: str = "Close",
) -> Block:
    return present(
        type="modal",
        title=plain(title, 24),
        blocks=blocks,
        callback_id=callback_id,
        submit=submit and plain(submit, 24),
        close=plain(close, 24),
        private_metadata=_private_metadata(metadata) if metadata else None,
    )


def _private_metadata(values: Mapping[str, Any]) -> str:
    """What comes back as `Call.metadata`. Long text belongs in the database, with only its key here."""
    # Escaped as ASCII, a non-Latin letter would take 6 characters and an emoji 12.
    text = json.dumps(dict(values), ensure_ascii=False, separators=(",", ":"))
    if clip(text, MAX_METADATA_LENGTH) != text:
        raise Refusal("That text is too long for a Slack form. Shorten it and try again.")
    return text


def fold(blocks: list[Block]) -> list[Block]:
    """First go the buttons that repeat down a list, then the last of the others."""
    offers = [one for block in blocks for one in _elements(block) if one["type"] == "button"]
    movable = [one for one in offers if _fits_a_menu(one)]
    hidden: set[int] = set()
    for label, times in Counter(one["text"]["text"] for one in movable).most_common():
        if times > 1 and len(offers) - len(hidden) > MAX_VISIBLE_BUTTONS:
            hidden |= {id(one) for one in movable if one["text"]["text"] == label}
    if (excess := len(offers) - len(hidden) - MAX_VISIBLE_BUTTONS) > 0:
        # One more, as the menu takes a button's room.
        hidden |= set([id(one) for one in movable if id(one) not in hidden][-excess - 1 :])
    return [_with_menu(block, hidden) for block in blocks]


def menu_of(buttons: list[Block]) -> Block:
    options = [{"text": one["text"], "value": _value(one)} for one in buttons]
    return {"type": "overflow", "action_id": MORE, "options": options}


def _elements(block: Block) -> list[Block]:
    if block["type"] == "actions":
        return list(block["elements"])
    return [block["accessory"]] if "accessory" in block else []


def _value(button: Block) -> str:
    return f"{button['action_id']} {button.get('value', '')}"


def _fits_a_menu(button: Block) -> bool:
    """An option cannot ask for a confirmation of its own."""
    return "confirm" not in button and len(_value(button)) <= _MAX_OPTION_VALUE


def _with_menu(block: Block, hidden: set[int]) -> Block:
    moved = [one for one in _elements(block) if id(one) in hidden][-_MAX_IN_MENU:]
    if not moved:
        return block
    menu = menu_of(moved)
    if "accessory" in block:
        return block | {"accessory": menu}
    return block | {"elements": [*(one for one in block["elements"] if one not in moved), menu]}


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
