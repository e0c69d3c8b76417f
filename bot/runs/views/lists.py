"""The heading and the page buttons that every list of /dag-status has."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from bot.kernel.facts import Complete, Fact, known
from bot.runs.views import buttons
from bot.slack.blocks import Block, actions, button, context, section
from bot.slack.messages import Message
from bot.slack.text import code

Item = TypeVar("Item", covariant=True)
PAGE_SIZE = 10
# How many rows a list has when it is only part of a page.
PREVIEW_SIZE = 5
NOT_CHECKED = "I could not check."


class Page(NamedTuple, Generic[Item]):
    items: Sequence[Item]
    total: int
    number: int = 0


def page_of(items: Sequence[Item], number: int, size: int = PAGE_SIZE) -> Page[Item]:
    """The list may have shrunk since its button was drawn, so a page past the end gives the last page."""
    number = max(0, min(number, (len(items) - 1) // size))
    return Page(items[number * size : (number + 1) * size], len(items), number)


class Listing(NamedTuple):
    """One page of a list, drawn as rows. Only `heading` words an empty list, so that none is guessed."""

    title: str
    # What to say if the list is known to be empty.
    empty: str
    page: Page[object]
    rows: Sequence[Block]


def heading(listing: Fact[Listing], among: str = "") -> str:
    """`among` is the selector that narrows the list, if there is one."""
    text = f"*{known(listing).title}*" + (f" · {code(among)}" if among else "")
    if total := known(listing).page.total:
        return f"{text} ({total:,})"
    return f"{text}\n{_none(listing, among) if isinstance(listing, Complete) else NOT_CHECKED}"


def _none(listing: Complete[Listing], among: str) -> str:
    return "None." if among else listing.value.empty


def paging(page: Page[Item], query: str) -> list[Block]:
    if page.total <= PAGE_SIZE:
        return []
    first, controls = page.number * PAGE_SIZE, []
    if first:
        controls.append(button("Previous", buttons.STATUS_BACK, buttons.status_value(query, page.number - 1)))
    if first + PAGE_SIZE < page.total:
        controls.append(button("Next", buttons.STATUS_NEXT, buttons.status_value(query, page.number + 1)))
    return [context(f"{first + 1:,} to {first + len(page.items):,} of {page.total:,}"), actions(controls)]


def list_message(listing: Fact[Listing], query: str, among: str = "") -> Message:
    (_, _, page, rows), title = known(listing), heading(listing, among)
    return Message(title, [section(title), *rows, *paging(page, query)])
