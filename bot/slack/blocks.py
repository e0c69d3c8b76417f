"""Block Kit builders. Slack's size limits are applied here."""

import json
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum, auto
from typing import Any, Literal

from bot.kernel.errors import Refusal
from bot.slack.text import clip, clip_markup

Block = dict[str, Any]
MAX_METADATA_LENGTH = 3000


class Priority(IntEnum):
    """How likely the reader is to want an action now. `messages.lay_out` places the action by it."""

    FIRST = auto()
    HIGH = auto()
    NORMAL = auto()
    # Goes into the menu even if there is room for another button.
    LOW = auto()


class Button(dict[str, Any]):
    """Slack's button element. Its priority is an attribute, so that it is not sent to Slack."""

    priority = Priority.NORMAL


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
    return present(type="actions", elements=sorted(elements, key=priority_of), block_id=block_id)


def priority_of(element: Block) -> Priority:
    return element.priority if isinstance(element, Button) else Priority.NORMAL


def button(
    label: str,
    action_id: str,
    value: str | None = None,
    style: Literal["primary", "danger"] | None = None,
    confirm: Block | None = None,
    priority: Priority = Priority.NORMAL,
) -> Block:
    made = Button(type="button", text=plain(label, 75), action_id=action_id)
    made.update(present(value=value, style=style, confirm=confirm))
    made.priority = priority
    return made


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
