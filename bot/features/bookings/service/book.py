"""Book: the last step of a form whose When is not Now, and the action that stores the booking."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.features.bookings import rules, store, views
from bot.features.bookings.model import BOOKING_MESSAGE, MAX_A_PERSON, Booking, BookingSpec, Status
from bot.forms.model import canonical
from bot.forms.rules import options
from bot.forms.rules.draft import Draft
from bot.forms.service.opening import Declared
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.execute import wait_for_outcome
from bot.kernel.actions.record import Denied, record
from bot.kernel.actions.views import Words
from bot.kernel.engine import Engine
from bot.kernel.environment import TIMEOUT_SECONDS
from bot.kernel.model.dags import DagDetails
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import MessageData
from bot.kernel.policy import Person, Right


class Book(Action):
    name = "book"
    words = Words("🗓️", "booked", "book")
    right = Right.TRIGGER

    view_id: str
    booked: BookingSpec
    # As the person was shown it. It may be past by the time of an approval, and is then late or missed.
    first_start: datetime
    # The booking whose terms these replace.
    replaces: int | None = None
    approver_name: str = ""

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key, person_id = f"view:{self.view_id}", origin.actor.person.id
        if requests.latest_with_key(db, key):
            return None
        waiting = requests.count_open(db, person_id, Book.name)
        if problem := self._obstacle(db, person_id, waiting):
            raise Denied(problem)
        return Placement(key)

    def _obstacle(self, db: Connection, person_id: str, waiting: int = 0) -> str:
        earlier = store.rows.get(db, self.replaces)
        if self.replaces and not (earlier and earlier.is_changeable):
            return views.over(earlier)
        adds_one = not (earlier and earlier.status is Status.ACTIVE)
        return (
            views.TOO_MANY if adds_one and store.count_active(db, person_id) + waiting >= MAX_A_PERSON else ""
        )

    def terms(self) -> Sequence[str]:
        return views.for_approver(self.booked, self.first_start, bool(self.replaces))

    def perform(self, context: RequestContext) -> None:
        request = context.request
        with context.engine.adding_work() as db:
            if outbox.with_key(db, _card_key(context)):
                return
            if problem := self._obstacle(db, request.user_id):
                raise Conflict(problem)
            outbox.add(
                db,
                _card_key(context),
                BOOKING_MESSAGE,
                request.airflow,
                request.channel or request.user_id,
                user_id=request.user_id,
                subject_pk=self._store(db, context).id,
                data=MessageData(request_pk=request.id),
            )

    def _store(self, db: Connection, context: RequestContext) -> Booking:
        request, terms = context.request, self.booked
        if (earlier := store.rows.get(db, self.replaces)) is None:
            return store.add(db, request, terms, self.first_start, self.approver_name)
        if earlier.request_pk > request.id:
            raise Conflict("A later change to this booking has taken its place.")
        # The old terms held until now, so a start that has come meanwhile was theirs to make.
        if (first := terms.schedule.next_after(clock.now())) is None:
            raise Conflict("Its new time has passed, so the booking stays as it was.")
        return store.replace(db, earlier, request, terms, first, self.approver_name)

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            return outbox.with_key(db, _card_key(context)) is not None

    def audit_detail(self) -> str:
        return self.booked.schedule.words

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        return self.model_copy(update={"approver_name": approver.name})


class Rebook(Book):
    """Until it is approved, the booking keeps its terms."""

    name = "change booking"
    words = Words("🗓️", "changed a booking of", "change a booking of")


def _card_key(context: RequestContext) -> str:
    return f"booking:{context.request.id}"


def secret_faults(draft: Draft, declared: Declared, values: Mapping[str, Any]) -> dict[str, str]:
    """A secret that is only the DAG's default need not be kept: each start reads it anew."""
    defaults = declared.declaration.defaults
    return {
        name: rules.NO_SECRET
        for name in rules.with_secrets(draft.fields, values)
        if name not in defaults or canonical(defaults[name]) != canonical(values[name])
    }


def to_confirm(
    engine: Engine, actor: Actor, details: DagDetails, terms: BookingSpec, now: datetime
) -> dict[str, str]:
    """Keyed by their own words, so that they are shown again if any has changed."""
    warnings = options.about_ds(terms.logical_date, terms.schedule.zone, now)
    warnings |= options.about_date(terms.logical_date, details, terms.schedule.upcoming(now)[0])
    may_operate = access.may(engine, actor, Right.OPERATE, details.dag)
    lines = views.confirmation_text(terms, now, details.dag.is_paused, may_operate)
    return {line: line for line in (*lines, *(f"⚠️ {text}" for text in warnings.values()))}


def book(
    engine: Engine, origin: Origin, view_id: str, terms: BookingSpec, replaces: int | None, now: datetime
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
        wait_for_outcome(engine, request, TIMEOUT_SECONDS)
