"""Books a run for later, or changes a booking. The request only stores it; a worker then starts it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core import clock
from bot.core.bookings.booking import MOST_A_PERSON, Booking, Status, Terms
from bot.core.model.messages import Kind, MessageData
from bot.core.security.access import Person, Right
from bot.engine.requests.action import Action, Origin, Placement, RequestContext
from bot.engine.requests.record import Denied
from bot.engine.runtime.engine import Engine
from bot.slack.views.bookings import words
from bot.store import bookings, messages, requests


class Book(Action):
    name = "book"
    right = Right.TRIGGER

    view_id: str
    booked: Terms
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
        earlier = bookings.rows.get(db, self.replaces)
        if self.replaces and not (earlier and earlier.is_changeable):
            return words.over(earlier)
        adds_one = not (earlier and earlier.status is Status.ACTIVE)
        return (
            words.TOO_MANY
            if adds_one and bookings.count_active(db, person_id) + waiting >= MOST_A_PERSON
            else ""
        )

    def terms(self) -> Sequence[str]:
        return words.for_approver(self.booked, self.first_start, bool(self.replaces))

    def perform(self, context: RequestContext) -> None:
        request = context.request
        with context.engine.adding_work() as db:
            if messages.with_key(db, _card_key(context)):
                return
            if problem := self._obstacle(db, request.user_id):
                raise Conflict(problem)
            messages.add(
                db,
                _card_key(context),
                Kind.BOOKING,
                request.airflow,
                request.channel or request.user_id,
                user_id=request.user_id,
                subject_pk=self._store(db, context).id,
                data=MessageData(request_pk=request.id),
            )

    def _store(self, db: Connection, context: RequestContext) -> Booking:
        request, terms = context.request, self.booked
        if (earlier := bookings.rows.get(db, self.replaces)) is None:
            return bookings.add(db, request, terms, self.first_start, self.approver_name)
        if earlier.request_pk > request.id:
            raise Conflict("A later change to this booking has taken its place.")
        # The old terms held until now, so a start that has come meanwhile was theirs to make.
        if (first := terms.schedule.next_after(clock.now())) is None:
            raise Conflict("Its new time has passed, so the booking stays as it was.")
        return bookings.replace(db, earlier, request, terms, first, self.approver_name)

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            return messages.with_key(db, _card_key(context)) is not None

    def audit_detail(self) -> str:
        return self.booked.schedule.words

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        return self.model_copy(update={"approver_name": approver.name})


class Rebook(Book):
    """Until it is approved, the booking keeps its terms."""

    name = "change booking"


def _card_key(context: RequestContext) -> str:
    return f"booking:{context.request.id}"
