"""Samples of bookings."""

from datetime import datetime, time

from bot.features.bookings import form, rules, views
from bot.features.bookings.model import Booking, BookingSpec, NoticeData, Repeat, Schedule
from bot.forms.model import Draft
from bot.forms.views import at_page, form_modal
from bot.kernel.facts import Complete
from bot.kernel.model.dags import Dag
from bot.kernel.samples import DAG, SampleContext, Samples
from bot.runs.views.lists import Page, list_message
from bot.slack.blocks import Block
from bot.slack.messages import Message

SPEC = BookingSpec(
    schedule=Schedule(repeat=Repeat.WEEKLY, zone="UTC", at=time(2), weekdays=(0,)),
    values={"region": "APAC"},
    days="last week",
)


def build(context: SampleContext) -> Samples:
    return Samples(_messages(DAG, context.user_id, context.now), _views(DAG, context.now))


def _messages(dag: Dag, user_id: str, now: datetime) -> dict[str, Message]:
    booking = Booking(
        id=0,
        airflow=dag.airflow,
        dag_id=dag.dag_id,
        user_id=user_id,
        user_name="sample",
        channel="",
        spec=SPEC,
        request_pk=0,
        next_at=SPEC.schedule.next_after(now),
    )
    row = views.BookingRow(booking, "")
    missed = NoticeData(markup=views.not_started(booking, "", now), detail=views.TOO_LATE, moment=now)
    return {
        "booking": views.card(0, row, now),
        "booking_notice": views.notice(booking.model_copy(update={"missed_at": now}), missed, False),
        "list of bookings": list_message(Complete(views.booking_list(Page([row], 1)), now), views.LATER),
        "question before a booking is cancelled": views.cancel_question(row, views.Place.LIST),
    }


def _views(dag: Dag, now: datetime) -> dict[str, Block]:
    fields = rules.fit_fields(rules.fields_showing(SPEC.schedule, now.date(), "UTC"), {}, "UTC", now)
    draft = at_page(Draft(form_id="sample", dag=dag, fields=fields, signature=""))
    lines = views.confirmation_text(SPEC, now, is_paused=False, may_operate=True)
    return {
        "form of a booking": form_modal(draft, None, [form.SECTION]),
        "confirmation of a booking": form_modal(
            draft.but(cautions={line: line for line in lines}), None, [form.SECTION]
        ),
    }
