"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def not_a_formula(cell: str) -> str:
    would_run = cell.lstrip().startswith(_FORMULA_SIGNS) or cell.startswith(("\t", "\r", "\n"))
    return f"'{cell}" if would_run and not is_number(cell) else cell


def csv_file(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    # Quoted, as a spreadsheet may also part cells at a semicolon. Excel needs the mark to read UTF-8.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(not_a_formula, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")
