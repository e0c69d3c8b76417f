"""Prints the audit trail."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path

from bot.kernel.database import audit
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import needs_migration
from bot.kernel.settings.load import SettingsError, load_environment
from bot.kernel.text import not_a_formula


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def print_audit(
    person: str | None, dag: str | None, since: datetime | None, until: datetime | None, form: Format
) -> None:
    """Dates are in UTC, and `until` includes its day."""
    db = Database(load_environment().dagbot_database_url.get_secret_value())
    if db.is_sqlite and not Path(db.url.database or "").exists():
        raise SettingsError(
            f"There is no database at {db.url.database}. Set DAGBOT_DATABASE_URL as for `dagbot serve`."
        )
    before = until and until.replace(tzinfo=UTC) + timedelta(days=1)
    with db.read() as connection:
        if needs_migration(connection):
            raise SettingsError("The database is not in this release's format yet. Run `dagbot serve` once.")
    found = audit.search(
        db,
        person and person.strip().lstrip("@"),
        dag and dag.strip(),
        since and since.replace(tzinfo=UTC),
        before,
    )
    rows = (row | {"at": row["at"].isoformat(timespec="seconds")} for row in found)
    if form is Format.JSON:
        _print_json(rows)
    elif form is Format.CSV:
        cells = (map(not_a_formula, row.values()) for row in rows)
        csv.writer(sys.stdout).writerows(chain([audit.COLUMNS], cells))
    else:
        _print_table([_printable(cell) for cell in row.values()] for row in rows)


def _print_json(rows: Iterable[dict[str, str]]) -> None:
    """One array, with an object on each line."""
    print("[", end="")
    for number, row in enumerate(rows):
        print(f"{',' if number else ''}\n  {json.dumps(row)}", end="")
    print("\n]")


def _printable(cell: str) -> str:
    if cell.isprintable():
        return cell
    return "".join(character if character.isprintable() else " " for character in cell)


def _print_table(rows: Iterator[list[str]]) -> None:
    """The first page sets the widths. A longer cell after it shifts its own row, and is never cut."""
    first = [list(audit.COLUMNS), *islice(rows, audit.PAGE)]
    columns: Iterable[tuple[str, ...]] = zip(*first, strict=True)
    widths = [max(map(len, column)) for column in columns]
    for row in chain(first, rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
