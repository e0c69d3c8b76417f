"""Answers "is it done, and why not?": lists from the store, one DAG or run from Airflow."""

from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, NotFound, Unavailable
from bot.airflow.links import read_link
from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.dags import Dag, DagRef
from bot.core.model.runs import ACTIVE, ENDED, UNSTARTED, RunRef
from bot.core.model.tracking import Progress
from bot.core.runs.history import DEPTH
from bot.core.security.access import Right
from bot.core.text.selectors import MAX_LENGTH, Selector, read_selector, read_words
from bot.engine.dags import lookup
from bot.engine.runs import diagnose, progress, reconcile
from bot.engine.runs.display import shown
from bot.engine.runs.poller import RECENT_FAILURES, Poller
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine, Environment
from bot.slack.views import status as views
from bot.slack.views.blocks import Message, context
from bot.slack.views.card import card
from bot.slack.views.run_parts import RunDisplay
from bot.slack.views.status import PAGE_SIZE, PREVIEW_SIZE, RUN_LISTS, DagReport, DagRow, Page
from bot.store import environments, runs

Item = TypeVar("Item")
ACTION = "status"
# Lists this fresh are shown without waiting long for fresher ones, and without a remark.
FRESH_SECONDS = 60
SHORT_WAIT, LONG_WAIT = 0.15, 1.2
MOST_EXPLAINED = 3
# Where lists are slow, a DAG's runs are not listed again for this long.
RELIST_SECONDS = 10


class Status:
    def __init__(self, engine: Engine, pollers: Mapping[str, Poller]) -> None:
        self._engine, self._pollers = engine, pollers

    def answer(self, actor: Actor, text: str, page: int = 0) -> Message:
        try:
            return self._answer(actor, text, page)
        except lookup.NoSingleDag as error:
            return views.suggestions(
                str(error), [DagRow(dag, self._engine.env_label(dag.airflow)) for dag in error.candidates]
            )

    def _answer(self, actor: Actor, text: str, page: int) -> Message:
        engine = self._engine
        if (address := text.strip("`<> ")).lower().startswith(("http://", "https://")):
            words, airflow = self._read_address(address)
        else:
            words, airflow = read_words(text, engine.environments)
        if not words:
            caveats = self._freshen(airflow)
            lists = {name: run_page(engine, actor, name, airflow, 0, PREVIEW_SIZE) for name in RUN_LISTS}
            return views.overview(lists, airflow, caveats)
        if len(words) == 1 and (name := words[0].lower()) in RUN_LISTS and f"/{words[0]}" not in text:
            caveats = self._freshen(airflow)
            return views.run_list(
                name, run_page(engine, actor, name, airflow, page, PAGE_SIZE), text, caveats
            )
        selector = read_selector(words[0], airflow)
        if len(words) > (2 if selector.kind == "dag" else 1):
            raise Refusal("Type one DAG, a DAG and a run ID, a pattern, tag:x or owner:x. “help” shows more.")
        if selector.kind != "dag":
            return self._dag_list(actor, selector, text, page)
        dag = lookup.resolve(engine, actor, selector.text, airflow, ACTION)
        if len(words) == 2:
            return run_view(engine, RunRef(dag.airflow, dag.dag_id, words[1]))
        return views.dag_view(dag_report(engine, actor, dag))

    def _read_address(self, address: str) -> tuple[list[str], str]:
        with suppress(ValueError):
            if len(address) <= 2 * MAX_LENGTH and (named := read_link(address)):
                bases = {
                    name: (one.public_url or one.url, one.url)
                    for name, one in self._engine.settings.airflows.items()
                }
                owners = [
                    name
                    for name, urls in bases.items()
                    if address.startswith(tuple(f"{url}/" for url in urls))
                ]
                return [part for part in named if part], owners[0] if len(owners) == 1 else ""
        raise Refusal("That address names no DAG. Paste one from a DAG's or a run's page in Airflow.")

    def _freshen(self, airflow: str) -> list[str]:
        """Returns a remark for each Airflow whose lists are not current."""
        engine, chosen = self._engine, lookup.chosen_environments(self._engine, airflow)

        def behind() -> dict[str, environments.EnvironmentState]:
            with engine.db.read() as db:
                states = {env.name: environments.state(db, env.name) for env in chosen}
            return {name: state for name, state in states.items() if not _is_current(state)}

        were_behind = behind()
        worth_waiting = any(not state.down_since for state in were_behind.values())
        # Where lists are slow a reading takes seconds, so it is made only for one that is behind.
        unsure = [env for env in chosen if env.name in were_behind or not env.lists_are_slow]
        readings = [reading for env in unsure if (reading := self._pollers[env.name].freshen())]
        # No wait at all for a reading that, going by the last ones, would not end in time.
        takes = max(env.allowances[job].last_cost for env in chosen for job in ("status", "sweep"))
        patience = LONG_WAIT if worth_waiting else SHORT_WAIT
        wait(readings, patience if takes < patience else 0)
        return [
            views.out_of_date(engine.env_label(name), state.read_at, bool(state.down_since))
            for name, state in behind().items()
        ]

    def _dag_list(self, actor: Actor, selector: Selector, text: str, number: int) -> Message:
        engine, caveats = self._engine, self._freshen(selector.airflow)
        page = _page(
            list(filter(selector.matches, lookup.visible(engine, actor, selector.airflow))),
            number,
            PAGE_SIZE,
        )
        with engine.db.read() as db:
            rows = [dag_row(engine, db, dag) for dag in page.items]
        return views.dag_list(str(selector), Page(rows, page.total, page.number), text, caveats)


