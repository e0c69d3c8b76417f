"""Subscriptions, mutes and incidents."""

from datetime import datetime

from sqlalchemy import Connection, select

from bot.core import clock
from bot.core.model.messages import Outgoing
from bot.core.model.subscriptions import Event, Incident, Mute, Subscription
from bot.store import messages, tables
from bot.store.records import Records

subscriptions = Records(tables.subscriptions, Subscription)
mutes = Records(tables.mutes, Mute)
incidents = Records(tables.incidents, Incident)
c = tables.incidents.c


def subscriptions_to(db: Connection, airflow: str) -> list[Subscription]:
    return subscriptions.where(db, tables.subscriptions.c.airflow.in_((airflow, "")))


def is_watched(db: Connection, airflow: str) -> bool:
    return subscriptions.count(db, tables.subscriptions.c.airflow.in_((airflow, ""))) > 0


def subscriptions_in(db: Connection, channel: str) -> list[Subscription]:
    return subscriptions.where(db, tables.subscriptions.c.channel == channel)


def mutes_in(db: Connection, channel: str) -> list[Mute]:
    return mutes.where(db, tables.mutes.c.channel == channel)


def active_mutes(db: Connection, channel: str) -> list[Mute]:
    return mutes.where(db, tables.mutes.c.channel == channel, tables.mutes.c.until > clock.now())


def mutes_over_by(db: Connection, moment: datetime) -> list[Mute]:
    return mutes.where(db, tables.mutes.c.until <= moment)


def open_incidents(db: Connection, airflow: str, event: Event, subject: str | None = None) -> list[Incident]:
    about = [] if subject is None else [c.subject == subject]
    return incidents.where(db, c.closed_at.is_(None), c.airflow == airflow, c.event == event, *about)


def open_in(db: Connection, channel: str) -> list[Incident]:
    return incidents.where(db, c.closed_at.is_(None), c.channel == channel)


def told_by(db: Connection, message: Outgoing) -> list[Incident]:
    """A storm also lists the alerts that were sent before it was known to be one."""
    return incidents.where(db, c.message_pk.in_([message.id, *message.data.earlier]))


def count_open_in_message(db: Connection, message_pk: int) -> int:
    return incidents.count(db, c.message_pk == message_pk, c.closed_at.is_(None))


def recent_messages(db: Connection, channel: str, event: Event, since: datetime) -> list[Outgoing]:
    """The alerts and storms that tell of incidents opened in this channel lately."""
    lately = (c.opened_at >= since) | (c.closed_at.is_(None) & (messages.c.created_at >= since))
    query = select(messages.c.id).join(tables.incidents, c.message_pk == messages.c.id).distinct()
    pks = db.scalars(query.where(lately, c.channel == channel, c.event == event, ~messages.c.is_gone))
    return messages.rows.where(db, messages.c.id.in_(list(pks)))


def move_to_message(db: Connection, old_pk: int, new_pk: int) -> None:
    db.execute(tables.incidents.update().where(c.message_pk == old_pk).values(message_pk=new_pk))
