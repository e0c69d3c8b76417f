"""The buttons of a booking, wherever it is shown."""

from collections.abc import Callable

from bot.core.bookings.booking import Booking
from bot.core.security.access import Right
from bot.core.text.status_query import LATER
from bot.engine.bookings import steering
from bot.engine.reports.home import publish_home
from bot.engine.reports.offers import usable_blocks
from bot.engine.reports.status import Status
from bot.engine.runtime import access
from bot.handlers.calls import Call
from bot.handlers.listeners import Listeners
from bot.handlers.modals import show_when_ready
from bot.slack.views import buttons, notes
from bot.slack.views.blocks import Message
from bot.slack.views.bookings import words
from bot.slack.views.bookings.messages import BookingRow, Place, cancel_question, read_booking_value
from bot.slack.views.form.trigger import form_modal


def register(listen: Listeners, status: Status) -> None:
    def answer(call: Call, booking: Booking, say: Callable[[Booking, str], str], place: Place) -> None:
        """A card or a notice redraws itself. A list is drawn again here, under what was done."""
        engine = call.engine
        done = notes.note(say(booking, engine.env_label(booking.airflow)))
        if place in (Place.LIST, Place.DAG):
            is_of_dag = place is Place.DAG and access.may(
                engine, call.actor, Right.VIEW, engine.dag(booking.dag)
            )
            listing = status.answer(
                call.actor, buttons.dag_value(booking.dag) if is_of_dag else LATER
            ).message
            blocks = done.blocks + usable_blocks(engine, call.actor, listing.blocks)
            call.reply(Message(done.text, blocks), replace=True)
        elif call.in_modal:
            call.reply(done, replace=True)
        if place is Place.HOME or (call.in_modal and not call.channel):
            publish_home(engine, call.actor)

    def skip_booking(call: Call) -> None:
        pk, moment, place = read_booking_value(call.value)
        answer(call, steering.skip(call.engine, call.actor, pk, moment), words.skipped, place)

    def cancel_booking(call: Call) -> None:
        pk, _, place = read_booking_value(call.value)
        answer(call, steering.cancel(call.engine, call.actor, pk), words.cancelled, place)

    listen.action(buttons.SKIP_BOOKING, skip_booking)
    listen.action(buttons.ASK_CANCEL_BOOKING, ask_cancel_booking)
    listen.action(buttons.CANCEL_BOOKING, cancel_booking)
    listen.action(buttons.EDIT_BOOKING, edit_booking)
    listen.action(buttons.RUN_BOOKING, run_booking)


def ask_cancel_booking(call: Call) -> None:
    pk, _, place = read_booking_value(call.value)
    booking = steering.steerable(call.engine, call.actor, pk, "cancel booking")
    row = BookingRow(booking, call.engine.env_label(booking.airflow), booking.user_id == call.user_id)
    call.reply(cancel_question(row, place))


def edit_booking(call: Call) -> None:
    pk, _, _ = read_booking_value(call.value)
    show_when_ready(call, lambda: form_modal(*steering.edit(call.engine, call.actor, pk)))


def run_booking(call: Call) -> None:
    pk, moment, _ = read_booking_value(call.value)
    call.tell(steering.run_now(call.engine, call.actor, pk, moment))
