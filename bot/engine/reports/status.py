"""/dag-status: chooses the report that the typed text asks for."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from bot.airflow.errors import AirflowError
from bot.airflow.links import airflows_at, read_link
from bot.airflow.load import Priority
from bot.core import clock
from bot.core.days.typed import looks_like_a_date, read_span
from bot.core.errors import Refusal
from bot.core.model.chains import Subject
from bot.core.model.runs import RunRef
from bot.core.model.selectors import Selector
from bot.core.text.selectors import MAX_LENGTH
from bot.core.text.status_query import LATER, RUN_LISTS, StatusQuery, looks_like_run_id, read_status_query
from bot.engine.dags import lookup
from bot.engine.reports.alert_lists import mutes_over
from bot.engine.reports.booking_lists import booking_page
from bot.engine.reports.dag_report import SHORT_WAIT, dag_report
from bot.engine.reports.days_report import days_report
from bot.engine.reports.incident_lists import open_preview
from bot.engine.reports.lists import dag_page, incident_page, named_runs, run_page
from bot.engine.reports.pause_report import offers_to_pause
from bot.engine.reports.run_report import run_report
from bot.engine.runs.poller import Poller
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline
from bot.slack.views import status as views
from bot.slack.views.alerting.watch import muted_lines
from bot.slack.views.blocks import Message
from bot.slack.views.runs.run_parts import RunDisplay
from bot.slack.views.status import PAGE_SIZE, PREVIEW_SIZE, DagRow
from bot.store import environments

# For an Airflow whose stored runs are out of date.
LONG_WAIT = 1.2


class StatusAnswer(NamedTuple):
    message: Message
    # The DAG or run that it is about, if it is about one.
    subject: Subject | None = None


class Status:
    def __init__(self, engine: Engine, pollers: Mapping[str, Poller]) -> None:
        self._engine, self._pollers = engine, pollers

    def answer(self, actor: Actor, text: str, page: int = 0) -> StatusAnswer:
        query = self._read(text)
        if not (query.selector and query.selector.kind == "dag"):
            return StatusAnswer(self._list(actor, query, text, page))
        engine, name = self._engine, query.selector.text
        try:
            dag = lookup.resolve(engine, actor, name, query.airflow, "status")
        except lookup.NoSingleDag as error:
            may_be_run = not (query.list_name or query.run_id or query.days)
            if may_be_run and (found := self._runs_named(actor, name, query.airflow, text, page)):
                return found
            rows = [DagRow(dag, engine.env_label(dag.airflow)) for dag in error.candidates]
            return StatusAnswer(views.suggestions(str(error), rows))
        if query.list_name:
            selector = Selector("dag", dag.dag_id, dag.airflow)
            return StatusAnswer(self._list(actor, query._replace(selector=selector), text, page))
        if query.days:
            span = read_span(query.days, clock.today(actor.person.zone))
            shown = days_report(engine, actor, dag, span)
            return self._run(actor, shown) if isinstance(shown, RunRef) else StatusAnswer(shown)
        if query.run_id:
            return self._run(actor, RunRef(*dag.ref, query.run_id))
        return StatusAnswer(views.dag_view(dag_report(engine, actor, dag)), Subject(*dag.ref))

    def _run(self, actor: Actor, ref: RunRef) -> StatusAnswer:
        return StatusAnswer(run_report(self._engine, ref, actor), Subject(*ref))

    def _list(self, actor: Actor, query: StatusQuery, text: str, page: int) -> Message:
        engine, airflow, name, selector = self._engine, query.airflow, query.list_name, query.selector
        if name == "incidents":
            standing = incident_page(engine, actor, query, page)
            return views.incident_list(standing, text, engine.env_label, str(selector or ""))
        if name == LATER:
            booked = booking_page(engine, actor, airflow, page, PAGE_SIZE, selector)
            return views.booking_list(booked, text, str(selector or ""))
        caveats = self._refresh(airflow, lists_failures=name == "failed" or not (name or selector))
        among = str(selector or "")
        if name in RUN_LISTS:
            found = run_page(engine, actor, name, airflow, page, PAGE_SIZE, selector)
            return views.run_list(name, found, text, caveats, among)
        if name or selector:
            offers = offers_to_pause(engine, actor, selector) if selector and not name else []
            return views.dag_list(among, dag_page(engine, actor, query, page), text, caveats, name, offers)
        lists = {name: run_page(engine, actor, name, airflow, 0, PREVIEW_SIZE) for name in RUN_LISTS}
        caveats += muted_lines(mutes_over(engine, actor), engine.env_label)
        return views.overview(lists, airflow, caveats, alerts=open_preview(engine, actor, airflow))

    def _runs_named(
        self, actor: Actor, run_id: str, airflow: str, text: str, page: int
    ) -> StatusAnswer | None:
        """DAGs on one schedule share their run IDs."""
        if is_run_id := looks_like_run_id(run_id):
            self._refresh(airflow, lists_failures=False)
        found = named_runs(self._engine, actor, run_id, airflow, page)
        if not found.total and is_run_id:
            raise Refusal("I know no run with that ID. Put its DAG's name first, and I will ask Airflow.")
        if found.total == 1 and isinstance(only := found.items[0], RunDisplay):
            return self._run(actor, only.run.ref)
        return StatusAnswer(views.run_list("named", found, text, [], run_id)) if found.total else None

    def _read(self, text: str) -> StatusQuery:
        if not (address := text.strip("`<> ")).lower().startswith(("http://", "https://")):
            return read_status_query(text, self._engine.environments, looks_like_a_date)
        with suppress(ValueError):
            if len(address) <= 2 * MAX_LENGTH and (named := read_link(address)):
                owners = airflows_at(address, self._engine.settings.airflows)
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
            (env, poller) for env in chosen if (poller := self._pollers[env.name]).is_worth_waiting_for()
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
