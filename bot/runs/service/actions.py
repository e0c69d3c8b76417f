"""Notify me, Retry and Cancel. Each is safe against a double click and an outdated card."""

from datetime import datetime
from typing import NamedTuple

from pydantic import AliasChoices, Field
from sqlalchemy import Connection

from bot.airflow.changes import RUN_CHANGED, Retried
from bot.airflow.errors import AirflowError, Conflict, NotFound, Unavailable
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, CancelStage, Run, State
from bot.kernel.model.tracking import TrackedRun, ending_token
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE, Outgoing
from bot.kernel.policy import Person, Right
from bot.runs import store
from bot.runs.service import display, reconcile
from bot.runs.service.display import tracked_run
from bot.runs.service.pauses import pause_remark
from bot.runs.service.reconcile import add_notice, classify_again
from bot.runs.views import actions
from bot.runs.views.card import following
from bot.runs.views.parts import status

DOUBLE_CLICK_SECONDS = 10


class Click(NamedTuple):
    actor: Actor
    run_pk: int
    # How many endings the run had when the button was drawn.
    endings: int
    # The `ts` of the message that holds the button, if others can see that.
    message_ts: str | None

    def run(self, engine: Engine, right: Right, action: str) -> TrackedRun:
        """The run as it is now, if the person has this right for it."""
        run = tracked_run(engine, self.run_pk)
        access.require(engine, self.actor, right, engine.dag(run.dag), action, run)
        return run

    def origin(self, engine: Engine, run: TrackedRun) -> Origin:
        as_seen = run.model_copy(update={"endings": self.endings})
        return Origin(self.actor, engine.dag(run.dag), as_seen, self.message_ts)


def place_on_run(db: Connection, origin: Origin, action: str, variant: str = "") -> Placement | None:
    """For an action that is taken once between two endings of a run. The caller checks the run's state."""
    assert origin.run is not None
    run, key = runs.rows.one(db, origin.run.id), f"{action}:{origin.run.id}:{origin.run.endings}{variant}"
    if is_double_click(db, origin, key):
        return None
    if run.endings != origin.run.endings:
        raise Refusal(actions.stale_button(action, run))
    return Placement(key, run, _thread(db, origin, run))


def is_double_click(db: Connection, origin: Origin, key: str) -> bool:
    """Any other second request with this key is refused."""
    if (other := requests.active_with_key(db, key)) is None:
        return False
    if other.user_id == origin.actor.person.id and clock.since(other.created_at) < DOUBLE_CLICK_SECONDS:
        return True
    state = (
        "is waiting for approval" if other.outcome is Outcome.AWAITING_APPROVAL else "was asked for already"
    )
    raise Refusal(f"That {state}, so I did nothing more.")


def _thread(db: Connection, origin: Origin, run: TrackedRun) -> Outgoing | None:
    """The thread of the clicked message, or else of a card that the person can see."""
    actor = origin.actor
    if clicked := outbox.posted_as(db, actor.channel, origin.message_ts):
        return outbox.rows.one(db, clicked.thread_pk)
    cards = outbox.cards(db, run.id)
    return next(
        (one for one in cards if one.channel == actor.channel or one.user_id == actor.person.id), None
    )


def live_run(context: RequestContext) -> Run:
    """Reads the request's run from Airflow again."""
    if (live := reconcile.reread(context.engine, context.env, context.run.ref)) is None:
        raise NotFound("This run was deleted in Airflow.")
    return live


MAX_FOLLOWERS = 50


def notify(engine: Engine, click: Click) -> Outgoing:
    """Returns the card under which the person will be pinged."""
    run, person = click.run(engine, Right.VIEW, "notify me"), click.actor.person
    follower = access.in_dm_if_viewer(engine, click.actor, engine.dag(run.dag))
    with engine.adding_work() as db:
        run = runs.rows.one(db, run.id)
        if run.state not in ACTIVE:
            raise Refusal(f"This run is over already: {status(run).word.lower()}.")
        card = follow(db, follower, run)
        if card.user_id != person.id:
            outbox.add_note(db, card, f"following:{card.id}:{person.id}", following(person.name))
        click.actor.record(db, "notify me", "done", run.dag, run.run_id)
        return card


