"""Starts a run. Its card stands for the request: it asks for the approval, and tells the result."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound
from bot.core import clock
from bot.core.forms.cautions import TWIN, about_twins
from bot.core.forms.options import IfPaused
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind
from bot.core.model.requests import Outcome
from bot.core.model.runs import UNSTARTED, RunRef, State
from bot.core.security.access import Person, Right
from bot.core.security.redaction import redact
from bot.core.security.secrets import mask, secret_values
from bot.engine.requests.action import Action, Origin, Placement, RequestContext
from bot.engine.requests.record import Denied, awaits_approval, record
from bot.engine.runs import outputs, reconcile
from bot.engine.runs.endings import record_not_started
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.store import messages, requests, runs

# Long enough for Airflow to take the run, so that the card's first post has its state and links.
CARD_DELAY_SECONDS = 1
LONGEST_NOTE = 1000


class Trigger(Action):
    name = "trigger"
    right = Right.TRIGGER

    conf: dict[str, Any]
    # Who asked and who approved, and then their own words: together, the run's note in Airflow.
    signature: str
    note: str = ""
    if_paused: IfPaused = "wait"
    # These make the run's row and card, which hold them from then on.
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
        # Bookings have a limit of their own, and many may be for the same minute.
        if not origin.actor.turn and requests.count_triggers(db, person.id, clock.after(-60)) >= limit:
            raise Denied(
                f"You have started {limit} runs in a minute, which is the limit. "
                "Wait a little and submit again."
            )
        waits = awaits_approval(engine, self, origin)
        ref, state = RunRef(*dag.ref, self.run_id), State.AWAITING_APPROVAL if waits else State.REQUESTED
        masked = mask(self.conf, self.secret_names)
        run = runs.add_requested(db, ref, state, person, self.logical_date, masked, self.secret_names)
        card = messages.add(
            db,
            f"card:{self.view_id}",
            Kind.CARD,
            dag.airflow,
            origin.actor.channel or person.id,
            user_id=person.id,
            run_pk=run.id,
            delay=0 if waits else CARD_DELAY_SECONDS,
        )
        return Placement(key, run, card)

    def terms(self) -> Sequence[str]:
        note = redact(self.note, secret_values(self.conf, self.secret_names))
        return words.trigger_terms(self.logical_date, self.if_paused, note)

    def perform(self, context: RequestContext) -> None:
        engine, env, run, asked_at = context.engine, context.env, context.run, clock.now()
        note = "\n".join(filter(None, [self.signature, self.note]))[:LONGEST_NOTE]
        logical_date = run.logical_date if run.dated else None
        # Draining pauses a DAG afterwards, and someone may have unpaused this one since it was asked for.
        drain = self.if_paused == "drain" and env.catalog.fetch(run.dag_id).is_paused
        live = env.api.trigger(run.ref, self.conf, note, logical_date, drain, self.interval)
        env.learn_version()
        try:
            links = outputs.read_output_links(engine, env, run)
        except (Forbidden, NotFound):
            links = outputs.output_links(engine, run, {})
        with engine.db.write() as db:
            runs.set_links(db, run.id, links)
        reconcile.observe(engine, env, [live], max(asked_at, run.changed_at))
        if self.if_paused == "unpause":
            try:
                context.unpause()
            except (Forbidden, NotFound) as error:
                with engine.db.write() as db:
                    context.tell(
                        db,
                        "failed",
                        words.not_done(context.request, context.env_label, "unpause"),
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
            markup = twin and words.late_twin(context.request, twin)
        except AirflowError:
            markup = words.TWIN_UNCHECKED
        if markup:
            with context.engine.adding_work() as db:
                context.tell(db, "twin", markup)

    def secrets(self, context: RequestContext) -> Iterable[str]:
        return secret_values(self.conf, context.run.secret_names)

    def took_effect(self, context: RequestContext) -> bool:
        return reconcile.reread(context.engine, context.env, context.run.ref) is not None

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        runs.set_approved(db, context.run.id, approver.id)
        return self.model_copy(update={"signature": f"{self.signature} {words.signed('Approved', approver)}"})

    def delayed(self, db: Connection, context: RequestContext, reason: str) -> None:
        runs.set_problem(db, context.run.id, f"{reason} {words.STILL_TRYING}")

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if context.run.state not in UNSTARTED or outcome is Outcome.DONE:
            return
        if outcome is Outcome.UNKNOWN:
            # The poller asks for it until Airflow can say.
            runs.set_unconfirmed(db, context.run.id)
            context.tell(db, "unknown", words.unconfirmed(context.request, context.env_label))
        else:
            record_not_started(db, context.run, reason)


def submit(engine: Engine, actor: Actor, dag: Dag, trigger: Trigger) -> None:
    """After this returns there will be one run and one card, however often it is called for the view."""
    if trigger.if_paused != "wait":
        access.require(engine, actor, Right.OPERATE, dag, "unpause")
    record(engine, trigger, Origin(actor, dag))


def is_submitted(engine: Engine, view_id: str) -> bool:
    with engine.db.read() as db:
        return requests.latest_with_key(db, f"view:{view_id}") is not None
