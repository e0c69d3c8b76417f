"""Why a DAG is paused, and the hook for a feature that keeps DAGs paused."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.kernel.database import audit
from bot.kernel.engine import Engine
from bot.kernel.model.dags import DagRef, Pause, PauseChange

_NEVER = datetime.max.replace(tzinfo=UTC)


class PauseHolder(NamedTuple):
    """An extension: a feature that pauses DAGs and means to resume them."""

    # Its pauses of the DAG, except those that the given entry of Airflow's log has overruled.
    pauses: Callable[[Connection, DagRef, PauseChange | None], list[Pause]]
    # The IDs of an Airflow's DAGs that it holds, or has resumed since the given time.
    held_since: Callable[[Connection, str, datetime], set[str]]
    # The person with this name has unpaused the DAG from Slack.
    release: Callable[[Connection, DagRef, str], None]


def holds_on(engine: Engine, db: Connection, dag: DagRef, last: PauseChange | None = None) -> list[Pause]:
    return [pause for holder in engine.extensions(PauseHolder) for pause in holder.pauses(db, dag, last)]


def held_since(engine: Engine, db: Connection, airflow: str, since: datetime) -> set[str]:
    holders = engine.extensions(PauseHolder)
    return {dag_id for holder in holders for dag_id in holder.held_since(db, airflow, since)}


def release(engine: Engine, db: Connection, dag: DagRef, user_name: str) -> None:
    for holder in engine.extensions(PauseHolder):
        holder.release(db, dag, user_name)


def longest(pauses: Sequence[Pause]) -> Pause | None:
    """The pause that ends last decides when the DAG is resumed."""
    return max(pauses, key=lambda pause: pause.until or _NEVER, default=None)


def from_log(last: PauseChange | None, name_in_slack: str) -> Pause:
    """Airflow logs a pause from Slack under the bot's account, so the person's name replaces that."""
    if last is None or not last.is_paused:
        # The log lacks the present pause.
        return Pause()
    return Pause(by=name_in_slack or last.by, is_in_airflow=not name_in_slack, at=last.at)


def pause_of(engine: Engine, dag: DagRef) -> Pause:
    """Call this for a paused DAG. It makes one request to Airflow."""
    last = None
    with suppress(Forbidden, NotFound, Rejected):
        last = engine.environment(dag.airflow).api.history.last_pause_change(dag.dag_id)
    with engine.db.read() as db:
        held = longest(holds_on(engine, db, dag, last))
        return held or from_log(last, audit.who_paused(db, dag, last.at) if last else "")
