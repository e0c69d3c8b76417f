"""A value as the text of a cell. A large one comes in pieces, so that no copy of all of it is needed."""

import io
import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from bot.core.model.deliverables import MAX_BYTES, NotShown, Obstacle
from bot.core.model.packed import BATCH_BYTES, Packed, PackedMapping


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
