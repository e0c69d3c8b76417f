"""The buttons of a booking, wherever it is shown."""

from collections.abc import Callable
from functools import partial

from bot.features.bookings import service, views
from bot.features.bookings.model import Booking
from bot.features.bookings.views import Place, cancel_question, read_booking_value
from bot.forms.handlers import show_when_ready
from bot.forms.sections import FormSection
from bot.forms.views import form_modal
from bot.kernel import access, clock
from bot.kernel.access import usable_blocks
from bot.kernel.listeners import Call, Listeners
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import Right
from bot.runs.sections import publish_home, status_answer
from bot.runs.views import buttons
from bot.slack.messages import Message


def register(listen: Listeners) -> None:
    def answer(call: Call, booking: Booking, say: Callable[[Booking, str], str], place: Place) -> None:
        """A card or a notice redraws itself. A list is drawn again here, under what was done."""
        engine = call.engine
        done = outbox_views.note(say(booking, engine.env_label(booking.airflow)))
        if place in (Place.LIST, Place.DAG):
            is_of_dag = place is Place.DAG and access.may(
                engine, call.actor, Right.VIEW, engine.dag(booking.dag)
            )
            listing = status_answer(
                engine, call.actor, buttons.dag_value(booking.dag) if is_of_dag else views.LATER
            )
            blocks = done.blocks + usable_blocks(engine, call.actor, listing.blocks)
            call.reply(Message(done.text, blocks), replace=True)
        elif call.in_modal:
            call.reply(done, replace=True)
        if place is Place.HOME or (call.in_modal and not call.channel):
            publish_home(engine, call.actor)

    def skip_booking(call: Call) -> None:
        pk, moment, place = read_booking_value(call.value)
        answer(
            call,
            service.skip(call.engine, call.actor, pk, moment),
            partial(views.skipped, now=clock.now()),
            place,
        )

    def cancel_booking(call: Call) -> None:
        pk, _, place = read_booking_value(call.value)
        answer(call, service.cancel(call.engine, call.actor, pk), views.cancelled, place)

    listen.action(buttons.SKIP_BOOKING, skip_booking)
    listen.action(buttons.ASK_CANCEL_BOOKING, ask_cancel_booking)
    listen.action(buttons.CANCEL_BOOKING, cancel_booking)
    listen.action(buttons.EDIT_BOOKING, edit_booking)
    listen.action(buttons.RUN_BOOKING, run_booking)


def ask_cancel_booking(call: Call) -> None:
    pk, _, place = read_booking_value(call.value)
    booking = service.changeable(call.engine, call.actor, pk, "cancel booking")
    row = service.row_of(call.engine, booking, call.user_id)
    call.reply(cancel_question(row, place))


def edit_booking(call: Call) -> None:
    pk, _, _ = read_booking_value(call.value)
    sections = call.engine.extensions(FormSection)
    show_when_ready(call, lambda: form_modal(*service.edit(call.engine, call.actor, pk), sections))


def run_booking(call: Call) -> None:
    pk, moment, _ = read_booking_value(call.value)
    call.tell(service.run_now(call.engine, call.actor, pk, moment))
