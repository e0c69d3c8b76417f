"""The When section of the /trigger form, and the action that stores the booking which it makes."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Self

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.features.bookings import rules, store, views
from bot.features.bookings.model import BOOKING_MESSAGE, MAX_PER_PERSON, Booking, BookingSpec, Status
from bot.forms.model import Draft, canonical
from bot.forms.rules import options
from bot.forms.sections import FormSection, Response, Submission, Wording
from bot.forms.service.drafts import read_declared
from bot.forms.service.trigger import CHECKING_SECONDS, ask_to_confirm
from bot.kernel import access, clock
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Request
from bot.kernel.actions.service import Denied, record, wait_for_outcome
from bot.kernel.actions.views import Words
from bot.kernel.engine import Engine
from bot.kernel.environment import TIMEOUT_SECONDS, Deadline
from bot.kernel.help import Example
from bot.kernel.listeners import Call
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import MessageData
from bot.kernel.policy import Person, Right
from bot.kernel.times.phrases import take_start
from bot.runs.sections import publish_home
from bot.slack.text import dag_name


class Book(Action):
    name = "book"
    words = Words("🗓️", "booked", "book")
    right = Right.TRIGGER

    view_id: str
    booked: BookingSpec
    # The first start that the person was shown. If the approval comes after it, it is late or missed.
    first_start: datetime
    # The booking that this request changes.
    replaces: int | None = None
    approver_name: str = ""

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key, person_id = f"view:{self.view_id}", origin.actor.person.id
        if requests.latest_with_key(db, key):
            return None
        waiting = requests.count_open(db, person_id, Book.name)
        if problem := self._refusal(db, person_id, waiting):
            raise Denied(problem)
        return Placement(key)

    def _refusal(self, db: Connection, person_id: str, waiting: int = 0) -> str:
        earlier = store.rows.get(db, self.replaces)
        if self.replaces and not (earlier and earlier.is_changeable):
            return views.ended_text(earlier)
        adds_one = not (earlier and earlier.status is Status.ACTIVE)
        is_full = store.count_active(db, person_id) + waiting >= MAX_PER_PERSON
        return views.TOO_MANY if adds_one and is_full else ""

    def titled_terms(self, titles: Mapping[str, str]) -> Sequence[str]:
        return views.for_approver(self.booked, self.first_start, bool(self.replaces), titles)

    def perform(self, context: RequestContext) -> None:
        request = context.request
        with context.engine.adding_work() as db:
            if outbox.with_key(db, _card_key(context)):
                return
            if problem := self._refusal(db, request.user_id):
                raise Conflict(problem)
            outbox.add(
                db,
                _card_key(context),
                BOOKING_MESSAGE,
                request.airflow,
                request.channel or request.user_id,
                user_id=request.user_id,
                subject_pk=self._store(db, context).id,
                data=MessageData(request_pk=request.id),
            )

    def _store(self, db: Connection, context: RequestContext) -> Booking:
        request, spec = context.request, self.booked
        if (earlier := store.rows.get(db, self.replaces)) is None:
            return store.add(db, request, spec, self.first_start, self.approver_name)
        if earlier.request_pk > request.id:
            raise Conflict("A later change to this booking has taken its place.")
        # The old schedule held until now, and has made any start that came meanwhile.
        if (first := spec.schedule.next_after(clock.now())) is None:
            raise Conflict("Its new time has passed, so the booking stays as it was.")
        return store.replace(db, earlier, request, spec, first, self.approver_name)

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            return outbox.with_key(db, _card_key(context)) is not None

    def audit_detail(self) -> str:
        return self.booked.schedule.words

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        return self.model_copy(update={"approver_name": approver.name})


class Rebook(Book):
    """The booking stays as it is until the change is approved."""

    name = "change booking"
    words = Words("🗓️", "changed a booking of", "change a booking of")


def _card_key(context: RequestContext) -> str:
    return f"booking:{context.request.id}"


def _has_time(draft: Draft) -> bool:
    return any(field.name == rules.AT for field in draft.fields)


def _takes_over(draft: Draft, _values: Mapping[str, Any]) -> bool:
    return _has_time(draft) or draft.replaces is not None


def _check(form: Submission) -> dict[str, str]:
    if not _has_time(form.draft):
        return {rules.WHEN: views.MUST_BE_LATER}
    schedule = rules.read_schedule(form.draft.fields, form.values, form.actor.person.zone)
    errors = rules.booking_errors(schedule, form.values, form.now) if schedule else {}
    return errors | (_secret_errors(form) if form.draft.page.is_last else {})


def _secret_errors(form: Submission) -> dict[str, str]:
    """A secret that is only the DAG's default need not be stored, because each start reads it anew."""
    if not (names := rules.with_secrets(form.draft.fields, form.values)):
        return {}
    declared = form.declared or read_declared(form.engine, form.draft.dag.ref, Deadline(CHECKING_SECONDS))
    defaults = declared.declaration.defaults
    return {
        name: rules.NO_SECRET
        for name in names
        if name not in defaults or canonical(defaults[name]) != canonical(form.values[name])
    }


