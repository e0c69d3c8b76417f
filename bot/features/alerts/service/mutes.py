"""Mutes a DAG in a channel, or a whole subscription, and ends the mute in time."""

from collections import defaultdict

from sqlalchemy import Connection

from bot.features.alerts.model import MUTE_JOB, Incident, Mute, Subscription
from bot.features.alerts.rules import lifecycle
from bot.features.alerts.rules.audience import active_mute
from bot.features.alerts.rules.lifecycle import MAX_ALERTS
from bot.features.alerts.service import subscriptions
from bot.features.alerts.service.audience import People, audiences, dags_of, people_of
from bot.features.alerts.service.incidents import follow_up, message_of
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.alerts.views import alerts as views
from bot.features.alerts.views import watch
from bot.kernel import access, clock
from bot.kernel.access import Actor, Need
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.policy import TRIGGER_OR_RETRY, Right
from bot.slack.text import is_direct

DOUBLE_CLICK_SECONDS = 10


def mute_incident(engine: Engine, actor: Actor, incident_pk: int, seconds: int) -> None:
    """Mutes its DAG in its channel; 0 seconds ends that."""
    with engine.db.read() as db:
        if (incident := incidents.rows.get(db, incident_pk)) is None:
            raise Refusal("That alert is too old to mute. Mute its subscription instead.")
        thread = message_of(db, incident)
    _mute_dag(engine, actor, incident.channel, incident.dag, seconds, thread)


def mute_subscription(engine: Engine, actor: Actor, pk: int, seconds: int) -> None:
    subscription = subscriptions.manageable(engine, actor, pk, "mute")
    _set(engine, actor, subscription.channel, subscription.target, seconds, subscription=subscription)


def unmute(engine: Engine, actor: Actor, mute_pk: int) -> None:
    with engine.db.read() as db:
        mute = alerts.mutes.get(db, mute_pk)
    if mute is None:
        raise Refusal("That mute has ended already.")
    if mute.subscription_pk:
        mute_subscription(engine, actor, mute.subscription_pk, 0)
    else:
        _mute_dag(engine, actor, mute.channel, mute.dag, 0, None)


def need_to_mute(engine: Engine, actor: Actor, channel: str, dag: Dag) -> Need:
    with engine.db.read() as db:
        covering = [one for one in alerts.subscriptions_in(db, channel) if one.selector.matches(dag)]
    if not all(one.belongs_to(actor.person.id) for one in covering):
        return Need(Right.OPERATE, dag)
    return Need(Right.VIEW if is_direct(channel) else TRIGGER_OR_RETRY, dag)


def _mute_dag(
    engine: Engine, actor: Actor, channel: str, ref: DagRef, seconds: int, thread: Outgoing | None
) -> None:
    access.require(engine, actor, *need_to_mute(engine, actor, channel, engine.dag(ref)), "mute")
    _set(engine, actor, channel, ref, seconds, thread=thread)


def _set(
    engine: Engine,
    actor: Actor,
    channel: str,
    target: DagRef,
    seconds: int,
    subscription: Subscription | None = None,
    thread: Outgoing | None = None,
) -> None:
    until, pk = clock.after(seconds), subscription.id if subscription else None
    with engine.adding_work() as db:
        old = active_mute(alerts.mutes_in(db, channel), clock.now(), None if pk else target, pk)
        is_double_click = old and seconds and abs((until - old.until).total_seconds()) < DOUBLE_CLICK_SECONDS
        if is_double_click or not (old or seconds):
            return
        if old:
            alerts.remove_mute(db, old.id)
        # An unmute is a mute that ends now, so its job posts the alerts that were held back.
        alerts.add_mute(db, channel, target, pk, actor.person.id, until)
        actor.record(
            db, "mute" if seconds else "unmute", "done", target, detail=f"until {until:%Y-%m-%d %H:%M} UTC"
        )
        label = engine.env_label(target.airflow)
        markup = watch.muted(actor.person, subscription or target.dag_id, label, until if seconds else None)
        subscriptions.say(db, channel, actor.person.id, markup, thread)


def _end_mute(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        if (mute := alerts.mutes.get(db, job.pk)) is None:
            return
        here = alerts.subscriptions_in(db, mute.channel)
    people = people_of(engine, here)
    with engine.adding_work() as db:
        if alerts.mutes.get(db, mute.id):
            alerts.remove_mute(db, mute.id)
            follow_up(engine, db, mute.channel, people)
            _post_mute_end(engine, db, mute, here, people)


END_MUTE = JobKind(MUTE_JOB, _end_mute)


def _post_mute_end(
    engine: Engine, db: Connection, mute: Mute, here: list[Subscription], people: People
) -> None:
    """Under each message whose incidents this mute covered, and no other does."""
    by_message: dict[int, list[Incident]] = defaultdict(list)
    for incident in incidents.open_in(db, mute.channel):
        audience = audiences(engine, db, here, dags_of(engine, db, incident), people).get(mute.channel)
        if (
            audience
            and (message := message_of(db, incident))
            and lifecycle.is_freed(incident, mute, audience)
        ):
            by_message[message.id].append(incident)
    for pk, reported in by_message.items():
        message, markup = (
            outbox.rows.one(db, pk),
            views.mute_over(reported, engine.env_label(reported[0].airflow)),
        )
        # Its thread may be days old, so the channel is shown this too.
        is_broadcast = bool(message.ts) and len(by_message) < MAX_ALERTS
        outbox.add_note(db, message, f"unmuted:{mute.id}:{pk}", markup, is_broadcast)
