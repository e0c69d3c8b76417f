"""Renders alerts, summaries and lists of subscriptions from what is stored."""

from sqlalchemy import Connection

from bot.features.alerts.model import ALERT_MESSAGE, NOBODY, Incident, Mute, RepeatData, Subscription
from bot.features.alerts.rules import audience, conditions, lifecycle
from bot.features.alerts.rules.audience import active_mute, active_mutes, wanting
from bot.features.alerts.rules.lifecycle import TRACED
from bot.features.alerts.service import subscriptions
from bot.features.alerts.service.audience import dags_of, is_theirs, read_audiences
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.alerts.views import alerts as alert_views
from bot.features.alerts.views import watch
from bot.features.upstream.service import shown_in
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, Selector
from bot.kernel.model.runs import State
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject, subjects_of_run
from bot.kernel.policy import Right
from bot.kernel.settings.file import Event
from bot.runs import store as endings
from bot.runs.rules import Late
from bot.runs.service.display import run_shown_in, shown
from bot.runs.store import NOTICE_MESSAGE
from bot.runs.views.parts import Additions, RunDisplay
from bot.slack.blocks import Block, Message
from bot.slack.text import is_direct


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
        mute = active_mute(alerts.mutes_in(db, incident.channel), clock.now(), incident.dag)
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
        reported = incidents.reported_by(db, message)
    if message.diverted_from:
        # In a DM it is no longer the channel's, whose subscribers may each view other DAGs.
        reported = [incident for incident in reported if incident.subscriber_id == message.user_id]
    return alert_views.summary(message.id, reported, engine.env_label, message.data.ping)


