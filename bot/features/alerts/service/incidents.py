"""Stores what was decided about an incident, and adds the messages that it calls for."""

from sqlalchemy import Connection

from bot.features.alerts.model import (
    ALERT_MESSAGE,
    COMPARE_JOB,
    OVERFLOW_MESSAGE,
    REPEAT_MESSAGE,
    Incident,
    IncidentRun,
    Phase,
    RepeatData,
)
from bot.features.alerts.rules import lifecycle, ownership
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.rules.lifecycle import Decision, Effect, Placement, Surroundings, Transition
from bot.features.alerts.service.audience import People, audiences, dags_of
from bot.features.alerts.store import incidents, subscriptions
from bot.features.alerts.views import alerts, groups
from bot.features.upstream import store as upstream_store
from bot.features.upstream.model import Subject
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.jobs import store as jobs
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.settings.file import Event
from bot.runs import store as endings
from bot.runs.hooks import RunGroup
from bot.runs.service.reconcile import add_picture
from bot.runs.store import NOTICE_MESSAGE
from bot.slack.text import mentions

# An alert waits this long for its cause, which is usually enough to post it whole.
HOLD_SECONDS = 0.7


def apply(engine: Engine, db: Connection, decision: Decision | None) -> None:
    if decision is None:
        return
    own = message_of(db, decision.incident)
    is_shared = bool(own and _is_shared(db, own, decision.incident))
    # A message about many incidents changes often, and must not use up the edits that endings need.
    incident = incidents.save(db, decision.incident, Redraw.ROUTINE_SOON if is_shared else Redraw.NOW)
    if incident.event is Event.FAILURE and incident.ending_pk and not incident.closed_at:
        endings.diagnose_soon(db, incident.ending_pk)
        if decision.transition in (Transition.OPENED, Transition.FAILED_AGAIN):
            jobs.add(db, COMPARE_JOB, incident.airflow, incident.run_pk or 0)
    if incident.ending_pk and own and lifecycle.has_lineage(incident):
        upstream_store.want(db, subject_of(db, incident), incident.run_pk)
    run, ending = runs.rows.get(db, incident.run_pk), endings.rows.get(db, incident.ending_pk)
    is_new = decision.transition is Transition.OPENED and not incident.message_pk
    if is_new and lifecycle.may_come_from_upstream(incident, run, ending):
        _await_root(db, incident, decision.ping)
    elif decision.transition is not Transition.NONE:
        carry_out(engine, db, decision._replace(incident=incident))


def _is_shared(db: Connection, message: Outgoing, incident: Incident) -> bool:
    return message.kind == OVERFLOW_MESSAGE or incidents.count_others(db, message, incident.id)[0] > 0


def _pinged_by_card(db: Connection, incident: Incident) -> set[str]:
    """Those whom the notice of its run pings, such as whoever pressed Retry."""
    cards = outbox.cards(db, incident.run_pk) if incident.run_pk else []
    return {one for card in cards for one in (card.user_id, *card.data.followers) if one}


def say_of(db: Connection, incident: Incident, markup: str, ping: tuple[str, ...]) -> None:
    """Posts in the incident's thread, or under the run's card if it has no alert, or else in its channel."""
    cards = outbox.cards(db, incident.run_pk) if incident.run_pk else []
    here = (card for card in cards if card.channel == incident.channel and not card.is_gone)
    key, markup = f"said:{incident.id}:{clock.now().timestamp()}", _pinging(ping, markup)
    if thread := message_of(db, incident) or next(here, None):
        outbox.add_note(db, thread, key, markup)
    else:
        place, data = (incident.airflow, incident.channel), MessageData(markup=markup)
        outbox.add(
            db, key, NOTE_MESSAGE, *place, user_id=incident.subscriber_id, run_pk=incident.run_pk, data=data
        )


def _pinging(ping: tuple[str, ...], markup: str) -> str:
    return f"{mentions(ping)} {markup}".strip()


def subject_of(db: Connection, incident: Incident) -> Subject:
    run = runs.rows.get(db, incident.run_pk)
    return Subject(*incident.dag, run.run_id if run else "")


def _await_root(db: Connection, incident: Incident, ping: tuple[str, ...]) -> None:
    """`PLACE_JOB` goes on from here."""
    alert = _add_root(db, f"{incident.id}:awaiting", ALERT_MESSAGE, incident, ping)
    incidents.hold_for_root(db, alert)
    incidents.set_message(db, incident.id, alert)
    upstream_store.want(db, subject_of(db, incident), incident.run_pk, is_urgent=True)


