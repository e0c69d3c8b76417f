"""Chooses the answer that the typed text asks for, and reads one DAG's status."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, NotFound, Unavailable
from bot.airflow.links import airflows_at, read_link
from bot.airflow.load import Priority
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Answer, Deadline, Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import Complete, Fact, Gap, derived, known
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import MAX_LENGTH, Dag, DagRef, Selector
from bot.kernel.model.runs import ENDED, HISTORY_DEPTH, UNSTARTED, Result, RunRef, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import Right
from bot.runs import store as run_store
from bot.runs.sections import DagQuery, DagQuestion, DagSection, NamedList, Query, Screen
from bot.runs.service import progress, reconcile
from bot.runs.service.display import shown
from bot.runs.service.lateness import late_dags
from bot.runs.service.report import read_run, run_report
from bot.runs.views.lists import PREVIEW_SIZE, Listing, list_message
from bot.runs.views.parts import RunDisplay, why_lines
from bot.slack.messages import Message
from bot.status.rules import (
    LIST_WORDS,
    RUN_LISTS,
    Age,
    Retried,
    StatusQuery,
    looks_like_run_id,
    newest,
    oldest,
    read_message,
    read_status_query,
)
from bot.status.service.lists import (
    CORRECTION_SECONDS,
    SHORT_WAIT,
    Check,
    Correction,
    Drawn,
    Source,
    checked_page,
    dag_page,
    named_runs,
    run_listing,
    sections,
)
from bot.status.views import pages as views
from bot.status.views.dag import DagReport, dag_view
from bot.status.views.pages import DagRow

MAX_EXPLAINED = 3
# In seconds.
CAUSE_WAIT = 0.5


class StatusAnswer(NamedTuple):
    message: Message
    # Set if the answer is the status of one DAG, or of one of its runs.
    dag: DagRef | None = None
    run_id: str = ""
    # Set for an answer that Airflow has yet to confirm.
    correct: Callable[[], Correction | None] | None = None
    # It only suggests DAGs, because none has the typed name.
    is_guess: bool = False


def list_words(engine: Engine) -> dict[str, str]:
    """From each word that asks for a list to the list's name."""
    return LIST_WORDS | {word: one.names[0] for one in engine.extensions(NamedList) for word in one.names}


def _question(engine: Engine, words: str) -> DagQuestion | None:
    return next((one for one in engine.extensions(DagQuestion) if one.accepts(words)), None)


def _is_question(engine: Engine, words: str) -> bool:
    return _question(engine, words) is not None


def answer(engine: Engine, actor: Actor, text: str, page: int = 0) -> StatusAnswer:
    typed = _read(engine, text)
    if not (typed.selector and typed.selector.kind == "dag"):
        return _list(engine, actor, typed, text, page)
    name = typed.selector.text
    try:
        dag = lookup.resolve(engine, actor, name, typed.airflow, "status")
    except lookup.NoSingleDag as error:
        may_be_run = not (typed.list_name or typed.run_id or typed.question)
        if may_be_run and (found := _runs_named(engine, actor, name, typed.airflow, text, page)):
            return found
        rows = [DagRow(dag, engine.env_label(dag.airflow)) for dag in error.candidates]
        return StatusAnswer(views.suggestions(str(error), rows), is_guess=True)
    if typed.list_name:
        selector = Selector("dag", dag.dag_id, dag.airflow)
        return _list(engine, actor, typed._replace(airflow=dag.airflow, selector=selector), text, page)
    if typed.question and (question := _question(engine, typed.question)):
        shown = question.answer(engine, actor, dag, typed.question)
        return run_status(engine, actor, shown) if isinstance(shown, RunRef) else StatusAnswer(shown)
    if typed.run_id:
        return run_status(engine, actor, RunRef(*dag.ref, typed.run_id))
    return _dag_status(engine, actor, dag)