def render_take_over(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        subscription = alerts.subscriptions.get(db, rendering.message.subject_pk)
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
        here = wanting(alerts.subscriptions_in(db, message.channel), Event.SUCCESS)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    audiences = read_audiences(engine, here, dags).values()
    return Additions(mentions=[one for each in audiences for one in each.wanting(Event.SUCCESS).mentions])


def dags_reported(engine: Engine, db: Connection, message: Outgoing) -> list[list[Dag]]:
    return [list(dags_of(engine, db, incident)) for incident in incidents.reported_by(db, message)]


def subscribers_waiting(engine: Engine, message: Outgoing, channel: str) -> set[str]:
    """The subscribers whom a message was meant to reach in this channel."""
    with engine.db.read() as db:
        reported = incidents.reported_by(db, message)
        if message.kind != ALERT_MESSAGE or not reported:
            return {incident.subscriber_id for incident in reported} - {NOBODY}
        here, dags = alerts.subscriptions_in(db, channel), dags_of(engine, db, reported[0])
    audiences = [lifecycle.followers(reported[0], one) for one in read_audiences(engine, here, dags).values()]
    listeners = (one for each in audiences for one in each.listeners if not one.is_muted)
    return {one.subscription.user_id for one in listeners} - {NOBODY}


def listed(engine: Engine, actor: Actor) -> list[Subscription]:
    """Those of the person's conversation, without any that names a DAG which they may not view."""
    channel, viewable = subscriptions.conversation_of(engine, actor), access.permitted(engine, actor)
    with engine.db.read() as db:
        here = alerts.subscriptions_in(db, channel)
    return [
        one
        for one in here
        if one.belongs_to(actor.person.id)
        or one.selector.kind != "dag"
        or viewable(lookup.known_or_bare(engine, one.target))
    ]


def _mutes(engine: Engine, actor: Actor) -> list[Mute]:
    channel, viewable = subscriptions.conversation_of(engine, actor), access.permitted(engine, actor)
    with engine.db.read() as db:
        here = active_mutes(alerts.mutes_in(db, channel), clock.now())
    return [one for one in here if one.subscription_pk or viewable(lookup.known_or_bare(engine, one.dag))]


def mutes_over(engine: Engine, actor: Actor, dag: Dag | None = None) -> list[Mute]:
    """The mutes of the person's conversation: all, or those that silence this DAG."""
    if not (mutes := _mutes(engine, actor)):
        return []
    covering = {one.id for one in listed(engine, actor) if dag is None or one.selector.matches(dag)}
    return [
        one
        for one in mutes
        if (one.subscription_pk in covering if one.subscription_pk else dag is None or one.dag == dag.ref)
    ]


def subscriptions_report(engine: Engine, actor: Actor, page: int) -> Block:
    mutes, channel = _mutes(engine, actor), subscriptions.conversation_of(engine, actor)
    rows = [(one, active_mute(mutes, clock.now(), subscription_pk=one.id)) for one in listed(engine, actor)]
    of_dags = [mute for mute in mutes if not mute.subscription_pk]
    return watch.subscription_list(rows, of_dags, engine.env_label, page, channel)


def every_subscription_report(engine: Engine, actor: Actor, page: int) -> Block:
    policy, now = engine.settings.policy, clock.now()
    if not policy.is_admin(actor.person, actor.channel):
        reason = (
            "Only admins see every subscription: those with the “operate” and “approve” rights for all DAGs. "
            f"{engine.settings.file.commands.watch} by itself lists the ones here."
        )
        raise access.refusal(engine, actor, "list all subscriptions", reason)
    with engine.db.read() as db:
        every = sorted(alerts.subscriptions.where(db), key=lambda one: one.channel)
        mutes = active_mutes(alerts.mutes.where(db), now)
    rows = [(one, active_mute(mutes, now, subscription_pk=one.id)) for one in every]
    of_dags, channel = (
        [one for one in mutes if not one.subscription_pk],
        subscriptions.conversation_of(engine, actor),
    )
    return watch.subscription_list(rows, of_dags, engine.env_label, page, channel, admin_id=actor.person.id)


def subscribed_report(engine: Engine, actor: Actor, subscribed: subscriptions.Subscribed) -> Message:
    subscription, selector = subscribed.subscription, subscribed.subscription.selector
    matching = list(filter(selector.matches, lookup.visible(engine, actor, selector.airflow)))
    is_known = all(
        env.catalog.is_loaded.is_set() for env in lookup.chosen_environments(engine, selector.airflow)
    )
    refs = {dag.ref for dag in matching}
    mutes = [
        one
        for one in _mutes(engine, actor)
        if (one.subscription_pk == subscription.id if one.subscription_pk else one.dag in refs)
    ]
    number, is_elsewhere = len(matching) if is_known else None, subscription.channel != actor.channel
    return watch.subscribed(subscription, engine.env_label, number, mutes, subscribed.is_new, is_elsewhere)


def unsubscribe(engine: Engine, actor: Actor, typed: Selector | None) -> Message:
    """With nothing typed it removes the only subscription, and asks before it removes several."""
    here = listed(engine, actor)
    gone = audience.named(here, typed) if typed else here
    # Where there are only fixed ones, the refusal says so.
    gone = [one for one in gone if not one.is_declared] or gone[:1]
    if typed is None and len(gone) != 1:
        return watch.remove_all(gone, engine.env_label)
    subscriptions.remove(engine, actor, *(one.id for one in gone))
    name = typed.text.lower() if typed and typed.kind == "dag" else ""
    dags = [dag for dag in lookup.visible(engine, actor) if dag.dag_id.lower() == name]
    covering = [one for one in here if one not in gone and any(map(one.selector.matches, dags))]
    return watch.removed(gone, covering, engine.env_label)


def storm_report(engine: Engine, actor: Actor, pk: int, page: int) -> Block:
    viewable, size = access.permitted(engine, actor), alert_views.PAGE_SIZE
    with engine.db.read() as db:
        if (storm := outbox.rows.get(db, pk)) is None:
            raise Refusal("That summary is too old for the bot to remember.")
        every = incidents.reported_by(db, storm)
        seen = {one.id for one in every if any(map(viewable, dags_of(engine, db, one)))}
    reported = [one for one in every if one.id in seen or is_theirs(engine, actor, one)]
    if not reported:
        access.require(engine, actor, Right.VIEW, None, "show storm")
    with engine.db.read() as db:
        rows: list[Block] = []
        for incident in reported[page * size : (page + 1) * size]:
            label = engine.env_label(incident.airflow)
            if incident.id not in seen:
                rows.append(alert_views.row_without_details(incident, label))
                continue
            run = runs.rows.get(db, incident.run_pk)
            display = shown(engine, db, run, Reader(actor)) if run else None
            if any(
                hides_details(engine, Reader(actor), *one)
                for one in subjects_of_incident(engine, db, incident)
            ):
                finding = incident.finding.model_copy(update={"error": "", "pause": None})
                incident = incident.model_copy(update={"finding": finding})
            rows.append(alert_views.row(incident, label, display))
    return alert_views.listing(pk, rows, page, len(reported), actor.channel)


def open_incidents(
    engine: Engine, actor: Actor, airflow: str = "", selector: Selector | None = None
) -> list[Incident]:
    """Their own first, then those that nobody has, each the newest first. None of others' DMs."""
    viewable, me = access.permitted(engine, actor), actor.person.id
    dag_id = selector.text if selector and selector.kind == "dag" else ""
    with engine.db.read() as db:
        found = [
            one
            for one in reversed(incidents.all_open(db, dag_id))
            if airflow in ("", one.airflow)
            if not is_direct(one.channel) or me in (one.subscriber_id, one.ownership.owner_id)
            if any(
                viewable(dag) and (not selector or selector.matches(dag)) for dag in dags_of(engine, db, one)
            )
        ]
    return sorted(found, key=lambda one: (one.ownership.owner_id != me, bool(one.ownership.owner_id)))


def missed_deadlines(db: Connection, airflow: str, user_id: str) -> dict[str, Late]:
    """A deadline that someone set in their DM makes a DAG late only for them."""
    unmet = incidents.unmet_deadlines(db, airflow)
    return conditions.missed_deadlines(
        one for one in unmet if not is_direct(one.channel) or one.subscriber_id == user_id
    )
