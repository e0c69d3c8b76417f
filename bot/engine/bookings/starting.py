"""One start of a booking: the DAG's form is filled in and checked anew, and gives an ordinary request."""

from bot.core import clock
from bot.core.bookings.booking import Attempt, Turn, Verdict
from bot.core.errors import Refusal
from bot.core.forms import booked
from bot.core.forms.day_preview import Preview
from bot.core.forms.options import RunOptions
from bot.engine.bookings import telling
from bot.engine.forms import day_previews, submitting
from bot.engine.forms.declarations import Declared, read_declared
from bot.engine.forms.opening import OPENING_SECONDS, new_draft
from bot.engine.requests.actions import trigger
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline
from bot.slack.views.bookings import words
from bot.slack.views.days.terms import what_happens
from bot.store import bookings


class Misfit(Refusal):
    """The booked values no longer fit the DAG's form."""


def read_dag(engine: Engine, turn: Turn) -> Declared:
    return read_declared(engine, turn.booking.dag, Deadline(OPENING_SECONDS))


def start(engine: Engine, actor: Actor, declared: Declared) -> bool:
    """False when its days need no run. The booking moves on in the transaction that records the request."""
    assert actor.turn is not None
    booking, moment, dag = actor.turn.booking, actor.turn.moment, declared.details.dag
    terms, key = booking.terms, f"booking-{booking.id}-{booking.revision}"
    draft = new_draft(engine, declared, lambda field: booked.with_booked(field, terms))
    conf, errors = booked.read_booked(draft.fields, terms)
    if errors:
        raise Misfit(words.misfits(errors))
    # Whoever paused the DAG since had a reason, so a booking never unpauses it.
    options = RunOptions(terms.logical_date, terms.note, terms.extra_conf, "wait", terms.days)
    if (span := terms.span_at(moment)) is None:
        trigger.submit(engine, actor, dag, submitting.trigger_of(actor, key, draft, conf, options))
        return True
    wish = submitting.wish_of(draft, declared, conf, options, span).model_copy(update={"scope": terms.scope})
    preview = day_previews.surveyed(engine, actor, dag, wish, key)
    if preview.plan is None:
        raise Refusal(words.ZONE_UNKNOWN if preview.zones else words.TIMETABLE_UNKNOWN)
    if preview.plan.work:
        day_previews.confirm(engine, actor, preview)
    else:
        _pass_over(engine, actor.turn, preview)
    return bool(preview.plan.work)


def _pass_over(engine: Engine, turn: Turn, preview: Preview) -> None:
    assert preview.survey is not None and preview.plan is not None
    lines = what_happens(preview.survey, preview.plan, clock.now().date())
    detail = " ".join(line.text for line in lines) or "The DAG's schedule has no run for those days."
    with engine.adding_work() as db:
        booking = bookings.take_turn(db, turn, Attempt(verdict=Verdict.NOT_FAILED))
        telling.write_down(db, booking, "nothing to run", detail)
        markup = words.nothing_to_run(booking, engine.env_label(booking.airflow), turn.moment)
        telling.tell(db, booking, markup, detail)
