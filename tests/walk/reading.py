"""Turns what Slack shows into claims. A passage whose state cannot be read is an error."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from tests.support.slack_screen import Screen
from tests.walk.wording import PATTERNS

RUN_ID = re.compile(r"\b(?:manual|scheduled|backfill|direct|asset_triggered|dataset_triggered)__[^\s,]*\w")
_RUN_LINK = re.compile(r"/dags/([^/?]+)(?:/runs/|/grid\?dag_run_id=)([^/&?]+)")
# These may say anything. Every other place must say what state its subject is in.
_FREE_TEXT = ("note", "text", "picture", "maintenance", "retry_plan")


class Unreadable(AssertionError):
    pass


@dataclass(frozen=True)
class Claim:
    name: str
    is_state: bool
    values: tuple


@dataclass(eq=False)
class Passage:
    """A message, or one block of a status answer."""

    place: str
    text: str
    dag_id: str | None
    run_id: str | None
    claims: list
    # For a list's heading, its rows.
    rows: list = field(default_factory=list)
    # For a range, the data dates that the walker asked for.
    days: tuple = ()
    # The walker whose channel or answer it is in.
    reader: object = None

    @property
    def key(self):
        return self.dag_id, self.run_id

    def says(self, *names):
        return any(claim.name in names for claim in self.claims)


def read(place, screen, reader, dag_id=None, run_id=None):
    text = screen.text
    claims = {
        Claim(name, is_state, tuple(found.groupdict().items())): None
        for name, is_state, places, pattern in PATTERNS
        if place in places
        for found in pattern.finditer(text)
    }
    if place not in _FREE_TEXT and not any(claim.is_state for claim in claims):
        raise Unreadable(f"No pattern in tests/walk/wording.py reads the state of this {place}:\n{text}")
    dag_id, run_id = _linked_run(screen) or (_named_dag(text, reader) or dag_id, _named_run(text) or run_id)
    return Passage(place, text, dag_id, run_id, list(claims), reader=reader)


def _linked_run(screen):
    found = next(filter(None, map(_RUN_LINK.search, screen.links.values())), None)
    return found and tuple(map(unquote, found.groups()))


def _named_dag(text, reader):
    return next((word for word in re.findall(r"\w+", text) if word in reader.dag_ids), None)


def _named_run(text):
    return next(iter(RUN_ID.findall(text)), None)


class _Blocks(Screen):
    blocks = ()

    def __init__(self, slack, blocks):
        super().__init__(slack)
        self.blocks = blocks

    def action(self, menu):
        """Of the button beside it, which may have moved into the message's menu. IDs outlast wording."""
        beside, first_line = self.blocks[0].get("accessory", {}), self.text.partition("\n")[0]
        moved = [
            one
            for one in menu
            if (row := one["text"]["text"].partition(": ")[2]) and first_line.startswith(row.rstrip("…"))
        ]
        folded = [option["value"].split()[0] for option in beside.get("options", moved if not beside else ())]
        return (folded or [beside.get("action_id", "")])[0].partition(":")[0]


def read_answer(screens, reader, dag_id=None):
    """The passages of a status answer or of Home. `dag_id` is the DAG that was asked about."""
    passages, heading = [], None
    for screen in screens:
        menus = (one for block in screen.blocks if block["type"] == "actions" for one in block["elements"])
        menu = [option for one in menus for option in one.get("options", ())]
        for block in (one for one in screen.blocks if one["type"] in ("section", "context", "header")):
            part = _Blocks(reader.person.slack, [block])
            place = "dag_title" if dag_id and not passages else _place_of(part, menu, reader)
            passage = read(place, part, reader, dag_id)
            if any(claim.name.startswith("list_") for claim in passage.claims):
                heading = passage
            elif heading and passage.place.endswith("_row"):
                heading.rows.append(passage)
            passages.append(passage)
    if dag_id and dag_id not in passages[0].text:
        raise Unreadable(f"This status does not begin with its DAG:\n{screens}")
    return passages


def _place_of(part, menu, reader):
    action = part.action(menu)
    if action in ("status", "open_form"):
        return "dag_row" if _named_dag(part.text, reader) else "text"
    places = {"show_run": "run_row", "show_range": "range_row", "answer": "question_row"}
    return places.get(action, "alert_row" if action.endswith("_alert") else "text")
