"""Reads the XComs that a run offers as its result, and no others."""

import json
from collections.abc import Collection
from typing import Any

from bot.airflow import paths
from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.http.paging import rows_in
from bot.airflow.http.session import Session
from bot.airflow.http.transport import Bounds
from bot.airflow.payloads import XComRow
from bot.airflow.xcoms.values import Binary, decode, is_reference
from bot.core.model.deliverables import MOST_COPIES, MOST_MEGABYTES, OFFERED_KEY, Obstacle, Source, Values
from bot.core.model.runs import RunRef, Task
from bot.core.runs.deliverables import cell_text

MOST_BYTES = MOST_MEGABYTES * 2**20
# Airflow tells no size beforehand, and its indents and wrappers make an answer larger than the value in it.
_MOST_SENT = 5 * MOST_BYTES
_BOUNDS = Bounds(silence_seconds=30, total_seconds=60, size=2 * _MOST_SENT)
_MOST_PAGES = 10


class Deliverables:
    """Calls are thread-safe, time out, and raise `AirflowError`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def offered(self, ref: RunRef) -> list[Source]:
        """The tasks that pushed the key. No value is read."""
        rows = self._entries(f"{paths.run(ref)}/taskInstances/~", OFFERED_KEY, _MOST_PAGES)
        return [Source(task_id, OFFERED_KEY) for task_id in sorted({row.task_id for row in rows})]

    def read(self, ref: RunRef, source: Source, secrets: Collection[str]) -> Values | Obstacle:
        try:
            copies = self._entries(paths.task(ref, source.task_id), source.key, pages=1)
            if len(copies) > MOST_COPIES:
                return Obstacle.TOO_MANY_COPIES
            copies.sort(key=lambda copy: (copy.map_index, copy.region or ("", 0)))
            return self._read_copies(ref, source, copies, secrets) if copies else Obstacle.ABSENT
        except NotFound:
            return Obstacle.ABSENT
        except Forbidden:
            return Obstacle.FORBIDDEN
        except (Rejected, ValueError, KeyError, TypeError, RecursionError):
            return Obstacle.UNREADABLE

    def _entries(self, task_path: str, key: str, pages: int) -> list[Task]:
        found: list[Task] = []
        for _ in range(pages):
            query = {"xcom_key": key, "limit": 2 * MOST_COPIES, "offset": len(found)}
            fields = self._session.call("GET", f"{task_path}/xcomEntries", query=query)
            page = rows_in(self._session, XComRow, fields)
            found += [row.to_task() for row in page]
            if not page or len(found) >= fields.get("total_entries", 0):
                break
        return found

    def _read_copies(
        self, ref: RunRef, source: Source, copies: list[Task], secrets: Collection[str]
    ) -> Values | Obstacle:
        values: list[Any] = []
        size = 0
        for copy in copies:
            if (answer := self._answer(ref, source, copy)) is None:
                return Obstacle.TOO_LARGE
            value = decode(json.loads(answer)["value"], secrets)
            if is_reference(value, source.task_id):
                return Obstacle.STORED_ELSEWHERE
            if isinstance(value, Binary):
                return Obstacle.BINARY
            compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=cell_text)
            if (size := size + len(compact.encode(errors="replace"))) > MOST_BYTES:
                return Obstacle.TOO_LARGE
            values.append(value)
        return Values(values, is_mapped=len(copies) > 1 or copies[0].map_index >= 0)

    def _answer(self, ref: RunRef, source: Source, copy: Task) -> bytearray | None:
        """None when it is too long to be read to its end."""
        path = f"{paths.task(ref, source.task_id)}/xcomEntries/{source.key}"
        query = {"map_index": copy.map_index, "stringify": "false", **paths.region(copy)}
        answer = bytearray()
        for chunk in self._session.stream(path, query, "application/json", _BOUNDS):
            answer += chunk
            if len(answer) > _MOST_SENT:
                return None
        return answer
