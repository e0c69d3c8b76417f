"""Stores what was decided about an incident, and adds the messages that it calls for."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts import life, ownership, roots, storms
from bot.core.alerts.audience import Audience
from bot.core.alerts.life import Decision
from bot.core.alerts.storms import Placement, Step, Surroundings
from bot.core.model.chains import Subject
from bot.core.model.incidents import Incident, IncidentRun, Phase
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.subscriptions import Event
from bot.core.model.tracking import TrackedRun
from bot.engine.alerts.audience import People, audiences, dags_of
from bot.engine.runs.endings import add_picture
from bot.engine.runtime.engine import Engine
from bot.slack.views.alerting import alerts as views
from bot.slack.views.alerting import storms as storm_views
from bot.slack.views.text import mentions
from bot.store import alerts, endings, incidents, lineages, messages, ranges, runs

# An alert waits this long for its cause, and for the others of a storm.
HOLD_SECONDS = 0.7


def apply(engine: Engine, db: Connection, decision: Decision | None) -> None:
    if decision is None:
        return
    if decision.incident.ownership.owner_id:
        decision = ownership.with_owner(decision, _told_by_card(db, decision.incident), clock.now())
    incident, ping = incidents.save(db, decision.incident), decision.ping
    if incident.ending_pk and incident.message_pk:
        endings.diagnose_soon(db, incident.ending_pk)
        if incident.run_pk and roots.has_lineage(incident):
            lineages.want(db, subject_of(db, incident), incident.run_pk)
    run, ending = runs.rows.get(db, incident.run_pk), endings.rows.get(db, incident.ending_pk)
    is_new = decision.news is life.News.OPENED and not incident.message_pk
    if is_new and roots.may_come_from_upstream(incident, run, ending):
        _await_root(db, incident, ping)
    elif decision.news is not life.News.NONE:
        _carry_out(engine, db, decision, incident)


def _told_by_card(db: Connection, incident: Incident) -> set[str]:
    """Those whom the notice of its run pings, such as whoever pressed Retry."""
    cards = messages.cards(db, incident.run_pk) if incident.run_pk else []
    return {one for card in cards for one in (card.user_id, *card.data.followers) if one}


def say_of(db: Connection, incident: Incident, markup: str, ping: tuple[str, ...]) -> None:
    """In its thread, or in that of the card which stands for its alert, or else in its channel."""
    cards = messages.cards(db, incident.run_pk) if incident.run_pk else []
    here = (card for card in cards if card.channel == incident.channel and not card.is_gone)
    key, markup = f"said:{incident.id}:{clock.now().timestamp()}", _pinging(ping, markup)
    if thread := message_of(db, incident) or next(here, None):
        messages.add_note(db, thread, key, markup)
    else:
        place, data = (incident.airflow, incident.channel), MessageData(markup=markup)
        messages.add(
            db, key, Kind.NOTE, *place, user_id=incident.subscriber_id, run_pk=incident.run_pk, data=data
        )


def _pinging(ping: tuple[str, ...], markup: str) -> str:
    return f"{mentions(ping)} {markup}".strip()


def announce(engine: Engine, db: Connection, incident: Incident, ping: tuple[str, ...]) -> None:
    """For a new incident that has waited for its root, and has no thread to join."""
    _carry_out(engine, db, Decision(incident, life.News.OPENED, ping), incident)


def subject_of(db: Connection, incident: Incident) -> Subject:
    run = runs.rows.get(db, incident.run_pk)
    return Subject(*incident.dag, run.run_id if run else "")


def _await_root(db: Connection, incident: Incident, ping: tuple[str, ...]) -> None:
    """`roots.place_waiting` goes on from here."""
    alert = _add_root(db, f"{incident.id}:awaiting", Kind.ALERT, incident, ping)
    messages.hold_for_root(db, alert)
    incidents.set_message(db, incident, alert, None)
    lineages.want(db, subject_of(db, incident), incident.run_pk, is_urgent=True)
    if incident.ending_pk:
        endings.diagnose_soon(db, incident.ending_pk)


def _carry_out(engine: Engine, db: Connection, decision: Decision, incident: Incident) -> None:
    ping = decision.ping
    around, label = _surroundings(db, incident), engine.env_label(incident.airflow)
    key = f"{incident.id}:{clock.now().timestamp()}"
    match storms.place(decision, around, clock.now()):
        case Placement(Step.POST_ALERT):
            incidents.set_message(db, incident, _post_alert(db, key, incident, ping), around.own)
        case Placement(Step.START_STORM, None, singles):
            storm = _add_root(db, key, Kind.STORM, incident, ping)
            for single in singles:
                if messages.absorb(db, storm.id, single):
                    incidents.move_to_message(db, single.id, storm.id)
            incidents.set_message(db, incident, storm, around.own)
        case Placement(Step.JOIN_STORM, Outgoing() as storm):
            incidents.set_message(db, incident, storm, around.own)
            _ping_in(db, key, storm, incident, ping, label)
        case Placement(Step.PING_IN_THREAD, Outgoing() as own):
            _ping_in(db, key, own, incident, ping, label)
        case Placement(Step.PING_ON_CARD) if decision.on_card:
            told = _told_on_card(db, incident, decision.on_card)
            # A range mentions the channel's people once, however many of its days fail.
            _ping_in(
                db, f"{told.key}:{ping}" if told.kind is Kind.RANGE else key, told, incident, ping, label
            )
        case Placement(Step.POST_REPEAT, Outgoing() as own):
            data = MessageData(count=incident.count, ping=ping)
            messages.reply(
                db,
                f"repeat:{key}",
                Kind.REPEAT,
                own,
                run_pk=incident.run_pk,
                subject_pk=incident.ending_pk,
                data=data,
                delay=HOLD_SECONDS,
            )
        case Placement(Step.UPDATE_REPEAT, Outgoing() as repeat):
            messages.update_repeat(db, repeat, incident.run_pk, incident.ending_pk, incident.count)
        case Placement(Step.POST_PHASE, Outgoing() as own):
            messages.add_note(db, own, f"phase:{key}", _pinging(ping, views.phase_note(incident, label)))
        case Placement(Step.POST_STORM_OVER, Outgoing() as own):
            messages.add_note(
                db, own, f"phase:{key}", _pinging(ping, storm_views.over(incidents.told_by(db, own)))
            )
        case Placement(Step.EDIT) if ping and not around.own and incident.phase is not Phase.UNFOLLOWED:
            # Its owner took it from a list, as a card stood for its alert.
            say_of(db, incident, views.phase_note(incident, label), ping)


def follow_up(engine: Engine, db: Connection, channel: str, people: People) -> None:
    """After a change to the channel's subscriptions, their rights or its mutes."""
    here = alerts.subscriptions_in(db, channel)
    for incident in incidents.open_in(db, channel):
        if dags := dags_of(engine, db, incident):
            audience = audiences(engine, db, here, dags, people).get(channel, Audience())
            apply(engine, db, life.follow(incident, audience, clock.now()))


