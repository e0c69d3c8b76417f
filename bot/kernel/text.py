"""Plain text: counts and durations, cleaning what was typed, finding names, and CSV that runs no formula."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import fuzz, process

# A space at which a narrow screen does not start a new line.
NO_BREAK = "\u00a0"

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u200b\u2060\ufeff", "")
)
_WRAPPED_LINK = re.compile(r"<((?:https?://|mailto:)[^|<>\s]+)(?:\|([^<>]*))?>")
# Whole text in straight quotes, as in JSON. Curly quotes inside it are content, unless one ends a value.
_STRING = re.compile(r"""((?<![^\s\[{:,=])"(?:(?!”\s++[\w.-]{1,250}=)[^"\\]|\\.)*+"(?![^\s\]}:,;`]))""")

MAX_QUERY = 250
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*+[=+\-@＝＋－＠]")
_PIECE_LENGTH = 2**15


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min"), (seconds, "s")]
    first = next((index for index, (amount, _) in enumerate(parts) if amount), 3)
    shown = [part for part in parts[first : first + 2] if part[0]] or [parts[-1]]
    return " ".join(f"{amount}{NO_BREAK}{unit}" for amount, unit in shown)


def some(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def _unwrap(match: re.Match[str]) -> str:
    url, label = match[1], match[2]
    # Slack adds a scheme to a dotted word; the label is then what was typed.
    return label if label and url.endswith(label) else url


def straighten(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def clean_command(text: str) -> str:
    text = _WRAPPED_LINK.sub(_unwrap, text)
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    pieces = _STRING.split(text)
    return "".join(piece if index % 2 else straighten(piece) for index, piece in enumerate(pieces)).strip()


def simplify(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def rank(query: str, simplified: Sequence[str], limit: int) -> list[int]:
    """Indexes of the best matches among simplified names: exact, then containing every word, then near."""
    query = simplify(query[:MAX_QUERY])
    found: Sequence[int] = range(len(simplified))
    for word in query.split():
        found = [index for index in found if word in simplified[index]]
    if not query:
        return list(found[:limit])

    def closeness(index: int) -> tuple[bool, bool, bool]:
        name = simplified[index]
        return name != query, not name.startswith(query), query not in name

    if best := sorted(found, key=closeness)[:limit]:
        return best
    near = process.extract(query, simplified, scorer=fuzz.ratio, limit=limit, score_cutoff=60)
    near += process.extract(query, simplified, scorer=fuzz.partial_ratio, limit=limit, score_cutoff=72)
    return list(dict.fromkeys(index for _, _, index in sorted(near, key=lambda match: -match[1])))[:limit]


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
