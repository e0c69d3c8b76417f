"""For each Airflow: who watches it, how far its feed is read, and its list of DAGs."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, or_, select

from bot.kernel import clock
from bot.kernel.database import staleness
from bot.kernel.database.tables import dags, environments
from bot.kernel.jobs import leases
from bot.kernel.model.dags import Dag, Frozen

_DAG = TypeAdapter(Dag)
FRESH_SECONDS = 60


class EnvironmentState(Frozen):
    major: int | None
    # In Airflow's time; every other moment is in the bot's.
    cursor: datetime | None
    ended_read_at: datetime | None
    active_read_at: datetime | None
    dags_read_at: datetime | None
    dags_read_seconds: float
    down_since: datetime | None

    @property
    def read_at(self) -> datetime | None:
        """How old the stored runs may be."""
        if not (self.dags_read_at and self.ended_read_at and self.active_read_at):
            return None
        return min(self.ended_read_at, self.active_read_at)

    @property
    def has_current_endings(self) -> bool:
        return bool(self.ended_read_at and clock.since(self.ended_read_at) <= FRESH_SECONDS)

    @property
    def is_current(self) -> bool:
        """Whether the stored runs may be shown without a remark on their age."""
        return bool(self.read_at and not self.down_since and clock.since(self.read_at) <= FRESH_SECONDS)


def register(db: Connection, airflows: Iterable[str]) -> None:
    for airflow in set(airflows) - set(db.scalars(select(environments.c.airflow))):
        db.execute(environments.insert(), {"airflow": airflow})


def state(db: Connection, airflow: str) -> EnvironmentState:
    return EnvironmentState.model_validate(
        db.execute(select(environments).where(environments.c.airflow == airflow)).one()._asdict()
    )


def _update(db: Connection, airflow: str, **values: Any) -> None:
    db.execute(environments.update().where(environments.c.airflow == airflow).values(values))


def set_major_version(db: Connection, airflow: str, major: int) -> None:
    _update(db, airflow, major=major)


def set_cursor(db: Connection, airflow: str, cursor: datetime) -> None:
    _update(db, airflow, cursor=cursor)


def set_ended_runs_read(db: Connection, airflow: str, cursor: datetime, asked_at: datetime) -> None:
    """Also ends an outage."""
    if state(db, airflow).down_since:
        staleness.outage_changed(db, airflow)
    _update(db, airflow, cursor=cursor, ended_read_at=asked_at, down_since=None)


def set_down(db: Connection, airflow: str, since: datetime, tell_cards: bool) -> None:
    _update(db, airflow, down_since=since)
    if tell_cards:
        staleness.outage_changed(db, airflow)


def set_active_runs_read(db: Connection, airflow: str, asked_at: datetime) -> None:
    _update(db, airflow, active_read_at=asked_at)


def set_dags_read(db: Connection, airflow: str, read_at: datetime, seconds: float) -> None:
    _update(db, airflow, dags_read_at=read_at, dags_read_seconds=seconds)


def lead(db: Connection, airflow: str) -> bool:
    """Become or stay the one process that watches this Airflow."""
    available = or_(environments.c.leased_by == leases.PROCESS, leases.is_free(environments))
    lease = {"leased_by": leases.PROCESS, "lease_until": clock.after(leases.LEASE_SECONDS)}
    return (
        db.execute(
            environments.update().where(environments.c.airflow == airflow, available).values(lease)
        ).rowcount
        == 1
    )


def resign(db: Connection) -> None:
    db.execute(
        environments.update()
        .where(environments.c.leased_by == leases.PROCESS)
        .values(leased_by=None, lease_until=None)
    )


def load_dags(db: Connection, airflow: str, gone: bool = False) -> list[Dag]:
    presence = dags.c.gone_at.is_not(None) if gone else dags.c.gone_at.is_(None)
    found = db.scalars(select(dags.c.dag).where(dags.c.airflow == airflow, presence))
    return [_DAG.validate_python(fields) for fields in found]


def load_dag(db: Connection, airflow: str, dag_id: str) -> Dag | None:
    """Also one that has gone."""
    fields = db.scalar(select(dags.c.dag).where(dags.c.airflow == airflow, dags.c.dag_id == dag_id))
    return None if fields is None else _DAG.validate_python(fields)


def load_titles(db: Connection, airflow: str, dag_id: str) -> dict[str, str]:
    return db.scalar(select(dags.c.titles).where(dags.c.airflow == airflow, dags.c.dag_id == dag_id)) or {}


def save_titles(db: Connection, airflow: str, dag_id: str, titles: dict[str, str]) -> None:
    db.execute(dags.update().where(dags.c.airflow == airflow, dags.c.dag_id == dag_id).values(titles=titles))


class StoredDag(Frozen):
    dag: Dag
    gone_at: datetime | None
    # When it first appeared, until subscribers have been told of it.
    unannounced_since: datetime | None


def stored_dag(db: Connection, airflow: str, dag_id: str) -> StoredDag | None:
    row = db.execute(select(dags).where(dags.c.airflow == airflow, dags.c.dag_id == dag_id)).first()
    return StoredDag.model_validate(row._asdict()) if row else None


def _note_changed(db: Connection, airflow: str, dag_ids: Collection[str]) -> None:
    for pk in db.scalars(
        select(dags.c.id).where(dags.c.airflow == airflow, dags.c.dag_id.in_(dag_ids))
    ).all():
        staleness.row_changed(db, dags, pk, staleness.Redraw.ROUTINE)


def save_dags(db: Connection, airflow: str, changed: Collection[Dag]) -> None:
    named = dags.c.dag_id.in_([dag.dag_id for dag in changed])
    known = set(db.scalars(select(dags.c.dag_id).where(dags.c.airflow == airflow, named)))
    # The first list ever read is no news, and after a long gap a DAG may have come at any time in it.
    read_at = state(db, airflow).dags_read_at
    news_since = read_at and min(clock.now(), read_at + timedelta(minutes=1))
    added = [
        {"airflow": airflow, "dag_id": dag.dag_id, "dag": dag._asdict(), "unannounced_since": news_since}
        for dag in changed
        if dag.dag_id not in known
    ]
    if added:
        db.execute(dags.insert(), added)
    if edits := [
        {"name": dag.dag_id, "dag": dag._asdict(), "gone_at": None} for dag in changed if dag.dag_id in known
    ]:
        db.execute(dags.update().where(dags.c.airflow == airflow, dags.c.dag_id == bindparam("name")), edits)
    _note_changed(db, airflow, [dag.dag_id for dag in changed])


def mark_dags_gone(db: Connection, airflow: str, dag_ids: Collection[str]) -> None:
    db.execute(
        dags.update().where(dags.c.airflow == airflow, dags.c.dag_id.in_(dag_ids)).values(gone_at=clock.now())
    )
    _note_changed(db, airflow, dag_ids)


def mark_announced(db: Connection, dag: Dag) -> bool:
    """False if it was announced already."""
    this = (dags.c.airflow == dag.airflow, dags.c.dag_id == dag.dag_id, dags.c.unannounced_since.is_not(None))
    return db.execute(dags.update().where(*this).values(unannounced_since=None)).rowcount == 1
