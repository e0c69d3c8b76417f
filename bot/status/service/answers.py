"""/dag-status: chooses the report that the typed text asks for."""

from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from bot.airflow.errors import AirflowError
from bot.airflow.links import airflows_at, read_link
from bot.airflow.load import Priority
from bot.kernel import lookup
from bot.kernel.access import Actor
from bot.kernel.database import environments
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import MAX_LENGTH, DagRef, Selector
from bot.kernel.model.runs import RunRef
from bot.runs.sections import DagQuestion, NamedList, Query, Screen
from bot.runs.service.poller import Poller
from bot.runs.service.report import run_report
from bot.runs.views.lists import PREVIEW_SIZE
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Message
from bot.status.rules import LIST_WORDS, RUN_LISTS, StatusQuery, looks_like_run_id, read_status_query
from bot.status.service.dag_report import SHORT_WAIT, dag_report
from bot.status.service.lists import dag_page, named_runs, run_page, sections
from bot.status.views import status
from bot.status.views.status import DagRow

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
            return StatusAnswer(status.suggestions(str(error), rows))
        if typed.list_name:
            selector = Selector("dag", dag.dag_id, dag.airflow)
            return StatusAnswer(self._list(query._replace(selector=selector), typed.list_name))
        if typed.question:
            question = next(one for one in engine.extensions(DagQuestion) if one.accepts(typed.question))
            shown = question.answer(engine, actor, dag, typed.question)
            return self.of_run(actor, shown) if isinstance(shown, RunRef) else StatusAnswer(shown)
        if typed.run_id:
            return self.of_run(actor, RunRef(*dag.ref, typed.run_id))
        return StatusAnswer(status.dag_view(dag_report(engine, actor, dag)), dag.ref)

    def of_run(self, actor: Actor, ref: RunRef) -> StatusAnswer:
        return StatusAnswer(run_report(self._engine, ref, actor), ref.dag, ref.run_id)

    def _list(self, query: Query, name: str) -> Message:
        for offered in self._engine.extensions(NamedList):
            if name in offered.names:
                return offered.answer(query)
        selector, among = query.selector, str(query.selector or "")
        caveats = self._refresh(query.airflow, lists_failures=name == "failed" or not (name or selector))
        if name in RUN_LISTS:
            return status.run_list(name, run_page(query, name), query.text, caveats, among)
        if name or selector:
            _, below = ([], []) if name else sections(query, Screen.MATCHING_DAGS)
            return status.dag_list(among, dag_page(query, name), query.text, caveats, name, [*chain(*below)])
        lists = {name: run_page(query._replace(page=0), name, PREVIEW_SIZE) for name in RUN_LISTS}
        above, below = sections(query, Screen.OVERVIEW)
        return status.overview(lists, query.airflow, caveats, [*chain(*above)], [*chain(*below)])

    def _runs_named(self, query: Query, run_id: str) -> StatusAnswer | None:
        """DAGs on one schedule share their run IDs."""
        if is_run_id := looks_like_run_id(run_id):
            self._refresh(query.airflow, lists_failures=False)
        found = named_runs(query, run_id)
        if not found.total and is_run_id:
            raise Refusal("I know no run with that ID. Put its DAG's name first, and I will ask Airflow.")
        if found.total == 1 and isinstance(only := found.items[0], RunDisplay):
            return self.of_run(query.actor, only.run.ref)
        return StatusAnswer(status.run_list("named", found, query.text, [], run_id)) if found.total else None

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
            status.out_of_date(engine.env_label(name), state.read_at, bool(state.down_since))
            for name, state in behind().items()
        ]
