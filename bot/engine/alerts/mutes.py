"""Mutes a DAG in a channel, or a whole subscription, and ends the mute in time."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.dags import DagRef
from bot.core.model.subscriptions import Event, Incident, Mute
from bot.core.security.access import Right
from bot.engine.alerts import incidents, subscriptions
from bot.engine.alerts.audience import Audience, audiences, wanting
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import notes
from bot.slack.views.run_parts import dag_name
from bot.slack.views.text import code
from bot.store import alerts, messages
from bot.store.staleness import Redraw


def mute_incident(engine: Engine, actor: Actor, incident_pk: int, seconds: int) -> None:
    """Mutes its DAG in its channel; 0 seconds ends that."""
    with engine.db.read() as db:
        if (incident := alerts.incidents.get(db, incident_pk)) is None:
            raise Refusal("That alert is too old to mute. Mute its subscription instead.")
        here = alerts.subscriptions_in(db, incident.channel)
    dag = engine.dag(incident.dag)
    is_own = {one.user_id for one in here if one.selector.matches(dag)} <= {actor.person.id}
    access.require(engine, actor, Right.VIEW if is_own else Right.OPERATE, dag, "mute")
    with engine.adding_work() as db:
        what = dag_name(dag.dag_id, engine.env_label(dag.airflow))
        markup = _set(db, actor, incident.channel, dag.ref, None, seconds, what)
        if markup and (message := incidents.message_of(db, incident)):
            messages.add_note(db, message, f"muted:{actor.person.id}:{clock.now().timestamp()}", markup)


def mute_subscription(engine: Engine, actor: Actor, pk: int, seconds: int) -> None:
    subscription = subscriptions.manageable(engine, actor, pk, "mute")
    selector = subscription.selector
    with engine.adding_work() as db:
        about = DagRef(selector.airflow, str(selector))
        if markup := _set(
            db, actor, subscription.channel, about, pk, seconds, f"the alerts for {code(str(selector))}"
        ):
            subscriptions.say(db, subscription.channel, actor, markup)


def _set(
    db: Connection,
    actor: Actor,
    channel: str,
    about: DagRef,
    subscription_pk: int | None,
    seconds: int,
    what: str,
) -> str | None:
    """Returns what to tell the channel; None when nothing changed."""
    target = {
        "airflow": about.airflow,
        "dag_id": "" if subscription_pk else about.dag_id,
        "subscription_pk": subscription_pk,
    }
    until = clock.after(seconds)
    old = next(
        (mute for mute in alerts.mutes_in(db, channel) if mute.model_dump(include=set(target)) == target),
        None,
    )
    is_double_click = old and abs((until - old.until).total_seconds()) < 10
    if is_double_click or not (old or seconds):
        return None
    alerts.mutes.delete(db, [old.id] if old else [])
    # One that ends now is ended like any other, so that what it held back is told.
    mute = alerts.mutes.add(
        db, Redraw.ROUTINE, channel=channel, user_id=actor.person.id, until=until, **target
    )
    actor.record(
        db, "mute" if seconds else "unmute", "done", about, detail=f"until {until:%Y-%m-%d %H:%M} UTC"
    )
    return notes.muted(mute, what) if seconds else notes.unmuted(actor.person.id, what)


def end_mutes(engine: Engine) -> None:
    with engine.db.read() as db:
        over = alerts.mutes_over_by(db, clock.now())
    for mute in over:
        standing = _still_standing(engine, mute)
        with engine.adding_work() as db:
            if alerts.mutes.get(db, mute.id):
                alerts.mutes.delete(db, [mute.id])
                _tell_end(engine, db, mute, standing)


def _still_standing(engine: Engine, mute: Mute) -> list[tuple[Incident, Audience]]:
    """The incidents that this mute covered, and that no other does."""
    with engine.db.read() as db:
        here, standing = alerts.subscriptions_in(db, mute.channel), alerts.open_in(db, mute.channel)
    found = []
    for incident in standing:
        with engine.db.read() as db:
            dags = incidents.dags_of(engine, db, incident)
        wanted = wanting(here, incident.event)
        by_subscription = any(
            one.id == mute.subscription_pk and any(map(one.selector.matches, dags)) for one in wanted
        )
        if by_subscription or (mute.dag_id and incident.dag == (mute.airflow, mute.dag_id)):
            hearing = audiences(engine, wanted, dags, ping_owners=incident.event is not Event.OUTAGE)
            found += [(incident, audience) for audience in hearing if not audience.is_muted]
    return found


def _tell_end(
    engine: Engine, db: Connection, mute: Mute, standing: Sequence[tuple[Incident, Audience]]
) -> None:
    for incident, audience in standing:
        alerts.incidents.update(db, incident.id, mentions=audience.mentions)
        if incidents.message_of(db, incident) is None:
            incidents.announce(engine, db, alerts.incidents.one(db, incident.id))
    by_message = defaultdict(list)
    for stale, _ in standing:
        incident = alerts.incidents.one(db, stale.id)
        by_message[incident.message_pk].append(incident)
    for message_pk, told in by_message.items():
        message = messages.rows.one(db, message_pk)
        markup = notes.mute_over(told, engine.env_label(told[0].airflow))
        # Its thread may be days old, so the channel is shown this too.
        messages.add_note(
            db,
            message,
            f"unmuted:{mute.id}:{message_pk}",
            markup,
            broadcast=bool(message.ts) and len(by_message) < incidents.STORM_SIZE,
        )