def _is_current(state: environments.EnvironmentState) -> bool:
    return bool(state.read_at and not state.down_since and clock.since(state.read_at) <= FRESH_SECONDS)


def _page(items: Sequence[Item], number: int, size: int) -> Page[Item]:
    number = max(0, min(number, (len(items) - 1) // size))
    return Page(items[number * size : (number + 1) * size], len(items), number)


def dag_row(engine: Engine, db: Connection, dag: Dag) -> DagRow:
    return DagRow(dag, engine.env_label(dag.airflow), next(iter(runs.latest(db, dag.ref, 1)), None))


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
        page = _page(seen, number, size)
        # Only the progress of a run with a card is kept current.
        listed = [
            run if run.followed else run.model_copy(update={"progress": Progress()})
            for run in runs.by_ids(db, page.items)
        ]
        return Page([shown(engine, db, run) for run in listed], page.total, page.number)


def dag_report(
    engine: Engine, actor: Actor, dag: Dag, is_shared: bool = False, is_redraw: bool = False
) -> DagReport:
    """A redraw follows a change to the DAG itself, so it does not list the runs again."""
    env, caveat, listed = engine.environment(dag.airflow), "", None
    with engine.db.read() as db:
        state = environments.state(db, env.name)
    # Once its history is in the store the watcher keeps it current, and a list can take Airflow long.
    read_at = env.histories.get(dag.dag_id)
    is_fresh = read_at and (is_redraw or (env.lists_are_slow and clock.since(read_at) < RELIST_SECONDS))
    is_kept = is_fresh or (read_at and _is_current(state))
    fetching, reading = env.start(env.catalog.fetch, dag.dag_id), (engine, env, dag)
    try:
        if not is_kept:
            listed = env.result(env.start(_read_latest, *reading))
        elif not is_fresh:
            listed = env.if_quiet(SHORT_WAIT, _read_latest, *reading)
        dag = env.result(fetching, SHORT_WAIT)
    except NotFound:
        caveat = "⚠️ Airflow no longer has this DAG's file."
    except Unavailable:
        if listed is None and not is_kept:
            caveat = views.out_of_date(engine.env_label(env.name), state.read_at, True)
    with engine.db.read() as db:
        latest = [
            run
            for run in runs.latest(db, dag.ref, 2 * DEPTH)
            if listed is None or run.ref in listed or run.state in UNSTARTED
        ]
        rows = [shown(engine, db, run, is_shared) for run in latest[:DEPTH]]
    may_trigger, may_operate = (
        access.may(engine, actor, right, dag) for right in (Right.TRIGGER, Right.OPERATE)
    )
    return DagReport(
        dag,
        engine.env_label(dag.airflow),
        env.ui and env.ui.dag(dag.dag_id),
        rows,
        may_trigger,
        may_operate,
        caveat,
    )


def _read_latest(engine: Engine, env: Environment, dag: Dag) -> set[RunRef]:
    asked_at, latest = clock.now(), env.api.latest_runs(dag.dag_id, DEPTH)
    reconcile.observe(engine, env, latest, asked_at)
    env.histories[dag.dag_id] = asked_at
    with engine.db.read() as db:
        unexplained = [run.id for run in runs.unfinished(db, dag.ref) if not run.followed]
    if unexplained:
        env.if_quiet(SHORT_WAIT, progress.refresh, engine, env, tuple(unexplained[-MOST_EXPLAINED:]))
    return {run.ref for run in latest}


def run_view(engine: Engine, ref: RunRef) -> Message:
    """The caller has checked the right to view it."""
    env, trouble = engine.environment(ref.airflow), None
    try:
        env.in_time(lambda: _read_run(engine, env, ref))
    except AirflowError as error:
        trouble = error
    with engine.db.read() as db:
        if (run := runs.find(db, ref)) is None:
            raise trouble or Refusal(
                f"{ref.dag_id} has no run “{ref.run_id[:250]}”. Type the DAG's name alone to see its runs."
            )
        message = card(shown(engine, db, run), with_failure=True)
    caveat = [
        context("⚠️ Airflow has not answered in full, so this may be incomplete. Ask again in a moment.")
    ]
    return message._replace(blocks=message.blocks + (caveat if trouble else []))


def _read_run(engine: Engine, env: Environment, ref: RunRef) -> None:
    reconcile.reread(engine, env, ref)
    with engine.db.read() as db:
        run = runs.find(db, ref)
        ending = runs.last_ending(db, run) if run else None
    if run and run.state in ACTIVE:
        if not (run.followed and (run.progress.total or run.progress.waiting)):
            progress.refresh(engine, env, [run.id])
    elif (
        run
        and run.state in ENDED
        and ending
        and not (run.progress.total and (ending.cause or not (ending.failed and ending.failed.first)))
    ):
        diagnose.examine(engine, env, ending)
