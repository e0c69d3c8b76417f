"""The samples of bookings."""

from datetime import datetime, time

from bot.core.bookings.booking import Booking, Terms
from bot.core.bookings.schedule import Repeat, Schedule
from bot.core.forms import when
from bot.core.forms.draft import Draft
from bot.core.model.dags import Dag
from bot.core.model.messages import MessageData
from bot.slack.views import status
from bot.slack.views.blocks import Block, Message
from bot.slack.views.bookings import messages, words
from bot.slack.views.form.pages import turned_to
from bot.slack.views.form.trigger import form_modal

TERMS = Terms(
    schedule=Schedule(repeat=Repeat.WEEKLY, zone="UTC", at=time(2), weekdays=(0,)),
    values={"region": "APAC"},
    days="last week",
)


def booking_messages(dag: Dag, user_id: str, now: datetime) -> dict[str, Message]:
    booking = Booking(
        id=0,
        airflow=dag.airflow,
        dag_id=dag.dag_id,
        user_id=user_id,
        user_name="sample",
        channel="",
        terms=TERMS,
        request_pk=0,
        next_at=TERMS.schedule.next_after(now),
    )
    row = messages.BookingRow(booking, "")
    missed = MessageData(markup=words.not_started(booking, "", now), detail=words.TOO_LATE, moment=now)
    return {
        "booking": messages.card(booking, "", False, now),
        "booking_notice": messages.notice(booking.model_copy(update={"missed_at": now}), missed, False),
        "list of bookings": status.booking_list(status.Page([row], 1), "later"),
        "question before a booking is cancelled": messages.cancel_question(row, messages.Place.LIST),
    }


def booking_views(dag: Dag, now: datetime) -> dict[str, Block]:
    fields = when.fitted(when.showing(TERMS.schedule, now.date(), "UTC"), {}, "UTC", now)
    draft = turned_to(Draft(form_id="sample", dag=dag, fields=fields, signature=""))
    lines = words.confirmation(TERMS, now, is_paused=False, may_operate=True)
    return {
        "form of a booking": form_modal(draft, None),
        "confirmation of a booking": form_modal(draft.but(cautions={line: line for line in lines}), None),
    }
