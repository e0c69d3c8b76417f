"""Splits a form into pages that Slack accepts."""

import json
from collections.abc import Iterator, Sequence

from bot.core.forms.draft import Draft, Page
from bot.core.forms.model import Control, Field
from bot.core.forms.options import OPTIONS, is_leading
from bot.slack.views.blocks import Block
from bot.slack.views.form.inputs import field_blocks

# Of Slack's 100 blocks and 250 kB. The rest is for the heading, the options, and what a page may yet gain.
MOST_BLOCKS = 80
MOST_BYTES = 150_000


def page_starts(fields: Sequence[Field], first_of_last: int = 0) -> list[int]:
    """The fields from `first_of_last` on share a page if they can, and else begin a new one."""
    sizes = [(index, len(drawn), len(json.dumps(drawn))) for index, drawn in _drawn(fields)]
    starts, blocks, weight = [0], 0, 0
    for place, (index, own_blocks, own_weight) in enumerate(sizes):
        together = sizes[place:] if index == first_of_last else [sizes[place]]
        if blocks and (
            blocks + sum(size[1] for size in together) > MOST_BLOCKS
            or weight + sum(size[2] for size in together) > MOST_BYTES
        ):
            starts.append(index)
            blocks, weight = 0, 0
        blocks, weight = blocks + own_blocks, weight + own_weight
    return starts


def _drawn(fields: Sequence[Field]) -> Iterator[tuple[int, list[Block]]]:
    previous = None
    for index, field in enumerate(fields):
        if field.control is not Control.HIDDEN:
            yield index, field_blocks("", field, previous)
            previous = field


def turned_to(draft: Draft, name: str | None = None) -> Draft:
    """The draft at the page that has this field; at the first without one."""
    fields = draft.fields
    last_options = (i for i, field in enumerate(fields) if field.name in OPTIONS and not is_leading(field))
    starts = page_starts(fields)
    if len(starts) > 1:
        starts = page_starts(fields, next(last_options, 0))
    index = next((index for index, field in enumerate(fields) if field.name == name), 0)
    number = sum(start <= index for start in starts)
    page = Page(starts[number - 1], [*starts, len(fields)][number], number, len(starts))
    return draft.but(page=page)
