"""Pings those whom a subscription names, when nobody has taken an alert in time."""

from collections import defaultdict

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts import ownership
from bot.core.alerts.audience import Audience
from bot.core.model.incidents import Incident
from bot.core.model.messages import Kind, Outgoing
from bot.engine.alerts.audience import People, audiences, dags_of, people_of
from bot.engine.runtime.engine import Engine
from bot.slack.views.alerting import ownership as views
from bot.store import alerts, incidents, messages


def escalate_due(engine: Engine) -> None:
    with engine.db.read() as db:
        escalating = alerts.escalating_subscriptions(db)
    for channel in {one.channel for one in escalating}:
        people = people_of(engine, (one for one in escalating if one.channel == channel))
        # Decided twice, as most checks find nothing and so need not wait for the right to write.
        with engine.db.read() as db:
            is_due = bool(_due(engine, db, channel, people))
        if is_due:
            with engine.adding_work() as db:
                for thread_pk, changes in _due(engine, db, channel, people).items():
                    _tell(engine, db, messages.rows.one(db, thread_pk), changes)


def _due(engine: Engine, db: Connection, channel: str, people: People) -> dict[int, list[ownership.Change]]:
    """By thread."""
    here = [one for one in alerts.subscriptions_in(db, channel) if one.options.escalate_to]
    due = defaultdict(list)
    for incident in incidents.open_in(db, channel):
        message = None if incident.ownership.owner_id else messages.rows.get(db, incident.message_pk)
        if message is None or message.ts is None or _is_root_taken(db, message):
            continue
        audience = audiences(engine, db, here, dags_of(engine, db, incident), people).get(channel, Audience())
        shown_at = max(incident.opened_at, message.created_at)
        if change := ownership.escalate(incident, audience, shown_at, clock.now()):
            due[message.thread_pk].append(change)
    return due


def _is_root_taken(db: Connection, alert: Outgoing) -> bool:
    """Whoever is on the root of a thread is on what that holds up."""
    root = messages.rows.get(db, alert.parent_pk)
    told = incidents.told_by(db, root) if root and root.kind is Kind.ALERT else []
    return any(one.ownership.owner_id and not one.closed_at for one in told)


def _tell(engine: Engine, db: Connection, thread: Outgoing, changes: list[ownership.Change]) -> None:
    """A thread is one piece of news, however many alerts it holds."""
    pinged = {
        slack_id for one in incidents.open_in_thread(db, thread) for slack_id in one.ownership.escalated_to
    }
    untaken: list[Incident] = [incidents.save(db, change.incident) for change in changes]
    if ping := [slack_id for change in changes for slack_id in change.ping if slack_id not in pinged]:
        markup = views.escalated(untaken, engine.env_label(untaken[0].airflow), ping)
        # Under the alert that it names, whose DAG decides who may be sent a copy.
        named = messages.rows.one(db, untaken[0].message_pk)
        messages.add_note(db, named, f"escalated:{thread.id}:{clock.now().timestamp()}", markup)
