"""Finds out which tasks of a run that succeeded have a result. The value is read when it is sent."""

from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound
from bot.core.model.deliverables import RETURNED_KEY, Source
from bot.core.model.messages import Kind, MessageData
from bot.core.model.results import Result
from bot.core.model.runs import State
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views.runs.deliverables import too_many_sources
from bot.store import endings, messages, runs

MOST_SOURCES = 5


def note_sources(engine: Engine, env: Environment, ending_pk: int) -> None:
    """Owes each card one message for each. Safe to repeat."""
    with engine.db.read() as db:
        ending = endings.rows.one(db, ending_pk)
        run = runs.rows.one(db, ending.run_pk)
        cards = [card for card in messages.cards(db, run.id) if messages.notice_of(db, card, ending.id)]
    if not cards or ending.state is not State.SUCCESS or ending.result is Result.NOTHING_RAN:
        return
    sources: list[Source] = []
    with suppress(Forbidden, NotFound):
        sources = env.api.run_outputs.offered(run.ref)
    named = engine.settings.result_task(run.dag_id)
    if named and all(source.task_id != named for source in sources):
        sources.insert(0, Source(named, RETURNED_KEY))
    if not sources:
        return
    with engine.adding_work() as db:
        for card in cards:
            for source in sources[:MOST_SOURCES]:
                key, data = f"deliverable:{card.id}:{ending.id}:{source.task_id}", MessageData(source=source)
                messages.reply(db, key, Kind.DELIVERABLE, card, subject_pk=ending.id, data=data)
            if others := [source.task_id for source in sources[MOST_SOURCES:]]:
                note = too_many_sources(MOST_SOURCES, others)
                messages.add_note(db, card, f"more-deliverables:{card.id}:{ending.id}", note)
