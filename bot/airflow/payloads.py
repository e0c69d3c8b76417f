"""The parts of Airflow's answers that the bot reads, under every name that a release gives them."""

import re
import sys
from collections.abc import Hashable, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, model_validator

from bot.kernel.model.dags import Dag, DagDetails, GraphTask, Param
from bot.kernel.model.runs import DagVersion, Dependency, Question, Run, RunRef, State, Task
from bot.kernel.model.timetable import Schedule, read_schedule
from bot.kernel.secrets.redaction import redact

_ID = re.compile(r"[\w.-]{1,250}")


def _either(*names: str | AliasPath, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasChoices(*names))


def _read_duration(value: Any) -> Any:
    if isinstance(value, dict):
        return timedelta(value.get("days", 0), value.get("seconds", 0), value.get("microseconds", 0))
    return value


Duration = Annotated[timedelta, BeforeValidator(_read_duration)]


class Payload(BaseModel):
    """Unknown keys are ignored, and null stands for a field's default."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        return {k: v for k, v in fields.items() if v is not None} if isinstance(fields, dict) else fields


class Row(Payload):
    """An item of a list."""

    collection: ClassVar[str]

    @property
    def identity(self) -> Hashable:
        return self.model_dump_json()


class Named(Payload):
    id: str = ""
    name: str = ""


def _params(declared: Mapping[str, Any]) -> tuple[Param, ...]:
    return tuple(
        Param(
            name=name,
            default=given.get("value"),
            description=str(given.get("description") or ""),
            json_schema=given["schema"] or {},
        )
        if isinstance(given, dict) and "schema" in given and given.keys() & {"value", "description"}
        else Param(name=name, default=given)
        for name, given in declared.items()
    )


class DagRow(Row):
    collection = "dags"

    dag_id: str
    description: str = ""
    is_paused: bool = False
    scheduling_state: str = ""
    is_active: bool = True
    is_stale: bool = False
    has_import_errors: bool = False
    tags: list[Named] = []
    owners: list[str] = []
    timetable_description: str = ""
    timetable_summary: str = _either("timetable_summary", AliasPath("schedule_interval", "value"), default="")
    # Since Airflow 3.3.
    timetable_periodic: bool | None = None
    schedule_interval: dict[str, Any] = {}
    next_run_at: datetime | None = _either("next_dagrun_run_after", "next_dagrun_create_after")
    # Airflow 2 blanks that time while a DAG is at max_active_runs, which is when runs do not start.
    next_dagrun_data_interval_end: datetime | None = None
    next_logical_date: datetime | None = _either("next_dagrun_logical_date", "next_dagrun")
    max_active_runs: int | None = None
    fileloc: str = ""
    relative_fileloc: str = ""
    file_token: str = ""

    @property
    def identity(self) -> Hashable:
        return self.dag_id

    @property
    def is_loaded(self) -> bool:
        return self.is_active and not self.is_stale

    @property
    def schedule(self) -> Schedule:
        summary = self.timetable_summary
        match self.schedule_interval.get("__type"):
            case "TimeDelta":
                summary = str(_read_duration(self.schedule_interval))
            case "RelativeDelta":
                summary = "By the calendar"
        return read_schedule(summary, self.timetable_description, self.timetable_periodic)

    def to_dag(self, airflow: str, version: tuple[int, ...]) -> Dag:
        # The file is named as this release's import errors name it.
        file = self.relative_fileloc if version >= (3, 1) else self.fileloc
        schedule = self.schedule
        # Thousands of DAGs share a few tags, owners, schedules and files.
        return Dag(
            airflow=airflow,
            dag_id=self.dag_id,
            description=redact(self.description),
            is_paused=self.is_paused or self.scheduling_state == "draining",
            is_draining=self.scheduling_state == "draining",
            tags=tuple(sorted(sys.intern(tag.name) for tag in self.tags)),
            owners=tuple(sorted(sys.intern(owner.strip()) for owner in self.owners if owner.strip())),
            schedule=sys.intern(schedule.words),
            next_run_at=self.next_run_at or self.next_dagrun_data_interval_end,
            next_logical_date=self.next_logical_date,
            max_active_runs=self.max_active_runs,
            has_import_errors=self.has_import_errors,
            file=sys.intern(file),
            timetable=sys.intern(schedule.expression),
            kind=schedule.kind,
        )


class DetailsPayload(DagRow):
    params: dict[str, Any] = {}
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool = False
    dag_run_timeout: Duration | None = None
    active_runs_count: int | None = None
    rerun_with_latest_version: bool = True
    # Empty unless the DAG's code is versioned, as in a Git bundle.
    bundle_version: str | None = _either("bundle_version", AliasPath("latest_dag_version", "bundle_version"))
    doc_md: str | None = None

    def to_details(self, dag: Dag, source_key: str) -> DagDetails:
        return DagDetails(
            dag=dag,
            params=_params(self.params),
            start_date=self.start_date,
            end_date=self.end_date,
            catchup=self.catchup,
            doc_md=self.doc_md or "",
            run_timeout=self.dag_run_timeout,
            running_runs=self.active_runs_count,
            source_key=source_key,
        )


class SourcePayload(Payload):
    content: str


class DefinitionRow(Row):
    """A task as its DAG declares it."""

    collection = "tasks"

    task_id: str
    downstream_task_ids: list[str] = []
    retry_delay: Duration | None = None
    retry_exponential_backoff: float = 0
    trigger_rule: str = ""
    is_mapped: bool = False
    module: str | None = _either(AliasPath("class_ref", "module_path"))
    template_fields: list[str] = []

    def to_graph_task(self) -> GraphTask:
        downstream = tuple(sorted(self.downstream_task_ids))
        return GraphTask(
            task_id=self.task_id,
            downstream=downstream,
            trigger_rule=self.trigger_rule,
            is_mapped=self.is_mapped,
            # A team's subclass is in a module of its own, but inherits these two templated fields.
            asks_question=self.module == "airflow.providers.standard.operators.hitl"
            or self.template_fields[:2] == ["subject", "body"],
        )


class StructureNode(Payload):
    """A task, or a task group with its `children`, as Airflow 3 draws it. The DAG's own has `nodes`."""

    id: str = ""
    is_mapped: bool = False
    children: list["StructureNode"] | None = _either("children", "nodes")


