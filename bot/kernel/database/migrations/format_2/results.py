"""An ending has a result, and is told from the next by the run's start rather than by its end."""

from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

_BATCH = 1000


def upgrade() -> None:
    op.add_column("runs", sa.Column("result", sa.Text))
    for table, name in [
        ("runs", "cancel"),
        ("runs", "cancelled_by_name"),
        ("endings", "cancelled_by_name"),
        ("endings", "result"),
    ]:
        op.add_column(table, sa.Column(name, sa.Text, nullable=False, server_default=""))
    for name in ("is_judged", "is_resumed"):
        op.add_column("runs", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    metadata = sa.MetaData()
    runs, endings, requests = (
        sa.Table(name, metadata, autoload_with=op.get_bind()) for name in ("runs", "endings", "requests")
    )
    _name_cancellers(runs, endings, requests)
    _add_results(runs, endings)
    _renew_marks(runs, requests)
    op.execute("ALTER TABLE endings DROP COLUMN cancelled_by")


def _name_cancellers(runs: sa.Table, endings: sa.Table, requests: sa.Table) -> None:
    for table in (runs, endings):
        name = sa.select(sa.func.max(requests.c.user_name)).where(requests.c.user_id == table.c.cancelled_by)
        cancelled = table.update().where(table.c.cancelled_by.is_not(None))
        op.execute(cancelled.values(cancelled_by_name=sa.func.coalesce(name.scalar_subquery(), "")))
    being_cancelled = runs.c.cancelled_by.is_not(None) & runs.c.state.in_(("queued", "running"))
    op.execute(runs.update().where(being_cancelled).values(cancel="sent"))


def _add_results(runs: sa.Table, endings: sa.Table) -> None:
    """A success keeps the word that its notice had. No run counts as judged, so a status reads its tasks."""
    failed = sa.cast(endings.c.failed, sa.Text)
    result = sa.case(
        (endings.c.state != "success", endings.c.state),
        (failed.like('%"task_id"%'), "succeeded_with_failures"),
        (failed.like('%"counts"%'), "succeeded"),
        else_="unknown",
    )
    op.execute(endings.update().values(result=result))
    last = sa.select(endings.c.result).where(
        endings.c.run_pk == runs.c.id, endings.c.number == runs.c.endings
    )
    of_success = sa.func.coalesce(last.scalar_subquery(), "unknown")
    over = runs.c.state.in_(("success", "failed", "cancelled", "deleted", "not_started"))
    op.execute(
        runs.update()
        .where(over)
        .values(result=sa.case((runs.c.state == "success", of_success), else_=runs.c.state))
    )


def _renew_marks(runs: sa.Table, requests: sa.Table) -> None:
    db = op.get_bind()
    open_retries = sa.select(requests.c.id, requests.c.payload, runs.c.ending_mark, runs.c.started_at).where(
        requests.c.run_pk == runs.c.id, requests.c.action == "retry", requests.c.due_at.is_not(None)
    )
    for row in db.execute(open_retries).all():
        if row.ending_mark and row.started_at and row.payload.get("mark") == row.ending_mark:
            payload = row.payload | {"mark": _mark(row)}
            db.execute(requests.update().where(requests.c.id == row.id).values(payload=payload))
    # A run that never started keeps its mark.
    marked = sa.select(runs.c.id, runs.c.ending_mark, runs.c.started_at).order_by(runs.c.id).limit(_BATCH)
    marked = marked.where(runs.c.ending_mark != "", runs.c.started_at.is_not(None))
    renew = runs.update().where(runs.c.id == sa.bindparam("pk")).values(ending_mark=sa.bindparam("mark"))
    after = 0
    while rows := db.execute(marked.where(runs.c.id > after)).all():
        db.execute(renew, [{"pk": row.id, "mark": _mark(row)} for row in rows])
        after = rows[-1].id


def _mark(row: Any) -> str:
    return f"{row.ending_mark.partition('|')[0]}|{row.started_at.replace(tzinfo=UTC).timestamp()}"
