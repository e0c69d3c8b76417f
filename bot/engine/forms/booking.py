"""The last step of a form whose When is not Now: what the person confirms, and the request for it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from bot.core.bookings.booking import Terms
from bot.core.forms import booked, cautions
from bot.core.forms.draft import Draft
from bot.core.forms.model import canonical
from bot.core.model.dags import DagDetails
from bot.core.security.access import Right
from bot.engine.forms.declarations import Declared
from bot.engine.requests.action import Origin
from bot.engine.requests.actions.book import Book, Rebook
from bot.engine.requests.execute import wait_for_outcome
from bot.engine.requests.record import record
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import PATIENCE_SECONDS
from bot.slack.views.bookings import words
from bot.store import requests


def secret_faults(draft: Draft, declared: Declared, values: Mapping[str, Any]) -> dict[str, str]:
    """A secret that is only the DAG's default need not be kept: each start reads it anew."""
    defaults = declared.declaration.defaults
    return {
        name: booked.NO_SECRET
        for name in booked.with_secrets(draft.fields, values)
        if name not in defaults or canonical(defaults[name]) != canonical(values[name])
    }


def to_confirm(
    engine: Engine, actor: Actor, details: DagDetails, terms: Terms, now: datetime
) -> dict[str, str]:
    """Keyed by their own words, so that they are shown again if any has changed."""
    warnings = cautions.about_ds(terms.logical_date, terms.schedule.zone, now)
    warnings |= cautions.about_date(terms.logical_date, details, terms.schedule.upcoming(now)[0])
    may_operate = access.may(engine, actor, Right.OPERATE, details.dag)
    lines = words.confirmation(terms, now, details.dag.is_paused, may_operate)
    return {line: line for line in (*lines, *(f"⚠️ {text}" for text in warnings.values()))}


def book(
    engine: Engine, origin: Origin, view_id: str, terms: Terms, replaces: int | None, now: datetime
) -> None:
    first = terms.schedule.upcoming(now)[0]
    action = (Rebook if replaces else Book)(
        view_id=view_id, booked=terms, first_start=first, replaces=replaces
    )
    record(engine, action, origin)


def wait_until_stored(engine: Engine, view_id: str) -> None:
    with engine.db.read() as db:
        request = requests.latest_with_key(db, f"view:{view_id}")
    if request:
        wait_for_outcome(engine, request, PATIENCE_SECONDS)
