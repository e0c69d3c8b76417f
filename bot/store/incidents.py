"""Incidents, and the messages that tell of them."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, exists, func, select

from bot.core.model.dags import DagRef
from bot.core.model.incidents import Incident
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.subscriptions import Event
from bot.store import messages, tables
from bot.store.records import Condition, Records
from bot.store.staleness import Redraw

rows = Records(tables.incidents, Incident)
c = tables.incidents.c
_IS_OPEN = c.closed_at.is_(None)
_HAS_ALERT = exists().where(messages.c.id == c.message_pk, messages.c.kind == Kind.ALERT)


def save(db: Connection, incident: Incident) -> Incident:
    values = incident.model_dump(exclude={"id"})
    if not incident.id:
        return rows.add(db, **values)
    # So that the alert is redrawn whenever the run that it shows changes.
    its_alert = (messages.c.subject_pk == incident.id) & (messages.c.kind == Kind.ALERT)
    db.execute(tables.messages.update().where(its_alert).values(run_pk=incident.run_pk))
    rows.update(db, incident.id, Redraw.NOW, **values)
    return incident


def set_message(db: Connection, incident: Incident, message: Outgoing, old: Outgoing | None) -> None:
    """A summary that it leaves goes on listing it."""
    storm_pk = incident.storm_pk or (old.id if old and old.kind is Kind.STORM else None)
    rows.update(db, incident.id, message_pk=message.id, storm_pk=storm_pk)


def move_to_message(db: Connection, old_pk: int, new_pk: int) -> None:
    db.execute(tables.incidents.update().where(c.message_pk == old_pk).values(message_pk=new_pk))


def open_about(db: Connection, airflow: str, event: Event, subject: str | None = None) -> list[Incident]:
    about = [] if subject is None else [c.subject == subject]
    return rows.where(db, _IS_OPEN, c.airflow == airflow, c.event == event, *about)


def standing(db: Connection, airflow: str, event: Event, subject: str | None = None) -> list[Incident]:
    """The open ones, and those that were resolved while their trouble goes on."""
    resolved = rows.where(db, c.still_stands, c.airflow == airflow, c.event == event)
    found = [one for one in resolved if one.closed_at and subject in (None, one.subject)]
    return sorted([*open_about(db, airflow, event, subject), *found], key=lambda one: one.id)


def set_trouble_gone(db: Connection, pks: Collection[int]) -> None:
    db.execute(tables.incidents.update().where(c.id.in_(pks)).values(still_stands=False))


def all_open(db: Connection, dag_id: str = "") -> list[Incident]:
    """With a DAG's ID, those of that DAG and those that are about no single DAG."""
    return rows.where(db, _IS_OPEN, *([c.dag_id.in_((dag_id, ""))] if dag_id else []))


def without_runbook(db: Connection, airflow: str, limit: int) -> list[Incident]:
    """Not those of a storm that nobody has taken, as each costs a request."""
    is_shown = _HAS_ALERT | (c.ownership["owner_id"].as_string() != "")
    return rows.where(
        db, _IS_OPEN, c.runbook.is_(None), c.airflow == airflow, c.dag_id != "", is_shown, limit=limit
    )


def set_runbook(db: Connection, pk: int, url: str) -> None:
    if url:
        rows.update(db, pk, Redraw.ROUTINE, runbook=url)
    else:
        db.execute(tables.incidents.update().where(c.id == pk).values(runbook=url))


def open_in_thread(db: Connection, first: Outgoing) -> list[Incident]:
    """Those of the thread's first message, and of the alerts that have joined it."""
    joined = select(messages.c.id).where(messages.c.parent_pk == first.id)
    return rows.where(db, _IS_OPEN, (c.message_pk == first.id) | c.message_pk.in_(joined))


def open_in(db: Connection, channel: str) -> list[Incident]:
    return rows.where(db, _IS_OPEN, c.channel == channel)


def _failures_of(dag: DagRef) -> Condition:
    return (c.subject == dag.dag_id) & (c.airflow == dag.airflow) & (c.event == Event.FAILURE)


def take_for_review(db: Connection, dag: DagRef) -> list[Incident]:
    """The DAG's open failure incidents and each channel's newest, oldest first."""
    db.execute(tables.incidents.update().where(_failures_of(dag), c.needs_review).values(needs_review=False))
    newest = select(func.max(c.id)).where(_failures_of(dag)).group_by(c.channel)
    return rows.where(db, _failures_of(dag), _IS_OPEN | c.id.in_(newest))


def dags_to_review(db: Connection, airflow: str) -> list[str]:
    return list(db.scalars(select(c.dag_id).where(c.needs_review, c.airflow == airflow).distinct()))


def _told_by(message: Outgoing) -> Condition:
    pks = [message.id, *message.data.earlier]
    return c.message_pk.in_(pks) | c.storm_pk.in_(pks)


def told_by(db: Connection, message: Outgoing) -> list[Incident]:
    """A storm also lists the alerts that were sent before it was known to be one."""
    return rows.where(db, _told_by(message))


def count_open(db: Connection, message: Outgoing, but: Collection[int]) -> int:
    return rows.count(db, _told_by(message), _IS_OPEN, c.id.not_in(but))


def count_open_in_thread(db: Connection, message: Outgoing) -> int:
    """The incidents whose alerts have joined this one, as they have its root."""
    joined = select(messages.c.id).where(messages.c.parent_pk == message.id, messages.c.kind == Kind.ALERT)
    return rows.count(db, c.message_pk.in_(joined), _IS_OPEN)


def any_alert_shows(db: Connection, dag: DagRef, run_pk: int | None) -> bool:
    """Whether an open incident has an alert of its own about this run, or with none about the DAG."""
    about = (c.airflow == dag.airflow, c.dag_id == dag.dag_id, c.run_pk == run_pk)
    return rows.first(db, _IS_OPEN, *about, _HAS_ALERT) is not None


def recent_messages(db: Connection, channel: str, event: Event, since: datetime) -> list[Outgoing]:
    """The alerts and storms that tell of incidents opened in this channel lately."""
    here = select(c.message_pk).where(c.channel == channel, c.event == event)
    opened, still_open = (set(db.scalars(here.where(one))) for one in (c.opened_at >= since, _IS_OPEN))
    found = messages.rows.where(db, messages.c.id.in_(opened | still_open))
    posts = (one for one in found if not (one.parent_pk or one.awaits_root or one.is_gone))
    return [one for one in posts if one.id in opened or one.created_at >= since]
