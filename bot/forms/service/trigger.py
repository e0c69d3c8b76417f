"""Checks a submitted form, and starts its run unless a section takes over."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound, Unavailable
from bot.forms import views
from bot.forms.model import EXTRA_CONF, Control, Draft, Field
from bot.forms.rules import options as cautions
from bot.forms.rules.declaration import Declared
from bot.forms.rules.form import Entries, carried, read_values, refitted, remembering, with_remarks
from bot.forms.rules.options import (
    RUN_ID_KEY,
    TWIN,
    IfPaused,
    RunOptions,
    about_twins,
    extra_conf_error,
    split_more_options,
)
from bot.forms.sections import FormSection, Response, Submission, fit_fields, taking_over
from bot.forms.service import drafts
from bot.forms.service.drafts import new_draft, read_declared, save
from bot.forms.views import at_page
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import Denied, awaits_approval, record, signature
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import UNSTARTED, Run, RunRef, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import mask, secret_values
from bot.kernel.text import some
from bot.runs.rules import new_run_id
from bot.runs.service import display, reconcile
from bot.runs.service.pauses import Unpause, lift_pause
from bot.runs.service.reconcile import record_not_started

# Long enough for Airflow to take the run, so that the card's first post has its state and links.
CARD_DELAY_SECONDS = 1
LONGEST_NOTE = 1000

# Airflow lists this many runs in several pages, which takes too long for a submission.
MANY_RUNS = 100

# Slack allows three seconds for a submission, and the store may need the rest.
CHECKING_SECONDS = 1.0


class Trigger(Action):
    """Starts a run. The run's card asks for any approval, and shows the result."""

    name = "trigger"
    words = Words("▶️", "started", "start")
    right = Right.TRIGGER

    conf: dict[str, Any]
    # The run's note in Airflow is the signature (who asked and who approved), followed by `note`.
    signature: str
    note: str = ""
    if_paused: IfPaused = "wait"
    # These fields are used to make the run's row and card. After that, the row holds the values.
    view_id: str = ""
    run_id: str = ""
    logical_date: datetime | None = None
    interval: tuple[datetime, datetime] | None = None
    secret_names: frozenset[str] = frozenset()
    # Airflow had not listed the DAG's unfinished runs by the time that the form had to close.
    may_have_twin: bool = False

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        dag, person, key = origin.dag, origin.actor.person, f"view:{self.view_id}"
        if requests.latest_with_key(db, key):
            return None
        limit = engine.settings.file.limits.triggers_per_minute
        # The limit is on what a person submits. The bot may start many runs for them in the same minute.
        if not origin.actor.delegation and requests.count_triggers(db, person.id, clock.after(-60)) >= limit:
            raise Denied(
                f"You have started {limit} runs in a minute, which is the limit. "
                "Wait a little and submit again."
            )
        waits = awaits_approval(engine, self, origin)
        ref, state = RunRef(*dag.ref, self.run_id), State.AWAITING_APPROVAL if waits else State.REQUESTED
        masked = mask(self.conf, self.secret_names)
        run = runs.add_requested(db, ref, state, person, self.logical_date, masked, self.secret_names)
        card = outbox.add(
            db,
            f"card:{self.view_id}",
            CARD_MESSAGE,
            dag.airflow,
            origin.actor.channel or person.id,
            user_id=person.id,
            run_pk=run.id,
            delay=0 if waits else CARD_DELAY_SECONDS,
        )
        return Placement(key, run, card)

    def terms(self) -> Sequence[str]:
        note = redact(self.note, secret_values(self.conf, self.secret_names))
        return views.trigger_terms(self.logical_date, self.if_paused, note)

    def perform(self, context: RequestContext) -> None:
        engine, env, run, asked_at = context.engine, context.env, context.run, clock.now()
        note = "\n".join(filter(None, [self.signature, self.note]))[:LONGEST_NOTE]
        logical_date = run.logical_date if run.dated else None
        # Draining pauses a DAG afterwards, and someone may have unpaused this one since it was asked for.
        drain = self.if_paused == "drain" and env.catalog.fetch(run.dag_id).is_paused
        live = env.api.trigger(run.ref, self.conf, note, logical_date, drain, self.interval)
        env.learn_version()
        try:
            links = display.read_output_links(engine, env, run)
        except (Forbidden, NotFound):
            links = display.output_links(engine, run, {})
        with engine.db.write() as db:
            runs.set_links(db, run.id, links)
        reconcile.observe(engine, env, [live], max(asked_at, run.changed_at))
        if self.if_paused == "unpause":
            try:
                lift_pause(context)
            except (Forbidden, NotFound) as error:
                with engine.db.write() as db:
                    context.tell(
                        db,
                        "failed",
                        action_views.not_done(context.request, Unpause.words, context.env_label),
                        str(error),
                    )
        if self.may_have_twin:
            self._look_for_twin(context, logical_date)

    def _look_for_twin(self, context: RequestContext, logical_date: datetime | None) -> None:
        env, run = context.env, context.run
        try:
            others = [other for other in env.api.active_runs(run.dag_id) if other.ref != run.ref]
            defaults = {param.name: param.default for param in env.catalog.details(run.dag_id).params}
            twin = about_twins(self.conf, logical_date, others, defaults, self.secret_names).get(TWIN)
            markup = twin and views.late_twin(context.request, twin)
        except AirflowError:
            markup = views.TWIN_UNCHECKED
        if markup:
            with context.engine.adding_work() as db:
                context.tell(db, "twin", markup)

    def secrets(self, context: RequestContext) -> Iterable[str]:
        return secret_values(self.conf, context.run.secret_names)

    def took_effect(self, context: RequestContext) -> bool:
        return reconcile.reread(context.engine, context.env, context.run.ref) is not None

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        runs.set_approved(db, context.run.id, approver.id)
        return self.model_copy(
            update={"signature": f"{self.signature} {action_views.signed('Approved', approver)}"}
        )

    def delayed(self, db: Connection, context: RequestContext, reason: str) -> None:
        runs.set_problem(db, context.run.id, f"{reason} {views.STILL_TRYING}")

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if context.run.state not in UNSTARTED or outcome is Outcome.DONE:
            return
        if outcome is Outcome.UNKNOWN:
            # The poller keeps asking Airflow whether the run exists.
            runs.set_unconfirmed(db, context.run.id)
            context.tell(db, "unknown", views.unconfirmed(context.request, self.words, context.env_label))
        else:
            record_not_started(context.engine, db, context.run, reason)


