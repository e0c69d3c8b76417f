"""Pauses from Slack, and their holds on DAGs."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Connection, Integer, exists, or_, select

from bot.features.maintenance import rules
from bot.features.maintenance.rules import (
    HOLDING_STATES,
    MAINTENANCE_MESSAGE,
    OPEN_STATES,
    Hold,
    HoldState,
    Maintenance,
)
from bot.kernel import clock
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef, Pause, PauseChange
from bot.kernel.policy import Person

MAINTENANCES = new_table(
    "maintenances",
    required("key", SafeText),
    required("selector", SafeText),
    required("user_id", SafeText),
    required("user_name", SafeText),
    required("channel", SafeText),
    required("reason", SafeText),
    Column("until", UtcDateTime),
    required("timer_user_id", SafeText),
    Column("resuming_since", UtcDateTime),
    required("resumed_by", SafeText, ""),
    required("resumer_id", SafeText, ""),
    Column("log_read_at", UtcDateTime),
    required("is_unchecked", Boolean, False),
    required("is_delayed", Boolean, False),
    required("created_at", UtcDateTime),
    Column("finished_at", UtcDateTime),
)

HOLDS = new_table(
    "holds",
    required("maintenance_pk", Integer, index=True),
    required("dag_id", SafeText),
    required("state", SafeText),
    Column("paused_at", UtcDateTime),
    Column("logged_at", UtcDateTime),
    Column("catch_up", JSON),
    required("detail", SafeText, ""),
    Column("ended_at", UtcDateTime, index=True),
)

rows = Records(MAINTENANCES, Maintenance)
holds = Records(HOLDS, Hold)
c, h = MAINTENANCES.c, HOLDS.c
JOB = "maintenance"


def maintenance_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == MAINTENANCE_MESSAGE), redraw)


def add(
    db: Connection,
    key: str,
    airflow: str,
    selector: str,
    dag_ids: Iterable[str],
    person: Person,
    channel: str | None,
    reason: str,
    until: datetime | None,
) -> Maintenance:
    added = rows.add(
        db,
        key=key,
        airflow=airflow,
        selector=selector,
        user_id=person.id,
        user_name=person.name,
        channel=channel or "",
        reason=reason,
        until=until,
        timer_user_id=person.id,
        created_at=clock.now(),
    )
    jobs.add(db, JOB, airflow, added.id)
    wanted = {"airflow": airflow, "maintenance_pk": added.id, "state": HoldState.WANTED}
    db.execute(HOLDS.insert(), [wanted | {"dag_id": dag_id} for dag_id in dag_ids])
    return added


def with_key(db: Connection, key: str) -> Maintenance | None:
    return rows.first(db, c.key == key)


def holds_of(db: Connection, pk: int, *states: HoldState) -> list[Hold]:
    return holds.where(db, h.maintenance_pk == pk, *([h.state.in_(states)] if states else []))


def holds_in(db: Connection, airflow: str, *dag_ids: str) -> list[Hold]:
    """Those that have paused their DAG, or may have."""
    of_dags = [h.dag_id.in_(dag_ids)] if dag_ids else []
    return holds.where(db, h.ended_at.is_(None), h.airflow == airflow, h.state != HoldState.WANTED, *of_dags)


def holds_on(db: Connection, dag: DagRef) -> list[Hold]:
    return holds_in(db, dag.airflow, dag.dag_id)


def holding(db: Connection, dag: DagRef) -> list[Maintenance]:
    return [rows.one(db, hold.maintenance_pk) for hold in holds_on(db, dag) if hold.state in HOLDING_STATES]


def pauses_of(db: Connection, dag: DagRef, last: PauseChange | None) -> list[Pause]:
    in_force = [hold for hold in holds_on(db, dag) if not (last and rules.change_in_log(hold, [last]))]
    return [rows.one(db, hold.maintenance_pk).pause for hold in in_force]


def held_since(db: Connection, airflow: str, since: datetime) -> set[str]:
    """The DAGs that are held, or that the bot has resumed since then."""
    lately = or_(h.ended_at.is_(None), (h.ended_at > since) & (h.state == HoldState.RESUMED))
    return set(db.scalars(select(h.dag_id).where(lately, h.airflow == airflow)))


def move(db: Connection, hold: Hold, state: HoldState, **values: Any) -> Hold | None:
    """None, and nothing is changed, if the hold has moved on since it was read."""
    values |= {"state": state, "ended_at": None if state in OPEN_STATES else clock.now()}
    if not db.execute(HOLDS.update().where(h.id == hold.id, h.state == hold.state).values(values)).rowcount:
        return None
    staleness.row_changed(db, MAINTENANCES, hold.maintenance_pk, Redraw.ROUTINE_SOON)
    return hold.model_copy(update=values)


def release(db: Connection, dag: DagRef, detail: str, but: Hold | None = None) -> None:
    """The DAG was unpaused, so whatever pause it has next is none of these."""
    for hold in holds_on(db, dag):
        if not (but and but.id == hold.id):
            move(db, hold, HoldState.CHANGED, detail=detail)
            jobs.add(db, JOB, dag.airflow, hold.maintenance_pk)


def release_for(db: Connection, dag: DagRef, user_name: str) -> None:
    release(db, dag, rules.unpaused_by(user_name))


def set_until(db: Connection, pk: int, until: datetime | None, user_id: str) -> None:
    rows.update(db, pk, Redraw.NOW, until=until, timer_user_id=user_id)
    jobs.add(db, JOB, rows.one(db, pk).airflow, pk)


def start_resuming(db: Connection, pk: int, by: Person | None) -> None:
    who = {"resumed_by": by.name, "resumer_id": by.id} if by else {}
    rows.update(db, pk, Redraw.SOON, resuming_since=clock.now(), **who)
    jobs.add(db, JOB, rows.one(db, pk).airflow, pk)


def set_log_read(db: Connection, pk: int, at: datetime) -> None:
    db.execute(MAINTENANCES.update().where(c.id == pk).values(log_read_at=at))


def set_unchecked(db: Connection, pk: int) -> None:
    rows.update(db, pk, is_unchecked=True)


def set_delayed(db: Connection, pk: int, is_delayed: bool) -> None:
    rows.update(db, pk, Redraw.NOW, is_delayed=is_delayed)


def show_now(db: Connection, pk: int) -> None:
    staleness.row_changed(db, MAINTENANCES, pk, Redraw.NOW)


def finish(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.NOW, finished_at=clock.now(), is_delayed=False)


RETENTION = (
    Retention(
        MAINTENANCES,
        lambda _now, old: MAINTENANCES.c.finished_at < old,
        keeps={
            tables.messages: exists().where(
                MAINTENANCES.c.id == messages.subject_pk, messages.kind == MAINTENANCE_MESSAGE
            )
        },
    ),
    Retention(HOLDS, lambda _now, _old: ~exists().where(MAINTENANCES.c.id == HOLDS.c.maintenance_pk)),
)
