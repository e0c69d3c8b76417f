"""Renders alerts and summaries from what is stored."""

from sqlalchemy import Connection

from bot.features.alerts.model import ALERT_MESSAGE, NOBODY, Incident, RepeatData
from bot.features.alerts.rules import lifecycle
from bot.features.alerts.rules.audience import active_mute, wanting
from bot.features.alerts.rules.roots import TRACED
from bot.features.alerts.service.audience import dags_of, read_audiences
from bot.features.alerts.store import incidents, subscriptions
from bot.features.alerts.views import alerts as alert_views
from bot.features.alerts.views import watch
from bot.features.upstream.service import shown_in
from bot.kernel import clock
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import State
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject, subjects_of_run
from bot.kernel.settings.subscriptions import Event
from bot.runs import store as endings
from bot.runs.service.display import run_shown_in, shown
from bot.runs.store import NOTICE_MESSAGE
from bot.runs.views.parts import Additions, RunDisplay
from bot.slack.blocks import Message


def subjects_of_incident(engine: Engine, db: Connection, incident: Incident) -> list[Subject]:
    if incident.event is Event.IMPORT_ERROR:
        catalog = engine.environment(incident.airflow).catalog
        # Just after a start, only the store knows which DAGs the file has.
        stored = [] if catalog.is_loaded.is_set() else environments.load_dags(db, incident.airflow)
        in_file = [dag for dag in stored if dag.file == incident.subject] or catalog.in_file(
            db, incident.subject
        )
        return [Subject(dag.ref) for dag in in_file]
    return subjects_of_run(db, incident.run_pk) or ([Subject(incident.dag)] if incident.dag_id else [])


def render_alert(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        incident = incidents.rows.one(db, message.subject_pk)
        run = runs.rows.get(db, incident.run_pk)
        ending = endings.rows.get(db, incident.ending_pk)
        display = shown(engine, db, run, rendering.reader, ending) if run else None
        mute = active_mute(subscriptions.mutes_in(db, incident.channel), clock.now(), incident.dag)
        joined = incidents.count_open_in_thread(db, message)
    label, is_hidden = engine.env_label(incident.airflow), rendering.is_hidden
    is_traced = incident.event in TRACED
    lineage = (
        shown_in(engine, rendering.addressed, run or incident.dag, rendering.reader) if is_traced else None
    )
    return alert_views.alert(incident, label, display, mute, is_hidden, message.data.ping, lineage, joined)


def render_repeat(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        return alert_views.repeat(
            run_shown_in(rendering, db, message.subject_pk), RepeatData.of(message).count, message.data.ping
        )


def render_storm(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        told = incidents.told_by(db, message)
    if message.diverted_from:
        # In a DM it is no longer the channel's, whose subscribers may each view other DAGs.
        told = [incident for incident in told if incident.subscriber_id == message.user_id]
    return alert_views.summary(message.id, told, engine.env_label, message.data.ping)


def render_take_over(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        subscription = subscriptions.subscriptions.get(db, rendering.message.subject_pk)
    label = rendering.engine.env_label(subscription.selector.airflow) if subscription else ""
    return watch.needs_owner(subscription, label)


def subjects_of_alert(engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    return subjects_of_incident(engine, db, incidents.rows.one(db, message.subject_pk))


def mentions_on_success(rendering: Rendering, display: RunDisplay) -> Additions:
    """A channel that watches for successes gets no second message, so the run's notice pings its people."""
    engine, message, run = rendering.engine, rendering.message, display.run
    if message.kind != NOTICE_MESSAGE or not (display.ending and display.ending.state is State.SUCCESS):
        return Additions()
    with engine.db.read() as db:
        here = wanting(subscriptions.subscriptions_in(db, message.channel), Event.SUCCESS)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    audiences = read_audiences(engine, here, dags).values()
    return Additions(
        mentions=[one for audience in audiences for one in audience.wanting(Event.SUCCESS).mentions]
    )


def dags_reported(engine: Engine, db: Connection, message: Outgoing) -> list[list[Dag]]:
    return [list(dags_of(engine, db, incident)) for incident in incidents.told_by(db, message)]


def subscribers_waiting(engine: Engine, message: Outgoing, channel: str) -> set[str]:
    """The subscribers whom a message was meant to reach in this channel."""
    with engine.db.read() as db:
        told = incidents.told_by(db, message)
        if message.kind != ALERT_MESSAGE or not told:
            return {incident.subscriber_id for incident in told} - {NOBODY}
        here, dags = subscriptions.subscriptions_in(db, channel), dags_of(engine, db, told[0])
    audiences = [lifecycle.followers(told[0], one) for one in read_audiences(engine, here, dags).values()]
    listeners = (one for audience in audiences for one in audience.listeners if not one.is_muted)
    return {one.subscription.user_id for one in listeners} - {NOBODY}