def carry_out(engine: Engine, db: Connection, decision: Decision) -> None:
    """For an incident that is stored."""
    around, label = _surroundings(db, decision.incident), engine.env_label(decision.incident.airflow)
    if decision.ping:
        decision = decision._replace(
            ping=_without(decision.ping, incidents.pinged_by_group(db, decision.incident))
        )
    if decision.incident.ownership.owner_id and not around.is_shared:
        decision = ownership.with_owner(decision, _pinged_by_card(db, decision.incident), clock.now())
        incidents.save(db, decision.incident)
    incident, ping, key = decision.incident, decision.ping, _new_key(decision.incident)
    if decision.transition is Transition.FAILED_ON_CARD and around.group_alert and not around.own:
        incidents.set_message(db, incident.id, around.group_alert)
    match lifecycle.place(decision, around, clock.now()):
        case Placement(Effect.POST_ALERT):
            alert = _post_alert(db, key, incident, ping)
            _gather(db, incident, alert, label)
            incidents.set_message(db, incident.id, alert)
        case Placement(Effect.POST_OVERFLOW):
            incidents.set_message(db, incident.id, _add_root(db, key, OVERFLOW_MESSAGE, incident, ping))
        case Placement(Effect.JOIN, Outgoing() as message):
            incidents.set_message(db, incident.id, message)
            if message.kind == ALERT_MESSAGE and lifecycle.has_lineage(incident):
                upstream_store.want(db, subject_of(db, incident), incident.run_pk)
            _ping_in(db, key, message, incident, ping, label)
        case Placement(Effect.PING_IN_THREAD, Outgoing() as own):
            _ping_in(db, key, own, incident, ping, label)
        case Placement(Effect.PING_ON_CARD) if decision.on_card:
            message = _notice_or_card(engine, db, incident, decision.on_card)
            is_group = any(message.kind == group.message_kind for group in engine.extensions(RunGroup))
            # A range mentions the channel's people once, however many of its days fail.
            _ping_in(
                db,
                f"{message.key}:{ping}" if is_group else key,
                message,
                incident,
                ping,
                label,
            )
        case Placement(Effect.POST_REPEAT, Outgoing() as own):
            data = RepeatData(count=incident.count, ping=ping)
            outbox.reply(
                db,
                f"repeat:{key}",
                REPEAT_MESSAGE,
                own,
                run_pk=incident.run_pk,
                subject_pk=incident.ending_pk,
                data=data,
                delay=HOLD_SECONDS,
            )
        case Placement(Effect.UPDATE_REPEAT, Outgoing() as repeat):
            incidents.update_repeat(db, repeat, incident.run_pk, incident.ending_pk, incident.count)
        case Placement(Effect.POST_PHASE, Outgoing() as own):
            outbox.add_note(db, own, f"phase:{key}", _pinging(ping, alerts.phase_note(incident, label)))
        case Placement(Effect.POST_ALL_OVER, Outgoing() as own):
            reported = incidents.reported_by(db, own)
            owners = tuple(filter(None, map(ownership.owner_to_ping, reported)))
            outbox.add_note(db, own, f"phase:{key}", _pinging(owners, groups.all_over(reported)))
            incidents.redraw_message(db, own.id, Redraw.NOW)
        case Placement(Effect.EDIT) if ping and not around.own and incident.phase is not Phase.UNFOLLOWED:
            # Its owner took it from a list, as a card stood for its alert.
            say_of(db, incident, alerts.phase_note(incident, label), ping)


def _new_key(incident: Incident) -> str:
    return f"{incident.id}:{incident.group_key}:{clock.now().timestamp()}"


def _without(ping: tuple[str, ...], pinged: set[str]) -> tuple[str, ...]:
    return tuple(one for one in ping if one not in pinged)


def merge(engine: Engine, db: Connection, old_key: str, key: str) -> None:
    """Two groups have turned out to be one. In each channel, the oldest of their alerts takes both."""
    channels = {one.channel: one for one in incidents.open_in_group(db, old_key)}
    incidents.set_group(db, old_key, key)
    for old in channels.values():
        incident = incidents.rows.one(db, old.id)
        around = _surroundings(db, incident)
        alert, is_listed = around.group_alert, around.own and around.own.kind == OVERFLOW_MESSAGE
        if alert is None and is_listed and around.other_dags and lifecycle.has_room(around):
            alert = _post_alert(db, _new_key(incident), incident, ())
        if alert:
            _gather(db, incident, alert, engine.env_label(incident.airflow))


