"""Starts a run. Its card stands for the request: it asks for the approval, and tells the result."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound
from bot.forms.rules.options import TWIN, IfPaused, about_twins
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.record import Denied, awaits_approval, record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import UNSTARTED, RunRef, State
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import mask, secret_values
from bot.runs.service import display, reconcile
from bot.runs.service.reconcile import record_not_started
from bot.runs.service.unpause import Unpause, lift_pause

# Long enough for Airflow to take the run, so that the card's first post has its state and links.
CARD_DELAY_SECONDS = 1
LONGEST_NOTE = 1000


class Trigger(Action):
    name = "trigger"
    words = Words("▶️", "started", "start")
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
        return action_views.trigger_terms(self.logical_date, self.if_paused, note)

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
            markup = twin and action_views.late_twin(context.request, twin)
        except AirflowError:
            markup = action_views.TWIN_UNCHECKED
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
        runs.set_problem(db, context.run.id, f"{reason} {action_views.STILL_TRYING}")

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if context.run.state not in UNSTARTED or outcome is Outcome.DONE:
            return
        if outcome is Outcome.UNKNOWN:
            # The poller asks for it until Airflow can say.
            runs.set_unconfirmed(db, context.run.id)
            context.tell(
                db, "unknown", action_views.unconfirmed(context.request, self.words, context.env_label)
            )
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
