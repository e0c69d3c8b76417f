"""One reading of an XCom's value, whichever release encoded it.

Airflow 3 wraps what JSON lacks as `{"__classname__": …, "__data__": …}`. Airflow 2 prints the same as
`datetime.date@version=2(2026-12-29)`, and a set or an outermost tuple as `(1,a)`.
"""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from bot.core.runs.deliverables import cell_text
from bot.core.security.redaction import redact

_PRINTED = re.compile(
    r"(?<![\w.])((?:datetime|pendulum|decimal|numpy|uuid|pandas|deltalake|pyiceberg)\.[\w.]{1,60})"
    r"@version=\d+\(((?:[^()]++|\([^()]*+\))*+)\)"
)
_PRINTED_MOMENT = re.compile(r"timestamp=([^,]+),tz=[(\[]?'?([^,']*)")
_BINARY = ("pandas.", "deltalake.", "pyiceberg.")
_PRINTED_ROWS = re.compile(r"\(\([^()]*+\)(?:,\([^()]*+\))*+\)")
_ADDRESS = re.compile(r"(?:[\w+.-]+://|/)\S+")
_RANDOM_NAME = re.compile(r"(data_)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.\w+)*")
# Python's parser needs about a hundred times the text's size in memory.
_LONGEST_LITERAL = 1_000_000


class Binary(str):
    """Stands for an object that Airflow stores in a form of its own, such as a data frame."""


def decode(value: Any, secrets: Collection[str] = ()) -> Any:
    """JSON in which dates are text. A text that holds one of `secrets` is never cut into cells."""
    if _class_of(value) == "builtins.tuple":
        items = [_decode(item) for item in value["__data__"]]
        # Airflow 2's `(1,a,b)` cannot be told from a text, or split safely, so both releases show that.
        is_table = bool(items) and all(isinstance(item, dict | list) for item in items)
        return items if is_table else _as_printed(items)
    if isinstance(value, str) and value.startswith(("({", "([")) and len(value) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return _decode(ast.literal_eval(f"[{value[1:-1]}]"))
    decoded = _decode(value)
    if isinstance(decoded, str) and _PRINTED_ROWS.fullmatch(decoded) and redact(decoded, secrets) == decoded:
        rows = [row.split(",") for row in decoded[2:-2].split("),(")]
        # Else a cell has a comma of its own.
        if len(set(map(len, rows))) == 1 and ", " not in decoded:
            words = {"None": None, "True": True, "False": False}
            return [[words.get(cell, cell) for cell in row] for row in rows]
    return decoded


def is_reference(value: Any, task_id: str) -> bool:
    """Whether it looks like what a custom back end leaves in Airflow's database. The API does not say."""
    if not (isinstance(value, str) and _ADDRESS.fullmatch(value)):
        return False
    if value.lower().startswith(("http://", "https://")):
        return False
    *folders, name = value.split("/")
    is_generated = _RANDOM_NAME.fullmatch(name) and (task_id in folders or name.startswith("data_"))
    return bool(is_generated) or "xcom" in re.split(r"s?[^a-z]+", value.lower())


def _class_of(value: Any) -> str:
    return str(value.get("__classname__", "")) if isinstance(value, dict) and "__data__" in value else ""


def _decode(value: Any) -> Any:
    if name := _class_of(value):
        return _unwrap(name, value["__data__"])
    if isinstance(value, dict):
        return _in_order({str(key): _decode(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return [_decode(item) for item in value]
    if isinstance(value, str) and "@version=" in value:
        if whole := _PRINTED.fullmatch(value):
            return _unwrap(whole[1], whole[2])
        return _PRINTED.sub(lambda part: cell_text(_unwrap(part[1], part[2])), value)
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _in_order(mapping: dict[str, Any]) -> dict[str, Any]:
    """Airflow 2 sorts keys by name, and Airflow 3's PostgreSQL by length. Then texts lead, as labels do."""
    keys = list(mapping)
    if keys not in (sorted(keys), sorted(keys, key=lambda key: (len(key.encode(errors="replace")), key))):
        return mapping
    return dict(sorted(mapping.items(), key=lambda item: (not isinstance(item[1], str), item[0])))


def _unwrap(name: str, data: Any) -> Any:
    kind = name.rpartition(".")[2]
    if name.startswith(_BINARY):
        return Binary(f"<{kind}>")
    if name in ("builtins.set", "builtins.frozenset"):
        return _as_printed(_decode(data))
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
    return _decode(data)


def _as_printed(items: list[Any]) -> str:
    return f"({','.join(cell_text(item) if isinstance(item, Decimal) else str(item) for item in items)})"


def _moment(data: Any) -> str:
    if isinstance(data, str) and (printed := _PRINTED_MOMENT.match(data)):
        seconds, zone = printed.groups()
    else:
        seconds, zone = data["timestamp"], _decode(data["tz"])
    moment = datetime.fromtimestamp(float(seconds), _zone(zone[0] if isinstance(zone, list) else zone))
    return moment.isoformat(" ")


def _zone(name: Any) -> tzinfo:
    """A name, or seconds east of UTC. A time with no zone was stored as an instant, which UTC shows truly."""
    with suppress(ValueError, TypeError):
        return timezone(timedelta(seconds=int(name)))
    with suppress(ValueError, LookupError, OSError):
        return ZoneInfo(str(name))
    return UTC
