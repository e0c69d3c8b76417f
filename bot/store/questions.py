"""Human-in-the-loop questions that were put to Slack."""

from sqlalchemy import Connection, exists, select

from bot.core.model.messages import Kind
from bot.core.model.runs import Question
from bot.core.model.tracking import TrackedQuestion
from bot.store import tables
from bot.store.records import Records
from bot.store.staleness import Redraw

rows = Records(tables.questions, TrackedQuestion)
c = tables.questions.c


def add(db: Connection, run_pk: int, key: str, question: Question) -> TrackedQuestion:
    return rows.add(db, airflow=question.run.airflow, run_pk=run_pk, key=key, question=question)


def reopen(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.NOW, is_open=True)


def close(db: Connection, pk: int, question: Question, answered_by: str | None = None) -> None:
    rows.update(db, pk, Redraw.NOW, is_open=False, question=question, answered_by=answered_by)


def set_only_in_airflow(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.NOW, only_in_airflow=True)


def with_key(db: Connection, key: str) -> TrackedQuestion | None:
    return rows.first(db, c.key == key)


def still_open(db: Connection, airflow: str) -> list[TrackedQuestion]:
    return rows.where(db, c.is_open, c.airflow == airflow)


def posted_keys(db: Connection, airflow: str) -> set[str]:
    """Of the open questions that have a message."""
    message = tables.messages.c
    has_one = exists().where(message.kind == Kind.QUESTION, message.subject_pk == c.id)
    return set(db.scalars(select(c.key).where(c.is_open, c.airflow == airflow, has_one)))