def message_of(db: Connection, incident: Incident) -> Outgoing | None:
    """None too when someone has deleted it."""
    message = messages.rows.get(db, incident.message_pk)
    return None if message is None or message.is_gone else message


def _surroundings(db: Connection, incident: Incident) -> Surroundings:
    own, since = message_of(db, incident), clock.now() - storms.WINDOW
    return Surroundings(
        own,
        incidents.recent_messages(db, incident.channel, incident.event, since),
        messages.replies_since(db, own.id, since) if own else (),
        incidents.count_open(db, own, but=[incident.id]) if own else 0,
    )


def _add_root(db: Connection, key: str, kind: Kind, incident: Incident, ping: tuple[str, ...]) -> Outgoing:
    is_own = kind is Kind.ALERT
    return messages.add(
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
    alert = _add_root(db, key, Kind.ALERT, incident, ping)
    if roots.has_lineage(incident):
        lineages.want(db, subject_of(db, incident), incident.run_pk)
    if ending := endings.rows.get(db, incident.ending_pk):
        endings.diagnose_soon(db, ending.id)
        if incident.event is Event.FAILURE:
            add_picture(db, alert, ending)
    return alert


def _told_on_card(db: Connection, incident: Incident, run: IncidentRun) -> Outgoing:
    card = next(one for one in cards_of(db, runs.rows.one(db, run.run_pk)) if one.channel == incident.channel)
    return messages.notice_of(db, card, run.ending_pk) or card


def cards_of(db: Connection, run: TrackedRun) -> list[Outgoing]:
    """Its own, and that of a range which it is part of."""
    range_ = ranges.holding(db, run)
    of_range = messages.range_card(db, range_.id) if range_ else None
    return (messages.cards(db, run.id) if run.followed else []) + ([of_range] if of_range else [])


def _ping_in(
    db: Connection, key: str, message: Outgoing, incident: Incident, ping: tuple[str, ...], label: str
) -> None:
    """An edit notifies nobody, so a message that has been posted gets a reply instead."""
    if ping and not (message.kind not in (Kind.CARD, Kind.RANGE) and messages.add_ping(db, message.id, ping)):
        messages.add_note(db, message, f"ping:{key}", views.also_concerns(ping, incident, label))
