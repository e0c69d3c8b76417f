"""What a range and an Airflow backfill share: the preview that they were confirmed from."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.days.calendar import Entry
from bot.core.days.dates import Span
from bot.core.days.plan import Choice
from bot.core.model.dags import DagRef
from bot.core.model.runs import CodeVersion
from bot.core.security.secrets import mask, mask_inside, secret_values
from bot.engine.requests.action import Action, Origin, Placement, RequestContext
from bot.engine.runtime.engine import Engine
from bot.slack.views.days.terms import value_terms
from bot.store import ranges, requests


class DaysAction(Action):
    preview_id: str
    span: Span
    conf: dict[str, Any]
    secret_names: frozenset[str]
    note: str
    unpauses: bool
    # Each with the run that the preview showed for it, if any.
    work: tuple[Entry, ...]
    choice: Choice
    previewed: tuple[str, ...]
    # These two are None in a request from release 0.2.0.
    previewed_at: datetime | None = None
    code: CodeVersion | None = None

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key = f"view:{self.preview_id}"
        if requests.latest_with_key(db, key):
            return None
        self.check_free(db, origin.dag.ref)
        return Placement(key)

    def check_free(self, db: Connection, dag: DagRef) -> None:
        if ranges.dates_taken(db, dag) & {entry.slot.logical_date for entry in self.work}:
            raise Conflict(
                "Another range has taken some of these days since the preview. Ask for them again."
            )

    def terms(self) -> Sequence[str]:
        note = mask_inside(self.note, list(secret_values(self.conf, self.secret_names)))
        return [*self.previewed, *value_terms(mask(self.conf, self.secret_names), note)]

    def secrets(self, context: RequestContext) -> Iterable[str]:
        return secret_values(self.conf, self.secret_names)