def _gather(db: Connection, incident: Incident, alert: Outgoing, label: str) -> None:
    """A message that is left with nothing is withdrawn. If it has been posted, it says where to look."""
    former = [one for one in incidents.messages_of_group(db, incident) if one.id != alert.id]
    pinged = incidents.pinged_by_message(db, alert)
    incidents.gather(db, incident, alert, [one.id for one in former if one.kind == ALERT_MESSAGE])
    for message in former:
        if incidents.count_others(db, message)[0] or not incidents.withdraw(db, message, alert):
            incidents.redraw_message(db, message.id, Redraw.ROUTINE_SOON)
        elif ping := _without(message.data.ping, pinged):
            _send_ping(db, message.key, alert, incident, ping, label)


def follow_up(engine: Engine, db: Connection, channel: str, people: People) -> None:
    """After a change to the channel's subscriptions, their rights or its mutes."""
    here = subscriptions.subscriptions_in(db, channel)
    for incident in incidents.open_in(db, channel):
        if dags := dags_of(engine, db, incident):
            audience = audiences(engine, db, here, dags, people).get(channel, Audience())
            apply(engine, db, lifecycle.follow(incident, audience, clock.now()))


def message_of(db: Connection, incident: Incident) -> Outgoing | None:
    """None too when someone has deleted it."""
    message = outbox.rows.get(db, incident.message_pk)
    return None if message is None or message.is_gone else message


def _surroundings(db: Connection, incident: Incident) -> Surroundings:
    own, now = message_of(db, incident), clock.now()
    of_group = (one for one in incidents.messages_of_group(db, incident) if one.kind == ALERT_MESSAGE)
    posts, since = (
        incidents.posts_since(db, incident, now - lifecycle.LONGEST_OVERFLOW),
        now - lifecycle.WINDOW,
    )
    return Surroundings(
        own=own,
        is_shared=bool(own and _is_shared(db, own, incident)),
        others_open=incidents.count_others(db, own, incident.id)[1] if own else 0,
        replies=incidents.replies_since(db, own.id, since) if own else (),
        group_alert=next(of_group, None),
        other_dags=incidents.count_other_dags(db, incident),
        recent_alerts=sum(one.kind == ALERT_MESSAGE and one.created_at >= since for one in posts),
        overflow=next((one for one in reversed(posts) if one.kind == OVERFLOW_MESSAGE), None),
    )


def _add_root(db: Connection, key: str, kind: str, incident: Incident, ping: tuple[str, ...]) -> Outgoing:
    is_own = kind == ALERT_MESSAGE
    return outbox.add(
        db,
        f"{kind}:{key}",
        kind,
        incident.airflow,
        incident.channel,
        user_id=incident.subscriber_id,
        run_pk=incident.run_pk if is_own else None,
        subject_pk=incident.id if is_own else None,
        data=MessageData(ping=ping),
        delay=HOLD_SECONDS,
    )


def _post_alert(db: Connection, key: str, incident: Incident, ping: tuple[str, ...]) -> Outgoing:
    alert = _add_root(db, key, ALERT_MESSAGE, incident, ping)
    if lifecycle.has_lineage(incident):
        upstream_store.want(db, subject_of(db, incident), incident.run_pk)
    if ending := endings.rows.get(db, incident.ending_pk):
        endings.diagnose_soon(db, ending.id)
        if incident.event is Event.FAILURE:
            add_picture(db, alert, ending)
    return alert


def _notice_or_card(engine: Engine, db: Connection, incident: Incident, run: IncidentRun) -> Outgoing:
    card = next(
        one for one in cards_of(engine, db, runs.rows.one(db, run.run_pk)) if one.channel == incident.channel
    )
    return endings.notice_of(db, card, run.ending_pk) or card


def cards_of(engine: Engine, db: Connection, run: TrackedRun) -> list[Outgoing]:
    """The run's own cards, and the card of a range that it is part of."""
    of_groups = filter(None, (group.card_of(db, run) for group in engine.extensions(RunGroup)))
    return [*(outbox.cards(db, run.id) if run.followed else []), *of_groups]


def _ping_in(
    db: Connection, key: str, message: Outgoing, incident: Incident, ping: tuple[str, ...], label: str
) -> None:
    if ping := ping and _without(ping, incidents.pinged_by_message(db, message, but=incident.id)):
        _send_ping(db, key, message, incident, ping, label)


def _send_ping(
    db: Connection, key: str, message: Outgoing, incident: Incident, ping: tuple[str, ...], label: str
) -> None:
    """An edit notifies nobody, so a message that has been posted gets a reply instead."""
    can_ping = message.kind in (ALERT_MESSAGE, OVERFLOW_MESSAGE, NOTICE_MESSAGE)
    if not (can_ping and incidents.add_ping(db, message.id, ping)):
        outbox.add_note(db, message, f"ping:{key}", alerts.also_concerns(ping, incident, label))
