"""An incident becomes a set of runs with a phase, and a subscription remembers its maker and its rights."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

_ORIGINS = {"scheduled": "schedule", "asset_triggered": "schedule", "backfill": "backfill"}


def upgrade() -> None:
    _add("subscriptions", "maker_id", sa.Text, "")
    op.add_column("subscriptions", sa.Column("rights", sa.JSON))
    op.execute("UPDATE subscriptions SET maker_id = user_id")

    _add("incidents", "phase", sa.Text, "open")
    _add("incidents", "finding", sa.JSON, "{}")
    _add("incidents", "runs", sa.JSON, "[]")
    _add("incidents", "others_failed", sa.Integer, "0")
    _add("incidents", "is_held", sa.Boolean, sa.false())
    _add("incidents", "needs_review", sa.Boolean, sa.false())
    _add("incidents", "began_at", sa.DateTime, "2000-01-01 00:00:00")
    op.add_column("incidents", sa.Column("failed_at", sa.DateTime))
    op.add_column("incidents", sa.Column("storm_pk", sa.Integer))
    for column in ("needs_review", "storm_pk"):
        op.create_index(f"ix_incidents_{column}", "incidents", [column])

    db, schema = op.get_bind(), sa.MetaData()
    schema.reflect(db, only=("incidents", "messages", "runs", "endings"))
    incidents, messages = schema.tables["incidents"], schema.tables["messages"]
    pings: dict[int, list[str]] = {}
    for old in db.execute(sa.select(incidents)).all():
        db.execute(incidents.update().where(incidents.c.id == old.id).values(_converted(db, schema, old)))
        if old.message_pk and old.mentions:
            pings.setdefault(old.message_pk, []).extend(old.mentions)
    for pk, ping in pings.items():
        data = db.scalar(sa.select(messages.c.data).where(messages.c.id == pk)) or {}
        db.execute(
            messages.update()
            .where(messages.c.id == pk)
            .values(data=data | {"ping": list(dict.fromkeys(ping))})
        )
    for column in ("summary", "error", "anchor_pk", "anchor_due_at", "is_dropped"):
        op.drop_column("incidents", column)


def _add(table: str, name: str, kind: Any, default: Any) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))


def _converted(db: sa.Connection, schema: sa.MetaData, old: sa.Row[Any]) -> dict[str, Any]:
    is_worded_anew = old.event in ("missed", "outage")
    finding = {
        "text": "" if is_worded_anew else old.summary,
        "is_paused": is_worded_anew and old.summary.endswith("paused."),
        "error": old.error,
        "due_at": _text(old.anchor_due_at) if old.anchor_due_at and old.event != "failure" else None,
    }
    values = {"finding": finding, "began_at": old.opened_at}
    if old.closed_at:
        is_momentary = old.event in ("success", "new_dag")
        return values | {
            "phase": "unfollowed" if old.is_dropped else "closed" if is_momentary else "recovered"
        }
    if old.message_pk is None:
        values |= {"is_held": True, "mentions": []}
    if old.event == "failure" and (failures := _failures(db, schema, old)):
        runs = {row.run_pk: _member(row) for row in sorted(failures, key=lambda row: row.number)}
        times = [row.at for row in failures]
        # The first review finds which of them are still failed.
        values |= {
            "runs": list(runs.values()),
            "began_at": min(times),
            "failed_at": max(times),
            "needs_review": True,
        }
    return values


def _failures(db: sa.Connection, schema: sa.MetaData, old: sa.Row[Any]) -> list[sa.Row[Any]]:
    """Format 1 kept only their count, the latest, and the latest that was scheduled."""
    runs, endings = schema.tables["runs"].c, schema.tables["endings"].c
    dates = (runs.due_at, runs.logical_date, runs.created_at)
    query = (
        sa.select(endings.id, endings.run_pk, endings.number, endings.at, runs.run_id, runs.run_type, *dates)
        .where(runs.id == endings.run_pk, runs.airflow == old.airflow, runs.dag_id == old.dag_id)
        .where(endings.state == "failed", ~endings.needs_alerts)
        .order_by(endings.id.desc())
    )
    found = db.execute(query).all()
    counted = [row for row in found if row.id <= old.ending_pk][: old._mapping["count"]]
    return [row for row in found if row in counted or row.at >= old.opened_at or row.run_pk == old.anchor_pk]


def _member(row: sa.Row[Any]) -> dict[str, Any]:
    origin = _ORIGINS.get(row.run_type, "manual")
    date = row.due_at if origin == "schedule" else row.logical_date or row.due_at
    return {
        "run_pk": row.run_pk,
        "run_id": row.run_id,
        "origin": origin,
        "date": _text(date or row.created_at),
        "status": "failed",
        "at": _text(row.at),
        "endings": row.number,
        "ending_pk": row.id,
    }


def _text(moment: datetime) -> str:
    return moment.replace(tzinfo=UTC).isoformat()
