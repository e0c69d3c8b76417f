"""Reads the XComs that a run offers as its result, and decodes them alike on every release.

Airflow 3 wraps what JSON lacks as `{"__classname__": …, "__data__": …}`. Airflow 2 prints the same as
`datetime.date@version=2(2026-12-29)`, and a set or an outermost tuple as `(1,a)`.

JSON of any size is parsed in little memory: the standard decoder takes whatever fits in a window, and only
longer values are taken apart here. Streaming libraries would reject the `NaN` that Airflow 2 sends.
"""

import ast
import gzip
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from bot.airflow import endpoints
from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.paging import read_up_to
from bot.airflow.payloads import XComRow
from bot.airflow.session import Session
from bot.airflow.transport import Bounds
from bot.kernel.facts import Fact, Gap, Partial, derived, known
from bot.kernel.model.runs import RunRef, Task
from bot.kernel.model.xcoms import (
    MAX_BYTES,
    MAX_COPIES,
    MAX_DEPTH,
    OFFERED_KEY,
    NotShown,
    Obstacle,
    Source,
    Values,
    cell_pieces,
    cell_text,
    joined,
    json_size,
    slices,
)
from bot.kernel.packed import (
    LISTS,
    MAPPINGS,
    AnyList,
    AnyMapping,
    Packed,
    PackedList,
    PackedMapping,
    list_like,
    mapping_like,
)
from bot.kernel.secrets.redaction import detector

WINDOW = 2**14
_DECODER = json.JSONDecoder()
_BLANK = re.compile(r"[ \t\r\n]*")
# Stops at the closing quote, or before an escape that the window cuts in two.
_STRING_PART = re.compile(r'(?:[^"\\]++|\\u....|\\[^u])*+')
_PRINTED = re.compile(
    r"(?<![\w.])((?:datetime|pendulum|decimal|numpy|uuid|pandas|deltalake|pyiceberg)\.[\w.]{1,60})"
    r"@version=\d+\(((?:[^()]++|\([^()]*+\))*+)\)"
)
_PRINTED_MOMENT = re.compile(r"timestamp=([^,]+),tz=[(\[]?'?([^,']*)")
_BINARY = ("pandas.", "deltalake.", "pyiceberg.")
_PRINTED_ROWS = re.compile(r"\(\([^()]*+\)(?:,\([^()]*+\))*+\)")
_ADDRESS = re.compile(r"(?:[\w+.-]+://|/)\S+")
_RANDOM_NAME = re.compile(r"(data_)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.\w+)*")
_PRINTED_ROW = re.compile(r"\(([^()]*+)\)")
_WORDS = {"None": None, "True": True, "False": False}
# The parts of a Python literal that JSON spells differently.
_NOT_JSON = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|None|True|False""")
# These bound the copies of a text, and the index that sorts a mapping.
_MAX_LITERAL_LENGTH = 1_000_000
_MAX_ADDRESS_LENGTH = 4096
_MAX_SORTED_KEYS = 50_000
# Airflow tells no size beforehand, and an answer is larger than the value in it: several times with
# Airflow 3's wrappers, and far more with the indents that Airflow 2 gives a deeply nested value.
_MAX_UNINDENTED = 5 * MAX_BYTES
_MAX_SENT = 2 * MAX_DEPTH * MAX_BYTES
_MAX_COMPRESSED = 3 * MAX_BYTES
_BOUNDS = Bounds(silence_seconds=30, total_seconds=60, size=2 * _MAX_SENT)
_MAX_OFFERED = 1000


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


class Binary(str):
    """Stands for an object that Airflow stores in a form of its own, such as a data frame."""


def decode(value: Any, secrets: Collection[str] = ()) -> Any:
    """JSON in which dates are text. A text that holds one of `secrets` is never cut into cells."""
    if _class_of(value) == "builtins.tuple":
        items = _decode(value["__data__"], 0)
        # Airflow 2's `(1,a,b)` cannot be told from a text, or split safely, so both releases show that.
        is_table = bool(items) and all(isinstance(item, (*MAPPINGS, *LISTS)) for item in items)
        return items if is_table else _as_printed(items)
    if isinstance(value, str) and value.startswith(("({", "([")) and len(value) <= _MAX_LITERAL_LENGTH:
        with suppress(ValueError, SyntaxError):
            return _decode(parse(chain("[", _as_json(value[1:-1].removesuffix(",")), "]")), 0)
    decoded = _decode(value, 0)
    if isinstance(decoded, str) and _PRINTED_ROWS.fullmatch(decoded) and not detector(secrets)(decoded):
        widths = {decoded.count(",", *row.span()) for row in _PRINTED_ROW.finditer(decoded, 1)}
        # Rows of different widths, or a comma with a space, mean that a cell contains a comma.
        if len(widths) == 1 and ", " not in decoded:
            rows = parse(_rows_as_json(decoded))
            return list_like(rows, (list_like(row, (_WORDS.get(cell, cell) for cell in row)) for row in rows))
    return decoded


def _as_json(literal: str) -> Iterator[str]:
    """Python's own parser needs several hundred times the text's size in memory."""
    place = 0
    for match in _NOT_JSON.finditer(literal):
        yield from slices(literal[place : match.start()], WINDOW)
        token, place = match[0], match.end()
        value = ast.literal_eval(token) if "\\" in token else _WORDS.get(token, token[1:-1])
        yield from slices(json.dumps(value), WINDOW)
    yield from slices(literal[place:], WINDOW)


def _rows_as_json(printed: str) -> Iterator[str]:
    for number, row in enumerate(_PRINTED_ROW.finditer(printed, 1)):
        yield '"],["' if number else '[["'
        for start in range(row.start(1), row.end(1), WINDOW):
            cells = printed[start : min(start + WINDOW, row.end(1))]
            yield json.dumps(cells)[1:-1].replace(",", '","')
    yield '"]]'


def is_reference(value: Any, task_id: str) -> bool:
    """Whether it looks like what a custom back end leaves in Airflow's database. The API does not say."""
    if not (isinstance(value, str) and len(value) <= _MAX_ADDRESS_LENGTH and _ADDRESS.fullmatch(value)):
        return False
    if value.lower().startswith(("http://", "https://")):
        return False
    *folders, name = value.split("/")
    is_generated = _RANDOM_NAME.fullmatch(name) and (task_id in folders or name.startswith("data_"))
    return bool(is_generated) or "xcom" in re.split(r"s?[^a-z]+", value.lower())


