"""Block Kit's limits and structure, written apart from the bot's own builders so as to check them."""

import json
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from bot.demo.sandbox import Json
from bot.demo.sandbox.controls import NUMBER, controls, listed_options
from bot.demo.sandbox.shapes import (
    Check,
    array,
    boolean,
    by_type,
    distinct,
    in_turn,
    integer,
    is_object,
    length,
    matching,
    one_of,
    record,
    rule,
    string,
)

VIEW_BYTES = 250_000
MESSAGE_CHARACTERS = 13_200
TABLE_CHARACTERS = 10_000
UNPUBLISHED = 10_000
VIEW_TOO_LARGE = "view_too_large"
BLOCKS_TOO_LONG = "msg_blocks_too_long"
ONE_TABLE = "only one table is allowed"


def problems(surface: str, payload: Any) -> list[str]:
    """Why Slack would refuse a "modal", "home", "message" or "options" payload; empty if it would not."""
    return list(_SURFACES[surface](payload, ""))


def _texts(most: int) -> dict[str, Check]:
    return {
        "plain_text": record({"text": string(most)}, {"emoji": boolean}),
        "mrkdwn": record({"text": string(most)}, {"verbatim": boolean}),
    }


def _text(most: int) -> Check:
    return by_type(_texts(most))


def _plain(most: int) -> Check:
    return by_type({"plain_text": _texts(most)["plain_text"]})


def _either(first: str, second: str) -> Check:
    return rule(lambda value: (first in value) != (second in value), f"needs either {first} or {second}")


def _is_date(value: str) -> bool:
    try:
        date.fromisoformat(value)
    except ValueError:
        return False
    return True


