"""Pages of runs and DAGs that a person may view, from the store."""

from collections.abc import Sequence

from bot.core import clock
from bot.core.model.dags import Dag, DagRef
from bot.core.model.selectors import Selector
from bot.core.model.tracking import Progress
from bot.engine.dags import lookup
from bot.engine.runs import judging
from bot.engine.runs.display import shown
from bot.engine.runs.poller import RECENT_FAILURES
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.run_parts import RunDisplay
from bot.slack.views.status import PAGE_SIZE, DagRow, Page
from bot.store import runs


def _slice(total: int, number: int, size: int) -> tuple[slice, int]:
    """The list may have shrunk since the button was drawn, so the page's number is corrected."""
    number = max(0, min(number, (total - 1) // size))
    return slice(number * size, (number + 1) * size), number


def dag_rows(engine: Engine, dags: Sequence[Dag]) -> list[DagRow]:
    with engine.db.read() as db:
        latest = [run for dag in dags for run in runs.latest(db, dag.ref, 1)]
    last = {run.dag: run for run in judging.ready_to_show(engine, latest)}
    return [DagRow(dag, engine.env_label(dag.airflow), last.get(dag.ref)) for dag in dags]


def dag_page(engine: Engine, actor: Actor, selector: Selector, number: int) -> Page[DagRow]:
    dags = list(filter(selector.matches, lookup.visible(engine, actor, selector.airflow)))
    part, number = _slice(len(dags), number, PAGE_SIZE)
    return Page(dag_rows(engine, dags[part]), len(dags), number)


def run_page(
    engine: Engine, actor: Actor, name: str, airflow: str, number: int, size: int
) -> Page[RunDisplay]:
    airflows, viewable = [airflow] if airflow else list(engine.environments), access.permitted(engine, actor)
    with engine.db.read() as db:
        if name == "running":
            found = runs.under_way(db, airflows)
        elif name == "failed":
            found = runs.failed_since(db, airflows, clock.now() - RECENT_FAILURES)
        else:
            found = runs.owned_by(db, airflows, actor.person.id)
        seen = [pk for pk, *dag in found if viewable(lookup.known_or_bare(engine, DagRef(*dag)))]
        part, number = _slice(len(seen), number, size)
        stored = runs.by_ids(db, seen[part])
    stored = judging.ready_to_show(engine, stored)
    with engine.db.read() as db:
        # Only the progress of a run with a card is kept current.
        listed = [run if run.followed else run.model_copy(update={"progress": Progress()}) for run in stored]
        return Page([shown(engine, db, run) for run in listed], len(seen), number)