def submit(engine: Engine, actor: Actor, dag: Dag, trigger: Trigger) -> None:
    """After this returns there will be one run and one card, however often it is called for the view."""
    if trigger.if_paused != "wait":
        access.require(engine, actor, Right.OPERATE, dag, "unpause")
    record(engine, trigger, Origin(actor, dag))


def is_submitted(engine: Engine, view_id: str) -> bool:
    with engine.db.read() as db:
        return requests.latest_with_key(db, f"view:{view_id}") is not None


class ActiveRuns:
    """A DAG's unfinished runs. Airflow is asked at once, so that it answers while the form is checked."""

    def __init__(self, engine: Engine, dag: Dag) -> None:
        env = engine.environment(dag.airflow)
        with engine.db.read() as db:
            self._stored = runs.unfinished(db, dag.ref)
        self._listing = env.ask(env.api.active_runs, dag.dag_id) if len(self._stored) < MANY_RUNS else None

    def read(self, deadline: Deadline) -> tuple[list[Run | TrackedRun], bool]:
        """The runs, and whether Airflow listed them in time. Runs that Airflow has not seen yet count too."""
        with suppress(AirflowError):
            if self._listing:
                unstarted = (run for run in self._stored if run.state in UNSTARTED)
                return [*self._listing.wait(deadline.left), *unstarted], True
        return list(self._stored), False


def submit_page(engine: Engine, actor: Actor, view_id: str, draft: Draft, entries: Entries) -> Response:
    response = (_submit if draft.page.is_last else _next_page)(engine, actor, view_id, draft, entries)
    return Response(draft=save(engine, actor, response.draft)) if response.draft else response


def _next_page(engine: Engine, actor: Actor, view_id: str, draft: Draft, entries: Entries) -> Response:
    zone, first_of_next = actor.person.zone, draft.fields[draft.page.stop]
    _, errors = _read(engine, actor, view_id, draft, None, entries)
    response = _errors_on_page(draft, entries, errors, zone)
    return response or Response(draft=drafts.go_to_field(draft, entries, zone, first_of_next.name))


def _submit(engine: Engine, actor: Actor, view_id: str, draft: Draft, entries: Entries) -> Response:
    deadline, declared, zone = Deadline(CHECKING_SECONDS), None, actor.person.zone
    sections = engine.extensions(FormSection)
    # A choice may have been made too late for the person to see the fields that it brings.
    fitted = drafts.with_section_fields(engine, draft, entries, zone)
    if _names_to_see(sections, fitted) != _names_to_see(sections, draft):
        return Response(draft=fitted)
    options = read_values([field for field in draft.fields if field.is_option], entries, zone).values
    handler = taking_over(sections, draft, options) or ActiveRuns(engine, draft.dag)
    # While Airflow is away the form is taken as it was shown; the request waits, and Airflow checks it.
    with suppress(Unavailable):
        declared = read_declared(engine, draft.dag.ref, deadline)
    if declared and declared.declaration.signature != draft.signature:
        return Response(draft=_rebuilt(engine, draft, declared, entries, zone))
    current = _up_to_date(draft, declared) if declared else draft
    form, errors = _read(engine, actor, view_id, current, declared, entries)
    if errors:
        response = _errors_on_page(current, entries, errors, zone)
        return response or Response(
            draft=drafts.go_to_field(current, entries, zone, next(iter(errors)), errors)
        )
    if isinstance(handler, FormSection):
        return handler.submit(form)
    return _start_now(form, *handler.read(deadline))


def _names_to_see(sections: Sequence[FormSection], draft: Draft) -> list[str]:
    """Leaves out the fields that no choice brings. A form that an older release opened may lack those."""
    watched = {name for section in sections for name in section.watched}
    return [field.name for field in split_more_options(draft.fields)[0] if field.name not in watched]


