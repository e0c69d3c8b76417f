"""Subscriptions and mutes."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import JSON, Column, Connection, Integer, Table, bindparam, select

from bot.features.alerts.model import (
    ANNOUNCE_JOB,
    DAG_JOB,
    MUTE_JOB,
    NOBODY,
    REVIEW_JOB,
    RIGHTS_JOB,
    RUN_JOB,
    START_JOB,
    TAKE_OVER_MESSAGE,
    TIMED_EVENTS,
    KnownRights,
    Mute,
    Subscription,
)
from bot.kernel import clock
from bot.kernel.database import environments, runs, staleness, tables
from bot.kernel.database.records import Condition, Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import Dag, DagRef, Selector
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.settings.file import AlertOptions, Event

SUBSCRIPTIONS = new_table(
    "subscriptions",
    required("channel", SafeText),
    required("user_id", SafeText),
    required("maker_id", SafeText),
    Column("rights", JSON),
    required("selector", JSON),
    required("options", JSON),
    required("since", UtcDateTime),
    Column("digest_due_at", UtcDateTime),
    Column("digest_sent_at", UtcDateTime),
)

MUTES = new_table(
    "mutes",
    required("channel", SafeText),
    required("dag_id", SafeText, ""),
    Column("subscription_pk", Integer),
    required("user_id", SafeText),
    required("until", UtcDateTime),
)

subscriptions = Records(SUBSCRIPTIONS, Subscription)
mutes = Records(MUTES, Mute)


def subscription_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == TAKE_OVER_MESSAGE), redraw)
    jobs.add(db, START_JOB, "", pk)
    if (user_id := subscriptions.one(db, pk).user_id) != NOBODY:
        jobs.add_if_absent(db, RIGHTS_JOB, "", user_id)


def _is_to(airflow: str) -> Condition:
    return SUBSCRIPTIONS.c.airflow.in_((airflow, ""))


def subscriptions_wanting(db: Connection, airflow: str, event: Event) -> list[Subscription]:
    events = SUBSCRIPTIONS.c.options["events"].as_string()
    return subscriptions.where(db, _is_to(airflow), events.contains(f'"{event}"', autoescape=True))


def subscriptions_that_may_cover(
    db: Connection, airflow: str, dag_ids: Collection[str]
) -> list[Subscription]:
    """Most name one other DAG, and the database leaves those out."""
    kind, text = (SUBSCRIPTIONS.c.selector[place].as_string() for place in (0, 1))
    return subscriptions.where(db, _is_to(airflow), (kind != "dag") | text.in_(dag_ids))


def subscriptions_covering(db: Connection, dag: Dag) -> list[Subscription]:
    found = subscriptions_that_may_cover(db, dag.airflow, [dag.dag_id])
    return [one for one in found if one.selector.matches(dag)]


def is_watched(db: Connection, airflow: str) -> bool:
    return subscriptions.count(db, _is_to(airflow)) > 0


# This runs for each change of a run's state, and building a statement costs more than running it.
_KIND, _TEXT = (SUBSCRIPTIONS.c.selector[place].as_string() for place in (0, 1))
_MAY_COVER = select(SUBSCRIPTIONS.c.selector, SUBSCRIPTIONS.c.options["events"]).where(
    (SUBSCRIPTIONS.c.airflow == bindparam("airflow")) | (SUBSCRIPTIONS.c.airflow == ""),
    (_KIND != "dag") | (bindparam("dag_id") == _TEXT),
)


def _events_watched(db: Connection, ref: DagRef) -> set[str]:
    """A DAG that is not stored yet may have any tag or owner."""
    found = db.execute(_MAY_COVER, ref._asdict()).all()
    dag = environments.load_dag(db, *ref) if found else None
    covering = (events for selector, events in found if dag is None or Selector(*selector).matches(dag))
    return {event for events in covering for event in events}


def queue_review(db: Connection, run: TrackedRun, ending: Ending) -> None:
    if _events_watched(db, run.dag):
        db.execute(tables.endings.update().where(tables.endings.c.id == ending.id).values(needs_alerts=True))
        jobs.add(db, REVIEW_JOB, *run.dag)


def queue_checks(db: Connection, run: TrackedRun) -> None:
    events = _events_watched(db, run.dag)
    if Event.SLOW in events:
        jobs.add(db, RUN_JOB, run.airflow, run.id)
    if events.intersection(TIMED_EVENTS):
        jobs.add(db, DAG_JOB, *run.dag)


def _dag_of_run_in(db: Connection, table: Table, pk: int, *only: Condition) -> DagRef | None:
    query = select(runs.c.airflow, runs.c.dag_id).join(table, table.c.run_pk == runs.c.id)
    found = db.execute(query.where(table.c.id == pk, *only)).first()
    return DagRef(*found) if found else None


def ending_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    """Its tasks may show that a success was a failure, and then the deadline is not met after all."""
    dag = _dag_of_run_in(db, tables.endings, pk, tables.endings.c.state != State.SUCCESS)
    if dag and _events_watched(db, dag).intersection(TIMED_EVENTS):
        jobs.add(db, DAG_JOB, *dag)
    # A review may be waiting for its cause.
    if dag and jobs.is_pending(db, REVIEW_JOB, *dag):
        jobs.add(db, REVIEW_JOB, *dag)


def task_failure_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    if dag := _dag_of_run_in(db, tables.task_failures, pk, tables.task_failures.c.needs_alerts):
        jobs.add(db, REVIEW_JOB, *dag)


def dag_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    dags = tables.dags.c
    row = db.execute(select(dags.airflow, dags.dag_id, dags.unannounced_since).where(dags.id == pk)).one()
    ref = DagRef(row.airflow, row.dag_id)
    if row.unannounced_since:
        jobs.add(db, ANNOUNCE_JOB, *ref)
    # An edit of its tags can take a DAG out of a subscription, and its check then ends its incidents.
    if _events_watched(db, ref).intersection(TIMED_EVENTS) or jobs.is_pending(db, DAG_JOB, *ref):
        jobs.add(db, DAG_JOB, *ref)


def watching_tasks(db: Connection, airflow: str) -> list[Selector]:
    return [one.selector for one in subscriptions_wanting(db, airflow, Event.TASK_FAILURE)]


def subscriptions_in(db: Connection, channel: str) -> list[Subscription]:
    return subscriptions.where(db, SUBSCRIPTIONS.c.channel == channel)


def subscriptions_of(db: Connection, user_id: str) -> list[Subscription]:
    return subscriptions.where(db, SUBSCRIPTIONS.c.user_id == user_id)


def subscribe(
    db: Connection, channel: str, user_id: str, selector: Selector, options: AlertOptions
) -> Subscription:
    return subscriptions.add(
        db,
        Redraw.ROUTINE,
        airflow=selector.airflow,
        channel=channel,
        maker_id=user_id,
        user_id=user_id,
        selector=selector,
        options=options,
        since=clock.now(),
        digest_due_at=options.next_digest(clock.now()),
    )


def change_subscription(
    db: Connection, pk: int, selector: Selector, options: AlertOptions, since: datetime
) -> None:
    old, now = subscriptions.one(db, pk).options, clock.now()
    # An edit of something else loses no digest that is due.
    if (digest_at := options.next_digest(now)) != old.next_digest(now):
        subscriptions.update(db, pk, digest_due_at=digest_at)
    subscriptions.update(db, pk, airflow=selector.airflow, selector=selector, options=options, since=since)


def set_rights(db: Connection, pk: int, user_id: str, rights: KnownRights) -> Subscription:
    subscriptions.update(db, pk, user_id=user_id, rights=rights)
    return subscriptions.one(db, pk)


def unsubscribe(db: Connection, pk: int) -> None:
    staleness.row_changed(db, SUBSCRIPTIONS, pk, Redraw.SOON)
    subscriptions.delete(db, [pk])
    db.execute(MUTES.delete().where(MUTES.c.subscription_pk == pk))


def mutes_in(db: Connection, *channels: str) -> list[Mute]:
    """Also those that have just run out."""
    return mutes.where(db, MUTES.c.channel.in_(channels))


def add_mute(
    db: Connection, channel: str, dag: DagRef, subscription_pk: int | None, user_id: str, until: datetime
) -> None:
    target = {"airflow": dag.airflow, "dag_id": "" if subscription_pk else dag.dag_id}
    mute = mutes.add(
        db,
        Redraw.ROUTINE,
        channel=channel,
        subscription_pk=subscription_pk,
        user_id=user_id,
        until=until,
        **target,
    )
    jobs.add(db, MUTE_JOB, "", mute.id, until)


def remove_mute(db: Connection, pk: int) -> None:
    staleness.row_changed(db, MUTES, pk, Redraw.ROUTINE)
    mutes.delete(db, [pk])
    jobs.remove(db, MUTE_JOB, "", pk)


RETENTION = (Retention(SUBSCRIPTIONS, None), Retention(MUTES, None))