def _class_of(value: Any) -> str:
    is_wrapper = isinstance(value, MAPPINGS) and "__data__" in value and "__classname__" in value
    return str(value["__classname__"]) if is_wrapper else ""


def _decode(value: Any, depth: int) -> Any:
    """`depth` counts the lists and mappings around it."""
    if isinstance(value, str):
        if "@version=" not in value:
            return value
        if whole := _PRINTED.fullmatch(value):
            return _unwrap(whole[1], whole[2], depth)
        return joined(_unprinted(value, depth))
    if value is None or isinstance(value, (int, float)):
        return value
    if name := _class_of(value):
        return _unwrap(name, value["__data__"], depth)
    if depth >= MAX_DEPTH:
        raise NotShown(Obstacle.TOO_DEEP)
    if isinstance(value, MAPPINGS):
        return _in_order(
            mapping_like(value, ((key, _decode(item, depth + 1)) for key, item in value.items()))
        )
    return list_like(value, (_decode(item, depth + 1) for item in value))


def _unprinted(text: str, depth: int) -> Iterator[str]:
    place = 0
    for part in _PRINTED.finditer(text):
        yield text[place : part.start()]
        yield cell_text(_unwrap(part[1], part[2], depth))
        place = part.end()
    yield text[place:]


def _in_order(mapping: AnyMapping) -> AnyMapping:
    """Airflow 2 sorts keys by name, and Airflow 3's PostgreSQL by length. If so, text values go first."""
    if not 1 < len(mapping) <= _MAX_SORTED_KEYS:
        return mapping
    keys = list(mapping)
    if keys != sorted(keys) and keys != sorted(
        keys, key=lambda key: (len(key.encode(errors="replace")), key)
    ):
        return mapping
    del keys

    def place(pair: tuple[str, Any]) -> tuple[bool, str]:
        return not isinstance(pair[1], str), pair[0]

    return dict(sorted(mapping.items(), key=place)) if isinstance(mapping, dict) else mapping.sorted(place)


def _unwrap(name: str, data: Any, depth: int) -> Any:
    kind = name.rpartition(".")[2]
    if name.startswith(_BINARY):
        return Binary(f"<{kind}>")
    if name in ("builtins.set", "builtins.frozenset"):
        return _as_printed(_decode(data, depth))
    with suppress(ValueError, TypeError, LookupError, ArithmeticError, OSError):
        if name in ("datetime.datetime", "pendulum.datetime.DateTime"):
            return _moment(data)
        if name == "datetime.timedelta":
            span = timedelta(seconds=float(data))
            return f"-{-span}" if span < timedelta(0) else str(span)
        if name.startswith("numpy.bool"):
            return str(data) == "True"
        if name.startswith(("decimal.", "numpy.")):
            return Decimal(str(data))
    return _decode(data, depth)


