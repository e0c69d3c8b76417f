"""The bookings that a person is shown."""

from sqlalchemy import Connection

from bot.features.bookings import store, views
from bot.features.bookings.model import BOOKING_NOTICE_MESSAGE, Booking, NoticeData
from bot.features.bookings.views import BookingRow
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag
from bot.kernel.model.selectors import Selector
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.kernel.policy import Right
from bot.slack.blocks import Message
from bot.status.views.status import Page


def booking_page(
    engine: Engine, actor: Actor, airflow: str, page: int, size: int, selector: Selector | None = None
) -> Page[BookingRow]:
    """Their own, and then everyone's on the DAGs that they may operate."""
    may_operate, me = access.permitted(engine, actor, Right.OPERATE), actor.person.id
    only = None if access.may(engine, actor, Right.OPERATE, None) else me
    with engine.db.read() as db:
        standing = store.unfinished(db, [airflow] if airflow else list(engine.environments), only)

    def is_listed(booking: Booking) -> bool:
        dag = engine.known_dag(booking.dag) or Dag(*booking.dag)
        return (booking.user_id == me or may_operate(dag)) and (not selector or selector.matches(dag))

    found = sorted(filter(is_listed, standing), key=lambda booking: booking.user_id != me)
    page = max(0, min(page, (len(found) - 1) // size))
    shown = found[page * size : (page + 1) * size]
    rows = [BookingRow(one, engine.env_label(one.airflow), one.user_id == me) for one in shown]
    return Page(rows, len(found), page)


def bookings_of(engine: Engine, actor: Actor, dag: Dag) -> list[BookingRow]:
    """Everyone's, for whoever may view the DAG."""
    may_operate, me = access.may(engine, actor, Right.OPERATE, dag), actor.person.id
    with engine.db.read() as db:
        active = store.active_for(db, dag.ref)
    return [
        BookingRow(
            one,
            "",
            one.user_id == me,
            may_operate or one.user_id == me,
            hides_details(engine, Reader(actor), dag.ref, one.user_id),
        )
        for one in active
    ]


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
