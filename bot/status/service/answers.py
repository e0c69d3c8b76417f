"""One DAG's status: its schedule and its latest runs.

/dag-status: chooses the report that the typed text asks for."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from bot.airflow.errors import AirflowError, NotFound, Unavailable
from bot.airflow.links import airflows_at, read_link
from bot.airflow.load import Priority
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline, Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import MAX_LENGTH, Dag, DagRef, Selector
from bot.kernel.model.runs import HISTORY_DEPTH, UNSTARTED, RunRef
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import Right
from bot.runs.sections import DagQuery, DagQuestion, DagSection, NamedList, Query, Screen
from bot.runs.service import progress, reconcile
from bot.runs.service.display import shown
from bot.runs.service.poller import Poller
from bot.runs.service.report import run_report
from bot.runs.views.lists import PREVIEW_SIZE
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Message
from bot.status import views
from bot.status.rules import LIST_WORDS, RUN_LISTS, StatusQuery, looks_like_run_id, read_status_query
from bot.status.service.lists import dag_page, named_runs, run_page, sections
from bot.status.views import DagReport, DagRow

# For a reading that would only confirm what the store has.
SHORT_WAIT = 0.15
MAX_EXPLAINED = 3


def dag_report(
    engine: Engine, actor: Actor, dag: Dag, channel: Reader | None = None, is_redraw: bool = False
) -> DagReport:
    """For the actor, or for a `channel` to read. A redraw follows a change to the DAG, and lists no runs."""
    reader = channel or Reader(actor)
    is_hidden = hides_details(engine, reader, dag.ref)
    env, caveat, listed = engine.environment(dag.airflow), "", None
    with engine.db.read() as db:
        state = environments.state(db, env.name)
    # Once a DAG's history is in the store, the poller keeps it current.
    is_stored = dag.dag_id in env.history_read_at and (is_redraw or state.is_current)
    fetching, deadline = env.ask(env.catalog.fetch, dag.dag_id), Deadline()
    query = DagQuery(engine, actor, dag, reader, is_airflow_down=bool(state.down_since))
    sections = sorted(engine.extensions(DagSection), key=lambda section: section.order)
    started = [(section.order, section.start(query)) for section in sections]
    try:
        if not is_stored:
            listed = env.ask(_read_latest, engine, env, dag).wait()
        elif not is_redraw:
            with suppress(Unavailable):
                listed = env.ask(_read_latest, engine, env, dag, level=Priority.NORMAL).wait(SHORT_WAIT)
        # The cached list may be hours old, and whether the DAG is paused heads the answer.
        dag = fetching.wait(SHORT_WAIT if state.down_since else max(SHORT_WAIT, deadline.left))
    except NotFound:
        caveat = views.FILE_GONE
    except Unavailable:
        if listed is None and not is_stored:
            caveat = views.out_of_date(engine.env_label(env.name), state.read_at, True)
    added = [(order, finish(dag)) for order, finish in started]
    with engine.db.read() as db:
        latest = runs.latest(db, dag.ref, 2 * HISTORY_DEPTH)
        latest = [run for run in latest if listed is None or run.ref in listed or run.state in UNSTARTED]
    latest = latest[:HISTORY_DEPTH]
    latest = (
        reconcile.ready_to_show(engine, latest) if listed is None else _explained(engine, env, dag, latest)
    )
    with engine.db.read() as db:
        rows = [shown(engine, db, run, reader) for run in latest]
    may_trigger, may_operate = (
        access.may(engine, actor, right, dag) for right in (Right.TRIGGER, Right.OPERATE)
    )
    url = env.ui and env.ui.dag(dag.dag_id)
    if is_hidden and not reader.is_shared:
        caveat = f"{caveat} {outbox_views.SENSITIVE}".strip()
    return DagReport(
        dag,
        engine.env_label(dag.airflow),
        url,
        rows,
        may_trigger,
        may_operate,
        caveat,
        above=[part for order, part in added if order < 0],
        below=[part for order, part in added if order >= 0],
    )


def report_to_share(engine: Engine, actor: Actor, dag: Dag, is_shared: bool) -> DagReport:
    report = dag_report(engine, actor, dag, Reader(is_shared=is_shared))
    with engine.db.write() as db:
        actor.record(db, "share", "done", dag.ref)
    return report


def _read_latest(engine: Engine, env: Environment, dag: Dag) -> set[RunRef]:
    asked_at, latest = clock.now(), env.api.latest_runs(dag.dag_id, HISTORY_DEPTH)
    reconcile.observe(engine, env, latest, asked_at)
    env.history_read_at[dag.dag_id] = asked_at
    return {run.ref for run in latest}


def _explained(engine: Engine, env: Environment, dag: Dag, latest: Sequence[TrackedRun]) -> list[TrackedRun]:
    """Reads at once why the unfinished runs wait, and how the others ended."""
    with engine.db.read() as db:
        unexplained = tuple(run.id for run in runs.unfinished(db, dag.ref) if not run.followed)
    if not unexplained:
        return reconcile.ready_to_show(engine, latest)
    deadline = Deadline(SHORT_WAIT)
    reading = env.ask(progress.refresh, engine, env, unexplained[-MAX_EXPLAINED:], level=Priority.NORMAL)
    reconcile.ready_to_show(engine, latest)
    with suppress(AirflowError):
        reading.wait(deadline.left)
    with engine.db.read() as db:
        return runs.by_ids(db, [run.id for run in latest])


# For an Airflow whose stored runs are out of date.
LONG_WAIT = 1.2


class StatusAnswer(NamedTuple):
    message: Message
    # Set if the answer is the status of one DAG, or of one of its runs.
    dag: DagRef | None = None
    run_id: str = ""


def list_words(engine: Engine) -> dict[str, str]:
    """From each word that asks for a list to the list's name."""
    return LIST_WORDS | {word: one.names[0] for one in engine.extensions(NamedList) for word in one.names}


