"""The bookings that a person is shown."""

from bot.core.bookings.booking import Booking
from bot.core.model.dags import Dag
from bot.core.model.selectors import Selector
from bot.core.security.access import Right
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.privacy import Reader, hides_details
from bot.slack.views.bookings.messages import BookingRow
from bot.slack.views.status import Page
from bot.store import bookings


def booking_page(
    engine: Engine, actor: Actor, airflow: str, page: int, size: int, selector: Selector | None = None
) -> Page[BookingRow]:
    """Their own, and then everyone's on the DAGs that they may operate."""
    may_operate, me = access.permitted(engine, actor, Right.OPERATE), actor.person.id
    only = None if access.may(engine, actor, Right.OPERATE, None) else me
    with engine.db.read() as db:
        standing = bookings.standing(db, [airflow] if airflow else list(engine.environments), only)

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
        active = bookings.active_for(db, dag.ref)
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