_zones = cache(available_timezones)
_ID = string(255)
_URL = in_turn(string(3000), matching(r"[a-zA-Z][\w+.-]*:\S+", "a URL"))
_USER = matching(r"[UW][A-Z0-9]+", "a user ID")
_DATE = in_turn(matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", "YYYY-MM-DD"), rule(_is_date, "must be a real date"))
_NUMBER = matching(NUMBER, "a number in a string")
_CONFIRM = record(
    {"title": _plain(100), "text": _text(300), "confirm": _plain(30), "deny": _plain(30)},
    {"style": one_of("primary", "danger")},
)


def _option(text: Check, **more: Check) -> Check:
    return record({"text": text, "value": string(150)}, {"description": text, **more})


def _initial_options(element: Json) -> list[Json]:
    return [element["initial_option"]] if "initial_option" in element else element.get("initial_options", [])


_OPTION = _option(_plain(75))
_RICH_OPTION = _option(_text(75))
_GROUP = record({"label": _plain(75), "options": array(_OPTION, 100)}, {})
_UNIQUE_VALUES = rule(
    lambda menu: distinct(option["value"] for option in listed_options(menu)), "option values must be unique"
)
_INITIAL_IS_LISTED = rule(
    lambda menu: all(option in listed_options(menu) for option in _initial_options(menu)),
    "initial options must match listed options exactly",
)
_INTERACTIVE = {"action_id": _ID, "confirm": _CONFIRM}
_FOCUSABLE = {**_INTERACTIVE, "focus_on_load": boolean}
_MENU = {**_FOCUSABLE, "placeholder": _plain(150)}
_STATIC = {**_MENU, "options": array(_OPTION, 100), "option_groups": array(_GROUP, 100)}
_STATIC_RULES = (_either("options", "option_groups"), _UNIQUE_VALUES, _INITIAL_IS_LISTED)
_EXTERNAL = {**_MENU, "min_query_length": integer(0, UNPUBLISHED)}
_AT_MOST = {"max_selected_items": integer(1, UNPUBLISHED)}
_SEVERAL = {**_AT_MOST, "initial_options": array(_OPTION, UNPUBLISHED)}
_TYPED = {
    "action_id": _ID,
    "focus_on_load": boolean,
    "placeholder": _plain(150),
    "dispatch_action_config": record(
        {"trigger_actions_on": array(one_of("on_enter_pressed", "on_character_entered"), 2)}, {}
    ),
}
_SLACK_FILE = record({}, {"id": matching(r"F[A-Z0-9]{8,}", "a file ID"), "url": _URL}, _either("id", "url"))


def _image(**more: Check) -> Check:
    return record(
        {"alt_text": string(2000)},
        {"image_url": _URL, "slack_file": _SLACK_FILE, **more},
        _either("image_url", "slack_file"),
    )


def _ordered(least: str, most: str) -> Check:
    return rule(
        lambda value: Decimal(value.get(least, "-inf")) <= Decimal(value.get(most, "inf")),
        f"{least} must not be above {most}",
    )


_ELEMENTS: dict[str, Check] = {
    "image": _image(),
    "button": record(
        {"text": _plain(75)},
        {
            **_INTERACTIVE,
            "url": _URL,
            "value": string(2000),
            "style": one_of("primary", "danger"),
            "accessibility_label": string(75),
        },
    ),
    "overflow": record({"options": array(_option(_plain(75), url=_URL), 5)}, _INTERACTIVE, _UNIQUE_VALUES),
    "static_select": record({}, {**_STATIC, "initial_option": _OPTION}, *_STATIC_RULES),
    "multi_static_select": record({}, {**_STATIC, **_SEVERAL}, *_STATIC_RULES),
    "external_select": record({}, {**_EXTERNAL, "initial_option": _OPTION}),
    "multi_external_select": record({}, {**_EXTERNAL, **_SEVERAL}),
    "multi_users_select": record({}, {**_MENU, **_AT_MOST, "initial_users": array(_USER, UNPUBLISHED)}),
    "checkboxes": record(
        {"options": array(_RICH_OPTION, 10)},
        {**_FOCUSABLE, "initial_options": array(_RICH_OPTION, 10)},
        _UNIQUE_VALUES,
        _INITIAL_IS_LISTED,
    ),
    "radio_buttons": record(
        {"options": array(_RICH_OPTION, 10)},
        {**_FOCUSABLE, "initial_option": _RICH_OPTION},
        _UNIQUE_VALUES,
        _INITIAL_IS_LISTED,
    ),
    "plain_text_input": record(
        {},
        {
            **_TYPED,
            "initial_value": string(3000),
            "multiline": boolean,
            "min_length": integer(0, 3000),
            "max_length": integer(1, 3000),
        },
        _ordered("min_length", "max_length"),
    ),
    "number_input": record(
        {"is_decimal_allowed": boolean},
        {**_TYPED, "initial_value": _NUMBER, "min_value": _NUMBER, "max_value": _NUMBER},
        _ordered("min_value", "max_value"),
        rule(
            lambda value: (
                value["is_decimal_allowed"]
                or not any("." in value.get(key, "") for key in ("initial_value", "min_value", "max_value"))
            ),
            "decimals need is_decimal_allowed",
        ),
    ),
    "datepicker": record({}, {**_MENU, "initial_date": _DATE}),
    "timepicker": record(
        {},
        {
            **_MENU,
            "initial_time": matching(r"([01][0-9]|2[0-3]):[0-5][0-9]", "HH:mm"),
            "timezone": in_turn(_ID, rule(lambda zone: zone in _zones(), "must be an IANA time zone")),
        },
    ),
    "datetimepicker": record({}, {**_FOCUSABLE, "initial_date_time": integer(10**9, 10**10 - 1)}),
}
_ANYWHERE = {"static_select", "external_select", "checkboxes", "radio_buttons", "datepicker", "timepicker"}
_MULTI = {"multi_static_select", "multi_external_select", "multi_users_select"}


def _style(*names: str) -> Check:
    return record({}, dict.fromkeys(("bold", "italic", "strike", *names), boolean))


_RICH_LEAVES = {
    "text": record({"text": string(MESSAGE_CHARACTERS)}, {"style": _style("code")}),
    "link": record({"url": _URL}, {"text": string(3000), "unsafe": boolean, "style": _style("code")}),
    "user": record({"user_id": _ID}, {"style": _style("highlight", "client_highlight", "unlink")}),
}
_RICH_PARTS = {
    "rich_text_section": record({"elements": array(by_type(_RICH_LEAVES), UNPUBLISHED)}, {}),
    "rich_text_preformatted": record(
        {"elements": array(by_type({kind: _RICH_LEAVES[kind] for kind in ("text", "link")}), UNPUBLISHED)},
        {"border": integer(0, 1)},
    ),
}


_TABLE = record(
    {"rows": array(array(by_type({"raw_text": record({"text": string(TABLE_CHARACTERS)}, {})}), 20), 100)},
    {
        "block_id": _ID,
        "column_settings": array(
            record({}, {"align": one_of("left", "center", "right"), "is_wrapped": boolean}), 20
        ),
    },
    rule(lambda table: len(set(map(len, table["rows"]))) == 1, "rows must have the same number of cells"),
    rule(
        lambda table: _characters([table]) <= TABLE_CHARACTERS,
        f"a table may hold {TABLE_CHARACTERS} characters",
    ),
)


def _blocks(most: int, *, least: int = 1, without: tuple[str, ...] = ()) -> Check:
    def element(kinds: set[str]) -> Check:
        return by_type({kind: _ELEMENTS[kind] for kind in kinds if kind not in without})

    def block(required: dict[str, Check], optional: dict[str, Check], *rules: Check) -> Check:
        return record(required, {"block_id": _ID, **optional}, *rules)

    kinds = {
        "section": block(
            {},
            {
                "text": _text(3000),
                "fields": array(_text(2000), 10),
                "accessory": element(_ANYWHERE | _MULTI | {"button", "overflow", "image"}),
                "expand": boolean,
            },
            rule(lambda section: "text" in section or "fields" in section, "needs text or fields"),
        ),
        "header": block({"text": _plain(150)}, {}),
        "context": block({"elements": array(by_type({**_texts(3000), "image": _image()}), 10)}, {}),
        "divider": block({}, {}),
        "actions": block(
            {"elements": array(element(_ANYWHERE | {"button", "overflow", "datetimepicker"}), 25)},
            {},
            rule(
                lambda actions: distinct(each.get("action_id") for each in actions["elements"]),
                "action_id must be unique in its block",
            ),
        ),
        "input": block(
            {
                "label": _plain(2000),
                "element": element(
                    _ANYWHERE | _MULTI | {"plain_text_input", "number_input", "datetimepicker"}
                ),
            },
            {"hint": _plain(2000), "optional": boolean, "dispatch_action": boolean},
        ),
        "image": _image(block_id=_ID, title=_plain(2000)),
        "rich_text": block({"elements": array(by_type(_RICH_PARTS), UNPUBLISHED)}, {}),
        **({} if "table" in without else {"table": _TABLE}),
    }
    return in_turn(
        array(by_type(kinds), most, least),
        rule(lambda blocks: sum(each["type"] == "table" for each in blocks) <= 1, ONE_TABLE),
        rule(lambda blocks: distinct(each.get("block_id") for each in blocks), "block_id must be unique"),
        rule(
            lambda blocks: sum(each.element.get("focus_on_load", False) for each in controls(blocks)) <= 1,
            "only one element may have focus_on_load",
        ),
    )


def objects(value: Any) -> Iterator[Json]:
    """Every JSON object inside a value, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects(item)


def _characters(blocks: list[Json]) -> int:
    return sum(length(each["text"]) for each in objects(blocks) if isinstance(each.get("text"), str))


def _bytes(view: Json) -> int:
    return len(json.dumps(view, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "surrogatepass"))


_VIEW = {"private_metadata": string(3000, least=0), "callback_id": string(255, least=0), "external_id": _ID}
_VIEW_FITS = rule(lambda view: _bytes(view) <= VIEW_BYTES, f"{VIEW_TOO_LARGE}: over {VIEW_BYTES} bytes")
_MESSAGE_BLOCKS = in_turn(
    _blocks(50, least=0, without=("number_input",)),
    rule(
        lambda blocks: _characters(blocks) <= MESSAGE_CHARACTERS,
        f"{BLOCKS_TOO_LONG}: over {MESSAGE_CHARACTERS} characters of text",
    ),
)
_SURFACES: dict[str, Check] = {
    "modal": record(
        {"type": one_of("modal"), "title": _plain(24), "blocks": _blocks(100, without=("table",))},
        {
            **_VIEW,
            "submit": _plain(24),
            "close": _plain(24),
            "clear_on_close": boolean,
            "notify_on_close": boolean,
        },
        rule(
            lambda view: "submit" in view or all(block["type"] != "input" for block in view["blocks"]),
            "a view with an input block needs submit",
        ),
        _VIEW_FITS,
    ),
    "home": record(
        {"type": one_of("home"), "blocks": _blocks(100, without=("number_input", "datetimepicker"))},
        _VIEW,
        _VIEW_FITS,
    ),
    "message": in_turn(
        is_object,
        rule(lambda message: not message.get("attachments"), "the sandbox has no attachments"),
        rule(lambda message: message.get("text") or message.get("blocks"), "needs text or blocks"),
        rule(lambda message: isinstance(message.get("text") or "", str), "text must be a string"),
        lambda message, pointer: _MESSAGE_BLOCKS(message.get("blocks") or [], f"{pointer}/blocks"),
    ),
    "options": record(
        {},
        {"options": array(_OPTION, 100, least=0), "option_groups": array(_GROUP, 100, least=0)},
        _either("options", "option_groups"),
        _UNIQUE_VALUES,
    ),
}
