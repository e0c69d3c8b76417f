"""Parses JSON of any size and shape in little memory.

The standard decoder parses whatever fits in a window. Only a list, mapping or string that is longer is taken
apart here. A streaming library would not do, as Airflow 2 sends `NaN`, which those reject.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.kernel.model.xcoms import MAX_BYTES, NotShown, Obstacle
from bot.kernel.packed import PackedList, PackedMapping

WINDOW = 2**14
_DECODER = json.JSONDecoder()
_BLANK = re.compile(r"[ \t\r\n]*")
# Stops at the closing quote, or before an escape that the window cuts in two.
_STRING_PART = re.compile(r'(?:[^"\\]++|\\u....|\\[^u])*+')


def parse(pieces: Iterable[str]) -> Any:
    """`pieces` make up the text, and none is much longer than `WINDOW`. Large values come back packed."""
    parser = _Parser(iter(pieces))
    value = parser.value()
    if parser.peek():
        raise ValueError("Text follows the value.")
    return value


class _Parser:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self._text, self._place = pieces, "", 0
        # A low estimate of the value's size, so that a huge one is refused early. The exact check is later.
        self._size = 0

    def peek(self) -> str:
        """The next character that is not blank; empty at the end."""
        while (character := self._text[self._place : self._place + 1]).isspace() or not character:
            if character:
                self._place = self._end_of(_BLANK, at_least=1)
            elif not self._fill():
                break
        return character

    def value(self) -> Any:
        first = self.peek()
        if len(self._text) - self._place < WINDOW:
            self._fill()
        try:
            value, self._place = _DECODER.raw_decode(self._text, self._place)
        except json.JSONDecodeError:
            self._take('[{"')
        else:
            return value
        if first == '"':
            return self._long_string()
        if first == "[":
            return PackedList(self.value() for _ in self._each_item("]")) or []
        return PackedMapping(self._pair() for _ in self._each_item("}")) or {}

    def _each_item(self, closing: str) -> Iterator[None]:
        if self.peek() == closing:
            self._take(closing)
            return
        marks = f",{closing}"
        while True:
            self._count(2)
            yield
            if self._take(marks) == closing:
                return

    def _pair(self) -> tuple[str, Any]:
        if not isinstance(key := self.value(), str):
            raise ValueError("A key is not a string.")
        self._take(":")
        return key, self.value()

    def _long_string(self) -> str:
        # In UTF-16, the halves of an emoji join up again if a window ended between their escapes.
        units, length = bytearray(), 0
        while True:
            start, self._place = self._place, self._end_of(_STRING_PART)
            part = json.loads(f'"{self._text[start : self._place]}"')
            units += part.encode("utf-16-le", "surrogatepass")
            if (length := length + len(part)) > MAX_BYTES:
                raise NotShown(Obstacle.TOO_LARGE)
            if self._text.startswith('"', self._place):
                self._place += 1
                return units.decode("utf-16-le", "surrogatepass")
            if not self._fill():
                raise ValueError("A string does not end.")

    def _take(self, allowed: str) -> str:
        if not (character := self.peek()) or character not in allowed:
            raise ValueError("It is not JSON.")
        self._place += 1
        return character

    def _end_of(self, pattern: re.Pattern[str], at_least: int = 0) -> int:
        match = pattern.match(self._text, self._place)
        if not match or match.end() - self._place < at_least:
            raise ValueError("It is not JSON.")
        return match.end()

    def _fill(self) -> bool:
        """Reads on until a window's length lies ahead. False if nothing was added."""
        self._text, self._place = self._text[self._place :], 0
        before = len(self._text)
        while len(self._text) < WINDOW and (piece := next(self._pieces, None)) is not None:
            self._text += piece
        return len(self._text) > before

    def _count(self, size: int) -> None:
        self._size += size
        # The rest of Airflow's answer has a few items too.
        if self._size > MAX_BYTES + WINDOW:
            raise NotShown(Obstacle.TOO_LARGE)
