"""Pages of runs and DAGs that a person may view, from the store.

The Home tab: what waits for this person, their usual DAGs, and their runs."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Reader, usable_blocks
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Progress
from bot.kernel.policy import Right
from bot.runs.rules import next_due, overdue_since
from bot.runs.sections import Query, RunGroups, Screen, Section
from bot.runs.service import pauses, reconcile
from bot.runs.service.display import day_of, shown
from bot.runs.service.poller import RECENT_FAILURES
from bot.runs.views.card import approval
from bot.runs.views.lists import PAGE_SIZE, Page, page_of
from bot.slack.blocks import Block
from bot.status import views
from bot.status.views import DagRow, Listed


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


def dag_page(query: Query, name: str) -> Page[DagRow]:
    """`name` is `paused`, `late`, or empty for all that match the selector."""
    engine = query.engine
    dags = lookup.visible(engine, query.actor, query.airflow)
    dags = list(filter(query.selector.matches, dags)) if query.selector else dags
    overdue = _overdue(engine, dags) if name == "late" else {}
    if name:
        dags = [dag for dag in dags if (dag.is_paused if name == "paused" else dag.ref in overdue)]
    page = page_of(dags, query.page)
    rows = [row._replace(overdue_since=overdue.get(row.dag.ref)) for row in dag_rows(engine, page.items)]
    return Page(rows, page.total, page.number)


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


def run_page(query: Query, name: str, size: int = PAGE_SIZE) -> Page[Listed]:
    engine, me, is_shown = query.engine, query.actor.person.id, _dag_filter(query)
    with engine.db.read() as db:
        if name == "running":
            found = runs.under_way(db, query.airflows)
        elif name == "failed":
            found = runs.failed_since(db, query.airflows, clock.now() - RECENT_FAILURES)
        else:
            found = runs.owned_by(db, query.airflows, me)
    entries: list[Callable[[], Block] | int] = []
    grouped: set[int] = set()
    for groups in [] if name == "failed" else engine.extensions(RunGroups):
        rows, run_pks = groups.find(query, me if name == "mine" else None)
        entries += [draw for dag, draw in rows if is_shown(dag)]
        grouped.update(run_pks)
    entries += [pk for pk, *dag in found if pk not in grouped and is_shown(DagRef(*dag))]
    return _drawn(query, page_of(entries, query.page, size))


def named_runs(query: Query, run_id: str) -> Page[Listed]:
    is_shown = _dag_filter(query)
    with query.engine.db.read() as db:
        found = runs.with_run_id(db, query.airflows, run_id)
    return _drawn(query, page_of([pk for pk, *dag in found if is_shown(DagRef(*dag))], query.page))


def _dag_filter(query: Query) -> Callable[[DagRef], bool]:
    viewable = access.permitted(query.engine, query.actor)

    def is_shown(ref: DagRef) -> bool:
        dag = lookup.known_or_bare(query.engine, ref)
        return viewable(dag) and (query.selector is None or query.selector.matches(dag))

    return is_shown


def _drawn(query: Query, page: Page[Callable[[], Block] | int]) -> Page[Listed]:
    """The page holds functions that draw a group's row, and then the row IDs of runs."""
    engine, reader = query.engine, Reader(query.actor)
    rows: list[Listed] = [draw() for draw in page.items if not isinstance(draw, int)]
    with engine.db.read() as db:
        stored = runs.by_ids(db, [pk for pk in page.items if isinstance(pk, int)])
    stored = reconcile.ready_to_show(engine, stored)
    with engine.db.read() as db:
        # Only the progress of a run with a card is kept current.
        listed = [run if run.followed else run.model_copy(update={"progress": Progress()}) for run in stored]
        return Page(rows + [shown(engine, db, run, reader) for run in listed], page.total, page.number)


def sections(query: Query, screen: Screen) -> tuple[list[list[Block]], list[list[Block]]]:
    """What the features add above and below a page's own content, without the empty sections."""
    offered = [one for one in query.engine.extensions(Section) if one.screen is screen]
    built = [(one.order, one.build(query)) for one in sorted(offered, key=lambda one: one.order)]
    above = [blocks for order, blocks in built if blocks and order < 0]
    return above, [blocks for order, blocks in built if blocks and order >= 0]


MAX_USUAL = 5
# Each takes up to six of the hundred blocks that Home may have.
MAX_APPROVALS = 5


def publish_home(engine: Engine, actor: Actor) -> None:
    may_trigger, may_approve = (
        access.permitted(engine, actor, right) for right in (Right.TRIGGER, Right.APPROVE)
    )
    query = Query(engine, actor)
    mine = run_page(query, "mine")
    with engine.db.read() as db:
        used = [
            engine.known_dag(ref) for ref in runs.recent_dags(db, actor.person.id, 4 * MAX_USUAL, by_use=True)
        ]
        usual = [dag for dag in used if dag and may_trigger(dag)][:MAX_USUAL]
        waiting = [
            request
            for request in requests.awaiting_approval(db)
            if request.user_id != actor.person.id
            and request.action in engine.actions
            and (dag := engine.known_dag(request.dag))
            and may_approve(dag)
        ]
        approvals = [
            approval(
                one, words_of(engine, one), run, engine.env_label(one.airflow), [], False, day_of(engine, run)
            )
            for one in waiting[:MAX_APPROVALS]
            for run in [runs.rows.get(db, one.run_pk)]
        ]
    above, below = sections(query, Screen.HOME)
    blocks = views.home(mine, dag_rows(engine, usual), approvals, engine.settings.file.commands, above, below)
    engine.slack.publish_home(actor.person.id, usable_blocks(engine, actor, blocks))
