"""What a booking's person is told, and the stop that they are told of."""

from datetime import datetime

from sqlalchemy import Connection

from bot.core.bookings.booking import Booking
from bot.core.model.messages import Kind, MessageData
from bot.core.security.access import Person
from bot.engine.runtime.engine import Engine
from bot.slack.views.bookings import words
from bot.store import audit, bookings, messages


def tell(
    db: Connection, booking: Booking, markup: str, detail: str = "", moment: datetime | None = None
) -> None:
    """By DM, of the change that has just given this revision. With `moment`, Run now is offered for it."""
    _post(db, booking, booking.user_id, MessageData(markup=markup, detail=detail, moment=moment))


def _post(db: Connection, booking: Booking, channel: str, data: MessageData) -> None:
    key = f"booking-notice:{booking.id}:{booking.revision}"

    messages.add(db, key, Kind.BOOKING_NOTICE, booking.airflow, channel, subject_pk=booking.id, data=data)


def write_down(db: Connection, booking: Booking, result: str, detail: str) -> None:
    person = Person(booking.user_id, booking.user_name)
    audit.record(db, person, booking.channel, "booking", result, booking.dag, "", detail)


def stop(engine: Engine, db: Connection, booking: Booking, reason: str, detail: str = "") -> None:
    """If its person has left, the channel that got its runs is told instead."""
    booking, label = bookings.stop(db, booking, reason, detail), engine.env_label(booking.airflow)
    write_down(db, booking, "stopped", f"{reason} {detail}".strip())
    if reason != words.PERSON_LEFT:
        data = MessageData(
            markup=words.stopped(booking, label, True), detail=detail, request_pk=booking.request_pk
        )
        _post(db, booking, booking.user_id, data)
    elif booking.channel:
        _post(db, booking, booking.channel, MessageData(markup=words.stopped(booking, label, False)))
