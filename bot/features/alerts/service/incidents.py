"""Stores what was decided about an incident, and adds the messages that it calls for."""

from sqlalchemy import Connection

from bot.features.alerts.model import (
    ALERT_MESSAGE,
    NOBODY,
    PLACE_JOB,
    REPEAT_MESSAGE,
    STORM_MESSAGE,
    Incident,
    IncidentRun,
    Phase,
    RepeatData,
)
from bot.features.alerts.rules import lifecycle, ownership
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.rules.lifecycle import (
    LONGEST_WAIT,
    MAX_IN_THREAD,
    Decision,
    Effect,
    Placement,
    Surroundings,
    is_about,
)
from bot.features.alerts.service.audience import People, audiences, dags_of
from bot.features.alerts.store import incidents, subscriptions
from bot.features.alerts.views import alerts
from bot.features.upstream import store as upstream_store
from bot.features.upstream.model import Chain, Subject
from bot.features.upstream.service import may_name
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.settings.file import Event
from bot.runs import store as endings
from bot.runs.hooks import RunGroup
from bot.runs.service.reconcile import add_picture
from bot.runs.store import NOTICE_MESSAGE
from bot.slack.gateway import SlackUnavailable
from bot.slack.text import mentions

# An alert waits this long for its cause, and for the others of a storm.
HOLD_SECONDS = 0.7
PLACE_AGAIN_SECONDS = 0.3


def apply(engine: Engine, db: Connection, decision: Decision | None) -> None:
    if decision is None:
        return
    if decision.incident.ownership.owner_id:
        decision = ownership.with_owner(decision, _pinged_by_card(db, decision.incident), clock.now())
    incident, ping = incidents.save(db, decision.incident), decision.ping
    if incident.ending_pk and incident.message_pk:
        endings.diagnose_soon(db, incident.ending_pk)
        if incident.run_pk and lifecycle.has_lineage(incident):
            upstream_store.want(db, subject_of(db, incident), incident.run_pk)
    run, ending = runs.rows.get(db, incident.run_pk), endings.rows.get(db, incident.ending_pk)
    is_new = decision.transition is lifecycle.Transition.OPENED and not incident.message_pk
    if is_new and lifecycle.may_come_from_upstream(incident, run, ending):
        _await_root(db, incident, ping)
    elif decision.transition is not lifecycle.Transition.NONE:
        _carry_out(engine, db, decision, incident)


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


def announce(engine: Engine, db: Connection, incident: Incident, ping: tuple[str, ...]) -> None:
    """For a new incident that has waited for its root, and has no thread to join."""
    _carry_out(engine, db, Decision(incident, lifecycle.Transition.OPENED, ping), incident)


def subject_of(db: Connection, incident: Incident) -> Subject:
    run = runs.rows.get(db, incident.run_pk)
    return Subject(*incident.dag, run.run_id if run else "")


def _await_root(db: Connection, incident: Incident, ping: tuple[str, ...]) -> None:
    """`_place_alert` goes on from here."""
    alert = _add_root(db, f"{incident.id}:awaiting", ALERT_MESSAGE, incident, ping)
    incidents.hold_for_root(db, alert)
    incidents.set_message(db, incident, alert, None)
    upstream_store.want(db, subject_of(db, incident), incident.run_pk, is_urgent=True)
    if incident.ending_pk:
        endings.diagnose_soon(db, incident.ending_pk)


