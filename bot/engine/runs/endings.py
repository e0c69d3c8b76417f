"""Records an ending, and in the same transaction the messages that are owed for it."""

import structlog
from sqlalchemy import Connection

from bot.core import clock
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.results import Result
from bot.core.model.runs import State
from bot.core.model.tracking import Ending, Findings, NewEnding, TrackedRun
from bot.store import endings, lineages, messages, runs

log = structlog.get_logger()

# So that it comes after the notice.
PICTURE_DELAY_SECONDS = 1


def record_ending(db: Connection, run: TrackedRun, new: NewEnding) -> None:
    ending = endings.add(db, run, new)
    for card in messages.cards(db, run.id):
        add_notice(db, card, ending)
    if run.followed:
        lineages.note_tasks(db, runs.rows.one(db, run.id), new.findings.tasks or ())
        log.info("run ended", airflow=run.airflow, dag_id=run.dag_id, run_id=run.run_id, result=ending.result)


def add_notice(db: Connection, card: Outgoing, ending: Ending) -> None:
    messages.reply(db, f"notice:{card.id}:{ending.number}", Kind.NOTICE, card, subject_pk=ending.id)
    if ending.state is State.FAILED:
        add_picture(db, card, ending)


def record_not_started(db: Connection, run: TrackedRun, reason: str) -> None:
    runs.set_problem(db, run.id, reason)
    record_ending(db, run, NewEnding(Findings(Result.NOT_STARTED), clock.now()))


def add_picture(db: Connection, parent: Outgoing, ending: Ending) -> None:
    key, delay = f"picture:{parent.id}:{ending.id}", PICTURE_DELAY_SECONDS
    messages.reply(db, key, Kind.PICTURE, parent, run_pk=ending.run_pk, delay=delay, is_urgent=False)
