"""What is true, from Airflow's REST API alone. It uses only the standard library, and none of the bot."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote

PAGE_SIZE = 100
FAILED = ("failed", "upstream_failed")
FINISHED = ("success", "skipped", *FAILED)
# The states in which a task stays until a person, or a long time, moves it on.
WAITING = ("awaiting_input", "deferred", "up_for_reschedule", "up_for_retry")
_MARKS = ("patch_dag_run", "api.update_dag_run_state")
_CLEARS = ("clear_dag_run", "post_clear_task_instances", "api.clear_dag_run", "api.post_clear_task_instances")


def moment(text):
    return datetime.fromisoformat(text) if text else None


@dataclass(frozen=True)
class Task:
    task_id: str
    map_index: int
    state: str | None
    try_number: int
    operator: str
    pool: str

    @property
    def label(self):
        return self.task_id + (f"[{self.map_index}]" if self.map_index >= 0 else "")


@dataclass(frozen=True)
class Question:
    task_id: str
    # None until someone answers.
    answer: str | None


@dataclass(frozen=True)
class Run:
    dag_id: str
    run_id: str
    state: str
    logical_date: datetime | None
    started_at: datetime | None
    ended_at: datetime | None
    tasks: tuple[Task, ...] = ()
    questions: tuple[Question, ...] = ()
    # The state that a person gave it, unless it has been cleared since.
    marked_as: str | None = None

    @property
    def key(self):
        return self.dag_id, self.run_id

    @property
    def path(self):
        return f"/dags/{self.dag_id}/dagRuns/{quote(self.run_id, safe='')}"

    @property
    def summary(self):
        """What a list of runs shows. A task of a finished run can be marked without changing this."""
        return self.state, self.started_at, self.ended_at

    @property
    def is_active(self):
        return self.state in ("queued", "running")

    @property
    def is_rejected(self):
        return any(question.answer == "Reject" for question in self.questions)

    def having(self, *states):
        return [task for task in self.tasks if task.state in states]

    def __str__(self):
        tasks = ", ".join(f"{task.label} {task.state} (try {task.try_number})" for task in self.tasks)
        marked = f", marked as {self.marked_as}" if self.marked_as else ""
        answers = "".join(f"; {one.task_id} answered {one.answer}" for one in self.questions)
        return (
            f"{self.dag_id} {self.run_id} for {self.logical_date} is {self.state}{marked}: {tasks}{answers}"
        )


@dataclass(frozen=True)
class Dag:
    dag_id: str
    is_paused: bool
    # None for a DAG that is only triggered, or that follows assets.
    cron: str | None
    follows_assets: bool
    params: tuple[str, ...]


@dataclass
class World:
    """The DAGs and runs at one moment, with what earlier readings showed."""

    now: datetime | None = None
    dags: dict = field(default_factory=dict)
    runs: dict = field(default_factory=dict)
    # By run, each reading of it since it ended. A deleted run keeps those that it had.
    endings: dict = field(default_factory=dict)
    # The runs that ended as failed at some time, or that have been deleted.
    once_failed: frozenset = frozenset()
    deleted: frozenset = frozenset()
    # The run, the task's label and the try number of each failure that was ever read.
    failed_tries: frozenset = frozenset()

    def runs_of(self, *dag_ids):
        return [run for run in self.runs.values() if run.dag_id in dag_ids]


class Oracle:
    """`request(method, path, json, params)` makes a call below /api/vN, and returns its response."""

    def __init__(self, request, major, dag_ids, closed_pool):
        self._request, self._is_v2, self._closed_pool = request, major == 2, closed_pool
        self._dag_ids = sorted(dag_ids)
        self.world = World()

    def read(self, touched=()):
        """Reads all of the `touched` DAGs. Of the others it skips the runs that look the same in a list."""
        old = self.world
        body = {"dag_ids": self._dag_ids, "order_by": "id"}
        listed = {run.key: run for run in map(_run, self._list("/dags/~/dagRuns/list", "dag_runs", body))}
        now = self._answered_at
        changed = [
            run
            for key, run in listed.items()
            if key not in old.runs or run.summary != old.runs[key].summary or run.dag_id in touched
            or self.is_moving(old.runs[key])
        ]  # fmt: skip
        runs = {key: old.runs.get(key) for key in listed} | self._complete(changed)
        # The bot ends a pause by itself when its time is up.
        stale = {*touched, *(dag.dag_id for dag in old.dags.values() if dag.is_paused)}
        endings = {key: seen for key, seen in old.endings.items() if key not in runs}
        for key, run in runs.items():
            if not run.is_active:
                earlier = [one for one in old.endings.get(key, ()) if one.summary == run.summary]
                endings[key] = earlier + [run] * (run not in earlier)
        self.world = World(
            now,
            old.dags | {dag_id: self._dag(dag_id) for dag_id in sorted(stale)},
            runs,
            endings,
            old.once_failed | {key for key, run in runs.items() if run.state == "failed"},
            old.deleted | (old.runs.keys() - runs.keys()),
            old.failed_tries
            | {(key, one.label, one.try_number) for key, run in runs.items() for one in run.having("failed")},
        )
        return self.world

    def is_moving(self, run):
        """Whether Airflow is about to change this run by itself."""
        if run.having("queued", "running", "restarting"):
            return True
        if self.world.dags[run.dag_id].is_paused:
            return False
        scheduled = run.having("scheduled")
        if any(task.pool != self._closed_pool for task in scheduled):
            return run.is_active
        answered = {question.task_id for question in run.questions if question.answer}
        waiting = [task for task in run.having(*WAITING) if task.task_id not in answered]
        return run.state == "queued" or (run.is_active and not (scheduled or waiting))

    def _call(self, method, path, json=None, params=None):
        response = self._request(method, path, json, params)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        self._answered_at = parsedate_to_datetime(response.headers["Date"])
        return response.json()

    def _list(self, path, name, body):
        rows = []
        while True:
            page = self._call("POST", path, body | {"page_offset": len(rows), "page_limit": PAGE_SIZE})
            rows += page[name]
            if not page[name] or len(rows) >= page["total_entries"]:
                return rows

    def _complete(self, runs):
        """With their tasks, questions and marks."""
        if not runs:
            return {}
        body = {"dag_ids": sorted({run.dag_id for run in runs})}
        body |= {"dag_run_ids": sorted({run.run_id for run in runs})}
        body |= {} if self._is_v2 else {"order_by": "id"}
        tasks = {}
        for row in self._list("/dags/~/dagRuns/~/taskInstances/list", "task_instances", body):
            tasks.setdefault((row["dag_id"], row["dag_run_id"]), set()).add(_task(row))
        return {run.key: self._with_tasks(run, tasks.get(run.key, ())) for run in runs}

    def _with_tasks(self, run, tasks):
        tasks = tuple(sorted(tasks, key=lambda task: task.label))
        old = self.world.runs.get(run.key)
        if old and not old.is_active and (old.summary, old.tasks) == (run.summary, tasks):
            return old
        asks = any(task.operator == "ApprovalOperator" for task in tasks)
        questions = self._questions(run) if asks else ()
        marked_as = None if run.is_active else self._mark(run)
        return Run(
            *run.key, run.state, run.logical_date, run.started_at, run.ended_at, tasks, questions, marked_as
        )

    def _questions(self, run):
        query = {"offset": 0, "limit": PAGE_SIZE, "order_by": "ti_id"}
        rows = self._call("GET", f"{run.path}/hitlDetails", params=query)["hitl_details"]
        return tuple(
            Question(row["task_instance"]["task_id"], (row.get("chosen_options") or [None])[0])
            for row in rows
        )

    def _mark(self, run):
        names = _MARKS + _CLEARS
        query = {"dag_id": run.dag_id, "run_id": run.run_id, "order_by": "-when", "limit": PAGE_SIZE}
        query["included_events"] = ",".join(names) if self._is_v2 else names
        for event in self._call("GET", "/eventLogs", params=query)["event_logs"]:
            extra = json.loads(event["extra"] or "{}")
            if event["event"] in _MARKS:
                return None if extra["state"] == "queued" else extra["state"]
            is_before_start = run.started_at is None or moment(event["when"]) <= run.started_at
            if not extra.get("dry_run") and is_before_start:
                break
        return None

    def _dag(self, dag_id):
        row = self._call("GET", f"/dags/{dag_id}/details")
        schedule = (row["schedule_interval"] or {}).get("value") if self._is_v2 else row["timetable_summary"]
        cron = schedule if len((schedule or "").split()) == 5 else None
        follows_assets = bool(row.get("dataset_expression") or row.get("asset_expression"))
        return Dag(dag_id, row["is_paused"], cron, follows_assets, tuple(row["params"] or ()))


def _run(row):
    times = (moment(row[name]) for name in ("logical_date", "start_date", "end_date"))
    return Run(row["dag_id"], row["dag_run_id"], row["state"], *times)


def _task(row):
    return Task(*(row[name] for name in ("task_id", "map_index", "state", "try_number", "operator", "pool")))
