"""The bookings in /dag-status and on the Home tab."""

from bot.features.bookings import service, store, views
from bot.features.bookings.model import Booking
from bot.features.bookings.views import LATER, BookingRow, Place
from bot.kernel import access, clock
from bot.kernel.access import Reader, hides_details
from bot.kernel.facts import Complete, Fact
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag
from bot.kernel.policy import Right
from bot.runs.sections import (
    DagPart,
    DagQuery,
    DagSection,
    FinishSection,
    NamedList,
    Query,
    Screen,
    Section,
)
from bot.runs.views.lists import PREVIEW_SIZE, Listing, page_of
from bot.slack.blocks import Block

# How long a list waits to hear from Airflow whether its bookings can still start.
CHECKING_SECONDS = 0.4


def _listed(query: Query) -> list[BookingRow]:
    """The person's own bookings, and then everyone's on the DAGs that the person may operate."""
    engine, actor, me = query.engine, query.actor, query.actor.person.id
    may_operate = access.permitted(engine, actor, Right.OPERATE)
    only = None if access.may(engine, actor, Right.OPERATE, None) else me
    with engine.db.read() as db:
        unfinished = store.unfinished(db, query.airflows, only)

    def is_listed(booking: Booking) -> bool:
        dag = known_or_bare(engine, booking.dag)
        is_selected = not query.selector or query.selector.matches(dag)
        return is_selected and (booking.user_id == me or may_operate(dag))

    found = sorted(filter(is_listed, unfinished), key=lambda booking: booking.user_id != me)
    return [service.row_of(engine, one, me) for one in found]


def _list(query: Query) -> Fact[Listing]:
    shown = [row.booking for row in page_of(_listed(query), query.page).items]
    service.start_checking(query.engine, shown, CHECKING_SECONDS)()
    return Complete(views.booking_list(page_of(_listed(query), query.page)), clock.now())


def _on_home(query: Query) -> Fact[list[Block]]:
    return Complete(views.first_rows(_listed(query), Place.HOME), clock.now())


def _of_dag(query: DagQuery) -> FinishSection:
    """Whoever may view a DAG sees everyone's bookings of it."""
    engine, actor, me = query.engine, query.actor, query.actor.person.id
    with engine.db.read() as db:
        to_check = [] if query.is_airflow_down else store.active_for(db, query.dag.ref)[:PREVIEW_SIZE]
    finish_checking = service.start_checking(engine, to_check, CHECKING_SECONDS)

    def finish(dag: Dag) -> DagPart:
        finish_checking()
        may_operate = access.may(engine, actor, Right.OPERATE, dag)
        with engine.db.read() as db:
            active = store.active_for(db, dag.ref)
        rows = [
            service.row_of(engine, one, me)._replace(
                may_change=may_operate or one.user_id == me,
                hides_values=hides_details(engine, Reader(actor), dag.ref, one.user_id),
            )
            for one in active
        ]
        blocks = views.first_rows(rows, Place.DAG if query.is_private else None)
        return DagPart(blocks, summary=views.summary(active))

    return finish


SECTIONS = (
    NamedList([LATER, "booked", "bookings"], _list),
    Section(Screen.HOME, 10, _on_home),
    DagSection(10, _of_dag),
)
