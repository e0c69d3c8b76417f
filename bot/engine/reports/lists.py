"""Pages of runs and DAGs that a person may view, from the store."""

from collections.abc import Sequence

from bot.core import clock
from bot.core.days.ranges import Range
from bot.core.model.dags import Dag, DagRef
from bot.core.model.selectors import Selector
from bot.core.model.tracking import Progress
from bot.engine.dags import lookup
from bot.engine.days.display import shown_range
from bot.engine.runs import judging
from bot.engine.runs.display import shown
from bot.engine.runs.poller import RECENT_FAILURES
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.status import PAGE_SIZE, DagRow, Listed, Page
from bot.store import ranges, runs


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


def run_page(engine: Engine, actor: Actor, name: str, airflow: str, number: int, size: int) -> Page[Listed]:
    airflows, viewable = [airflow] if airflow else list(engine.environments), access.permitted(engine, actor)
    with engine.db.read() as db:
        if name == "running":
            found = runs.under_way(db, airflows)
        elif name == "failed":
            found = runs.failed_since(db, airflows, clock.now() - RECENT_FAILURES)
        else:
            found = runs.owned_by(db, airflows, actor.person.id)
        # A range that is under way stands for its unfinished runs.
        wanted = [] if name == "failed" else ranges.under_way(db, airflows)
        wanted = [one for one in wanted if name == "running" or one.user_id == actor.person.id]
        hidden = ranges.unfinished_run_pks(db) if wanted else set()
        seen: list[Range | int] = [one for one in wanted if viewable(lookup.known_or_bare(engine, one.dag))]
        seen += [
            pk
            for pk, *dag in found
            if pk not in hidden and viewable(lookup.known_or_bare(engine, DagRef(*dag)))
        ]
        part, number = _slice(len(seen), number, size)
        rows: list[Listed] = [shown_range(engine, db, one) for one in seen[part] if isinstance(one, Range)]
        stored = runs.by_ids(db, [pk for pk in seen[part] if isinstance(pk, int)])
    stored = judging.ready_to_show(engine, stored)
    with engine.db.read() as db:
        # Only the progress of a run with a card is kept current.
        listed = [run if run.followed else run.model_copy(update={"progress": Progress()}) for run in stored]
        return Page(rows + [shown(engine, db, run) for run in listed], len(seen), number)
