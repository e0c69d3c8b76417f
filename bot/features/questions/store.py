"""Human-in-the-loop questions that were put to Slack."""

from sqlalchemy import JSON, Boolean, Column, Connection, Integer, exists, select

from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, new_table, required
from bot.kernel.model.runs import Question
from bot.kernel.model.tracking import TrackedQuestion

# Its subject is a question.
QUESTION_MESSAGE = "question"

QUESTIONS = new_table(
    "questions",
    required("run_pk", Integer),
    required("key", SafeText, unique=True),
    required("question", JSON),
    required("is_open", Boolean, True, index=True),
    Column("answered_by", SafeText),
    required("only_in_airflow", Boolean, False),
)

rows = Records(QUESTIONS, TrackedQuestion)
c = QUESTIONS.c


def question_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == QUESTION_MESSAGE), redraw)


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
    has_one = exists().where(message.kind == QUESTION_MESSAGE, message.subject_pk == c.id)
    return set(db.scalars(select(c.key).where(c.is_open, c.airflow == airflow, has_one)))


RETENTION = (
    Retention(QUESTIONS, lambda _now, _old: ~exists().where(tables.runs.c.id == QUESTIONS.c.run_pk)),
)