class Status:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def answer(self, actor: Actor, text: str, page: int = 0) -> StatusAnswer:
        engine, typed = self._engine, self._read(text)
        query = Query(engine, actor, typed.airflow, typed.selector, text, page)
        if not (typed.selector and typed.selector.kind == "dag"):
            return StatusAnswer(self._list(query, typed.list_name))
        name = typed.selector.text
        try:
            dag = lookup.resolve(engine, actor, name, typed.airflow, "status")
        except lookup.NoSingleDag as error:
            may_be_run = not (typed.list_name or typed.run_id or typed.question)
            if may_be_run and (found := self._runs_named(query._replace(selector=None), name)):
                return found
            rows = [DagRow(dag, engine.env_label(dag.airflow)) for dag in error.candidates]
            return StatusAnswer(views.suggestions(str(error), rows))
        if typed.list_name:
            selector = Selector("dag", dag.dag_id, dag.airflow)
            return StatusAnswer(self._list(query._replace(selector=selector), typed.list_name))
        if typed.question:
            question = next(one for one in engine.extensions(DagQuestion) if one.accepts(typed.question))
            shown = question.answer(engine, actor, dag, typed.question)
            return self.of_run(actor, shown) if isinstance(shown, RunRef) else StatusAnswer(shown)
        if typed.run_id:
            return self.of_run(actor, RunRef(*dag.ref, typed.run_id))
        return StatusAnswer(views.dag_view(dag_report(engine, actor, dag)), dag.ref)

    def of_run(self, actor: Actor, ref: RunRef) -> StatusAnswer:
        return StatusAnswer(run_report(self._engine, ref, actor), ref.dag, ref.run_id)

    def _list(self, query: Query, name: str) -> Message:
        for offered in self._engine.extensions(NamedList):
            if name in offered.names:
                return offered.answer(query)
        selector, among = query.selector, str(query.selector or "")
        caveats = self._refresh(query.airflow, lists_failures=name == "failed" or not (name or selector))
        if name in RUN_LISTS:
            return views.run_list(name, run_page(query, name), query.text, caveats, among)
        if name or selector:
            _, below = ([], []) if name else sections(query, Screen.MATCHING_DAGS)
            return views.dag_list(among, dag_page(query, name), query.text, caveats, name, [*chain(*below)])
        lists = {name: run_page(query._replace(page=0), name, PREVIEW_SIZE) for name in RUN_LISTS}
        above, below = sections(query, Screen.OVERVIEW)
        return views.overview(lists, query.airflow, caveats, [*chain(*above)], [*chain(*below)])

    def _runs_named(self, query: Query, run_id: str) -> StatusAnswer | None:
        """DAGs on one schedule share their run IDs."""
        if is_run_id := looks_like_run_id(run_id):
            self._refresh(query.airflow, lists_failures=False)
        found = named_runs(query, run_id)
        if not found.total and is_run_id:
            raise Refusal("I know no run with that ID. Put its DAG's name first, and I will ask Airflow.")
        if found.total == 1 and isinstance(only := found.items[0], RunDisplay):
            return self.of_run(query.actor, only.run.ref)
        return StatusAnswer(views.run_list("named", found, query.text, [], run_id)) if found.total else None

    def _read(self, text: str) -> StatusQuery:
        engine = self._engine
        if not (address := text.strip("`<> ")).lower().startswith(("http://", "https://")):
            questions = engine.extensions(DagQuestion)
            return read_status_query(
                text,
                engine.environments,
                list_words(engine),
                lambda rest: any(one.accepts(rest) for one in questions),
            )
        with suppress(ValueError):
            if len(address) <= 2 * MAX_LENGTH and (named := read_link(address)):
                owners = airflows_at(address, engine.settings.airflows)
                airflow = owners[0] if len(owners) == 1 else ""
                return StatusQuery(
                    airflow, selector=Selector("dag", named.dag_id, airflow), run_id=named.run_id
                )
        raise Refusal("That address names no DAG. Paste one from a DAG's or a run's page in Airflow.")

    def _refresh(self, airflow: str, lists_failures: bool) -> list[str]:
        """Polls now. Returns a remark for each Airflow whose stored runs are still out of date."""
        engine, chosen = self._engine, lookup.chosen_environments(self._engine, airflow)

        def behind() -> dict[str, environments.EnvironmentState]:
            with engine.db.read() as db:
                states = {env.name: environments.state(db, env.name) for env in chosen}
            return {name: state for name, state in states.items() if not state.is_current}

        is_needed = any(not state.down_since for state in behind().values())
        level, deadline = (
            (Priority.HIGH, Deadline(LONG_WAIT)) if is_needed else (Priority.LOW, Deadline(SHORT_WAIT))
        )
        pollers = [
            (env, poller) for env in chosen if (poller := engine.instance(Poller, env)).is_worth_waiting_for()
        ]
        readings = [(env.ask(poller.poll_now, level=level), deadline) for env, poller in pollers]
        if lists_failures:
            readings += [(env.ask(poller.check_failures), Deadline(LONG_WAIT)) for env, poller in pollers]
        for reading, until in readings:
            with suppress(AirflowError):
                reading.wait(until.left)
        return [
            views.out_of_date(engine.env_label(name), state.read_at, bool(state.down_since))
            for name, state in behind().items()
        ]