def _as_printed(items: AnyList) -> str:
    def pieces() -> Iterator[str]:
        for number, item in enumerate(items):
            yield "," if number else ""
            yield from cell_pieces(item) if isinstance(item, (Decimal, Packed)) else [str(item)]

    return joined(chain("(", pieces(), ")"))


def _moment(data: Any) -> str:
    if isinstance(data, str) and (printed := _PRINTED_MOMENT.match(data)):
        seconds, zone = printed.groups()
    else:
        seconds, zone = data["timestamp"], _decode(data["tz"], 0)
    moment = datetime.fromtimestamp(float(seconds), _zone(zone[0] if isinstance(zone, list) else zone))
    return moment.isoformat(" ")


def _zone(name: Any) -> tzinfo:
    """A name, or seconds east of UTC. A time with no zone was stored as an instant, which UTC shows truly."""
    with suppress(ValueError, TypeError):
        return timezone(timedelta(seconds=int(name)))
    with suppress(ValueError, LookupError, OSError):
        return ZoneInfo(str(name))
    return UTC


class RunOutputs:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def offered(self, ref: RunRef) -> Fact[list[Source]]:
        """The tasks that pushed the key. No value is read."""
        rows = self._entries(f"{endpoints.run(ref)}/taskInstances/~", OFFERED_KEY, _MAX_OFFERED)
        task_ids = sorted({row.task_id for row in known(rows)})
        return derived([Source(task_id, OFFERED_KEY) for task_id in task_ids], [rows])

    def read(self, ref: RunRef, source: Source, secrets: Collection[str]) -> Values | Obstacle:
        try:
            listed = self._entries(endpoints.task(ref, source.task_id), source.key, MAX_COPIES)
            if isinstance(listed, Partial):
                return Obstacle.TOO_MANY_COPIES if listed.gap is Gap.LIMIT else Obstacle.FORBIDDEN
            copies = sorted(listed.value, key=lambda copy: (copy.map_index, copy.region or ("", 0)))
            if not copies:
                return Obstacle.ABSENT
            values = PackedList(self._values(ref, source, copies, secrets))
            return Values(values, is_mapped=len(copies) > 1 or copies[0].map_index >= 0)
        except NotShown as refusal:
            return refusal.obstacle
        except RecursionError:
            return Obstacle.TOO_DEEP
        except NotFound:
            return Obstacle.ABSENT
        except Forbidden:
            return Obstacle.FORBIDDEN
        except (Rejected, ValueError, KeyError, TypeError):
            return Obstacle.UNREADABLE

    def _entries(self, task_path: str, key: str, limit: int) -> Fact[list[Task]]:
        rows = read_up_to(self._session, XComRow, f"{task_path}/xcomEntries", {"xcom_key": key}, limit)
        return rows.map(lambda found: [row.to_task() for row in found])

    def _values(
        self, ref: RunRef, source: Source, copies: list[Task], secrets: Collection[str]
    ) -> Iterator[Any]:
        size = 0
        for copy in copies:
            value = decode(parse(self._answer(ref, source, copy))["value"], secrets)
            if is_reference(value, source.task_id):
                raise NotShown(Obstacle.STORED_ELSEWHERE)
            if isinstance(value, Binary):
                raise NotShown(Obstacle.BINARY)
            if (size := size + json_size(value)) > MAX_BYTES:
                raise NotShown(Obstacle.TOO_LARGE)
            yield value

    def _answer(self, ref: RunRef, source: Source, copy: Task) -> Iterator[str]:
        """The answer is first read whole and compressed, so that Airflow does not wait for the parser."""
        path = f"{endpoints.task(ref, source.task_id)}/xcomEntries/{source.key}"
        query = {"map_index": copy.map_index, "stringify": "false", **endpoints.region(copy)}
        held, unindented = io.BytesIO(), 0
        with gzip.GzipFile(fileobj=held, mode="wb", compresslevel=1) as answer:
            for chunk in self._session.stream(path, query, "application/json", _BOUNDS):
                answer.write(chunk)
                unindented += len(chunk) - chunk.count(b" ") - chunk.count(b"\n")
                if unindented > _MAX_UNINDENTED or answer.tell() > _MAX_SENT or held.tell() > _MAX_COMPRESSED:
                    raise NotShown(Obstacle.TOO_LARGE)
        held.seek(0)
        with gzip.open(held, "rt", encoding="utf-8", errors="surrogatepass", newline="") as text:
            while piece := text.read(WINDOW):
                yield piece
