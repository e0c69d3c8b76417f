"""The questions that a run's human-in-the-loop tasks have asked."""

from contextlib import suppress

from bot.airflow import endpoints
from bot.airflow.errors import Forbidden
from bot.airflow.paging import read_all
from bot.airflow.payloads import QuestionRow
from bot.airflow.session import Session
from bot.kernel.model.runs import Question, RunRef


def questions_of(session: Session, ref: RunRef) -> list[Question]:
    """Answered ones too. Empty before 3.1, and where the bot's account may not read them."""
    if session.version >= (3, 1):
        path, query = f"{endpoints.run(ref)}/hitlDetails", {"order_by": "ti_id"}
        with suppress(Forbidden):
            return read_all(session, QuestionRow, path, query, lambda row: row.to_question(ref.airflow))
    return []