def follow(db: Connection, actor: Actor, run: TrackedRun, here: bool = False) -> Outgoing:
    """Joins the card that the person has or is looking at, or gives them one: in their DM, or `here`."""
    person_id, cards = actor.person.id, outbox.cards(db, run.id)
    for card in cards:
        if person_id in (card.user_id, *card.data.followers):
            return card
    for card in cards:
        if card.channel == actor.channel and len(card.data.followers) < MAX_FOLLOWERS:
            outbox.add_follower(db, card, person_id)
            return card
    runs.set_followed(db, run.id)
    store.read_progress_now(db, run)
    key = f"card:{run.id}:{person_id}:{run.created_at.timestamp()}"
    channel = actor.channel if here and actor.channel else person_id
    return outbox.add(db, key, CARD_MESSAGE, run.airflow, channel, user_id=person_id, run_pk=run.id)


def follow_next_run(engine: Engine, actor: Actor, ref: DagRef) -> None:
    env = engine.environment(ref.airflow)
    access.require(engine, actor, Right.VIEW, engine.dag(ref), "notify me")
    since = env.ask(env.api.now).wait()
    with engine.adding_work() as db:
        store.add_follower(db, ref, actor.person.id, actor.channel, since)
        actor.record(db, "notify me", "done", ref)


def attach_follower(engine: Engine, job: Job) -> None:
    """Gives the follower a card, if the run that they wait for has appeared."""
    with engine.db.read() as db:
        follower = store.followers.get(db, job.pk)
        if not (follower and (seen := store.next_run(db, follower))):
            return
    actor = Actor(engine.directory.person(follower.user_id, certain=True), follower.channel)
    dag = engine.environment(job.airflow).catalog.get(follower.dag_id)
    may_view = access.may(engine, actor, Right.VIEW, dag)
    with engine.adding_work() as db:
        store.followers.delete(db, [follower.id])
        if not may_view:
            return
        run = runs.rows.one(db, seen.id)
        card = follow(db, access.in_dm_if_viewer(engine, actor, dag), run)
        # A short run is first seen when it is over.
        if run.ended_at and (ending := store.numbered(db, run.id, run.endings)):
            add_notice(db, card, ending)
            store.diagnose_soon(db, ending.id)


ATTACH_FOLLOWER = JobKind(store.ATTACH_JOB, attach_follower)


def retry_run(engine: Engine, env: Environment, live: Run) -> Retried:
    """The caller has checked that `live` is the ending that was shown. A `Conflict` leaves it alone."""
    with engine.db.read() as db:
        stored = runs.find(db, live.ref)
        ending = store.numbered(db, stored.id, stored.endings) if stored else None
    return env.api.retry(live, ending.snapshot if ending else None)


class Retry(Action):
    name = "retry"
    words = Words("🔁", "retried the failed tasks of", "retry the failed tasks of")
    right = Right.RETRY

    # Of the ending that the person saw. Release 0.2.0 stored it as "mark".
    ending_token: str = Field(validation_alias=AliasChoices("ending_token", "mark"))

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not ((placement := place_on_run(db, origin, self.name)) and (run := placement.run)):
            return None
        if not run.can_retry:
            raise Refusal(actions.stale_button(self.name, run))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def perform(self, context: RequestContext) -> str:
        retried = self.requeue(context)
        remark = actions.sentences(remark_on(retried), pause_remark(context.env, context.run.dag_id))
        with context.engine.adding_work() as db:
            context.tell_done(db, remark)
        return audit_of(retried)

    def requeue(self, context: RequestContext) -> Retried | None:
        """None if an earlier try has done it, and its answer was lost."""
        live = live_run(context)
        if ending_token(live) != self.ending_token:
            if context.request.has_written:
                return None
            raise Conflict(RUN_CHANGED)
        retried = retry_run(context.engine, context.env, live)
        if not self.took_effect(context):
            raise Conflict("Airflow took the request, but did not queue the run. Look at it in Airflow.")
        return retried

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and ending_token(live_run(context)) != self.ending_token


