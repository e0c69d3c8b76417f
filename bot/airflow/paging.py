"""Reads lists page by page.

Airflow cuts a page to its `maximum_page_limit` silently, so a short page need not be the last.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from bot.airflow import endpoints
from bot.airflow.endpoints import PAGE_SIZE
from bot.airflow.errors import Forbidden, Rejected, ServerError, Unavailable
from bot.airflow.payloads import Row, RunRow
from bot.airflow.session import Query, Session
from bot.kernel import clock
from bot.kernel.facts import Complete, Fact, Gap, Partial

AnyRow = TypeVar("AnyRow", bound=Row)
T = TypeVar("T")

OVERLAP = 3
MAX_STEPS_BACK = 50
MAX_UNSENDABLE = 10


class TooManyRows(Rejected):
    pass


def read_all(
    session: Session,
    model: type[AnyRow],
    path: str,
    query: Query,
    convert: Callable[[AnyRow], T],
    page_size: int = PAGE_SIZE,
    max_rows: int | None = None,
) -> list[T]:
    """Every row that matches throughout, once. Rows are converted as they come, to keep memory low.

    When rows leave the list, later ones slide back past the next offset. So pages overlap, and one that
    does not begin with a row already seen is asked for again from further back.
    """
    rows: dict[Hashable, T] = {}
    offset = overlap = steps_back = 0
    while steps_back <= MAX_STEPS_BACK:
        fields = read_page(session, path, query, offset, page_size)
        found = rows_in(session, model, fields)
        if max_rows and (fields.get("total_entries") or 0) > max_rows:
            raise TooManyRows(
                f"{session.label} has more than {max_rows:,} of those, too many to read. Ask for less."
            )
        if offset and overlap and not (found and found[0].identity in rows):
            offset, steps_back = max(0, offset - page_size // 2), steps_back + 1
            continue
        seen_before = len(rows)
        rows.update((row.identity, convert(row)) for row in found)
        is_exhausted = fields.get("total_entries") is None and len(rows) == seen_before
        if not found or is_exhausted or _is_at_end(fields, offset + len(found)):
            return list(rows.values())
        overlap = min(OVERLAP, len(found) - 1)
        offset += len(found) - overlap
    raise Unavailable(f"A list in {session.label} changes too fast to be read. Try again in a minute.")


def read_up_to(
    session: Session, model: type[AnyRow], path: str, query: Query, limit: int, page_size: int = PAGE_SIZE
) -> Fact[list[AnyRow]]:
    """All rows, unless there are more than `limit` or the bot's account may not list them."""
    asked_at = clock.now()
    try:
        rows = _read_rows(session, model, path, query, limit + 1, page_size)
    except Forbidden:
        return Partial([], asked_at, Gap.NO_RIGHT)
    if len(rows) > limit:
        return Partial(_unique(rows)[:limit], asked_at, Gap.LIMIT)
    return Complete(_unique(rows), asked_at)


def read_first(session: Session, model: type[AnyRow], path: str, query: Query, limit: int) -> list[AnyRow]:
    """The newest `limit` rows, or all if there are fewer. For any other capped read, use `read_up_to`."""
    assert query["order_by"].startswith("-"), "This would drop rows without saying so."
    return _unique(_read_rows(session, model, path, query, limit, PAGE_SIZE))


def read_singly(session: Session, model: type[AnyRow], path: str) -> Fact[list[AnyRow]]:
    """Reads one row a request, so that a row which Airflow cannot send does not hide the others."""
    rows: list[AnyRow] = []
    asked_at, unsendable = clock.now(), 0
    for offset in range(PAGE_SIZE):
        try:
            if not (found := rows_in(session, model, read_page(session, path, {}, offset, 1))):
                return Partial(rows, asked_at, Gap.ERROR) if unsendable else Complete(rows, asked_at)
            rows += found
        except ServerError:
            if (unsendable := unsendable + 1) > MAX_UNSENDABLE:
                raise
    return Partial(rows, asked_at, Gap.LIMIT)


def _read_rows(
    session: Session, model: type[AnyRow], path: str, query: Query, limit: int, page_size: int
) -> list[AnyRow]:
    rows: list[AnyRow] = []
    while len(rows) < limit:
        fields = read_page(session, path, query, len(rows), min(page_size, limit - len(rows)))
        rows += (found := rows_in(session, model, fields))
        if not found or _is_at_end(fields, len(rows)):
            break
    return rows


def _unique(rows: list[AnyRow]) -> list[AnyRow]:
    """A row that is added between two pages pushes a row that was already read onto the next page."""
    return list({row.identity: row for row in rows}.values())


def _is_at_end(fields: dict[str, Any], rows_read: int) -> bool:
    """Without a total, only a page with nothing new shows that a list has ended."""
    total = fields.get("total_entries")
    return total is not None and rows_read >= total


def rows_in(session: Session, model: type[AnyRow], fields: dict[str, Any]) -> list[AnyRow]:
    # A missing list must not read as an empty one.
    if not isinstance(rows := fields.get(model.collection), list):
        raise Unavailable(f"{session.label} sent an answer without its {model.collection}.")
    return [session.parse(model, row) for row in rows]


def read_page(session: Session, path: str, query: Query, offset: int, size: int) -> dict[str, Any]:
    if endpoints.is_batch(path):
        return session.call("POST", path, {**query, "page_offset": offset, "page_limit": size})
    return session.call("GET", path, query={**query, "offset": offset, "limit": size})


def read_first_runs(session: Session, dag_id: str, query: Query, limit: int) -> list[RunRow]:
    return read_first(session, RunRow, *run_list(session, dag_id, query), limit)


def run_list(session: Session, dag_id: str, query: Query) -> tuple[str, Query]:
    # On these releases, concurrent plain lists overwrite each other's sort order. A batch call is safe.
    if (3, 0) <= session.version < (3, 3):
        body = {"states" if name == "state" else name: value for name, value in query.items()}
        return endpoints.RUN_BATCH, {**body, "dag_ids": [dag_id]}
    return f"{endpoints.dag(dag_id)}/dagRuns", query