class VariablePayload(Payload):
    key: str
    value: str = ""


class ImportErrorRow(Row):
    collection = "import_errors"

    filename: str = ""
    stack_trace: str = ""


class HealthPayload(Payload):
    scheduler: str = _either(AliasPath("scheduler", "status"), default=...)


class PoolRow(Row):
    collection = "pools"

    name: str
    slots: int
    open_slots: float = 1

    @property
    def identity(self) -> Hashable:
        return self.name

    @property
    def is_full(self) -> bool:
        # -1 slots means no limit.
        return self.slots >= 0 and self.open_slots <= 0


class VersionPayload(Payload):
    version_number: int
    bundle_version: str = ""
    bundle_url: str = ""


class RunRow(Row):
    collection = "dag_runs"

    dag_id: str
    dag_run_id: str
    state: State
    run_type: str = "manual"
    logical_date: datetime | None = None
    run_after: datetime | None = None
    data_interval_end: datetime | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    conf: Any = None
    note: str = ""
    triggering_user_name: str = ""
    dag_versions: list[VersionPayload] = []
    bundle_version: str = ""

    @property
    def identity(self) -> Hashable:
        return self.dag_id, self.dag_run_id

    def to_run(self, airflow: str) -> Run:
        interval_end = self.data_interval_end if self.run_type == "scheduled" else None
        return Run(
            ref=RunRef(airflow, self.dag_id, self.dag_run_id),
            state=self.state,
            run_type=self.run_type.replace("dataset_", "asset_"),
            logical_date=self.logical_date,
            due_at=self.run_after or interval_end or self.logical_date,
            started_at=self.start_date,
            ended_at=self.end_date,
            conf=self.conf if isinstance(self.conf, dict) else {},
            note=self.note,
            triggered_by=self.triggering_user_name,
            version=self._version(),
        )

    def _version(self) -> DagVersion | None:
        if not (last := max(self.dag_versions, key=lambda one: one.version_number, default=None)):
            return None
        # A commit that leaves the DAG's structure alone makes no new DAG version, so the run's own counts.
        bundle_version = self.bundle_version or last.bundle_version
        url = last.bundle_url if bundle_version == last.bundle_version else ""
        return DagVersion(number=last.version_number, bundle_version=bundle_version, bundle_url=url)


_ASKING_OPERATORS = ("ApprovalOperator", "HITLOperator", "HITLBranchOperator")