def remark_on(retried: Retried | None) -> str:
    if retried is None:
        return ""
    left = actions.left_alone(retried.changed), actions.held_back(retried.held_back)
    return actions.sentences(*left, actions.code_remark(retried.code))


def audit_of(retried: Retried | None) -> str:
    if retried is None:
        return "Airflow's answer was lost, and the run has been queued since."
    return actions.sentences(actions.cleared(retried.cleared), actions.left_alone(retried.changed))


def retry(engine: Engine, click: Click) -> Request | None:
    run = click.run(engine, Retry.right, Retry.name)
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: display.describe(engine, env, run)).wait()
    return record(engine, Retry(ending_token=run.ending_token), origin)


class Cancel(Action):
    name = "cancel"
    words = Words("🛑", "cancelled", "cancel")
    # Stopping must not wait for a second person.
    needs_approval = False

    # The run as the person saw it. One that has ended and been cleared since is someone else's work.
    endings: int | None = None
    started_at: datetime | None = None

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        placement = place_on_run(db, origin, self.name)
        if placement and placement.run and placement.run.state not in ACTIVE:
            raise Refusal(actions.stale_button(self.name, placement.run))
        return placement

    def perform(self, context: RequestContext) -> str | None:
        if self.took_effect(context):
            return None
        if self._has_restarted(context.current_run()):
            raise Conflict("The run has ended and been started again since, so I left it running.")
        # Until Airflow answers, a poll could mistake the cancel for the run's own failure.
        self._set(context, CancelStage.SENDING)
        try:
            cancelled = context.env.api.cancel(context.run.ref)
        except Unavailable:
            self._set(context, CancelStage.SENT)
            raise
        except AirflowError:
            # An earlier try may be what ended the run.
            self._set(context, CancelStage.SENT if context.request.has_written else CancelStage.NOT_ASKED)
            if not self.took_effect(context._replace(stored_run=context.current_run())):
                raise
            return None
        self._set(context, CancelStage.TAKEN)
        live_run(context)
        restored = ""
        if cancelled.restored:
            classify_again(context.engine, context.env, context.run.ref)
            restored = f"Set back to success: {actions.task_names(cancelled.restored)}."
        remark = actions.failed_by_cancel(cancelled.still_failed) if cancelled.still_failed else ""
        if remark:
            with context.engine.adding_work() as db:
                context.tell_done(db, remark)
        return actions.sentences("Marked the run as failed.", restored, remark)

    def _has_restarted(self, run: TrackedRun) -> bool:
        is_other_try = self.endings not in (None, run.endings) or self.started_at not in (
            None,
            run.started_at,
        )
        return is_other_try and run.state in ACTIVE

    def took_effect(self, context: RequestContext) -> bool:
        if context.run.cancel is CancelStage.SENDING:
            # The bot was stopped while it waited for Airflow's answer.
            self._set(context, CancelStage.SENT)
        live_run(context)
        run = context.current_run()
        return run.state is State.CANCELLED or run.cancel is CancelStage.TAKEN

    def _set(self, context: RequestContext, stage: CancelStage) -> None:
        with context.engine.adding_work() as db:
            runs.set_cancel(
                db, context.run.id, stage, Person(context.request.user_id, context.request.user_name)
            )

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if outcome is not Outcome.DONE:
            runs.set_cancel(db, context.run.id, CancelStage.NOT_ASKED)
            super().closed(db, context, outcome, reason)
        # Under a card, the notice of the ending is the one reply.
        elif (thread := outbox.rows.get(db, context.request.thread_pk)) and thread.kind != CARD_MESSAGE:
            super().closed(db, context, outcome, reason)


def cancel(engine: Engine, click: Click) -> None:
    run = tracked_run(engine, click.run_pk)
    record(engine, Cancel(endings=click.endings, started_at=run.started_at), click.origin(engine, run))
