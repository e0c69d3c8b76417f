"""Human-in-the-loop questions that were put to Slack."""

from sqlalchemy import Connection

from bot.core.model.tracking import TrackedQuestion
from bot.store import tables
from bot.store.records import Records

rows = Records(tables.questions, TrackedQuestion)
c = tables.questions.c


def with_key(db: Connection, key: str) -> TrackedQuestion | None:
    return rows.first(db, c.key == key)


def still_open(db: Connection, airflow: str) -> list[TrackedQuestion]:
    return rows.where(db, c.is_open, c.airflow == airflow)
