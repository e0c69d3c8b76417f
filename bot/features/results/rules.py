"""From what a task handed back to a line, fields or a table, without its secrets.

Any list or mapping here may be packed, so none is copied into a plain one before its length is known.
"""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any

from bot.kernel.model.xcoms import (
    MAX_COLUMNS,
    MAX_FILE_MEGABYTES,
    MAX_TEXT_LENGTH,
    NotShown,
    Obstacle,
    RunOutput,
    Values,
    cell_pieces,
    cell_start,
    cell_text,
)
from bot.kernel.packed import (
    LISTS,
    MAPPINGS,
    AnyList,
    AnyMapping,
    Packed,
    PackedList,
    list_like,
    mapping_like,
)
from bot.kernel.secrets.redaction import MASK, TooLong, detector, is_secret_name, redactor
from bot.kernel.secrets.values import first_secrets, mask_named
from bot.kernel.text import csv_pieces

MAX_FIELDS = 20
LONGEST_FIELD = 200
# More than a message shows of a table, so that it can tell when something is left out.
KEPT_ROWS, KEPT_CELL_LENGTH = 21, 256
# Records that share few keys would make a huge table of empty cells.
MAX_CELLS = 3_000_000
# Each one is searched for in every cell, and a column of passwords has thousands.
MAX_REPEATED_SECRETS = 20
# Each is searched for line by line and in many spellings. A private key has about 50 lines of 64.
MAX_SECRET_LENGTH, MAX_SECRET_LINES = 10_000, 200


def output_of(read: Values, secrets: Collection[str]) -> RunOutput | Obstacle:
    """`secrets` are the run's."""
    try:
        value = _with_named_columns(_joined(read.values) if read.is_mapped else next(iter(read.values)))
        value = _without_secrets(value, secrets)
        if isinstance(value, MAPPINGS):
            return _of_mapping(value)
        return _of_list(value) if isinstance(value, LISTS) else RunOutput(cell_text(value).strip())
    except TooLong:
        return Obstacle.TEXT_TOO_LONG
    except NotShown as refusal:
        return refusal.obstacle


def _joined(copies: AnyList) -> AnyList:
    """The copies of a mapped task each give a row, or some records."""
    if all(one == [] or _is_list_of(MAPPINGS, one) for one in copies):
        return PackedList(chain.from_iterable(copies))
    return copies


def _is_list_of(kind: type | tuple[type, ...], value: Any) -> bool:
    return isinstance(value, LISTS) and bool(value) and all(isinstance(item, kind) for item in value)


def _with_named_columns(value: Any) -> Any:
    """Records for `{"columns": […], "data": [[…]]}`, the one form whose column order every Airflow keeps."""
    keys = set(islice(value, 4)) if isinstance(value, MAPPINGS) else set()
    if keys - {"index"} not in ({"columns", "data"}, {"columns", "rows"}):
        return value
    columns, rows = value["columns"], value["data" if "data" in keys else "rows"]
    if not (_is_list_of(str, columns) and (rows == [] or _is_list_of(LISTS, rows))):
        return value
    # Each record would repeat the names.
    is_oversized = len(columns) > MAX_COLUMNS or any(len(name) > KEPT_CELL_LENGTH for name in columns)
    if is_oversized or len(set(columns)) < len(columns) or any(len(row) != len(columns) for row in rows):
        return PackedList(chain([columns], rows))
    names, index = list(columns), value["index"] if "index" in keys else []
    has_labels = isinstance(index, LISTS) and len(index) == len(rows)
    if has_labels and any(label != number for number, label in enumerate(index)):
        names, rows = ["", *names], (_labelled(*pair) for pair in zip(index, rows, strict=True))
    return PackedList(mapping_like(row, zip(names, row, strict=True)) for row in rows)


def _labelled(label: Any, row: AnyList) -> AnyList:
    return list_like(label if isinstance(label, Packed) else row, chain([label], row))


def _without_secrets(value: Any, secrets: Collection[str]) -> Any:
    own = first_secrets(value, MAX_REPEATED_SECRETS, MAX_SECRET_LENGTH)
    if own is None and not secrets:
        # No text has anything to redact, so the slow search for credentials is not repeated.
        return _redacted(value, str)
    starts = {secret: "".join(secret.splitlines(keepends=True)[:MAX_SECRET_LINES]) for secret in own or ()}
    known = [*secrets, *starts.values()]
    redact, has_secret = redactor(known, MAX_TEXT_LENGTH), detector(known)
    redact_short = lru_cache(4096)(redact)
    cut = [start for secret, start in starts.items() if start != secret or len(secret) == MAX_SECRET_LENGTH]
    shortest_cut = min(map(len, cut), default=MAX_TEXT_LENGTH)

    def without_secrets(text: str) -> str:
        # Only the start of a long secret is searched for, so a text that may hold the rest is masked whole.
        if len(text) > shortest_cut:
            return MASK if has_secret(text) else text
        return redact_short(text) if len(text) <= KEPT_CELL_LENGTH else redact(text)

    return mask_named(_redacted(value, without_secrets))


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, MAPPINGS):
        return mapping_like(value, _redacted_pairs(value, redact))
    if isinstance(value, LISTS):
        items = (_redacted(item, redact) for item in value)
        return list_like(value, _without_labelled_secrets(items) if _is_list_of(LISTS, value) else items)
    if value is None or isinstance(value, bool):
        return value
    text = cell_text(value)
    return value if (redacted := redact(text)) == text else redacted


