"""What Airflow keeps in its database, and how one row changes state."""

import uuid
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from bot.kernel import clock
from tests.support.memory_airflow.declarations import Dag, Task

ACCOUNT = "admin"
FAILED = ("failed", "upstream_failed")
FINISHED = ("success", "skipped", *FAILED)
RUNNING = ("running", "awaiting_input")


class NotModelled(AssertionError):
    """The caller relies on a part of Airflow that the in-memory one lacks."""


def _now():
    return clock.now()


def _new_id():
    return str(uuid.uuid4())


@dataclass(eq=False)
class Instance:
    run: "Run"
    task: Task
    map_index: int
    max_tries: int
    id: str = field(default_factory=_new_id)
    state: str | None = None
    try_number: int = 0
    start_date: datetime | None = None
    end_date: datetime | None = None
    retry_at: datetime | None = None
    updated_at: datetime = field(default_factory=_now)
    note: str | None = None
    xcoms: dict = field(default_factory=dict)
    # The events of each try's log, by the try's number.
    logs: dict = field(default_factory=dict)
    asked_at: datetime | None = None
    answer: dict | None = None

    def set_state(self, state):
        self.state, self.updated_at, self.retry_at = state, clock.now(), None
        self.start_date = self.start_date or self.updated_at
        if state in FINISHED:
            self.end_date = self.end_date or self.updated_at

    def prepare_next_try(self, state):
        """Airflow 3.4 replaces the row with one for the next try, which has a new ID."""
        self.id, self.try_number, self.xcoms = _new_id(), self.try_number + 1, {}
        self.state, self.updated_at = state, clock.now()
        self.start_date = self.end_date = self.asked_at = self.answer = None


@dataclass(eq=False)
class Run:
    id: int
    dag: Dag
    run_id: str
    run_type: str
    logical_date: datetime
    run_after: datetime
    interval: tuple
    conf: dict
    note: str | None
    state: str = "queued"
    start_date: datetime | None = None
    end_date: datetime | None = None
    queued_at: datetime = field(default_factory=_now)
    updated_at: datetime = field(default_factory=_now)
    instances: list = field(default_factory=list)
    is_gate_open: bool = False

    @property
    def is_active(self):
        return self.state in ("queued", "running")

    def instances_of(self, tasks):
        task_ids = {task.task_id for task in tasks}
        return [one for one in self.instances if one.task.task_id in task_ids]

    def set_state(self, state):
        """A finished run that is marked again keeps its times."""
        now = clock.now()
        if state == "queued":
            self.queued_at, self.start_date, self.end_date = now, None, None
        elif state == "running":
            self.start_date = now
        elif self.is_active:
            self.end_date = now
        self.state, self.updated_at = state, now


@dataclass(eq=False)
class LoadedDag:
    declared: Dag
    file: str
    # "active", "paused" or "draining".
    scheduling_state: str
    is_stale: bool = False


class State:
    def __init__(self):
        self.dags, self.runs, self.variables, self.import_errors, self.sources = {}, {}, {}, {}, {}
        self.events = []
        self.is_scheduler_alive = True
        self._run_ids = count(1)
        self.log_event("cli_scheduler")

    def runs_of(self, dag_id):
        return [run for run in self.runs.values() if dag_id in ("~", run.dag.dag_id)]

    def add_run(self, dag, run_id, run_type, logical_date, run_after, interval=None, conf=None, note=None):
        interval = interval or (logical_date, logical_date)
        run = Run(
            next(self._run_ids), dag, run_id, run_type, logical_date, run_after, interval, conf or {}, note
        )
        run.instances = [
            Instance(run, task, map_index, task.retries)
            for task in dag.tasks
            for map_index in range(len(task.copies)) or [-1]
        ]
        self.runs[dag.dag_id, run_id] = run
        return run

    def log_event(self, event, dag_id=None, run_id=None, extra=None):
        self.events.append(
            {
                "event_log_id": len(self.events) + 1,
                "when": clock.now(),
                "event": event,
                "dag_id": dag_id,
                "run_id": run_id,
                "owner": ACCOUNT,
                "extra": extra,
            }
        )
