"""The lists of /dag-status and the Home tab. Each is drawn from the store, and checked with Airflow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from enum import Flag, auto
from functools import partial
from typing import NamedTuple

from bot.airflow.errors import AirflowError, Forbidden, NotFound
from bot.airflow.load import Priority
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Reader, usable_blocks
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.database import environments, runs
from bot.kernel.database.environments import EnvironmentState
from bot.kernel.engine import Engine
from bot.kernel.environment import Answer, Deadline, Environment
from bot.kernel.facts import Complete, Fact, Gap, derived, known
from bot.kernel.jobs.housekeeping import KEEP_UNSHOWN
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.tracking import Progress, TrackedRun
from bot.kernel.policy import Right
from bot.runs.sections import Query, RunGroups, Screen, Section
from bot.runs.service import pauses, reconcile
from bot.runs.service.display import day_of, shown, with_titles
from bot.runs.service.lateness import late_dags
from bot.runs.service.poller import IDLE_SECONDS, RECENT_FAILURES, CatalogSync, Poller
from bot.runs.views import parts
from bot.runs.views.card import approval
from bot.runs.views.lists import PAGE_SIZE, Listing, Page, page_of
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Block
from bot.slack.messages import Message
from bot.status.rules import Age, newest, oldest
from bot.status.views import pages as views
from bot.status.views.pages import DagRow, Listed

# For a read that would probably only confirm what the store has.
SHORT_WAIT = 0.15
# For an Airflow whose stored runs are out of date.
LONG_WAIT = 1.2
# Later than this, the person has moved on. The answer that they have says how old it is.
CORRECTION_SECONDS = 20
MAX_USUAL = 5
# Each takes up to six of the hundred blocks that Home may have.
MAX_APPROVALS = 5


class Source(Flag):
    """What a page shows of Airflow."""

    RUNS = auto()
    # Finding the failed runs that were deleted takes a read of its own.
    FAILURES = auto()
    DAGS = auto()
    PAUSED_DAGS = auto()


class Check:
    """Reads a page's sources from Airflow into the store, and tells how old the stored copies are."""

    def __init__(self, engine: Engine, airflow: str, sources: Source, dags: Sequence[Dag] = ()) -> None:
        """`dags` are shown too, and are read one by one."""
        self._engine, self._sources, self._dags = engine, sources, dags
        self._environments = lookup.chosen_environments(engine, airflow)
        self._answers: dict[str, list[Answer[object]]] = {}
        self._awaited: list[str] = []

    def start(self) -> bool:
        """Waits as long as a first answer can. False if a correction may follow."""
        states = self._states()
        self._answers = {env.name: list(self._ask(env)) for env in self._environments}
        is_behind = any(not (state.is_current or state.down_since) for state in states.values())
        # Waiting for an Airflow that is known to be down would only tie up a thread.
        self._awaited = [name for name, state in states.items() if not state.down_since]
        deadline = Deadline(LONG_WAIT if is_behind else SHORT_WAIT)
        late = {name for name, answers in self._answers.items() if not _have_come(answers, deadline)}
        return late.isdisjoint(self._awaited)

    def finish(self) -> None:
        deadline = Deadline(CORRECTION_SECONDS)
        for name in self._awaited:
            _have_come(self._answers[name], deadline)

    def ages(self) -> list[Age]:
        states = self._states()
        return [self._age(env, states[env.name]) for env in self._environments]

    def _states(self) -> dict[str, EnvironmentState]:
        with self._engine.db.read() as db:
            return {env.name: environments.state(db, env.name) for env in self._environments}

    def _ask(self, env: Environment) -> Iterator[Answer[object]]:
        ask = partial(env.ask, level=Priority.HIGH)
        poller, dag_list = self._engine.instance(Poller, env), self._engine.instance(CatalogSync, env)
        if poller.is_worth_waiting_for():
            yield ask(poller.poll_now)
            if Source.FAILURES in self._sources:
                yield ask(poller.check_failures)
        if Source.DAGS in self._sources:
            yield ask(dag_list.refresh, level=Priority.NORMAL)
        if Source.PAUSED_DAGS in self._sources:
            yield ask(dag_list.refresh_paused, level=Priority.NORMAL)
        for dag in self._dags:
            if dag.airflow == env.name:
                yield ask(env.catalog.fetch, dag.dag_id)

    def _age(self, env: Environment, state: EnvironmentState) -> Age:
        times = [state.read_at]
        if Source.DAGS in self._sources:
            times.append(state.dags_read_at)
        if Source.PAUSED_DAGS in self._sources:
            times.append(newest(state.dags_read_at, self._engine.instance(CatalogSync, env).paused_read_at))
        shown_ids = [dag.dag_id for dag in self._dags if dag.airflow == env.name]
        times += [newest(state.dags_read_at, env.catalog.fetched_at(dag_id)) for dag_id in shown_ids]
        gap = next(filter(None, map(_gap, self._answers.get(env.name, ()))), None)
        return Age(self._engine.env_label(env.name), oldest(times), Gap.ERROR if state.down_since else gap)


