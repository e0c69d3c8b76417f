"""Reads the XComs that a run offers as its result, and no others."""

import gzip
import io
from collections.abc import Collection, Iterator
from typing import Any

from bot.airflow import endpoints
from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.paging import rows_in
from bot.airflow.payloads import XComRow
from bot.airflow.session import Session
from bot.airflow.transport import Bounds
from bot.airflow.xcoms.parsing import WINDOW, parse
from bot.airflow.xcoms.values import Binary, decode, is_reference
from bot.kernel.model.runs import RunRef, Task
from bot.kernel.model.xcoms import (
    MAX_BYTES,
    MAX_COPIES,
    MAX_DEPTH,
    OFFERED_KEY,
    NotShown,
    Obstacle,
    Source,
    Values,
    json_size,
)
from bot.kernel.packed import PackedList

# Airflow tells no size beforehand, and an answer is larger than the value in it: several times with
# Airflow 3's wrappers, and far more with the indents that Airflow 2 gives a deeply nested value.
_MAX_UNINDENTED = 5 * MAX_BYTES
_MAX_SENT = 2 * MAX_DEPTH * MAX_BYTES
_MAX_COMPRESSED = 3 * MAX_BYTES
_BOUNDS = Bounds(silence_seconds=30, total_seconds=60, size=2 * _MAX_SENT)
_MAX_PAGES = 10


class RunOutputs:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def offered(self, ref: RunRef) -> list[Source]:
        """The tasks that pushed the key. No value is read."""
        rows = self._entries(f"{endpoints.run(ref)}/taskInstances/~", OFFERED_KEY, _MAX_PAGES)
        return [Source(task_id, OFFERED_KEY) for task_id in sorted({row.task_id for row in rows})]

    def read(self, ref: RunRef, source: Source, secrets: Collection[str]) -> Values | Obstacle:
        try:
            copies = self._entries(endpoints.task(ref, source.task_id), source.key, pages=1)
            if len(copies) > MAX_COPIES:
                return Obstacle.TOO_MANY_COPIES
            copies.sort(key=lambda copy: (copy.map_index, copy.region or ("", 0)))
            if not copies:
                return Obstacle.ABSENT
            values = PackedList(self._values(ref, source, copies, secrets))
            return Values(values, is_mapped=len(copies) > 1 or copies[0].map_index >= 0)
        except NotShown as refusal:
            return refusal.obstacle
        except RecursionError:
            return Obstacle.TOO_DEEP
        except NotFound:
            return Obstacle.ABSENT
        except Forbidden:
            return Obstacle.FORBIDDEN
        except (Rejected, ValueError, KeyError, TypeError):
            return Obstacle.UNREADABLE

    def _entries(self, task_path: str, key: str, pages: int) -> list[Task]:
        found: list[Task] = []
        for _ in range(pages):
            query = {"xcom_key": key, "limit": 2 * MAX_COPIES, "offset": len(found)}
            fields = self._session.call("GET", f"{task_path}/xcomEntries", query=query)
            page = rows_in(self._session, XComRow, fields)
            found += [row.to_task() for row in page]
            if not page or len(found) >= fields.get("total_entries", 0):
                break
        return found

    def _values(
        self, ref: RunRef, source: Source, copies: list[Task], secrets: Collection[str]
    ) -> Iterator[Any]:
        size = 0
        for copy in copies:
            value = decode(parse(self._answer(ref, source, copy))["value"], secrets)
            if is_reference(value, source.task_id):
                raise NotShown(Obstacle.STORED_ELSEWHERE)
            if isinstance(value, Binary):
                raise NotShown(Obstacle.BINARY)
            if (size := size + json_size(value)) > MAX_BYTES:
                raise NotShown(Obstacle.TOO_LARGE)
            yield value

    def _answer(self, ref: RunRef, source: Source, copy: Task) -> Iterator[str]:
        """The answer is first read whole and compressed, so that Airflow does not wait for the parser."""
        path = f"{endpoints.task(ref, source.task_id)}/xcomEntries/{source.key}"
        query = {"map_index": copy.map_index, "stringify": "false", **endpoints.region(copy)}
        held, unindented = io.BytesIO(), 0
        with gzip.GzipFile(fileobj=held, mode="wb", compresslevel=1) as answer:
            for chunk in self._session.stream(path, query, "application/json", _BOUNDS):
                answer.write(chunk)
                unindented += len(chunk) - chunk.count(b" ") - chunk.count(b"\n")
                if unindented > _MAX_UNINDENTED or answer.tell() > _MAX_SENT or held.tell() > _MAX_COMPRESSED:
                    raise NotShown(Obstacle.TOO_LARGE)
        held.seek(0)
        with gzip.open(held, "rt", encoding="utf-8", errors="surrogatepass", newline="") as text:
            while piece := text.read(WINDOW):
                yield piece
