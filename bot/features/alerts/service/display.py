"""Renders alerts and lists of subscriptions from what is stored."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import Connection

from bot.features.alerts.model import (
    ALERT_MESSAGE,
    NOBODY,
    AlertData,
    Incident,
    IncidentRun,
    Mute,
    RepeatData,
    Subscription,
)
from bot.features.alerts.rules import audience, conditions, lifecycle
from bot.features.alerts.rules.audience import active_mute, active_mutes, wanting
from bot.features.alerts.rules.lifecycle import MAX_TRACED, TRACED
from bot.features.alerts.service import subscriptions
from bot.features.alerts.service.audience import dags_of, is_theirs, read_audiences
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.alerts.views import alerts as alert_views
from bot.features.alerts.views import groups, watch, words
from bot.features.alerts.views.alerts import AlertDisplay, Extras
from bot.features.alerts.views.groups import GroupDisplay
from bot.features.causes.rules.matching import is_specific
from bot.features.causes.rules.task_failures import cause_of_run
from bot.features.upstream.service import may_name, shown_in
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
from bot.slack.blocks import Block
from bot.slack.gateway import SlackRefused
from bot.slack.messages import Message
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


def _reported(rendering: Rendering) -> list[Incident]:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        reported = incidents.reported_by(db, message)
    if message.diverted_from and len(reported) > 1:
        # In a DM it is no longer the channel's, whose subscribers may each view other DAGs.
        may_view = may_name(engine, message.user_id or NOBODY, message.diverted_from, message.airflow)
        return [one for one in reported if one.subscriber_id == message.user_id or may_view(one.dag_id)]
    return reported


def render_alert(rendering: Rendering) -> Message:
    engine, message, is_hidden = rendering.engine, rendering.message, rendering.is_hidden
    if not (reported := _reported(rendering)):
        return _render_moved(engine, message)
    extras = _extras(engine, message, reported, is_hidden)
    if len(reported) > 1:
        group = _group_display(engine, rendering.addressed, rendering.reader, reported, is_hidden)
        return groups.alert(message.id, group, message.data.ping, extras)
    display = _alert_display(engine, rendering.addressed, rendering.reader, reported[0], is_hidden)
    return alert_views.alert(message.id, display._replace(extras=extras), message.data.ping)


def _alert_display(
    engine: Engine, message: Outgoing, reader: Reader, incident: Incident, is_hidden: bool
) -> AlertDisplay:
    with engine.db.read() as db:
        run = runs.rows.get(db, incident.run_pk)
        ending = endings.rows.get(db, incident.ending_pk)
        display = shown(engine, db, run, reader, ending) if run else None
        mute = active_mute(alerts.mutes_in(db, incident.channel), clock.now(), incident.dag)
    lineage = shown_in(engine, message, run or incident.dag, reader) if incident.event in TRACED else None
    return AlertDisplay(incident, engine.env_label(incident.airflow), display, mute, is_hidden, lineage)


def _render_moved(engine: Engine, message: Outgoing) -> Message:
    with engine.db.read() as db:
        incident = incidents.rows.get(db, message.subject_pk)
        heir = outbox.rows.get(db, incident.message_pk) if incident else None
    url = ""
    with suppress(SlackRefused):
        url = engine.slack.permalink(heir.channel, heir.ts) if heir and heir.ts else ""
    return groups.moved(incident, engine.env_label(message.airflow), url)


def _extras(engine: Engine, message: Outgoing, reported: Sequence[Incident], is_hidden: bool) -> Extras:
    first, data = reported[0], AlertData.of(message)
    with engine.db.read() as db:
        elsewhere = incidents.owned_in_group(db, first.group_key)
        precedent = None if is_hidden else first.finding.precedent
        earlier = incidents.rows.get(db, precedent.incident_pk) if precedent else None
    on_it = words.on_it_elsewhere(reported, elsewhere)
    return Extras(on_it, words.precedent(first, earlier), data.retry_progress, data.is_retrying)


def _group_display(
    engine: Engine, message: Outgoing, reader: Reader, reported: Sequence[Incident], is_hidden: bool
) -> GroupDisplay:
    """The group's own cause may be from a DAG that this channel does not watch, so it is never shown."""
    traced, dag_ids = reported[:MAX_TRACED], {one.dag_id for one in reported}
    with engine.db.read() as db:
        stored = {run.id: run for run in runs.by_ids(db, [one.run_pk for one in traced if one.run_pk])}
        ended = {one.id: endings.rows.get(db, one.ending_pk) for one in traced}
    causes = [cause_of_run(run, ended[one.id]) for one in traced if (run := stored.get(one.run_pk or 0))]
    about = (stored.get(one.run_pk or 0) or one.dag for one in traced if not one.closed_at)
    lineages = [found for one in about if (found := shown_in(engine, message, one, reader))]
    waiting = next((one for one in lineages if one.chain and one.chain.root.dag_id not in dag_ids), None)
    causes += [waiting.chain.steps[-1].cause] if waiting and waiting.chain else []
    cause = next((one for one in causes if one and is_specific(one)), "")
    # A root's cause is worth showing even where it is too general to group by.
    if not cause and (chain := next((one.chain for one in lineages if one.chain), None)):
        cause = chain.steps[-1].cause
    failed = {one.dag_id for one in reported if one.event is Event.FAILURE}
    held_up = dict.fromkeys(name for one in lineages for name in one.lineage.held_up if name not in failed)
    return GroupDisplay(
        reported,
        engine.env_label(message.airflow),
        "" if is_hidden else cause,
        waiting,
        list(held_up),
        len(reported) > MAX_TRACED or any(one.lineage.holds_up_more for one in lineages),
        is_hidden,
    )


