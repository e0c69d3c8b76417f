"""Pages of runs and DAGs that a person may view, from the store."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot.features.alerts.model import Incident
from bot.features.alerts.service.lists import open_incidents
from bot.features.days import store as day_store
from bot.features.days.rules.ranges import Range
from bot.features.days.service.reading import shown_range
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.selectors import Selector
from bot.kernel.model.tracking import Progress
from bot.runs import pauses
from bot.runs.rules.history import next_due, overdue_since
from bot.runs.service import reconcile
from bot.runs.service.display import shown
from bot.runs.service.poller import RECENT_FAILURES
from bot.status.rules import StatusQuery
from bot.status.views.status import PAGE_SIZE, DagRow, Listed, Page


def _slice(total: int, number: int, size: int) -> tuple[slice, int]:
    """The list may have shrunk since the button was drawn, so the page's number is corrected."""
    number = max(0, min(number, (total - 1) // size))
    return slice(number * size, (number + 1) * size), number


def dag_rows(engine: Engine, dags: Sequence[Dag]) -> list[DagRow]:
    with engine.db.read() as db:
        latest = [run for dag in dags for run in runs.latest(db, dag.ref, 1)]
        held = {
            dag.ref: pauses.longest(pauses.holds_on(engine, db, dag.ref)) for dag in dags if dag.is_paused
        }
    last = {run.dag: run for run in reconcile.ready_to_show(engine, latest)}
    return [
        DagRow(dag, engine.env_label(dag.airflow), last.get(dag.ref), pause=held.get(dag.ref)) for dag in dags
    ]


def dag_page(engine: Engine, actor: Actor, query: StatusQuery, number: int) -> Page[DagRow]:
    dags = lookup.visible(engine, actor, query.airflow)
    dags = list(filter(query.selector.matches, dags)) if query.selector else dags
    overdue = _overdue(engine, dags) if query.list_name == "late" else {}
    if query.list_name:
        dags = [dag for dag in dags if (dag.is_paused if query.list_name == "paused" else dag.ref in overdue)]
    part, number = _slice(len(dags), number, PAGE_SIZE)
    rows = [row._replace(overdue_since=overdue.get(row.dag.ref)) for row in dag_rows(engine, dags[part])]
    return Page(rows, len(dags), number)


def incident_page(engine: Engine, actor: Actor, query: StatusQuery, number: int) -> Page[Incident]:
    found = open_incidents(engine, actor, query.airflow, query.selector)
    part, number = _slice(len(found), number, PAGE_SIZE)
    return Page(found[part], len(found), number)


def _overdue(engine: Engine, dags: Sequence[Dag]) -> dict[DagRef, datetime]:
    found = {}
    for airflow in {dag.airflow for dag in dags}:
        with engine.db.read() as db:
            started, oldest = runs.scheduled_starts(db, airflow), runs.queued_dues(db, airflow)
            busy = {run.dag_id for run in runs.in_state(db, airflow, State.RUNNING)}
        for dag in (dag for dag in dags if dag.airflow == airflow):
            last = started.get(dag.dag_id)
            # At `max_active_runs`, Airflow 2 names no next run, but the one that it has made.
            if last and last == dag.next_run_at and dag.dag_id in busy:
                dag = dag._replace(next_run_at=next_due(dag.timetable, (last,)))
            if due := overdue_since(dag, last, oldest.get(dag.dag_id), clock.now()):
                found[dag.ref] = due
    return found


def run_page(
    engine: Engine,
    actor: Actor,
    name: str,
    airflow: str,
    number: int,
    size: int,
    selector: Selector | None = None,
) -> Page[Listed]:
    airflows, is_shown = [airflow] if airflow else list(engine.environments), _sieve(engine, actor, selector)
    with engine.db.read() as db:
        if name == "running":
            found = runs.under_way(db, airflows)
        elif name == "failed":
            found = runs.failed_since(db, airflows, clock.now() - RECENT_FAILURES)
        else:
            found = runs.owned_by(db, airflows, actor.person.id)
        # A range that is under way stands for its unfinished runs.
        wanted = [] if name == "failed" else day_store.under_way(db, airflows)
        wanted = [one for one in wanted if name == "running" or one.user_id == actor.person.id]
        hidden = day_store.unfinished_run_pks(db) if wanted else set()
    seen: list[Range | int] = [one for one in wanted if is_shown(one.dag)]
    seen += [pk for pk, *dag in found if pk not in hidden and is_shown(DagRef(*dag))]
    return _page(engine, Reader(actor), seen, number, size)


def named_runs(engine: Engine, actor: Actor, run_id: str, airflow: str, number: int) -> Page[Listed]:
    is_shown = _sieve(engine, actor, None)
    with engine.db.read() as db:
        found = runs.with_run_id(db, [airflow] if airflow else list(engine.environments), run_id)
    return _page(
        engine, Reader(actor), [pk for pk, *dag in found if is_shown(DagRef(*dag))], number, PAGE_SIZE
    )


def _sieve(engine: Engine, actor: Actor, selector: Selector | None) -> Callable[[DagRef], bool]:
    viewable = access.permitted(engine, actor)

    def is_shown(ref: DagRef) -> bool:
        dag = lookup.known_or_bare(engine, ref)
        return viewable(dag) and (selector is None or selector.matches(dag))

    return is_shown


def _page(
    engine: Engine, reader: Reader, seen: Sequence[Range | int], number: int, size: int
) -> Page[Listed]:
    """`seen` holds ranges, and the row IDs of runs."""
    with engine.db.read() as db:
        part, number = _slice(len(seen), number, size)
        rows: list[Listed] = [
            shown_range(engine, db, one, hides_details(engine, reader, one.dag, one.user_id))
            for one in seen[part]
            if isinstance(one, Range)
        ]
        stored = runs.by_ids(db, [pk for pk in seen[part] if isinstance(pk, int)])
    stored = reconcile.ready_to_show(engine, stored)
    with engine.db.read() as db:
        # Only the progress of a run with a card is kept current.
        listed = [run if run.followed else run.model_copy(update={"progress": Progress()}) for run in stored]
        return Page(rows + [shown(engine, db, run, reader) for run in listed], len(seen), number)
