"""/dag-status: chooses the report that the typed text asks for."""

from contextlib import suppress
from typing import NamedTuple

from bot.airflow.errors import AirflowError
from bot.airflow.links import airflows_at, read_link
from bot.airflow.load import Priority
from bot.features.alerts.service.lists import mutes_over, open_preview
from bot.features.alerts.views.watch import muted_lines
from bot.features.bookings.service.display import booking_page
from bot.features.days.service.reading import days_report
from bot.features.maintenance.service.asking import offers_to_pause
from bot.features.upstream.model import Subject
from bot.kernel import clock, lookup
from bot.kernel.access import Actor
from bot.kernel.database import environments
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.errors import Refusal
from bot.kernel.model.runs import RunRef
from bot.kernel.model.selectors import MAX_LENGTH, Selector
from bot.kernel.times.typed_dates import looks_like_a_date, read_span
from bot.runs.service.poller import Poller
from bot.runs.service.report import run_report
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Message
from bot.status.rules import LATER, RUN_LISTS, StatusQuery, looks_like_run_id, read_status_query
from bot.status.service.dag_report import SHORT_WAIT, dag_report
from bot.status.service.lists import dag_page, incident_page, named_runs, run_page
from bot.status.views import status
from bot.status.views.status import PAGE_SIZE, PREVIEW_SIZE, DagRow

# For an Airflow whose stored runs are out of date.
LONG_WAIT = 1.2


class StatusAnswer(NamedTuple):
    message: Message
    # The DAG or run that it is about, if it is about one.
    subject: Subject | None = None


class Status:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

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
            return StatusAnswer(status.suggestions(str(error), rows))
        if query.list_name:
            selector = Selector("dag", dag.dag_id, dag.airflow)
            return StatusAnswer(self._list(actor, query._replace(selector=selector), text, page))
        if query.days:
            span = read_span(query.days, clock.today(actor.person.zone))
            shown = days_report(engine, actor, dag, span)
            return self._run(actor, shown) if isinstance(shown, RunRef) else StatusAnswer(shown)
        if query.run_id:
            return self._run(actor, RunRef(*dag.ref, query.run_id))
        return StatusAnswer(status.dag_view(dag_report(engine, actor, dag)), Subject(*dag.ref))

    def _run(self, actor: Actor, ref: RunRef) -> StatusAnswer:
        return StatusAnswer(run_report(self._engine, ref, actor), Subject(*ref))

    def _list(self, actor: Actor, query: StatusQuery, text: str, page: int) -> Message:
        engine, airflow, name, selector = self._engine, query.airflow, query.list_name, query.selector
        if name == "incidents":
            standing = incident_page(engine, actor, query, page)
            return status.incident_list(standing, text, engine.env_label, str(selector or ""))
        if name == LATER:
            booked = booking_page(engine, actor, airflow, page, PAGE_SIZE, selector)
            return status.booking_list(booked, text, str(selector or ""))
        caveats = self._refresh(airflow, lists_failures=name == "failed" or not (name or selector))
        among = str(selector or "")
        if name in RUN_LISTS:
            found = run_page(engine, actor, name, airflow, page, PAGE_SIZE, selector)
            return status.run_list(name, found, text, caveats, among)
        if name or selector:
            offers = offers_to_pause(engine, actor, selector) if selector and not name else []
            return status.dag_list(among, dag_page(engine, actor, query, page), text, caveats, name, offers)
        lists = {name: run_page(engine, actor, name, airflow, 0, PREVIEW_SIZE) for name in RUN_LISTS}
        caveats += muted_lines(mutes_over(engine, actor), engine.env_label)
        return status.overview(lists, airflow, caveats, alerts=open_preview(engine, actor, airflow))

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
        return StatusAnswer(status.run_list("named", found, text, [], run_id)) if found.total else None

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