def render_repeat(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        return alert_views.repeat(
            run_shown_in(rendering, db, message.subject_pk), RepeatData.of(message).count, message.data.ping
        )


def render_overflow(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    if not (reported := _reported(rendering)):
        return _render_moved(engine, message)
    return groups.overflow(message.id, reported, engine.env_label, message.data.ping)


def render_take_over(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        subscription = alerts.subscriptions.get(db, rendering.message.subject_pk)
    label = rendering.engine.env_label(subscription.selector.airflow) if subscription else ""
    return watch.needs_owner(subscription, label)


def subjects_of_alert(engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    reported = incidents.reported_by(db, message)
    return [subject for one in reported for subject in subjects_of_incident(engine, db, one)]


def mentions_on_success(rendering: Rendering, display: RunDisplay) -> Additions:
    """A channel that watches for successes gets no second message, so the run's notice pings its people."""
    engine, message, run = rendering.engine, rendering.message, display.run
    if message.kind != NOTICE_MESSAGE or not (display.ending and display.ending.state is State.SUCCESS):
        return Additions()
    with engine.db.read() as db:
        here = wanting(alerts.subscriptions_in(db, message.channel), Event.SUCCESS)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    audiences = [one.of_run(run.is_scheduled) for one in read_audiences(engine, here, dags).values()]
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


def details_report(engine: Engine, actor: Actor, message_pk: int, page: int) -> Block:
    """Each run of an alert, or each incident of an overflow list."""
    viewable, size, reader = access.permitted(engine, actor), groups.PAGE_SIZE, Reader(actor)
    with engine.db.read() as db:
        if (message := outbox.rows.get(db, message_pk)) is None:
            raise Refusal("That alert is too old for the bot to remember.")
        every = incidents.reported_by(db, message)
        seen = {one.id: one for one in every if any(map(viewable, dags_of(engine, db, one)))}
    reported = [one for one in every if one.id in seen or is_theirs(engine, actor, one)]
    if not reported:
        access.require(engine, actor, Right.VIEW, None, "show alerts")
    is_group, top = message.kind == ALERT_MESSAGE, []
    if is_group and seen and not page:
        as_theirs = message.model_copy(update={"user_id": actor.person.id})
        top = _top_of_details(engine, as_theirs, reader, list(seen.values()))
    entries: list[tuple[Incident, IncidentRun | None]] = []
    for one in reported:
        its_runs = [(one, run) for run in one.runs if is_group and one.id in seen]
        # The top of the page says all about an alert that has one incident.
        is_shown_above = top and len(seen) == 1 and one.id in seen
        entries += its_runs or ([] if is_shown_above else [(one, None)])
    with engine.db.read() as db:
        rows = [
            _details_row(engine, db, reader, one, run, has_others=len(every) > 1 or len(one.runs) > 1)
            if one.id in seen
            else alert_views.row_without_details(one, engine.env_label(one.airflow))
            for one, run in entries[page * size : (page + 1) * size]
        ]
    return groups.listing(message_pk, top, rows, page, len(entries), actor.channel)


def _top_of_details(
    engine: Engine, message: Outgoing, reader: Reader, own: Sequence[Incident]
) -> list[Block]:
    with engine.db.read() as db:
        subjects = [subject for one in own for subject in subjects_of_incident(engine, db, one)]
    is_hidden = any(hides_details(engine, reader, subject.dag) for subject in subjects)
    extras = _extras(engine, message, own, is_hidden)
    if len(own) == 1:
        return alert_views.details(
            _alert_display(engine, message, reader, own[0], is_hidden)._replace(extras=extras)
        )
    return groups.introduction(_group_display(engine, message, reader, own, is_hidden), extras)


def _details_row(
    engine: Engine,
    db: Connection,
    reader: Reader,
    incident: Incident,
    of_run: IncidentRun | None,
    has_others: bool,
) -> Block:
    run = runs.rows.get(db, of_run.run_pk if of_run else incident.run_pk)
    display = shown(engine, db, run, reader) if run else None
    if of_run and display:
        return groups.run_row(incident, of_run, display, has_others)
    if any(hides_details(engine, reader, *one) for one in subjects_of_incident(engine, db, incident)):
        finding = incident.finding.model_copy(update={"error": "", "pause": None})
        incident = incident.model_copy(update={"finding": finding})
    return alert_views.row(incident, engine.env_label(incident.airflow), display)


def open_incidents(
    engine: Engine, actor: Actor, airflow: str = "", selector: Selector | None = None
) -> list[list[Incident]]:
    """By group and channel, without others' DMs. Their own first, then untaken ones, newest first."""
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
    by_alert: dict[tuple[str, str], list[Incident]] = {}
    for one in sorted(found, key=lambda one: (one.ownership.owner_id != me, bool(one.ownership.owner_id))):
        by_alert.setdefault((one.group_key, one.channel), []).append(one)
    return list(by_alert.values())


def missed_deadlines(db: Connection, airflow: str, user_id: str) -> dict[str, Late]:
    """A deadline that someone set in their DM makes a DAG late only for them."""
    unmet = incidents.unmet_deadlines(db, airflow)
    return conditions.missed_deadlines(
        one for one in unmet if not is_direct(one.channel) or one.subscriber_id == user_id
    )
