"""Decodes an XCom's value to the same result, whichever release encoded it.

Airflow 3 wraps what JSON lacks as `{"__classname__": …, "__data__": …}`. Airflow 2 prints the same as
`datetime.date@version=2(2026-12-29)`, and a set or an outermost tuple as `(1,a)`.
"""

import ast
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from bot.airflow.xcoms.parsing import WINDOW, parse
from bot.kernel.model.xcoms import MAX_DEPTH, NotShown, Obstacle, cell_pieces, cell_text, joined, slices
from bot.kernel.packed import LISTS, MAPPINGS, AnyList, AnyMapping, Packed, list_like, mapping_like
from bot.kernel.secrets.redaction import detector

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
