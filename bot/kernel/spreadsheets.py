"""CSV that a spreadsheet opens without running any of it."""

import codecs
import re
from collections.abc import Iterable, Iterator

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*+[=+\-@＝＋－＠]")
_PIECE_LENGTH = 2**15


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def not_a_formula(cell: str) -> str:
    return f"'{cell}" if _would_run(cell) else cell


def csv_pieces(rows: Iterable[Iterable[str | Iterable[str]]]) -> Iterator[bytes]:
    """The file, bit by bit. A cell that is a list or mapping in JSON may itself come in pieces.

    The `csv` module would hold several copies of a row, at four bytes a character.
    """
    # Excel needs the mark to read UTF-8.
    yield codecs.BOM_UTF8
    for row in rows:
        # Quoted, as a spreadsheet may also part cells at a semicolon.
        opening = b'"'
        for cell in row:
            if isinstance(cell, str) and _would_run(cell):
                opening += b"'"
            if isinstance(cell, str) and len(cell) <= _PIECE_LENGTH:
                yield opening + _escaped(cell) + b'"'
            else:
                yield opening
                for part in [cell] if isinstance(cell, str) else cell:
                    starts = range(0, len(part), _PIECE_LENGTH)
                    yield from (_escaped(part[start : start + _PIECE_LENGTH]) for start in starts)
                yield b'"'
            opening = b',"'
        yield b"\r\n"


def _would_run(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not is_number(cell)


def _escaped(text: str) -> bytes:
    return text.replace('"', '""').encode(errors="replace")