def _redacted_pairs(mapping: AnyMapping, redact: Callable[[str], str]) -> Iterator[tuple[str, Any]]:
    masked: set[str] = set()
    for number, (key, item) in enumerate(mapping.items(), 1):
        if MASK in (name := redact(key)):
            # Two keys may differ only in their secrets. Past so many, each is numbered unchecked.
            if name in masked or len(masked) > MAX_COLUMNS:
                name = f"{name} ({number})"
            else:
                masked.add(name)
        yield name, _redacted(item, redact)


def _without_labelled_secrets(rows: Iterator[AnyList]) -> Iterator[AnyList]:
    """Bare rows may have a heading as their first, or be pairs of a name and a value."""

    def is_label(cell: Any) -> bool:
        return isinstance(cell, str) and is_secret_name(cell)

    # A byte for each column: whether its heading names a secret.
    under_label = b""
    for number, row in enumerate(rows):
        is_pair = len(row) == 2 and is_label(next(iter(row)))
        if is_pair or 1 in under_label[: len(row)]:
            hidden = chain([1 in under_label[:1], True] if is_pair else under_label, repeat(False))
            yield list_like(row, (MASK if hide else cell for cell, hide in zip(row, hidden, strict=False)))
        else:
            yield row
        if not number:
            under_label = bytes(map(is_label, row))


def _of_mapping(mapping: AnyMapping) -> RunOutput:
    if len(mapping) > 1 and all(isinstance(value, MAPPINGS) for value in mapping.values()):
        columns, rows = _records(mapping.values) or (["value"], ([value] for value in mapping.values()))
        return _table(["", *columns], (chain([name], row) for name, row in zip(mapping, rows, strict=True)))
    if len(mapping) <= MAX_FIELDS + 1:
        tables = [name for name, value in mapping.items() if _is_list_of(MAPPINGS, value)]
        nested = tables[0] if len(tables) == 1 else None
        fields = [
            (name, cell_start(value, LONGEST_FIELD + 1)) for name, value in mapping.items() if name != nested
        ]
        if len(fields) <= MAX_FIELDS and all(len(name) + len(text) <= LONGEST_FIELD for name, text in fields):
            table = RunOutput() if nested is None else _of_list(mapping[nested])._replace(caption=nested)
            return table._replace(fields=fields)
    return _table(["name", "value"], mapping.items())


def _of_list(items: AnyList) -> RunOutput:
    if not items:
        return RunOutput()
    if _is_list_of(MAPPINGS, items) and (table := _records(lambda: items)):
        return _table(*table)
    if _is_list_of(LISTS, items) and _is_table_size(width := max(map(len, items)), len(items)):
        return _table([], (chain(row, repeat("", width - len(row))) for row in items))
    return _table(["value"], zip(items))


def _records(records: Callable[[], Iterable[AnyMapping]]) -> tuple[list[str], Iterator[list[Any]]] | None:
    """Their columns and rows, or None if they make no table of a sensible size."""
    columns: dict[str, None] = {}
    count = 0
    for record in records():
        columns.update(dict.fromkeys(islice(record, MAX_COLUMNS + 1)))
        count += 1
        if len(columns) > MAX_COLUMNS:
            return None
    if not _is_table_size(len(columns), count):
        return None
    return list(columns), (_cells(record, columns) for record in records())


def _cells(record: AnyMapping, columns: Iterable[str]) -> list[Any]:
    if not isinstance(record, dict):
        # As text, its many small lists and mappings take a fraction of the memory.
        record = {
            name: item if isinstance(item, Packed) else cell_text(item) for name, item in record.items()
        }
    return list(map(record.get, columns))


def _is_table_size(columns: int, rows: int) -> bool:
    return 0 < columns <= MAX_COLUMNS and columns * rows <= MAX_CELLS


def _table(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> RunOutput:
    kept: list[list[str]] = []
    count = 0

    def keeping(row: Iterable[Any]) -> Iterator[Any]:
        kept.append([])
        for value in row:
            kept[-1].append(cell_start(value, KEPT_CELL_LENGTH))
            yield value

    def texts() -> Iterator[Iterable[str | Iterable[str]]]:
        nonlocal count
        if columns:
            yield columns
        for row in rows:
            count += 1
            values = keeping(row) if count <= KEPT_ROWS else row
            yield (cell_pieces(one) if isinstance(one, Packed) else cell_text(one) for one in values)

    file = io.BytesIO()
    for piece in csv_pieces(texts()):
        file.write(piece)
        if file.tell() > MAX_FILE_MEGABYTES * 2**20:
            raise NotShown(Obstacle.FILE_TOO_LARGE)
    names = [name[:KEPT_CELL_LENGTH] for name in columns]
    return RunOutput(columns=names, rows=kept, rows_left_out=count - len(kept), csv=file.getvalue())
