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


def read(place, screen, reader, dag_id=None):
    text = screen.text
    claims = {
        Claim(name, is_state, tuple(found.groupdict().items())): None
        for name, is_state, places, pattern in PATTERNS
        if place in places
        for found in pattern.finditer(text)
    }
    if place not in _FREE_TEXT and not any(claim.is_state for claim in claims):
        raise Unreadable(f"No pattern in tests/walk/wording.py reads the state of this {place}:\n{text}")
    dag_id, run_id = _linked_run(screen) or (_named_dag(text, reader) or dag_id, _named_run(text))
    return Passage(place, text, dag_id, run_id, list(claims), reader=reader)


def _linked_run(screen):
    found = next(filter(None, map(_RUN_LINK.search, screen.links.values())), None)
    return found and tuple(map(unquote, found.groups()))


def _named_dag(text, reader):
    return next((word for word in re.findall(r"\w+", text) if word in reader.dag_ids), None)


def _named_run(text):
    """A message may name other runs too, but only its own has a line to itself."""
    return next(iter([*filter(RUN_ID.fullmatch, text.splitlines()), *RUN_ID.findall(text)]), None)


class _Blocks(Screen):
    blocks = ()

    def __init__(self, slack, blocks):
        super().__init__(slack)
        self.blocks = blocks

    @property
    def action(self):
        """Of the button beside it, which may have been folded into a menu. Action IDs outlast wording."""
        beside = self.blocks[0].get("accessory", {})
        folded = [option["value"].split()[0] for option in beside.get("options", ())]
        return (folded or [beside.get("action_id", "")])[0].partition(":")[0]


def read_answer(screens, reader, dag_id=None):
    """The passages of a status answer or of Home. `dag_id` is the DAG that was asked about."""
    passages, heading = [], None
    for block in (block for screen in screens for block in screen.blocks):
        if block["type"] not in ("section", "context", "header"):
            continue
        part = _Blocks(reader.person.slack, [block])
        is_title = dag_id and part.text.startswith(dag_id) and not _has_title(passages)
        passage = read("dag_title" if is_title else _place_of(part, reader), part, reader, dag_id)
        if any(claim.name.startswith("list_") for claim in passage.claims):
            heading = passage
        elif heading and passage.place.endswith("_row"):
            heading.rows.append(passage)
        passages.append(passage)
    if dag_id and not _has_title(passages):
        raise Unreadable(f"No part of this status begins with its DAG's name:\n{screens}")
    return passages


def _has_title(passages):
    return any(passage.place == "dag_title" for passage in passages)


def _place_of(part, reader):
    if part.action in ("status", "open_form"):
        return "dag_row" if _named_dag(part.text, reader) else "text"
    places = {"show_run": "run_row", "show_range": "range_row", "answer": "question_row"}
    return places.get(part.action, "alert_row" if part.action.endswith("_alert") else "text")