def _submit(form: Submission) -> Response:
    draft = form.draft
    schedule = rules.read_schedule(draft.fields, form.values, form.actor.person.zone)
    assert schedule is not None
    spec = rules.spec_of(schedule, draft.fields, form.values, form.now)
    if confirmation := ask_to_confirm(draft, _to_confirm(form, spec)):
        return confirmation
    action = (Rebook if draft.replaces else Book)(
        view_id=form.view_id,
        booked=spec,
        first_start=schedule.upcoming(form.now)[0],
        replaces=draft.replaces,
    )
    request = record(form.engine, action, Origin(form.actor, form.details.dag))
    return Response(after_closing=partial(_show_on_home, request) if request else None)


def _to_confirm(form: Submission, spec: BookingSpec) -> dict[str, str]:
    """Each line is its own key, so that the person is asked again if any line has changed."""
    details, now = form.details, form.now
    warnings = options.about_ds(spec.logical_date, spec.schedule.zone, now)
    warnings |= options.about_date(spec.logical_date, details, spec.schedule.upcoming(now)[0])
    may_operate = access.may(form.engine, form.actor, Right.OPERATE, details.dag)
    lines = views.confirmation_text(spec, now, details.dag.is_paused, may_operate)
    return {line: line for line in (*lines, *(f"⚠️ {text}" for text in warnings.values()))}


def _show_on_home(request: Request, call: Call) -> None:
    """The form may have been opened from Home, which lists bookings."""
    wait_for_outcome(call.engine, request, TIMEOUT_SECONDS)
    publish_home(call.engine, call.actor._replace(channel=None))


def _reword(draft: Draft, wording: Wording) -> Wording:
    changing = f"✏️ You are changing this booking of {dag_name(draft.dag.dag_id, draft.env_label)}."
    wording = wording._replace(
        heading=changing if draft.replaces else "", about_pages="When it starts is on the last page."
    )
    if not _has_time(draft):
        return wording
    last_step = "Request approval" if draft.needs_approval else "Save" if draft.replaces else "Book"
    return wording._replace(
        submit_label=last_step if draft.cautions else "Next",
        confirmation_title="Nothing has changed yet" if draft.replaces else "Nothing is booked yet",
        confirmation_sign="",
        to_approve="this booking",
        warns_of_pause=False,
    )


SECTION = FormSection(
    name="when",
    examples=[Example("{dag} friday at 9am", "Book it for later. `weekdays at 7` repeats.")],
    take_words=take_start,
    first_fields=rules.from_command,
    fit=rules.fit_fields,
    takes_over=_takes_over,
    check=_check,
    submit=_submit,
    watched=[rules.WHEN],
    reword=_reword,
)
