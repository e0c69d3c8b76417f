"""Turns the outbox's rows that were tasks, and not messages, into jobs."""

import sqlalchemy as sa
from alembic import op

from bot.kernel.database.migrations.format_3.jobs import jobs

messages = sa.table(
    "messages", *map(sa.column, ("id", "kind", "airflow", "subject_pk", "due_at")), sa.column("data", sa.JSON)
)


def upgrade() -> None:
    db, c = op.get_bind(), messages.c
    is_task = c.kind.in_(("mentions", "spares"))
    for row in db.execute(sa.select(messages).where(is_task, c.due_at.is_not(None))).all():
        if row.kind == "spares":
            spare = row.data.get("spare")
            kind, key = (
                ("remove_duplicate", " ".join(spare)) if spare else ("find_duplicates", row.subject_pk)
            )
            airflow = ""
        else:
            kind, airflow, key = "send_copies", row.airflow, row.subject_pk
            data = db.scalar(sa.select(c.data).where(c.id == row.subject_pk)) or {}
            data["mentioned"] = row.data.get("ping", [])
            data["request_pk"] = row.data.get("request_pk") or data.get("request_pk")
            db.execute(messages.update().where(c.id == row.subject_pk).values(data=data))
        job = {"kind": kind, "airflow": airflow, "key": str(key), "due_at": row.due_at}
        db.execute(jobs.insert().values(**job, attempts=0, last_error=""))
    db.execute(messages.delete().where(is_task))
