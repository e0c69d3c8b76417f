"""DAGs in a few lines. One declaration serves the in-memory Airflow and, as a DAG file, a real one.

Dag("sales", Task("extract"), Task("load", fail("no region"), succeed(), after=["extract"]))
"""

from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

# It has no slots, so its tasks stay "scheduled" until someone marks them, and never cost a worker.
CLOSED_POOL = "closed"
LABEL_AND_PIN = {"label": {"default": "none"}, "pin": {"default": "", "type": "string", "format": "password"}}


@dataclass(frozen=True)
class Try:
    """What one try of a task does."""

    state: str = "success"
    log: str = ""
    error: str = ""
    xcoms: dict = field(default_factory=dict)
    waits: bool = False
    question: dict | None = None
    unless: str = ""
    on: tuple = ()


def succeed(log="", **xcoms):
    return Try(log=log, xcoms=xcoms)


def fail(error="it broke", log="", unless="", on=()):
    """Prints `log` and raises `ValueError(error)`.

    It succeeds in a run whose conf sets `unless` to true, and in one whose date is not among those `on`.
    """
    return Try("failed", log, error, unless=unless, on=tuple(map(str, on)))


def skip():
    return Try("skipped")


def wait(then=None):
    """Keeps running until the test calls `open_gate` for its run."""
    return replace(then or succeed(), waits=True)


def ask(subject, body="", options=None, params=None):
    """A human-in-the-loop task. Without `options` it is an approval, and Reject skips the next tasks."""
    return Try(question={"subject": subject, "body": body, "options": options, "params": params or {}})


@dataclass(init=False)
class Task:
    """The last of its `tries` repeats. With none, it is an EmptyOperator, which costs a real server nothing.

    `copies` makes it a mapped task, and holds the tries of each copy.
    """

    task_id: str
    tries: tuple
    after: tuple
    copies: tuple
    rule: str
    retries: int
    retry_seconds: float
    is_setup: bool
    is_teardown: bool
    depends_on_past: bool
    pool: str

    def __init__(
        self,
        task_id,
        *tries,
        after=(),
        copies=(),
        rule="all_success",
        retries=0,
        retry_seconds=300,
        is_setup=False,
        is_teardown=False,
        depends_on_past=False,
        pool="default_pool",
    ):
        self.task_id, self.tries, self.after, self.copies = task_id, tries, tuple(after), tuple(copies)
        self.rule = "all_done_setup_success" if is_teardown else rule
        self.retries, self.retry_seconds = retries, retry_seconds
        self.is_setup, self.is_teardown = is_setup, is_teardown
        self.depends_on_past, self.pool = depends_on_past, pool

    @property
    def question(self):
        return self.tries[0].question if self.tries else None

    @property
    def operator(self):
        if self.question:
            return "HITLOperator" if self.question["options"] else "ApprovalOperator"
        return "PythonOperator" if self.tries or self.copies else "EmptyOperator"

    def plan(self, map_index, try_number):
        tries = self.copies[map_index] if self.copies else self.tries or [succeed()]
        return tries[min(try_number, len(tries)) - 1]


@dataclass(init=False)
class Dag:
    """`params` maps names to the arguments of Airflow's `Param`. `schedule` is a cron expression in UTC."""

    dag_id: str
    tasks: tuple
    schedule: str | None
    params: dict
    paused: bool
    description: str | None
    tags: tuple
    owner: str
    max_active_runs: int
    start: str
    catchup: bool

    def __init__(
        self,
        dag_id,
        *tasks,
        schedule=None,
        params=None,
        paused=False,
        description=None,
        tags=(),
        owner="airflow",
        max_active_runs=16,
        start="2024-01-01",
        catchup=False,
    ):
        self.dag_id, self.tasks, self.schedule = dag_id, tasks or (Task("only"),), schedule
        self.params, self.paused, self.description = params or {}, paused, description
        self.tags, self.owner, self.max_active_runs = tuple(tags), owner, max_active_runs
        self.start, self.catchup = str(start), catchup

    @property
    def start_date(self):
        return datetime.fromisoformat(self.start).replace(tzinfo=UTC)

    def task(self, task_id):
        return next((task for task in self.tasks if task.task_id == task_id), None)

    def children(self, task):
        return [other for other in self.tasks if task.task_id in other.after]

    def parents(self, task):
        return [self.task(task_id) for task_id in task.after]

    def relatives(self, task, step):
        """Every task that repeating `step`, which is `children` or `parents`, reaches."""
        found, edge = {}, step(task)
        while edge:
            found |= {one.task_id: one for one in edge}
            edge = [other for one in edge for other in step(one) if other.task_id not in found]
        return list(found.values())


def held(dag_id, **options):
    """A paused DAG, whose runs stay queued until a test ends them."""
    return Dag(dag_id, params=LABEL_AND_PIN, paused=True, **options)


def dag_file(dags, import_error=""):
    """The source of a real DAG file."""
    if import_error:
        return f"# An Airflow DAG file that does not import.\nraise ImportError({import_error!r})\n"
    builder = Path(__file__).with_name("real_dag_file.py").read_text()
    return f"{builder}\n\nfor declared in {[asdict(dag) for dag in dags]!r}:\n    build(**declared)\n"