def _have_come(answers: Sequence[Answer[object]], deadline: Deadline) -> bool:
    return all(answer.has_come(deadline.left) for answer in answers)


def _gap(answer: Answer[object]) -> Gap | None:
    try:
        with suppress(NotFound):
            if answer.has_come():
                answer.wait()
    except AirflowError as error:
        return Gap.NO_RIGHT if isinstance(error, Forbidden) else Gap.ERROR
    return None


class Drawn(NamedTuple):
    message: Message
    # The lists in it.
    listings: Sequence[Fact[Listing]]
    # Whatever else it shows.
    others: Sequence[Fact[object]] = ()


class Correction(NamedTuple):
    message: Message
    # False if it differs from the first answer only in its age or its elapsed times.
    is_news: bool


class CheckedPage(NamedTuple):
    message: Message
    listings: Sequence[Fact[Listing]]
    # Waits for Airflow. None if Airflow had answered before the message was drawn.
    correct: Callable[[], Correction] | None = None


def checked_page(check: Check, draw: Callable[[Fact[None]], Drawn], asks_airflow: bool = True) -> CheckedPage:
    def draw_with_age() -> Drawn:
        # The ages are taken first, so that nothing that is shown is older than they say.
        ages = check.ages()
        drawn = draw(derived(None, [age.fact() for age in ages]))
        footer = views.age_lines(derived(None, [*drawn.listings, *drawn.others]), ages)
        return drawn._replace(message=drawn.message.with_footer("\n".join(footer)))

    def correct() -> Correction:
        check.finish()
        second = draw_with_age()
        return Correction(second.message, any(map(_is_news, first.listings, second.listings)))

    is_final = not asks_airflow or check.start()
    first = draw_with_age()
    return CheckedPage(first.message, first.listings, None if is_final else correct)


def _is_news(first: Fact[Listing], second: Fact[Listing]) -> bool:
    def summary(listing: Fact[Listing]) -> list[object]:
        page = known(listing).page
        return [page.total, *map(_row_summary, page.items)]

    is_now_complete = isinstance(second, Complete) and not isinstance(first, Complete)
    return is_now_complete or summary(first) != summary(second)


def _row_summary(row: object) -> object:
    if isinstance(row, DagRow):
        last = row.last_run and (row.last_run.id, parts.status(row.last_run))
        return row.dag.ref, row.dag.is_paused, row.late, last
    return (row.run.id, parts.status(row.run)) if isinstance(row, RunDisplay) else None


def run_listing(query: Query, name: str, size: int = PAGE_SIZE) -> Fact[Listing]:
    return query.from_polls(views.run_listing(name, _run_page(query, name, size)))


def dag_rows(engine: Engine, actor: Actor, dags: Sequence[Dag]) -> list[DagRow]:
    with engine.db.read() as db:
        latest = [run for dag in dags for run in runs.latest(db, dag.ref, 1)]
        held = {
            dag.ref: pauses.longest(pauses.holds_on(engine, db, dag.ref)) for dag in dags if dag.is_paused
        }
    last = {run.dag: run for run in reconcile.ready_to_show(engine, latest)}
    late = late_dags(engine, dags, actor.person.id)
    return [
        DagRow(
            dag,
            engine.env_label(dag.airflow),
            last.get(dag.ref),
            late=late.get(dag.ref),
            pause=held.get(dag.ref),
            is_surely_last=_is_surely_last(engine, last.get(dag.ref)),
        )
        for dag in dags
    ]


def _is_surely_last(engine: Engine, run: TrackedRun | None) -> bool:
    """The store also has old runs that were read singly, and drops most runs after a week."""
    if run is None or run.ended_at is None or run.dag_id in engine.environment(run.airflow).history_read_at:
        return True
    was_seen_live = (run.created_at - run.ended_at).total_seconds() <= IDLE_SECONDS
    return was_seen_live and clock.now() - run.ended_at < KEEP_UNSHOWN


def dag_page(query: Query, name: str) -> Page[DagRow]:
    """`name` is `paused`, `late`, or empty for all that match the selector."""
    engine = query.engine
    dags = lookup.visible(engine, query.actor, query.airflow)
    dags = list(filter(query.selector.matches, dags)) if query.selector else dags
    if name == "late":
        late = late_dags(engine, dags, query.actor.person.id)
        dags = [dag for dag in dags if dag.ref in late]
    elif name:
        dags = [dag for dag in dags if dag.is_paused]
    page = page_of(dags, query.page)
    return Page(dag_rows(engine, query.actor, page.items), page.total, page.number)