def answer_message(engine: Engine, actor: Actor, text: str) -> StatusAnswer:
    """For a DM or a mention. A message never changes anything."""
    dag_ids, commands = [dag.dag_id for dag in lookup.visible(engine, actor)], engine.settings.file.commands
    query, verb, rest = read_message(text, dag_ids, list_words(engine), partial(_is_question, engine))
    if query is None:
        introduction = views.introduction(commands.trigger, commands.status, commands.watch)
        if verb:
            return StatusAnswer(views.nothing_done(introduction, verb))
        return StatusAnswer(views.not_understood(introduction) if rest else introduction)
    found = answer(engine, actor, query)
    if verb:
        command = f"{commands.trigger} {query} {rest}" if rest and verb == "run" else ""
        return StatusAnswer(
            views.nothing_done(found.message, verb, found.dag.dag_id if found.dag else query, command)
        )
    if rest and not found.is_guess:
        return StatusAnswer(views.partly_understood(query, found.message), found.dag, found.run_id)
    return found


def run_status(engine: Engine, actor: Actor, ref: RunRef) -> StatusAnswer:
    return StatusAnswer(run_report(engine, ref, actor), ref.dag, ref.run_id)


def _read(engine: Engine, text: str) -> StatusQuery:
    if not (address := text.strip("`<> ")).lower().startswith(("http://", "https://")):
        return read_status_query(text, engine.environments, list_words(engine), partial(_is_question, engine))
    with suppress(ValueError):
        if len(address) <= 2 * MAX_LENGTH and (named := read_link(address)):
            owners = airflows_at(address, engine.settings.airflows)
            airflow = owners[0] if len(owners) == 1 else ""
            return StatusQuery(airflow, selector=Selector("dag", named.dag_id, airflow), run_id=named.run_id)
    raise Refusal("That address names no DAG. Paste one from a DAG's or a run's page in Airflow.")


def _list(engine: Engine, actor: Actor, typed: StatusQuery, text: str, page: int) -> StatusAnswer:
    def draw(polled: Fact[None]) -> Drawn:
        return _draw_list(
            Query(engine, actor, polled, typed.airflow, typed.selector, text, page), typed.list_name
        )

    # Airflow has no copy of a feature's own list, and was asked for a list's first page a moment ago.
    asks_airflow = typed.list_name in ("", *LIST_WORDS) and not page
    checked = checked_page(Check(engine, typed.airflow, _sources(typed)), draw, asks_airflow)
    return StatusAnswer(checked.message, correct=checked.correct)


def _sources(typed: StatusQuery) -> Source:
    name, selector = typed.list_name, typed.selector
    if name == "paused":
        return Source.RUNS | Source.PAUSED_DAGS
    sources = Source.RUNS
    if name == "failed" or not (name or selector):
        sources |= Source.FAILURES
    if name == "late" or (selector and (not name or selector.kind in ("tag", "owner"))):
        sources |= Source.DAGS
    return sources


def _draw_list(query: Query, name: str) -> Drawn:
    among = str(query.selector or "")
    if name:
        listing = _listing(query, name)
        return Drawn(list_message(listing, query.text, among), [listing])
    if query.selector:
        listing, added = _listing(query, ""), sections(query, Screen.MATCHING_DAGS)
        offers = [*chain(*known(added).below)]
        return Drawn(views.matching_dags(listing, among, query.text, offers), [listing], [added])
    lists = {name: run_listing(query._replace(page=0), name, PREVIEW_SIZE) for name in RUN_LISTS}
    added = sections(query, Screen.OVERVIEW)
    above, below = ([*chain(*part)] for part in known(added))
    return Drawn(views.overview(lists, query.airflow, above, below), list(lists.values()), [added])


def _listing(query: Query, name: str) -> Fact[Listing]:
    for offered in query.engine.extensions(NamedList):
        if name in offered.names:
            return offered.find(query)
    if name in RUN_LISTS:
        return run_listing(query, name)
    return query.from_polls(views.dag_listing(name, dag_page(query, name)))


