"""Retries a finished run as its messages showed it."""

from bot.airflow.changes.runs import Retried
from bot.core.model.runs import Run
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import endings, runs


def retry_run(engine: Engine, env: Environment, live: Run) -> Retried:
    """The caller has checked that `live` is the ending that was shown. A `Conflict` leaves it alone."""
    with engine.db.read() as db:
        stored = runs.find(db, live.ref)
        ending = endings.numbered(db, stored.id, stored.endings) if stored else None
    return env.api.retry(live, ending.snapshot if ending else None)
