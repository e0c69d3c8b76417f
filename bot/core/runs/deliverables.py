"""From what a task handed back to a line, fields or a table, without its secrets."""

import json
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import Any

from bot.core.model.deliverables import Deliverable, Values
from bot.core.security.redaction import redactor
from bot.core.security.secret_names import is_secret_name
from bot.core.security.secrets import MASK, TELLING_LENGTH, mask_named, secret_values

MOST_FIELDS = 20
LONGEST_FIELD = 200
# Records that share few keys would make a huge table of empty cells.
MOST_CELLS = 3_000_000
# Each one is searched for in every cell, and a column of passwords has thousands.
MOST_REPEATED_SECRETS = 20


def deliverable_of(read: Values, secrets: Collection[str]) -> Deliverable:
    """`secrets` are the run's."""
    value = _with_named_columns(_joined(read.values) if read.is_mapped else read.values[0])
    own = (text for text in secret_values({"": value}) if len(text) >= TELLING_LENGTH)
    redact = cache(redactor([*secrets, *islice(own, MOST_REPEATED_SECRETS)]))
    value = mask_named(_redacted(value, redact))
    if isinstance(value, dict):
        return _of_mapping(value)
    return _of_list(value) if isinstance(value, list) else Deliverable(cell_text(value).strip())


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        # Airflow 2 drops a decimal's trailing zeros, so they are dropped everywhere.
        digits = f"{value:f}" if value.is_finite() and abs(value.adjusted()) < 100 else str(value).lower()
        return digits.rstrip("0").rstrip(".") if "." in digits and "e" not in digits else digits
    return json.dumps(value, ensure_ascii=False, default=cell_text)


def _joined(copies: Sequence[Any]) -> list[Any]:
    """The copies of a mapped task each give a row, or some records."""
    if all(one == [] or _is_list_of(dict, one) for one in copies):
        return [record for one in copies for record in one]
    return list(copies)


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _with_named_columns(value: Any) -> Any:
    """Records for `{"columns": […], "data": [[…]]}`, the one form whose column order every Airflow keeps."""
    if not isinstance(value, dict) or set(value) - {"index"} not in (
        {"columns", "data"},
        {"columns", "rows"},
    ):
        return value
    columns, rows = value["columns"], value["data" if "data" in value else "rows"]
    if not (_is_list_of(str, columns) and (rows == [] or _is_list_of(list, rows))):
        return value
    if len(set(columns)) < len(columns) or any(len(row) != len(columns) for row in rows):
        return [columns, *rows]
    index = value.get("index")
    if isinstance(index, list) and len(index) == len(rows) and index != list(range(len(rows))):
        columns, rows = ["", *columns], [[label, *row] for label, row in zip(index, rows, strict=True)]
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        cleaned: dict[str, Any] = {}
        for number, (key, item) in enumerate(value.items(), 1):
            # Two keys may differ only in their secrets.
            name = redact(key) if redact(key) not in cleaned else f"{redact(key)} ({number})"
            cleaned[name] = _redacted(item, redact)
        return cleaned
    if isinstance(value, list):
        items = [_redacted(item, redact) for item in value]
        return _without_labelled_secrets(items) if _is_list_of(list, items) else items
    if value is None or isinstance(value, bool):
        return value
    text = cell_text(value)
    return value if redact(text) == text else redact(text)


def _without_labelled_secrets(rows: list[list[Any]]) -> list[list[Any]]:
    """Bare rows may have a heading as their first, or be pairs of a name and a value."""

    def is_label(cell: Any) -> bool:
        return isinstance(cell, str) and is_secret_name(cell)

    under = {place for place, cell in enumerate(rows[0]) if is_label(cell)}
    return [
        [
            MASK if (number and place in under) or (place == 1 == len(row) - 1 and is_label(row[0])) else cell
            for place, cell in enumerate(row)
        ]
        for number, row in enumerate(rows)
    ]


def _of_mapping(mapping: dict[str, Any]) -> Deliverable:
    if len(mapping) > 1 and _is_list_of(dict, list(mapping.values())):
        table = _of_list(list(mapping.values()))
        rows = [[name, *row] for name, row in zip(mapping, table.rows, strict=True)]
        return Deliverable(columns=["", *table.columns], rows=rows)
    tables = [name for name, value in mapping.items() if _is_list_of(dict, value)]
    nested = tables[0] if len(tables) == 1 else None
    fields = [(name, cell_text(value)) for name, value in mapping.items() if name != nested]
    if len(fields) > MOST_FIELDS or any(len(name) + len(text) > LONGEST_FIELD for name, text in fields):
        rows = [[name, cell_text(value)] for name, value in mapping.items()]
        return Deliverable(columns=["name", "value"], rows=rows)
    table = Deliverable() if nested is None else _of_list(mapping[nested])._replace(caption=nested)
    return table._replace(fields=fields)


def _of_list(items: list[Any]) -> Deliverable:
    if _is_list_of(dict, items):
        columns = list(dict.fromkeys(name for record in items for name in record))
        if 0 < len(columns) * len(items) <= MOST_CELLS:
            rows = [[cell_text(record.get(name)) for name in columns] for record in items]
            return Deliverable(columns=columns, rows=rows)
    if _is_list_of(list, items) and 0 < (width := max(map(len, items))) * len(items) <= MOST_CELLS:
        return Deliverable(rows=[[*map(cell_text, row), *[""] * (width - len(row))] for row in items])
    return Deliverable(columns=["value"] if items else [], rows=[[cell_text(item)] for item in items])
