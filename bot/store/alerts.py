"""Subscriptions and mutes."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection

from bot.core import clock
from bot.core.digests import schedule
from bot.core.model.dags import Dag, DagRef
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Event, KnownRights, Mute, Subscription
from bot.store import staleness, tables
from bot.store.records import Condition, Records
from bot.store.staleness import Redraw

subscriptions = Records(tables.subscriptions, Subscription)
mutes = Records(tables.mutes, Mute)


def _is_to(airflow: str) -> Condition:
    return tables.subscriptions.c.airflow.in_((airflow, ""))


def subscriptions_to(db: Connection, airflow: str) -> list[Subscription]:
    return subscriptions.where(db, _is_to(airflow))


def subscriptions_wanting(db: Connection, airflow: str, event: Event) -> list[Subscription]:
    events = tables.subscriptions.c.options["events"].as_string()
    return subscriptions.where(db, _is_to(airflow), events.contains(f'"{event}"', autoescape=True))


def subscriptions_that_may_cover(
    db: Connection, airflow: str, dag_ids: Collection[str]
) -> list[Subscription]:
    """Most name one other DAG, and the database leaves those out."""
    kind, text = (tables.subscriptions.c.selector[place].as_string() for place in (0, 1))
    return subscriptions.where(db, _is_to(airflow), (kind != "dag") | text.in_(dag_ids))


def subscriptions_covering(db: Connection, dag: Dag) -> list[Subscription]:
    found = subscriptions_that_may_cover(db, dag.airflow, [dag.dag_id])
    return [one for one in found if one.selector.matches(dag)]


def escalating_subscriptions(db: Connection) -> list[Subscription]:
    return subscriptions.where(db, tables.subscriptions.c.options["escalate_to"].as_string() != "[]")


def is_watched(db: Connection, airflow: str) -> bool:
    return subscriptions.count(db, _is_to(airflow)) > 0


def subscriptions_in(db: Connection, channel: str) -> list[Subscription]:
    return subscriptions.where(db, tables.subscriptions.c.channel == channel)


def subscribe(
    db: Connection, channel: str, user_id: str, selector: Selector, options: AlertOptions
) -> Subscription:
    return subscriptions.add(
        db,
        airflow=selector.airflow,
        channel=channel,
        maker_id=user_id,
        user_id=user_id,
        selector=selector,
        options=options,
        since=clock.now(),
        digest_due_at=schedule.next_time(options, clock.now()),
    )


def change_subscription(
    db: Connection, pk: int, selector: Selector, options: AlertOptions, since: datetime
) -> None:
    old, now = subscriptions.one(db, pk).options, clock.now()
    # An edit of something else loses no digest that is due.
    if (digest_at := schedule.next_time(options, now)) != schedule.next_time(old, now):
        subscriptions.update(db, pk, digest_due_at=digest_at)
    subscriptions.update(db, pk, airflow=selector.airflow, selector=selector, options=options, since=since)


def set_rights(db: Connection, pk: int, user_id: str, rights: KnownRights) -> Subscription:
    subscriptions.update(db, pk, user_id=user_id, rights=rights)
    return subscriptions.one(db, pk)


def unsubscribe(db: Connection, pk: int) -> None:
    staleness.row_changed(db, tables.subscriptions, pk, Redraw.SOON)
    subscriptions.delete(db, [pk])
    db.execute(tables.mutes.delete().where(tables.mutes.c.subscription_pk == pk))


def mutes_in(db: Connection, *channels: str) -> list[Mute]:
    """Also those that have just run out."""
    return mutes.where(db, tables.mutes.c.channel.in_(channels))


def mutes_over_by(db: Connection, moment: datetime) -> list[Mute]:
    return mutes.where(db, tables.mutes.c.until <= moment)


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
    staleness.row_changed(db, tables.mutes, pk, Redraw.ROUTINE)
    mutes.delete(db, [pk])