def _start_now(form: Submission, active: list[Run | TrackedRun], is_listed: bool) -> Response:
    draft = form.draft
    if confirmation := ask_to_confirm(draft, _cautions(form, active)):
        return confirmation
    may_have_twin = not is_listed and cautions.TWIN not in draft.cautions
    trigger = trigger_of(form.actor, form.view_id, draft, form.conf, form.options, may_have_twin)
    submit(form.engine, form.actor, form.details.dag, trigger)
    return Response()


def ask_to_confirm(draft: Draft, texts: dict[str, str]) -> Response | None:
    """None if the person has just seen a text for each of these keys."""
    return Response(draft=draft.but(cautions=texts)) if texts.keys() - draft.cautions.keys() else None


def trigger_of(
    actor: Actor,
    view_id: str,
    draft: Draft,
    conf: dict[str, Any],
    options: RunOptions,
    may_have_twin: bool = False,
) -> Trigger:
    run_id = new_run_id(actor.person, clock.now())
    return Trigger(
        conf=conf | ({RUN_ID_KEY: run_id} if draft.wants_run_id else {}),
        signature=signature("Triggered from Slack", actor),
        note=options.note,
        if_paused=options.if_paused,
        view_id=view_id,
        run_id=run_id,
        logical_date=options.logical_date,
        secret_names=frozenset(draft.secret_names),
        may_have_twin=may_have_twin,
    )


def _up_to_date(draft: Draft, declared: Declared) -> Draft:
    """The draft with the choices that the Variables list now, and the constants that the DAG has now."""
    now = {field.name: field for field in declared.declaration.fields}

    def fresh(field: Field) -> Field:
        if field.control is Control.HIDDEN:
            return now[field.name]
        if field.source and not field.parent:
            return field.but(choices=now[field.name].choices)
        return field.but(lists=now[field.name].lists) if field.source else field

    return draft.but(fields=tuple(map(fresh, draft.fields)))


def _read(
    engine: Engine, actor: Actor, view_id: str, draft: Draft, declared: Declared | None, entries: Entries
) -> tuple[Submission, dict[str, str]]:
    """The submission, and its errors by field name."""
    zone = actor.person.zone
    values, errors = read_values(draft.fields, entries, zone)
    if problem := extra_conf_error(values.get(EXTRA_CONF) or {}, [field.name for field in draft.declared]):
        errors[EXTRA_CONF] = problem
    filled = draft.but(fields=remembering(draft.fields, entries, zone))
    form = Submission(engine, actor, view_id, filled, declared, values, clock.now())
    section = taking_over(engine.extensions(FormSection), draft, values)
    return form, errors | (section.check(form) if section else {})


def _errors_on_page(draft: Draft, entries: Entries, errors: dict[str, str], zone: str) -> Response | None:
    """None when no error is on the present page."""
    here = {field.name: errors[field.name] for field in draft.on_page if field.name in errors}
    # A dependent list may be out of date, because a text input reports a change only on Enter.
    fields = refitted(draft.fields, entries, zone)
    if any(new is not old and old.name in here for old, new in zip(draft.fields, fields, strict=True)):
        return Response(draft=draft.but(fields=with_remarks(fields, here)))
    return Response(errors=here) if here else None


def _rebuilt(engine: Engine, draft: Draft, declared: Declared, entries: Entries, zone: str) -> Draft:
    old = {field.name: field for field in draft.declared}

    def begin(field: Field) -> Field:
        before = old.get(field.name)
        return carried(before, entries.get(field.name, before.shown), field, zone) if before else field

    new = new_draft(engine, declared, begin)
    options = remembering([field for field in draft.fields if field.is_option], entries, zone)
    above, more = split_more_options(options)
    now = {field.name: field for field in new.fields}
    changes = {
        "New": [field.label for name, field in now.items() if name not in old],
        "Gone": [field.label for name, field in old.items() if name not in now],
        "Changed": [
            f.label for name, f in now.items() if name in old and f.json_schema != old[name].json_schema
        ],
    }
    notice = " ".join(
        [
            "⚠️ The fields changed while this form was open, so nothing was started. Your values are "
            "kept: check them and submit again.",
            *(f"{kind}: {some(labels, 5)}." for kind, labels in changes.items() if labels),
        ]
    )
    fields = fit_fields(engine.extensions(FormSection), above + new.fields + more, {}, zone, clock.now())
    return at_page(new.but(fields=fields, notices=(notice,), replaces=draft.replaces))


def _cautions(form: Submission, active: list[Run | TrackedRun]) -> dict[str, str]:
    draft, date = form.draft, form.options.logical_date
    defaults = form.declared.declaration.defaults if form.declared else {}
    found = cautions.about_twins(form.conf, date, active, defaults, draft.secret_names)
    found |= cautions.about_lost_secrets(draft.fields, form.conf)
    found |= cautions.about_date(date, form.details, form.now)
    found |= cautions.PAUSED if form.details.dag.holds_runs and not draft.dag.holds_runs else {}
    return found | cautions.about_ds(date, form.actor.person.zone, form.now)
