"""Who paused a DAG and why, and the buttons that pause DAGs, in /dag-status."""

from collections import Counter
from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.features.maintenance import store, views
from bot.features.maintenance.views import PauseReport
from bot.kernel import lookup
from bot.kernel.access import hides_details
from bot.kernel.environment import Deadline
from bot.kernel.facts import Fact
from bot.kernel.model.dags import Dag
from bot.kernel.policy import Right
from bot.runs.sections import DagPart, DagQuery, DagSection, FinishSection, Query, Screen, Section
from bot.runs.service.pauses import pause_of
from bot.runs.views import buttons
from bot.slack.blocks import Block, Priority, button

# How long a DAG's status waits for Airflow to say who paused the DAG.
WAIT_SECONDS = 0.6


def _of_dag(query: DagQuery) -> FinishSection:
    engine, ref, deadline = query.engine, query.dag.ref, Deadline(WAIT_SECONDS)
    should_ask = query.dag.is_paused and not query.is_airflow_down
    answer = engine.environment(ref.airflow).ask(pause_of, engine, ref) if should_ask else None

    def read_pause() -> PauseReport:
        pause = None
        with suppress(AirflowError):
            pause = answer.wait(deadline.left) if answer else None
        # Airflow's log may show a later pause than the stored one. Only a stored pause has a reason.
        if pause and not pause.reason:
            return PauseReport(pause)
        with engine.db.read() as db:
            holding = store.holding(db, ref)
        return PauseReport(pause, holding, hides_details(engine, query.reader, ref))

    def finish(dag: Dag) -> DagPart:
        may_operate = query.offers(Right.OPERATE, dag)
        if dag.is_paused:
            return views.pause_part(read_pause(), may_operate)
        pause = button("Pause", buttons.PAUSE, buttons.dag_value(ref), priority=Priority.LOW)
        return DagPart(buttons=[pause] if may_operate else [])

    return finish


def _pause_these(query: Query) -> Fact[list[Block]]:
    engine, selector = query.engine, query.selector
    assert selector is not None
    dags = filter(selector.matches, lookup.visible(engine, query.actor, selector.airflow, Right.OPERATE))
    counts = Counter(dag.airflow for dag in dags)
    return query.from_polls(views.pause_offers(selector, counts, len(engine.environments) > 1))


SECTIONS = (DagSection(-30, _of_dag), Section(Screen.MATCHING_DAGS, 10, _pause_these))
