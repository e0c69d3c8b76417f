"""The output that a run hands back. Messages call it a "result"; in the code, `Result` is how a run ended."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from bot.kernel.packed import BATCH_BYTES, AnyList, Packed, PackedMapping

OFFERED_KEY = "dagbot_result"
RETURNED_KEY = "return_value"
MAX_MEGABYTES = 5
MAX_BYTES = MAX_MEGABYTES * 2**20
MAX_COPIES = 50
MAX_DEPTH = 100
# Excel's own limit.
MAX_COLUMNS = 16_384
MAX_FILE_MEGABYTES = 30
# A mask can be longer than the secret that it hides.
MAX_TEXT_LENGTH = 6_000_000


class Source(NamedTuple):
    """An XCom of one task, or of each copy of a mapped one."""

    task_id: str
    key: str


class Obstacle(Enum):
    """Why an output cannot be shown."""

    ABSENT = auto()
    TOO_LARGE = auto()
    TOO_MANY_COPIES = auto()
    TOO_DEEP = auto()
    FILE_TOO_LARGE = auto()
    TEXT_TOO_LONG = auto()
    STORED_ELSEWHERE = auto()
    BINARY = auto()
    FORBIDDEN = auto()
    UNREADABLE = auto()


class NotShown(Exception):
    """Ends the work on a value that breaks a limit."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.name)
        self.obstacle = obstacle


class Values(NamedTuple):
    """One for each copy of the task: JSON in which a number may be a `Decimal`. They may hold secrets."""

    values: AnyList
    is_mapped: bool = False


class RunOutput(NamedTuple):
    """Redacted, and all text. It is a text, or fields, a table or both; with none of them it is empty."""

    text: str = ""
    fields: Sequence[tuple[str, str]] = ()
    # Empty for rows whose columns have no names.
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    # The key under which the table stood among the fields.
    caption: str = ""
    # Of a large table, `rows` has only the first few, and of a long cell only the start. The CSV has all.
    rows_left_out: int = 0
    csv: bytes = b""

    @property
    def row_count(self) -> int:
        return len(self.rows) + self.rows_left_out


def cell_text(value: Any) -> str:
    """For a value that is not packed."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, Decimal):
        # Airflow 2 drops a decimal's trailing zeros, so they are dropped everywhere.
        digits = f"{value:f}" if value.is_finite() and abs(value.adjusted()) < 100 else str(value).lower()
        return digits.rstrip("0").rstrip(".") if "." in digits and "e" not in digits else digits
    return _READABLE.encode(value)


_READABLE = json.JSONEncoder(ensure_ascii=False, default=cell_text)
_COMPACT = json.JSONEncoder(ensure_ascii=False, default=cell_text, separators=(",", ":"))


def cell_pieces(value: Any) -> Iterable[str]:
    return _json_pieces(value, _READABLE) if isinstance(value, Packed) else (cell_text(value),)


def cell_start(value: Any, length: int) -> str:
    start = ""
    for piece in cell_pieces(value):
        if len(start := start + piece[: length - len(start)]) == length:
            break
    return start


def json_size(value: Any) -> int:
    """In bytes, with no blanks."""
    return sum(len(piece.encode(errors="replace")) for piece in _json_pieces(value, _COMPACT))


def joined(pieces: Iterable[str]) -> str:
    """Stops as soon as the text is larger than a result may be."""
    text = io.StringIO(newline="")
    for piece in pieces:
        if text.tell() + len(piece) > MAX_BYTES:
            raise NotShown(Obstacle.TOO_LARGE)
        text.write(piece)
    return text.getvalue()


def slices(text: str, length: int = BATCH_BYTES) -> Iterator[str]:
    return (text[start : start + length] for start in range(0, len(text), length))


def _json_pieces(value: Any, encoder: json.JSONEncoder) -> Iterator[str]:
    if isinstance(value, str):
        yield '"'
        yield from (encoder.encode(part)[1:-1] for part in slices(value))
        yield '"'
    elif isinstance(value, tuple):
        yield from _json_pieces(value[0], encoder)
        yield encoder.key_separator
        yield from _json_pieces(value[1], encoder)
    elif isinstance(value, Packed):
        is_mapping = isinstance(value, PackedMapping)
        yield "{" if is_mapping else "["
        for number, batch in enumerate(value.batches()):
            yield encoder.item_separator if number else ""
            if len(batch) == 1:
                yield from _json_pieces(batch[0], encoder)
            else:
                yield encoder.encode(dict(batch) if is_mapping else batch)[1:-1]
        yield "}" if is_mapping else "]"
    else:
        yield encoder.encode(value)
