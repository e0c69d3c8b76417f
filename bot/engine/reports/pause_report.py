"""What a status tells of pauses."""

from collections import Counter
from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.core.model.dags import Dag
from bot.core.model.selectors import Selector
from bot.core.security.access import Right
from bot.engine.dags import lookup
from bot.engine.dags.pauses import pause_of
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline
from bot.slack.views.blocks import Block
from bot.slack.views.maintenance.in_status import PauseReport, pause_offers
from bot.store import maintenance

WAIT_SECONDS = 0.6


class PauseReading:
    """Asks who paused a DAG while the rest of its status is being read."""

    def __init__(self, engine: Engine, dag: Dag, is_down: bool) -> None:
        self._engine, self._deadline = engine, Deadline(WAIT_SECONDS)
        is_needed = dag.is_paused and not is_down
        self._answer = engine.environment(dag.airflow).ask(pause_of, engine, dag.ref) if is_needed else None

    def report(self, dag: Dag, without_details: bool) -> PauseReport:
        """`dag` is as Airflow has just shown it."""
        if not dag.is_paused:
            return PauseReport()
        pause = None
        with suppress(AirflowError):
            pause = self._answer.wait(self._deadline.left) if self._answer else None
        # Airflow's log may show a later pause than the stored one, and only that one has a reason.
        if pause and not pause.reason:
            return PauseReport(pause)
        with self._engine.db.read() as db:
            return PauseReport(pause, maintenance.holding(db, dag.ref), without_details)


def offers_to_pause(engine: Engine, actor: Actor, selector: Selector) -> list[Block]:
    dags = filter(selector.matches, lookup.visible(engine, actor, selector.airflow, Right.OPERATE))
    return pause_offers(selector, Counter(dag.airflow for dag in dags), len(engine.environments) > 1)
