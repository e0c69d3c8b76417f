"""Records an ending, and in the same transaction everything that is owed for it."""

from datetime import datetime
from typing import Any

import structlog
from sqlalchemy import Connection

from bot.core import clock
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.runs import ENDED, State
from bot.core.model.tracking import Ending, Progress, TrackedRun
from bot.store import messages, runs

log = structlog.get_logger()
# The card waits for the final count of tasks, to spend one edit and not two, but no longer than this.
CARD_DELAY_SECONDS = 2
PICTURE_DELAY_SECONDS = 1


def record_ending(
    db: Connection, run: TrackedRun, state: State, at: datetime, **ending_values: Any
) -> Ending:
    number, ran = run.endings + 1, state in ENDED
    runs.rows.update(db, run.id, state=state, endings=number, progress=Progress(), changed_at=clock.now())
    ending = runs.endings.add(
        db,
        airflow=run.airflow,
        run_pk=run.id,
        number=number,
        state=state,
        at=at,
        due_at=clock.now() if run.followed and ran else None,
        **ending_values,
    )
    if run.endings:
        # An earlier notice loses its buttons.
        messages.touch(db, messages.notices_of(run.id), urgent=False)
    messages.touch(db, messages.showing_run(run.id), delay=CARD_DELAY_SECONDS if ran else 0)
    for card in messages.cards(db, run.id):
        if card.ts is None:
            messages.touch(db, messages.with_id(card.id))
        messages.reply(db, f"notice:{card.id}:{number}", Kind.NOTICE, card, subject_pk=ending.id)
        if state is State.FAILED:
            add_picture(db, card, ending)
    if run.followed:
        log.info("run ended", airflow=run.airflow, dag_id=run.dag_id, run_id=run.run_id, state=state)
    return ending


def add_picture(db: Connection, parent: Outgoing, ending: Ending) -> None:
    key = f"picture:{parent.id}:{ending.id}"
    messages.reply(
        db,
        key,
        Kind.PICTURE,
        parent,
        due_at=clock.after(PICTURE_DELAY_SECONDS),
        run_pk=ending.run_pk,
        is_urgent=False,
    )
