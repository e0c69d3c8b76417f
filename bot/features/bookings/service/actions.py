"""Skip next, Cancel, Edit and Run now. The first two start nothing, so they need no approval."""

from datetime import datetime
from functools import partial

from bot.features.bookings import rules, store, views
from bot.features.bookings.model import Booking, Occurrence
from bot.features.days import form as days_form
from bot.forms.model import Draft
from bot.forms.service.drafts import OPENING_SECONDS, SavedValues, Start, open_form
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.model import Outcome
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.policy import Right


def _load(engine: Engine, pk: int) -> Booking:
    with engine.db.read() as db:
        if (booking := store.rows.get(db, pk)) is None:
            raise Refusal(views.ended_text(None))
    return booking


def changeable(engine: Engine, actor: Actor, pk: int, action: str) -> Booking:
    """People may always skip or cancel their own bookings, even after losing their rights."""
    booking = _load(engine, pk)
    if booking.user_id != actor.person.id:
        access.require(engine, actor, Right.OPERATE, engine.dag(booking.dag), action)
    if not booking.is_changeable:
        raise Refusal(views.ended_text(booking))
    return booking


def skip(engine: Engine, actor: Actor, pk: int, moment: datetime | None) -> Booking:
    """`moment` is the next start as the person saw it."""
    booking = changeable(engine, actor, pk, "skip booking")
    if not booking.can_skip or booking.next_at != moment:
        raise Refusal("That start is no longer this booking's next, so I skipped nothing.")
    label = engine.env_label(booking.airflow)
    with engine.adding_work() as db:
        booking = store.skip(db, booking)
        actor.record(db, "skip booking", "done", booking.dag, detail=f"{booking.user_name}: {moment}")
        if booking.user_id != actor.person.id:
            notify(db, booking, views.skipped(booking, label, actor.person.name or actor.person.id))
    return booking


def cancel(engine: Engine, actor: Actor, pk: int) -> Booking:
    before, name = changeable(engine, actor, pk, "cancel booking"), actor.person.name or actor.person.id
    label, about = engine.env_label(before.airflow), f"{before.user_name}: {before.schedule.words}"
    with engine.adding_work() as db:
        booking = store.cancel(db, before, name)
        actor.record(db, "cancel booking", "done", booking.dag, detail=about)
        if booking.user_id != actor.person.id and before.reason != views.PERSON_LEFT:
            notify(db, booking, views.cancelled(booking, label, name))
    return booking


def _own_booking(engine: Engine, actor: Actor, pk: int, action: str) -> tuple[Booking, Actor]:
    """The person's own booking, and the actor in its channel, because rights depend on the channel."""
    booking = _load(engine, pk)
    actor = actor._replace(channel=booking.channel or None)
    access.require(engine, actor, Right.TRIGGER, engine.dag(booking.dag), action)
    if booking.user_id != actor.person.id:
        reason = "Only the person who booked it can do that, as its runs start in their name."
        raise access.refusal(engine, actor, action, reason, booking.dag)
    return booking, actor


def edit(engine: Engine, actor: Actor, pk: int) -> tuple[Draft, str | None]:
    """The booking's form, and the channel that it belongs to."""
    booking, actor = _own_booking(engine, actor, pk, "change booking")
    if not booking.is_changeable:
        raise Refusal(views.ended_text(booking))
    spec, zone, dag = booking.spec, actor.person.zone, engine.dag(booking.dag)
    start = Start(
        saved=SavedValues(partial(rules.with_booked, spec=spec), partial(rules.lost_values, spec)),
        conf=spec.extra_conf,
        logical_date=spec.logical_date,
        note=spec.note,
        section_words={days_form.SECTION.name: spec.days},
        options=rules.fields_showing(spec.schedule, clock.today(zone), zone, spec.scope),
        replaces=booking.id,
        notices=views.editing(booking, zone, clock.now(), engine.settings.policy.needs_second_person(dag)),
    )
    return open_form(engine, actor, dag, start, OPENING_SECONDS), actor.channel


def run_now(engine: Engine, actor: Actor, pk: int, moment: datetime | None) -> str:
    """Makes the start that was missed, for the days that it would have had. Returns plain text."""
    booking, actor = _own_booking(engine, actor, pk, "run booking")
    if moment is None or booking.missed_at != moment:
        raise Refusal("That start was made already, or the booking has moved on since.")
    occurrence = Occurrence(booking, moment, is_manual=True)
    try:
        if not start(engine, actor.person, occurrence, read_dag(engine, occurrence)):
            return "There is nothing to run for those days."
    except InvalidBooking as error:
        raise Refusal(f"{views.INVALID_VALUES} {error}") from None
    with engine.db.read() as db:
        latest = store.rows.one(db, pk).latest
        request = requests.rows.get(db, latest[-1].request_pk) if latest else None
    if request and request.outcome is Outcome.AWAITING_APPROVAL:
        return "A start outside its booked time needs a second person's approval. I have asked for it."
    return "Starting it now. Its card goes where you booked it."
