"""How long a message may be, and how it is kept that short. What does not fit belongs under Details."""

import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from bot.slack.blocks import Block, section, unfolded_section
from bot.slack.text import as_plain, fenced

# Slack's limit is 3,000 characters.
_SECTION_LENGTH = 2900
# A full stop inside a code span or a link ends no sentence.
_FIRST_SENTENCE = re.compile(r"(?:`[^`]*`|<[^>]*>|[^`<])*?[.?](?= [A-Z`])")


class Size(NamedTuple):
    """A quoted error, the values that a person entered, and mentions are not counted."""

    lines: int
    words: int


CARD = Size(5, 50)
NOTICE = Size(5, 30)
DAG_STATUS = Size(10, 80)
# For Details.
WHOLE = Size(sys.maxsize, sys.maxsize)


class Line(NamedTuple):
    markup: str
    # Said instead where there is no room. By default, that is the first sentence.
    short: str = ""
    # An error, which is quoted under the line. Plain text.
    quote: str = ""

    @property
    def shortened(self) -> "Line":
        first = _FIRST_SENTENCE.match(self.markup)
        return self._replace(markup=self.short or (first[0] if first else self.markup))


def count_words(markup: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in as_plain(markup).split())


class Room:
    """What is left of a message's size while it is being put together."""

    def __init__(self, size: Size, *fixed_lines: str) -> None:
        self.lines, self.words = size
        # Whether something was left out or shortened, so that the message needs a way to its details.
        self.is_cut = False
        for markup in filter(None, fixed_lines):
            self._use(markup)

    def _use(self, markup: str) -> None:
        self.lines -= len(markup.splitlines())
        self.words -= count_words(markup)

    def _fits(self, markup: str) -> bool:
        return len(markup.splitlines()) <= self.lines and count_words(markup) <= self.words

    def take(self, lines: Iterable[Line]) -> list[Line]:
        """Give the most important line first. That one is kept in any case, as it says why."""
        given = [line for line in lines if line.markup or line.quote]
        kept = self.take_if_room(given[:1])
        if given and not kept:
            kept = [given[0].shortened]
            self._use(kept[0].markup)
        return kept + self.take_if_room(given[1:])

    def take_if_room(self, lines: Iterable[Line]) -> list[Line]:
        kept = []
        for line in (one for one in lines if one.markup or one.quote):
            if not self._fits(line.markup):
                line, self.is_cut = line.shortened, True
            if self._fits(line.markup):
                self._use(line.markup)
                kept.append(line)
        return kept

    def take_words(self, phrases: Iterable[str]) -> list[str]:
        """For phrases that go at the end of a line which has been counted."""
        kept = []
        for phrase in filter(None, phrases):
            if count_words(phrase) <= self.words:
                self.words -= count_words(phrase)
                kept.append(phrase)
            else:
                self.is_cut = True
        return kept


def blocks_of(lines: Iterable[Line]) -> list[Block]:
    """As few sections as hold the lines. An error is never folded, as its last line is often its root."""
    texts: list[str] = []
    for line in lines:
        text = "\n".join(filter(None, [line.markup, line.quote and fenced(line.quote)]))
        if texts and not texts[-1].endswith("```") and len(texts[-1]) + len(text) < _SECTION_LENGTH:
            texts[-1] += text and f"\n{text}"
        elif text:
            texts.append(text)
    return [unfolded_section(text) if text.endswith("```") else section(text) for text in texts]
