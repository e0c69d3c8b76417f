"""An incident's life in a channel: one thread, or a line of a storm's summary."""

from typing import Any

from sqlalchemy import Connection

from bot.core import clock
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.subscriptions import MOMENTARY, Event, Incident
from bot.engine.alerts.audience import Audience
from bot.engine.dags.lookup import known_or_bare
from bot.engine.runs.endings import add_picture
from bot.engine.runtime.engine import Engine
from bot.slack.views import alerts as views
from bot.slack.views import notes
from bot.store import alerts, endings, messages
from bot.store.staleness import Redraw

# An alert waits this long for its cause, and for the others of a storm.
HOLD_SECONDS = 0.7
STORM_SIZE = 5
STORM_WINDOW_SECONDS = 60
# A storm that goes on gets a new summary, as an edit notifies nobody.
LONGEST_STORM_SECONDS = 300


def open_incident(
    engine: Engine, db: Connection, audience: Audience, airflow: str, event: Event, **values: Any
) -> None:
    if audience.is_muted and event in MOMENTARY:
        return
    incident = alerts.incidents.add(
        db,
        airflow=airflow,
        channel=audience.channel,
        event=event,
        subscriber_id=audience.subscriber_id,
        mentions=audience.mentions,
        opened_at=clock.now(),
        closed_at=clock.now() if event in MOMENTARY else None,
        **values,
    )
    if not audience.is_muted:
        announce(engine, db, incident)


def announce(engine: Engine, db: Connection, incident: Incident) -> Outgoing:
    recent = alerts.recent_messages(db, incident.channel, incident.event, clock.after(-STORM_WINDOW_SECONDS))
    storms = [one for one in recent if one.kind is Kind.STORM and not is_past_storm(one)]
    singles = [one for one in recent if one.kind is Kind.ALERT]
    if storms:
        message = _join_storm(engine, db, storms[-1], incident)
    elif len(singles) + 1 >= STORM_SIZE:
        message = _add_root(db, Kind.STORM, incident)
        earlier = []
        for single in singles:
            if messages.withdraw_unsent(db, single.id):
                alerts.move_to_message(db, single.id, message.id)
            else:
                earlier.append(single.id)
        messages.rows.update(db, message.id, data=MessageData(earlier=tuple(earlier)))
    else:
        message = _add_root(db, Kind.ALERT, incident, run_pk=incident.run_pk, subject_pk=incident.id)
        if ending := endings.rows.get(db, incident.ending_pk):
            endings.diagnose_soon(db, ending.id)
            if incident.event is Event.FAILURE:
                add_picture(db, message, ending)
    alerts.incidents.update(db, incident.id, message_pk=message.id)
    return message


def _add_root(db: Connection, kind: Kind, incident: Incident, **values: Any) -> Outgoing:
    key = f"{kind}:{incident.id}:{incident.message_pk or 0}:{incident.opened_at.timestamp()}"
    return messages.add(
        db,
        key,
        kind,
        incident.airflow,
        incident.channel,
        user_id=incident.subscriber_id,
        delay=HOLD_SECONDS,
        **values,
    )


def _join_storm(engine: Engine, db: Connection, storm: Outgoing, incident: Incident) -> Outgoing:
    if incident.mentions and (storm.ts or storm.sending_since):
        pinged = {slack_id for other in alerts.told_by(db, storm) for slack_id in other.mentions}
        if new := [slack_id for slack_id in incident.mentions if slack_id not in pinged]:
            subject = views.subject(incident, engine.env_label(incident.airflow))
            messages.add_note(db, storm, f"joined:{incident.id}", notes.also_concerns(new, subject))
    return storm


def dags_of(engine: Engine, db: Connection, incident: Incident) -> list[Dag]:
    """Whoever may view one of these may know of it."""
    if (env := engine.environments.get(incident.airflow)) is None:
        return []
    if incident.event is Event.IMPORT_ERROR:
        return env.catalog.in_file(db, incident.subject)
    return [known_or_bare(engine, incident.dag)] if incident.dag_id else env.catalog.snapshot()


def is_past_storm(message: Outgoing) -> bool:
    """What its DAGs do from then on is news of its own."""
    return message.kind is Kind.STORM and clock.since(message.created_at) >= LONGEST_STORM_SECONDS


def message_of(db: Connection, incident: Incident) -> Outgoing | None:
    """None too when someone has deleted it."""
    message = messages.rows.get(db, incident.message_pk)
    return None if message is None or message.is_gone else message


def close_incident(db: Connection, incident: Incident, markup: str | None) -> None:
    """With no `markup` its message changes, but nothing more is said."""
    alerts.incidents.update(db, incident.id, Redraw.NOW, closed_at=clock.now())
    if (message := messages.rows.get(db, incident.message_pk)) is None:
        return
    is_storm = message.kind is Kind.STORM
    if not markup:
        return
    if not is_storm:
        messages.add_note(db, message, f"over:{incident.id}", markup)
    elif not alerts.count_open_in_message(db, message.id):
        told = alerts.told_by(db, message)
        # While a backlog is worked through, the summary itself is still to come.
        if message.ts and all(other.closed_at for other in told):
            messages.add_note(db, message, f"over:{incident.id}", notes.storm_over(len(told)))
    elif is_past_storm(message):
        # When they all recover together, a few are named and the summary counts the rest.
        named = messages.count_replies_since(db, message.id, clock.after(-STORM_WINDOW_SECONDS))
        if named < STORM_SIZE:
            messages.add_note(db, message, f"over:{incident.id}", markup)
