"""The bookings that a person is shown."""

from sqlalchemy import Connection

from bot.features.bookings import store, views
from bot.features.bookings.model import BOOKING_NOTICE_MESSAGE, NoticeData
from bot.kernel import clock
from bot.kernel.engine import Engine
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.slack.blocks import Message


def render_booking(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        booking = store.rows.one(db, message.subject_pk)
    if message.kind == BOOKING_NOTICE_MESSAGE:
        return views.notice(booking, NoticeData.of(message), rendering.is_hidden)
    label, is_current = engine.env_label(booking.airflow), message.data.request_pk == booking.request_pk
    return views.card(booking, label, rendering.is_hidden, clock.now(), is_current)


def subjects_of_booking(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    booking = store.rows.one(db, message.subject_pk)
    return [Subject(booking.dag, booking.user_id)]