def _run_page(query: Query, name: str, size: int) -> Page[Listed]:
    engine, me, is_shown = query.engine, query.actor.person.id, _dag_filter(query)
    retries = [key for key, action in engine.actions.items() if action.right is Right.RETRY]
    with engine.db.read() as db:
        if name == "running":
            found = runs.under_way(db, query.airflows)
        elif name == "failed":
            found = runs.failed_since(db, query.airflows, clock.now() - RECENT_FAILURES)
        else:
            found = runs.started_by(db, query.airflows, me, retries)
    entries: list[tuple[datetime | None, Callable[[], Block] | int]] = []
    grouped: set[int] = set()
    for groups in [] if name == "failed" else engine.extensions(RunGroups):
        rows, run_pks = groups.find(query, me if name == "mine" else None)
        entries += [(row.ended_at, row.draw) for row in rows if is_shown(row.dag)]
        grouped.update(run_pks)
    entries += [(end, pk) for pk, *dag, end in found if pk not in grouped and is_shown(DagRef(*dag))]
    # What is under way comes first, and then what ended last.
    entries.sort(key=lambda entry: (entry[0] is None, entry[0] or 0), reverse=True)
    return _drawn(query, page_of([entry for _, entry in entries], query.page, size))


def named_runs(query: Query, run_id: str) -> Page[Listed]:
    is_shown = _dag_filter(query)
    with query.engine.db.read() as db:
        found = runs.with_run_id(db, query.airflows, run_id)
    return _drawn(query, page_of([pk for pk, *dag, _ in found if is_shown(DagRef(*dag))], query.page))


def _dag_filter(query: Query) -> Callable[[DagRef], bool]:
    viewable = access.permitted(query.engine, query.actor)

    def is_shown(ref: DagRef) -> bool:
        dag = lookup.known_or_bare(query.engine, ref)
        return viewable(dag) and (query.selector is None or query.selector.matches(dag))

    return is_shown


def _drawn(query: Query, page: Page[Callable[[], Block] | int]) -> Page[Listed]:
    """The page holds functions that draw a group's row, and the row IDs of runs."""
    engine, reader = query.engine, Reader(query.actor)
    with engine.db.read() as db:
        stored = runs.by_ids(db, [pk for pk in page.items if isinstance(pk, int)])
    stored = reconcile.ready_to_show(engine, stored)
    with engine.db.read() as db:
        # Only the progress of a run with a card is kept current.
        listed = [run if run.followed else run.model_copy(update={"progress": Progress()}) for run in stored]
        by_id = {run.id: shown(engine, db, run, reader) for run in listed}
    # A run may have been pruned since it was listed.
    items = [item for item in page.items if callable(item) or item in by_id]
    rows: list[Listed] = [by_id[item] if isinstance(item, int) else item() for item in items]
    return Page(rows, page.total, page.number)


class Sections(NamedTuple):
    """What the features add above and below a page's own content, without the empty sections."""

    above: list[list[Block]]
    below: list[list[Block]]


def sections(query: Query, screen: Screen) -> Fact[Sections]:
    offered = [one for one in query.engine.extensions(Section) if one.screen is screen]
    built = [(one.order, one.build(query)) for one in sorted(offered, key=lambda one: one.order)]
    above = [known(blocks) for order, blocks in built if known(blocks) and order < 0]
    below = [known(blocks) for order, blocks in built if known(blocks) and order >= 0]
    return derived(Sections(above, below), [query.polled, *(blocks for _, blocks in built)])


def publish_home(engine: Engine, actor: Actor, asks_airflow: bool = False) -> None:
    """A visit asks Airflow. A redraw after a click shows only what the bot itself has changed."""

    def draw(polled: Fact[None]) -> Drawn:
        query = Query(engine, actor, polled)
        mine, added = run_listing(query, "mine"), sections(query, Screen.HOME)
        usual, commands = dag_rows(engine, actor, _usual_dags(engine, actor)), engine.settings.file.commands
        home = views.home(mine, usual, _approvals(engine, actor), commands, *known(added))
        return Drawn(home, [mine], [added])

    def publish(home: Message) -> None:
        engine.slack.publish_home(actor.person.id, usable_blocks(engine, actor, home.blocks))

    page = checked_page(Check(engine, "", Source.RUNS, _usual_dags(engine, actor)), draw, asks_airflow)
    publish(page.message)
    if page.correct:
        publish(page.correct().message)


def _usual_dags(engine: Engine, actor: Actor) -> list[Dag]:
    may_trigger = access.permitted(engine, actor, Right.TRIGGER)
    with engine.db.read() as db:
        used = runs.recent_dags(db, actor.person.id, 4 * MAX_USUAL, by_use=True)
    return [dag for dag in map(engine.known_dag, used) if dag and may_trigger(dag)][:MAX_USUAL]


def _approvals(engine: Engine, actor: Actor) -> list[Message]:
    may_approve = access.permitted(engine, actor, Right.APPROVE)
    with engine.db.read() as db:
        waiting = [
            request
            for request in requests.awaiting_approval(db)
            if request.user_id != actor.person.id
            and request.action in engine.actions
            and (dag := engine.known_dag(request.dag))
            and may_approve(dag)
        ]
        return [
            approval(
                one, words_of(engine, one), run, engine.env_label(one.airflow), [], False, day_of(engine, run)
            )
            for one in waiting[:MAX_APPROVALS]
            for stored in [runs.rows.get(db, one.run_pk)]
            for run in [stored and with_titles(engine, db, stored)]
        ]