def _runs_named(
    engine: Engine, actor: Actor, run_id: str, airflow: str, text: str, page: int
) -> StatusAnswer | None:
    """DAGs on one schedule share their run IDs."""

    def draw(polled: Fact[None]) -> Drawn:
        query = Query(engine, actor, polled, airflow, None, text, page)
        listing = query.from_polls(views.run_listing("named", named_runs(query, run_id)))
        return Drawn(list_message(listing, text, run_id), [listing])

    is_run_id = looks_like_run_id(run_id)
    checked = checked_page(Check(engine, airflow, Source.RUNS), draw, asks_airflow=is_run_id)
    found = known(checked.listings[0]).page
    if not found.total and is_run_id:
        raise Refusal("I know no run with that ID. Put its DAG's name first, and I will ask Airflow.")
    if found.total == 1 and isinstance(only := found.items[0], RunDisplay):
        return run_status(engine, actor, only.run.ref)
    return StatusAnswer(checked.message, correct=checked.correct) if found.total else None


def _dag_status(engine: Engine, actor: Actor, dag: Dag) -> StatusAnswer:
    listing = _ask_for_latest(engine, dag)
    first = dag_report(engine, actor, dag, listing)

    def correct() -> Correction | None:
        """No poll sees that a finished run was deleted, and a failure's cause may have been slow to come."""
        with suppress(AirflowError):
            latest = _stored_latest(engine, dag, listing.wait(CORRECTION_SECONDS))
            has_other_runs = {run.id for run in latest} != {row.run.id for row in known(first.runs)}
            if has_other_runs or _gains_cause(engine, first):
                return Correction(dag_view(dag_report(engine, actor, dag, listing)), is_news=True)
        return None

    is_complete = isinstance(first.runs, Complete)
    return StatusAnswer(dag_view(first), dag.ref, correct=correct if is_complete else None)


def dag_report(
    engine: Engine, actor: Actor, dag: Dag, listing: Answer[set[RunRef]] | None, channel: Reader | None = None
) -> DagReport:
    """For the actor, or for a `channel` to read. A redraw after a change to the DAG has no `listing`."""
    reader = channel or Reader(actor)
    is_hidden = hides_details(engine, reader, dag.ref)
    env, is_gone, listed, has_failed = engine.environment(dag.airflow), False, None, False
    with engine.db.read() as db:
        state = environments.state(db, env.name)
    # Once a DAG's history is in the store, the poller keeps it current.
    is_stored = dag.dag_id in env.history_read_at and (listing is None or state.is_current)
    fetching, deadline = env.ask(env.catalog.fetch, dag.dag_id), Deadline()
    query = DagQuery(engine, actor, dag, reader, is_airflow_down=bool(state.down_since))
    sections = sorted(engine.extensions(DagSection), key=lambda section: section.order)
    started = [(section.order, section.start(query)) for section in sections]
    try:
        if not is_stored:
            listed = (listing or _ask_for_latest(engine, dag)).wait()
        # An answer that is shared in a channel is never corrected, so it waits longer.
        elif listing and listing.has_come(deadline.left if channel else SHORT_WAIT):
            with suppress(Unavailable):
                listed = listing.wait()
        # The cached list may be hours old, and whether the DAG is paused heads the answer.
        dag = fetching.wait(SHORT_WAIT if state.down_since else max(SHORT_WAIT, deadline.left))
    except NotFound:
        is_gone = True
    except Unavailable:
        has_failed = True
    runs_read_at = newest(state.read_at, env.history_read_at.get(dag.dag_id))
    dag_read_at = newest(state.dags_read_at, env.catalog.fetched_at(dag.dag_id))
    age = Age(
        engine.env_label(env.name), oldest([runs_read_at, dag_read_at]), Gap.ERROR if has_failed else None
    )
    has_history = listed is not None or (is_stored and not state.down_since)
    history = Age(age.env_label, runs_read_at, None if has_history else Gap.ERROR).fact()
    added = [(order, finish(dag)) for order, finish in started]
    latest = _stored_latest(engine, dag, listed)
    latest = (
        reconcile.ready_to_show(engine, latest) if listed is None else _explained(engine, env, dag, latest)
    )
    # Running an old day again does not make it the DAG's latest run.
    latest.sort(key=lambda run: run.logical_date or run.due_at or run.created_at, reverse=True)
    if latest and latest[0].can_retry and not state.down_since:
        latest[0] = _with_cause(engine, latest[0])
    with engine.db.read() as db:
        rows = [shown(engine, db, run, reader) for run in latest]
        retried = {run.id: how for run in latest if (how := _retried(db, run))}
    may_trigger, may_operate = (
        access.may(engine, actor, right, dag) for right in (Right.TRIGGER, Right.OPERATE)
    )
    url = env.ui and env.ui.dag(dag.dag_id)
    return DagReport(
        dag,
        engine.env_label(dag.airflow),
        url,
        derived(rows, [history]),
        age,
        may_trigger,
        may_operate,
        outbox_views.SENSITIVE if is_hidden and not reader.is_shared else "",
        is_gone,
        above=[part for order, part in added if order < 0],
        below=[part for order, part in added if order >= 0],
        retried=retried,
        late=late_dags(engine, [dag], "" if channel else actor.person.id).get(dag.ref),
    )


