"""Subscriptions and mutes."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import JSON, Column, Connection, Integer

from bot.features.alerts.model import TAKE_OVER_MESSAGE, KnownRights, Mute, Subscription
from bot.kernel import clock
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Condition, Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import Moment, Words, new_table, required
from bot.kernel.model.dags import Dag, DagRef, Selector
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.settings.subscriptions import AlertOptions, Event

SUBSCRIPTIONS = new_table(
    "subscriptions",
    required("channel", Words),
    required("user_id", Words),
    required("maker_id", Words),
    Column("rights", JSON),
    required("selector", JSON),
    required("options", JSON),
    required("since", Moment),
    Column("digest_due_at", Moment),
    Column("digest_sent_at", Moment),
)

MUTES = new_table(
    "mutes",
    required("channel", Words),
    required("dag_id", Words, ""),
    Column("subscription_pk", Integer),
    required("user_id", Words),
    required("until", Moment),
)

subscriptions = Records(SUBSCRIPTIONS, Subscription)
mutes = Records(MUTES, Mute)


def subscription_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == TAKE_OVER_MESSAGE), redraw)


def _is_to(airflow: str) -> Condition:
    return SUBSCRIPTIONS.c.airflow.in_((airflow, ""))


def subscriptions_to(db: Connection, airflow: str) -> list[Subscription]:
    return subscriptions.where(db, _is_to(airflow))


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


def queue_alerts(db: Connection, run: TrackedRun, ending: Ending) -> None:
    if is_watched(db, run.airflow):
        db.execute(tables.endings.update().where(tables.endings.c.id == ending.id).values(needs_alerts=True))


def watching_tasks(db: Connection, airflow: str) -> list[Selector]:
    return [one.selector for one in subscriptions_wanting(db, airflow, Event.TASK_FAILURE)]


def subscriptions_in(db: Connection, channel: str) -> list[Subscription]:
    return subscriptions.where(db, SUBSCRIPTIONS.c.channel == channel)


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


def mutes_over_by(db: Connection, moment: datetime) -> list[Mute]:
    return mutes.where(db, MUTES.c.until <= moment)


def add_mute(
    db: Connection, channel: str, dag: DagRef, subscription_pk: int | None, user_id: str, until: datetime
) -> None:
    target = {"airflow": dag.airflow, "dag_id": "" if subscription_pk else dag.dag_id}
    mutes.add(
        db,
        Redraw.ROUTINE,
        channel=channel,
        subscription_pk=subscription_pk,
        user_id=user_id,
        until=until,
        **target,
    )


def remove_mute(db: Connection, pk: int) -> None:
    staleness.row_changed(db, MUTES, pk, Redraw.ROUTINE)
    mutes.delete(db, [pk])


RETENTION = (Retention(SUBSCRIPTIONS, None), Retention(MUTES, None))