class TaskRow(Row):
    collection = "task_instances"

    dag_id: str
    dag_run_id: str
    task_id: str
    map_index: int = -1
    state: str = "none"
    try_number: int = 0
    max_tries: int = 0
    operator: str = ""
    pool: str = ""
    start_date: datetime | None = None
    end_date: datetime | None = None
    retry_at: datetime | None = None
    region_id: str = ""
    region_index: int = -1
    id: str = ""
    loop_id: str = _either(AliasPath("loop_iteration", "loop_id"), default="")
    loop_pass: int = _either(AliasPath("loop_iteration", "iteration"), default=0)
    bundle_version: str | None = _either(AliasPath("dag_version", "bundle_version"))
    rendered_map_index: str = ""
    rendered_fields: dict[str, Any] = {}

    @property
    def identity(self) -> Hashable:
        return self.dag_id, self.dag_run_id, self.task_id, self.map_index, self.region_id, self.region_index

    def run_ref(self, airflow: str) -> RunRef:
        return RunRef(airflow, self.dag_id, self.dag_run_id)

    def to_task(self) -> Task:
        # Airflow 3.4 describes a task that waits to retry by its next try, the others by the failed one.
        is_next_try = self.state == "up_for_retry" and not self.start_date and self.try_number > 1
        return Task(
            task_id=self.task_id,
            map_index=self.map_index,
            state=self.state,
            # Without a template, Airflow 3 gives the index itself.
            map_label="" if self.rendered_map_index == str(self.map_index) else self.rendered_map_index,
            try_number=self.try_number - is_next_try,
            max_tries=self.max_tries,
            operator=self.operator,
            pool=self.pool,
            started_at=self.start_date,
            ended_at=self.end_date,
            retry_at=self.retry_at,
            region=(self.region_id, self.region_index) if self.region_id else None,
            loop_id=self.loop_id,
            loop_pass=self.loop_pass,
            instance_id=self.id,
            is_versioned=bool(self.bundle_version),
            # A team's subclass has a name of its own, but inherits these two templated fields.
            has_asked=self.try_number > 0
            and (self.operator in _ASKING_OPERATORS or self.rendered_fields.keys() >= {"subject", "body"}),
            dependency=dependency_in(self.rendered_fields),
        )


class EventRow(Row):
    collection = "event_logs"

    when: datetime
    event: str = ""
    extra: str = ""

    @property
    def marked_as(self) -> str | None:
        """The state that this event gave its run."""
        if self.event in ("dagrun_failed", "dagrun_success"):
            return self.event.removeprefix("dagrun_")
        state = re.search(r'(?<!\\)"state": "(\w+)"', self.extra)
        return state[1] if state else None

    @property
    def is_clear(self) -> bool:
        return "clear" in self.event and '"dry_run": true' not in self.extra


class XComRow(TaskRow):
    collection = "xcom_entries"

    dag_run_id: str = ""
    value: Any = None


class QuestionRow(Row):
    collection = "hitl_details"

    task_instance: TaskRow
    created_at: datetime | None = None
    subject: str = ""
    body: str = ""
    options: tuple[str, ...]
    defaults: tuple[str, ...] = ()
    multiple: bool = False
    params: dict[str, Any] = {}
    assigned_users: list[Named] = []
    response_received: bool = False
    chosen_options: tuple[str, ...] = ()
    responded_by_user: Named = Named()

    @property
    def identity(self) -> Hashable:
        return self.task_instance.identity

    def to_question(self, airflow: str) -> Question:
        names = (name for user in self.assigned_users for name in (user.id, user.name) if name)
        return Question(
            run=self.task_instance.run_ref(airflow),
            task=self.task_instance.to_task(),
            asked_at=self.created_at,
            subject=self.subject,
            body=self.body,
            options=self.options,
            defaults=self.defaults,
            multiple=self.multiple,
            params=_params(self.params),
            assigned_users=tuple(dict.fromkeys(names)),
            chosen=self.chosen_options if self.response_received else None,
            answered_by=self.responded_by_user.name or self.responded_by_user.id,
        )


def dependency_in(fields: Mapping[str, Any]) -> Dependency | None:
    """Tells from a task's rendered fields that it waits for, or triggers, another DAG.

    Subclasses of the operators have other names but the same fields. Only a task that has started has them.
    """
    if dag_id := _id(fields.get("trigger_dag_id")):
        waits = str(fields.get("wait_for_completion")).lower() == "true"
        return Dependency(dag_id=dag_id, is_trigger=True, waits=waits)
    # An ExternalTaskMarker names a DAG too, but has no list of tasks.
    if (dag_id := _id(fields.get("external_dag_id"))) and "external_task_ids" in fields:
        task_ids = _ids(fields["external_task_ids"])
        return Dependency(
            dag_id=dag_id, task_ids=task_ids, group_id=_id(fields.get("external_task_group_id"))
        )
    return None


def _id(value: Any) -> str:
    return value if isinstance(value, str) and _ID.fullmatch(value) else ""


def _ids(value: Any) -> tuple[str, ...]:
    """Airflow sends a set, a tuple or a long list as Python prints it, and may cut that short."""
    names = value if isinstance(value, list) else re.findall(r"'([\w.-]+)'", str(value))
    return tuple(sorted(filter(_id, names)))