def _with_cause(engine: Engine, run: TrackedRun) -> TrackedRun:
    """Nobody may have asked yet why the run failed."""
    with engine.db.read() as db:
        ending = run_store.numbered(db, run.id, run.endings)
    return run if ending is None or ending.is_diagnosed else known(read_run(engine, run.ref, CAUSE_WAIT))


def _gains_cause(engine: Engine, first: DagReport) -> bool:
    """Waits for why the latest run failed, if the first answer had to go without that."""
    before = first.latest
    if not (before and before.run.can_retry and before.ending and not before.ending.is_diagnosed):
        return False
    read_run(engine, before.run.ref, CORRECTION_SECONDS)
    with engine.db.read() as db:
        ending = run_store.rows.get(db, before.ending.id)
    return why_lines(before._replace(ending=ending)) != why_lines(before)


def _retried(db: Connection, run: TrackedRun) -> Retried | None:
    """How a run that succeeded had to be tried again, in Slack or in Airflow."""
    if run.result is not Result.SUCCEEDED:
        return None
    earlier = [run_store.numbered(db, run.id, number) for number in range(1, run.endings)]
    if any(ending and (ending.state is State.FAILED or ending.failed_tasks) for ending in earlier):
        return Retried.AFTER_FAILING
    # A run whose earlier endings were all successes was rerun by choice.
    is_repeated = not earlier and (run.is_resumed or run.has_repeated_task)
    return Retried.FOR_UNKNOWN_REASON if is_repeated else None


def report_to_share(engine: Engine, actor: Actor, dag: Dag, is_shared: bool) -> DagReport:
    report = dag_report(engine, actor, dag, _ask_for_latest(engine, dag), Reader(is_shared=is_shared))
    with engine.db.write() as db:
        actor.record(db, "share", "done", dag.ref)
    return report


def _stored_latest(engine: Engine, dag: Dag, listed: set[RunRef] | None = None) -> list[TrackedRun]:
    with engine.db.read() as db:
        stored = runs.latest(db, dag.ref, 2 * HISTORY_DEPTH)
    latest = [run for run in stored if listed is None or run.ref in listed or run.state in UNSTARTED]
    return latest[:HISTORY_DEPTH]


def _ask_for_latest(engine: Engine, dag: Dag) -> Answer[set[RunRef]]:
    env = engine.environment(dag.airflow)
    # With the history in the store, the answer can do without this list.
    level = Priority.NORMAL if dag.dag_id in env.history_read_at else None
    return env.ask(_read_latest, engine, env, dag, level=level)


def _read_latest(engine: Engine, env: Environment, dag: Dag) -> set[RunRef]:
    asked_at, latest = clock.now(), env.api.latest_runs(dag.dag_id, HISTORY_DEPTH)
    reconcile.observe(engine, env, latest, asked_at)
    env.history_read_at[dag.dag_id] = asked_at
    listed = {run.ref for run in latest}
    # A run that the list lacks was deleted, or is an old one that has run again.
    if unlisted := [
        run for run in _stored_latest(engine, dag) if run.ref not in listed and run.state in ENDED
    ]:
        with engine.adding_work() as db:
            for run in unlisted:
                jobs.add_if_absent(db, reconcile.REREAD.name, env.name, run.id)
    return listed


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