def _carry_out(engine: Engine, db: Connection, decision: Decision, incident: Incident) -> None:
    ping = decision.ping
    around, label = _surroundings(db, incident), engine.env_label(incident.airflow)
    key = f"{incident.id}:{clock.now().timestamp()}"
    match lifecycle.place(decision, around, clock.now()):
        case Placement(Effect.POST_ALERT):
            incidents.set_message(db, incident, _post_alert(db, key, incident, ping), around.own)
        case Placement(Effect.START_STORM, None, singles):
            storm = _add_root(db, key, STORM_MESSAGE, incident, ping)
            for single in singles:
                if incidents.absorb(db, storm.id, single):
                    incidents.move_to_message(db, single.id, storm.id)
            incidents.set_message(db, incident, storm, around.own)
        case Placement(Effect.JOIN_STORM, Outgoing() as storm):
            incidents.set_message(db, incident, storm, around.own)
            _ping_in(db, key, storm, incident, ping, label)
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
        case Placement(Effect.POST_STORM_OVER, Outgoing() as own):
            outbox.add_note(
                db, own, f"phase:{key}", _pinging(ping, alerts.over(incidents.reported_by(db, own)))
            )
        case Placement(Effect.EDIT) if ping and not around.own and incident.phase is not Phase.UNFOLLOWED:
            # Its owner took it from a list, as a card stood for its alert.
            say_of(db, incident, alerts.phase_note(incident, label), ping)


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
    own, since = message_of(db, incident), clock.now() - lifecycle.WINDOW
    return Surroundings(
        own,
        incidents.recent_messages(db, incident.channel, incident.event, since),
        incidents.replies_since(db, own.id, since) if own else (),
        incidents.count_open(db, own, but=[incident.id]) if own else 0,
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
    """An edit notifies nobody, so a message that has been posted gets a reply instead."""
    if ping and not (
        message.kind in (ALERT_MESSAGE, STORM_MESSAGE, NOTICE_MESSAGE)
        and incidents.add_ping(db, message.id, ping)
    ):
        outbox.add_note(db, message, f"ping:{key}", alerts.also_concerns(ping, incident, label))


def _place_alert(engine: Engine, job: Job) -> NotYet | None:
    """Posts an alert that waits for its upstream chain, by itself or in the thread of its root."""
    with engine.db.read() as db:
        alert = outbox.rows.get(db, job.pk)
        if alert is None or not alert.awaits_root:
            return None
        row = upstream_store.find(db, subject_of(db, incidents.rows.one(db, alert.subject_pk)))
    is_overdue = clock.now() - alert.created_at >= LONGEST_WAIT
    is_read = bool(row and row.read_at and row.read_at >= alert.created_at)
    if not (is_read or is_overdue):
        return NotYet(PLACE_AGAIN_SECONDS)
    chain, seen = row.lineage.chain if row and is_read else None, None
    if chain and chain.leads_upstream:
        try:
            seen = chain.seen_by(may_name(engine, alert.user_id or NOBODY, alert.channel, job.airflow))
        except SlackUnavailable:
            if not is_overdue:
                return NotYet(PLACE_AGAIN_SECONDS)
    with engine.adding_work() as db:
        return _place(engine, db, alert.id, seen, is_overdue)


PLACE_ALERT = JobKind(PLACE_JOB, _place_alert)


def _place(
    engine: Engine, db: Connection, alert_pk: int, chain: Chain | None, is_overdue: bool
) -> NotYet | None:
    alert = outbox.rows.get(db, alert_pk)
    if alert is None or not alert.awaits_root:
        return None
    incident, thread = incidents.rows.one(db, alert.subject_pk), None
    if chain and chain.root_key and chain.root is not chain.steps[0]:
        thread = _thread_of_root(db, incident, chain)
        if (thread and thread.awaits_root) or (not thread and endings.awaits_alerts(db, chain.root.run_pk)):
            # The root's own alert is about to be placed.
            if not is_overdue:
                return NotYet(PLACE_AGAIN_SECONDS)
            thread = None
        thread = thread or _thread_with_same_root(db, incident, chain)
    if thread and incidents.count_alerts_in(db, thread.thread_pk) < MAX_IN_THREAD:
        incidents.move_into_thread(db, alert, thread)
        return None
    incidents.withdraw(db, alert)
    announce(engine, db, incident, () if thread else alert.data.ping)
    return None


def _thread_of_root(db: Connection, incident: Incident, chain: Chain) -> Outgoing | None:
    root = chain.root
    for other in incidents.open_in(db, incident.channel):
        if other.id != incident.id and other.airflow == incident.airflow and is_about(other, root):
            cards = outbox.cards(db, root.run_pk) if root.run_pk else []
            here = (card for card in cards if card.channel == incident.channel and not card.is_gone)
            if thread := message_of(db, other) or next(here, None):
                return thread
    return None


def _thread_with_same_root(db: Connection, incident: Incident, chain: Chain) -> Outgoing | None:
    """If the channel does not watch the root, the first alert that the root caused starts the thread."""
    sharing: set[Subject] = {
        row.subject for row in upstream_store.with_root(db, incident.airflow, chain.root_key)
    }
    for other in incidents.open_in(db, incident.channel):
        message = message_of(db, other) if other.id != incident.id and other.dag_id else None
        if (
            message
            and message.kind == ALERT_MESSAGE
            and not message.awaits_root
            and subject_of(db, other) in sharing
        ):
            return message
    return None
