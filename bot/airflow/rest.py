"""Implements the `Airflow` interface over the REST API."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from bot.airflow import endpoints, payloads
from bot.airflow.backfills import Backfills
from bot.airflow.changes import RUN_CHANGED, Cancelled, Retried, TaskChanges, cancel, clear_run, retry
from bot.airflow.dag_code import code_version, read_graph, read_graph_with_groups, read_source
from bot.airflow.dependencies import Dependencies
from bot.airflow.endpoints import AIRFLOW_2, PAGE_SIZE, RUN_BATCH_SIZE, only_in_batches
from bot.airflow.errors import AirflowError, Conflict, Forbidden, NotFound, ServerError, Unavailable
from bot.airflow.evidence import read_evidence
from bot.airflow.history import History
from bot.airflow.interface import Airflow
from bot.airflow.load import submit
from bot.airflow.logs import LOG_BOUNDS, lines_of
from bot.airflow.paging import read_all, read_first_runs, read_singly, read_up_to, rows_in
from bot.airflow.payloads import DagRow, QuestionRow, RunRow, TaskRow
from bot.airflow.session import Query, Session
from bot.airflow.sign_in import SIGN_INS
from bot.airflow.xcoms import RunOutputs
from bot.kernel import clock
from bot.kernel.facts import Complete, Fact, Gap, Partial, derived, known
from bot.kernel.model.dags import Dag, DagDetails, GraphTask, ImportFailure
from bot.kernel.model.outcomes import Evidence
from bot.kernel.model.runs import ACTIVE, CodeVersion, Question, Run, RunRef, State, Task
from bot.kernel.model.tracking import Snapshot
from bot.kernel.policy import DEFAULT_CONTACT
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import secret_values
from bot.kernel.settings.file import AirflowSettings

# Airflow 3 writes an audit row for each batch query, so a few runs are asked for one by one.
FEW_RUNS = 3
RUNS_PER_BATCH = 100
MAX_OUTPUTS = 20
MAX_POOLS = 5000
# Every release can filter by these states. Airflow refuses a state that it does not know.
TASK_STATES = {
    *("scheduled", "queued", "running", "success", "failed", "upstream_failed", "skipped"),
    *("up_for_retry", "up_for_reschedule", "deferred", "removed", "restarting"),
}
WAITING_STATES = ("deferred", "awaiting_input")


class RestAirflow(Airflow):
    def __init__(self, name: str, session: Session) -> None:
        self.name, self.load = name, session.transport.load
        self.backfills = Backfills(session)
        self.run_outputs = RunOutputs(session)
        self.dependencies = Dependencies(name, session, self.log_lines)
        self.history = History(name, session)
        self.task_changes = TaskChanges(session)
        self._session = session
        self._file_tokens: dict[str, str] = {}

    def version(self) -> tuple[int, ...]:
        return self._session.last_version or self._session.version

    def measure_network(self) -> None:
        self._session.measure_network()

    def now(self) -> datetime:
        self.version()
        return self._session.clock.now()

    def dags(self, only_paused: bool = False) -> list[Dag]:
        which = {"paused": "true"} if only_paused else {}
        dags = {dag.dag_id: dag for dag in self._dags(which)}
        # Airflow 3 marks a DAG whose file stopped importing as stale, like a DAG whose file is gone.
        if self._session.dialect is not AIRFLOW_2 and (broken := self._broken_files()):
            for dag in self._dags({**which, "exclude_stale": "false", "has_import_errors": "true"}):
                if dag.has_import_errors and dag.file in broken:
                    dags.setdefault(dag.dag_id, dag)
        return list(dags.values())

    def dag_count(self) -> int:
        return int(self._session.call("GET", "/dags", query={"limit": 1}).get("total_entries", 0))

    def _dags(self, query: Query) -> list[Dag]:
        query = {**query, "order_by": "dag_id"}
        return read_all(self._session, DagRow, "/dags", query, self._to_dag)

    def _to_dag(self, row: DagRow) -> Dag:
        if self._session.dialect is AIRFLOW_2:
            self._file_tokens[row.dag_id] = row.file_token
        return row.to_dag(self.name, self.version())

    def _broken_files(self) -> set[str]:
        try:
            return {failure.file for failure in self.import_failures()}
        except Forbidden:
            return set()

    def dag(self, dag_id: str) -> Dag:
        row = self._session.get(DagRow, endpoints.dag(dag_id))
        self._check_is_loaded(row)
        return self._to_dag(row)

    def details(self, dag_id: str) -> DagDetails:
        # Airflow 2's details have no owners, and it finds a file by a token.
        listed = submit(self.dag, dag_id) if self._session.dialect is AIRFLOW_2 else None
        row = self._session.get(payloads.DetailsPayload, f"{endpoints.dag(dag_id)}/details")
        self._check_is_loaded(row)
        if listed:
            return row.to_details(listed.result(), row.file_token)
        return row.to_details(self._to_dag(row), dag_id)

    def likely_source_key(self, dag_id: str) -> str:
        return dag_id if self._session.last_version >= (3,) else self._file_tokens.get(dag_id, "")

    def _check_is_loaded(self, row: DagRow) -> None:
        if row.is_loaded or (row.has_import_errors and self._to_dag(row).file in self._broken_files()):
            return
        # A deleted file, a renamed DAG and a file that is no longer parsed all look the same in the API.
        why = "Its file last failed to import" if row.has_import_errors else "It does not say why"
        raise NotFound(f"{self._session.label} no longer lists {row.dag_id} as an active DAG. {why}.")

    def source(self, source_key: str) -> str:
        return read_source(self._session, source_key)

    def graph(self, dag_id: str, with_groups: bool = False) -> list[GraphTask]:
        return (read_graph_with_groups if with_groups else read_graph)(self._session, dag_id)

    def set_paused(self, dag_id: str, paused: bool) -> Dag:
        fields = self._session.call(
            "PATCH", endpoints.dag(dag_id), {"is_paused": paused}, {"update_mask": "is_paused"}
        )
        return self._to_dag(self._session.parse(DagRow, fields))

    def variable(self, key: str) -> str | None:
        try:
            path = f"/variables/{endpoints.segment(key, may_have_slash=True)}"
            value = self._session.get(payloads.VariablePayload, path).value
        except NotFound:
            return None
        # Airflow 3 also masks each part of a value that equals some secret.
        if "***" in value and self._session.dialect is not AIRFLOW_2:
            raise Forbidden(
                f"{self._session.label} hides the Variable {key}, as its name or a part of its value "
                "looks like a secret. Ask the DAG's owner to change that."
            )
        return value

    def import_failures(self) -> list[ImportFailure]:
        return read_all(
            self._session,
            payloads.ImportErrorRow,
            "/importErrors",
            {"order_by": "filename"},
            lambda row: ImportFailure(file=row.filename, traceback=row.stack_trace),
        )

    def scheduler_is_alive(self) -> bool:
        return (
            self._session.get(payloads.HealthPayload, self._session.dialect.health_path).scheduler
            == "healthy"
        )

    def full_pools(self) -> Fact[set[str]]:
        try:
            pools = read_up_to(self._session, payloads.PoolRow, "/pools", {}, MAX_POOLS)
        except ServerError:
            # Before 3.1, Airflow cannot send a page that holds a pool with no limit.
            pools = read_singly(self._session, payloads.PoolRow, "/pools")
        return pools.map(lambda rows: {pool.name for pool in rows if pool.is_full})

    def trigger(
        self,
        ref: RunRef,
        conf: dict[str, Any],
        note: str,
        logical_date: datetime | None,
        drain: bool,
        interval: tuple[datetime, datetime] | None = None,
    ) -> Run:
        body: dict[str, Any] = {"dag_run_id": ref.run_id, "conf": conf, "note": note}
        if interval:
            body["data_interval_start"], body["data_interval_end"] = (end.isoformat() for end in interval)
        if drain and self._session.version >= (3, 4):
            body["drain_dag"] = True
        for _ in range(3):
            if date := logical_date or (self.now() if self._session.dialect.needs_logical_date else None):
                body["logical_date"] = date.isoformat()
            try:
                created = self._session.call("POST", f"{endpoints.dag(ref.dag_id)}/dagRuns", body)
                return self._session.parse(RunRow, created).to_run(self.name)
            except AirflowError as error:
                # Whatever went wrong, this try or an earlier one may have made the run.
                with suppress(NotFound):
                    return self.run(ref)
                if not isinstance(error, Conflict):
                    raise type(error)(redact(str(error), secret_values(conf))) from None
            if logical_date:
                raise Conflict(f"Another run of {ref.dag_id} has this logical date. Choose another date.")
        raise Unavailable(f"{self._session.label} found no free logical date. Try again in a minute.")

    def run(self, ref: RunRef) -> Run:
        return self._session.get(RunRow, endpoints.run(ref)).to_run(self.name)

    def latest_runs(self, dag_id: str, limit: int) -> list[Run]:
        # By ID is by creation: a run made today for an old date is still the newest.
        rows = read_first_runs(self._session, dag_id, {"order_by": "-id"}, limit)
        return [row.to_run(self.name) for row in rows]

    def active_runs(self, dag_id: str = "~") -> list[Run]:
        if dag_id == "~":
            return self._runs(endpoints.RUN_BATCH, {"states": list(ACTIVE)}, RUN_BATCH_SIZE)
        return self._runs(f"{endpoints.dag(dag_id)}/dagRuns", {"state": ACTIVE})

    def ended_since(self, since: datetime, failed_only: bool = False) -> list[Run]:
        states = [State.FAILED] if failed_only else [State.SUCCESS, State.FAILED]
        query = {"state": states, "updated_at_gte": since.isoformat()}
        return self._runs(endpoints.ALL_RUNS, query)

    def _runs(self, path: str, query: Query, page_size: int = PAGE_SIZE) -> list[Run]:
        query = {**query, "order_by": "id"}
        return read_all(self._session, RunRow, path, query, lambda row: row.to_run(self.name), page_size)

    def tasks(self, runs: Sequence[RunRef], states: Collection[str] = ()) -> dict[RunRef, list[Task]]:
        found: dict[RunRef, list[Task]] = {ref: [] for ref in runs}
        refs = sorted(found)
        query = {"state": sorted(states)} if states and TASK_STATES.issuperset(states) else {}
        size = 1 if len(refs) <= FEW_RUNS else RUNS_PER_BATCH
        for start in range(0, len(refs), size):
            batch = refs[start : start + size]
            for ref, task in self._tasks_of(batch, query):
                # A batch matches every pairing of its DAG IDs and run IDs.
                if ref in batch and (not states or task.state in states):
                    found[ref].append(task)
        for tasks in found.values():
            tasks.sort(key=lambda task: (task.task_id, task.map_index))
        return found

    def _tasks_of(self, runs: list[RunRef], query: Query) -> list[tuple[RunRef, Task]]:
        dialect = self._session.dialect
        try:
            if len(runs) == 1 and not only_in_batches(self._session.version):
                path = f"{endpoints.run(runs[0])}/taskInstances"
            else:
                path = endpoints.TASK_BATCH
                dag_ids, run_ids = {ref.dag_id for ref in runs}, {ref.run_id for ref in runs}
                query = {**query, "dag_ids": sorted(dag_ids), "dag_run_ids": sorted(run_ids)}
            return read_all(
                self._session,
                TaskRow,
                path,
                {**query, **dialect.task_order},
                lambda row: (row.run_ref(self.name), row.to_task()),
                dialect.task_page_size,
            )
        except NotFound:
            return []

    def next_retry_at(self, ref: RunRef, task: Task) -> datetime | None:
        if task.retry_at:
            return task.retry_at
        try:
            path = f"{endpoints.dag(ref.dag_id)}/tasks/{endpoints.segment(task.task_id)}"
            declared = self._session.get(payloads.DefinitionRow, path)
        except (NotFound, Forbidden):
            return None
        # A growing delay has a random part that the API does not show.
        if declared.retry_exponential_backoff or declared.retry_delay is None or not task.ended_at:
            return None
        return task.ended_at + declared.retry_delay

    def evidence(self, run: Run, tasks: Sequence[Task]) -> Fact[Evidence]:
        evidence = read_evidence(self._session, run, tasks)
        if any(task.is_versioned and task.state != "success" for task in tasks):
            with suppress(NotFound):
                code = self.code_version(run.ref.dag_id)
                return evidence.map(lambda found: found._replace(code=code))
        return evidence

    def was_resumed(self, run: Run) -> bool:
        if run.started_at is None:
            return False
        query = {"state": "success", "end_date_lte": run.started_at.isoformat(), "limit": 1}
        fields = self._session.call("GET", f"{endpoints.run(run.ref)}/taskInstances", query=query)
        return bool(rows_in(self._session, TaskRow, fields))

    def log_lines(self, ref: RunRef, task: Task) -> Iterator[str]:
        if not task.try_number:
            return
        path = f"{endpoints.task(ref, task.task_id)}/logs/{task.try_number}"
        query = {"full_content": "true", "map_index": task.map_index, **endpoints.region(task)}
        log_type = self._session.dialect.log_type
        yield from lines_of(self._session.stream(path, query, log_type, LOG_BOUNDS), "json" in log_type)

    def published_outputs(self, ref: RunRef) -> Fact[list[Any]]:
        listed, values = f"{endpoints.run(ref)}/taskInstances/~/xcomEntries", []
        rows = read_up_to(self._session, payloads.XComRow, listed, {"xcom_key": "output_url"}, MAX_OUTPUTS)
        for row in known(rows):
            path = f"{endpoints.task(ref, row.task_id)}/xcomEntries/output_url"
            query = {"map_index": row.map_index, "stringify": "false", **endpoints.region(row.to_task())}
            # A clear removes XComs.
            with suppress(NotFound):
                values.append(self._session.get(payloads.XComRow, path, query).value)
        return derived(values, [rows])

    def code_version(self, dag_id: str) -> CodeVersion:
        return code_version(self._session, dag_id)

    def retry(self, run: Run, seen: Snapshot | None = None) -> Retried:
        return retry(self._session, run, self.tasks([run.ref])[run.ref], seen)

    def rerun(self, ref: RunRef, code: CodeVersion | None = None) -> None:
        code = code or self.code_version(ref.dag_id)
        if (run := self.run(ref)).state in ACTIVE:
            raise Conflict(RUN_CHANGED)
        clear_run(self._session, run, code)

    def cancel(self, ref: RunRef) -> Cancelled:
        return cancel(self._session, ref, lambda: self.tasks([ref])[ref])

    def open_questions(self, ref: RunRef | None = None) -> Fact[list[Question]]:
        version, asked_at = self._session.version, clock.now()
        if version < (3, 1):
            return Complete([], asked_at)
        query: dict[str, Any] = {"response_received": "false", "order_by": "ti_id"}
        # On releases whose waiting states are known, Airflow can leave out the questions of ended tasks.
        if version[:2] == (3, 1) or version >= (3, 4):
            query["state"] = WAITING_STATES if version >= (3, 4) else "deferred"
        path = f"{endpoints.run(ref) if ref else endpoints.EVERY_RUN}/hitlDetails"
        try:
            found = read_all(self._session, QuestionRow, path, query, lambda row: row.to_question(self.name))
        except Forbidden:
            return Partial([], asked_at, Gap.NO_RIGHT)
        return Complete([question for question in found if question.task.state in WAITING_STATES], asked_at)

    def question(self, ref: RunRef, task: Task) -> Question:
        return self._session.get(
            QuestionRow, endpoints.question(ref, task), endpoints.region(task)
        ).to_question(self.name)

    def answer(self, ref: RunRef, task: Task, chosen: Sequence[str], params: dict[str, Any]) -> None:
        body = {"chosen_options": list(chosen), "params_input": params}
        self._session.call("PATCH", endpoints.question(ref, task), body, endpoints.region(task))


def connect(name: str, settings: AirflowSettings, contact: str = DEFAULT_CONTACT) -> Airflow:
    """Sends nothing yet, so the bot can start while Airflow is down."""
    return RestAirflow(name, open_session(name, settings, contact))


def open_session(name: str, settings: AirflowSettings, contact: str = DEFAULT_CONTACT) -> Session:
    return Session(name, settings, SIGN_INS[settings.sign_in_kind], contact)
