"""Keeps the cards of unfinished runs current: their tasks, and why nothing moves."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import cache, cached_property

from bot.airflow.errors import AirflowError, Forbidden, NotFound, Rejected, is_outage
from bot.airflow.load import Priority
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, report, retry_as_job
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import ACTIVE, CodeVersion, RunRef, State, Task
from bot.kernel.model.tracking import Progress, TrackedRun
from bot.runs import store
from bot.runs.hooks import FailureReader, OnTasksRead
from bot.runs.rules import CLOCK_NOISE, Reason, Surroundings, is_busy, why_waiting
from bot.runs.service import display, reconcile
from bot.runs.service.poller import MAX_YOUNG

BATCH = 25
# A card's progress is read again after a tenth of the time that its run has been in its state, within these.
MIN_INTERVAL, MAX_INTERVAL = 2, 60
# A run with more tasks takes several requests. It is read so rarely that it takes at most this share of an
# API worker, as it would otherwise keep every other card waiting.
MANY_TASKS, LARGE_RUN_SHARE = 100, 0.03
# For this long a queued run is asked for by its ID; after that a poll sees it start.
YOUNG_QUEUED_SECONDS = 30
# A batch asks Airflow about this many DAGs, and takes the others from the cached list.
MAX_DAGS_ASKED = 3
# Between two tasks nothing runs for a moment, which needs no explaining.
SETTLING_SECONDS = 3


def read_progress(engine: Engine, job: Job) -> None:
    """Reads other runs that are due as well, because one request lists the tasks of them all."""
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        batch = runs.by_ids(db, [job.pk, *store.progress_also_due(db, job, BATCH - 1)])
    try:
        _read_batch(engine, env, job, batch)
    except AirflowError as error:
        if not is_outage(error):
            raise
        # No run is to blame, so the batch stays together and keeps its usual pace.
        report(error)
        _reschedule(engine, job, batch, {})


def _read_batch(engine: Engine, env: Environment, job: Job, batch: Sequence[TrackedRun]) -> None:
    young = [
        run
        for run in batch
        if run.state is State.QUEUED and clock.since(run.changed_at) < YOUNG_QUEUED_SECONDS
    ]
    for run in reconcile.without_reread_job(engine, env, young)[:MAX_YOUNG]:
        reconcile.reread_in_poll(engine, env, run)
    with engine.db.read() as db:
        pks = [run.id for run in batch]
        # A run whose state has just changed has a job of its own, and would be read twice at once.
        owed = jobs.pending(db, [READ.name], env.name, pks) if job.kind == POLL.name else []
        batch = runs.by_ids(db, list(set(pks) - {one.pk for one in owed}))
    before = env.api.load.spent()
    tasks = read_tasks_together(env, batch)
    seconds, total = env.api.load.spent() - before, sum(map(len, tasks.values()))
    _reschedule(engine, job, batch, {ref: interval_by_cost(len(tasks[ref]), total, seconds) for ref in tasks})
    reasons = _WaitingReasons(engine, env)
    # The job's own run goes last, as its error ends the job.
    for run in sorted(batch, key=lambda run: run.id == job.pk):
        with nullcontext() if run.id == job.pk else retry_as_job(engine, READ.name, env.name, run.id):
            _refresh_run(engine, env, run, tasks.get(run.ref), reasons)


READ = JobKind(store.READ_JOB, read_progress, Priority.NORMAL, is_exclusive=True)
POLL = JobKind(store.POLL_JOB, read_progress, Priority.POLL, is_exclusive=True)


def _reschedule(
    engine: Engine, job: Job, batch: Sequence[TrackedRun], at_least: Mapping[RunRef, float]
) -> None:
    with engine.db.write() as db:
        changed_at = {run.id: run.changed_at for run in runs.by_ids(db, [run.id for run in batch])}
        for run in batch:
            # A run whose state has changed meanwhile was given a new job, which must stay.
            if changed_at.get(run.id) == run.changed_at:
                store.reschedule_progress(db, job.kind, run, max(_interval(run), at_least.get(run.ref, 0)))


def refresh(engine: Engine, env: Environment, run_pks: Sequence[int]) -> None:
    """Reads these runs' progress at once, whether or not they have a card."""
    with engine.db.read() as db:
        batch = runs.by_ids(db, run_pks)
    tasks, reasons = read_tasks_together(env, batch), _WaitingReasons(engine, env)
    for run in batch:
        # If the batch was refused, the caller has to learn that the progress is missing.
        of_run = _tasks_of(env, run, tasks.get(run.ref))
        try:
            _refresh_run(engine, env, run, of_run, reasons)
        except (Forbidden, Rejected) as error:
            report(error, run_id=run.run_id)


def is_kept_current(run: TrackedRun) -> bool:
    """Whether the stored progress is recent enough to show without asking Airflow."""
    return run.followed and bool(run.progress.total or run.progress.waiting)


def _interval(run: TrackedRun) -> float:
    return min(MAX_INTERVAL, max(MIN_INTERVAL, clock.since(run.changed_at) / 10))


def interval_by_cost(tasks: int, tasks_in_batch: int, batch_seconds: float) -> float:
    return batch_seconds * tasks / tasks_in_batch / LARGE_RUN_SHARE if tasks > MANY_TASKS else 0


def read_tasks_together(
    env: Environment, batch: Sequence[TrackedRun], states: Collection[str] = ()
) -> dict[RunRef, list[Task]]:
    """The tasks of the running runs. Empty if Airflow refuses, as only one of the runs may be to blame."""
    try:
        return env.api.tasks([run.ref for run in batch if run.state is State.RUNNING], states)
    except AirflowError as error:
        if is_outage(error):
            raise
        return {}


def _tasks_of(env: Environment, run: TrackedRun, known: list[Task] | None) -> list[Task]:
    if known is None and run.state is State.RUNNING:
        return env.api.tasks([run.ref])[run.ref]
    return known or []


def _refresh_run(
    engine: Engine, env: Environment, run: TrackedRun, tasks: list[Task] | None, reasons: "_WaitingReasons"
) -> None:
    if run.state not in ACTIVE:
        return
    tasks = _tasks_of(env, run, tasks)
    try:
        if run.state is State.RUNNING and not tasks:
            # A deleted run has no tasks.
            reconcile.reread(engine, env, run.ref)
        _update(engine, env, display.describe(engine, env, run), tasks, reasons)
    except NotFound:
        reconcile.reread(engine, env, run.ref)


def _update(
    engine: Engine, env: Environment, run: TrackedRun, tasks: Sequence[Task], reasons: "_WaitingReasons"
) -> None:
    reason = reasons.reason(run, tasks)
    progress = Progress.of(tasks).model_copy(
        update={
            "waiting": reason.text,
            "waiting_until": reason.until,
            "usual_seconds": env.catalog.usual_seconds(run.dag_id) if tasks else None,
            "retry_code": _retry_code(env, run, tasks),
        }
    )
    has_new_results = progress.number("success") > run.progress.number("success")
    published = display.read_published_links(env, run) if has_new_results else run.published
    if progress == run.progress and run.state is State.QUEUED:
        return
    with engine.adding_work() as db:
        runs.set_progress(db, run, progress, published)
        for hook in engine.extensions(OnTasksRead):
            hook.call(db, run, tasks)
    if tasks:
        for reader in engine.extensions(FailureReader):
            reader.while_running(engine, env, run, tasks)


def _retry_code(env: Environment, run: TrackedRun, tasks: Sequence[Task]) -> CodeVersion:
    """Asked once, when a task of a versioned DAG has failed."""
    has_failed = any(task.is_versioned and task.state == "failed" for task in tasks)
    if has_failed and run.progress.retry_code is CodeVersion.UNVERSIONED:
        return env.api.code_version(run.dag_id)
    return run.progress.retry_code


class _WaitingReasons:
    """What may hold runs up, asked once for a batch and only when needed."""

    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._dag = cache(self._read_dag)

    def reason(self, run: TrackedRun, tasks: Sequence[Task]) -> Reason:
        known, api = self._env.catalog.known(run.dag_id), self._env.api
        is_settling = clock.since(run.changed_at) < SETTLING_SECONDS and not (known and known.holds_runs)
        if is_busy(tasks) or (is_settling and run.followed and not run.dated):
            return Reason()
        with self._engine.db.read() as db:
            running = runs.count_running(db, run.dag)
        retrying = next((task for task in tasks if task.state == "up_for_retry"), None)
        # A run that has long waited on a pause costs no request: the cached list will show the unpause.
        is_parked = known and known.holds_runs and clock.since(run.changed_at) > MAX_INTERVAL
        dag = known if known and is_parked else self._dag(run.dag_id)
        self._env.catalog.keep_fresh()
        around = Surroundings(
            # Airflow's clock may be a moment ahead of our estimate of it.
            now=api.now() + CLOCK_NOISE,
            dag=dag,
            running_runs=running,
            scheduler_is_alive=dag.holds_runs or self._scheduler_is_alive,
            full_pools=self._full_pools if any(task.state == "scheduled" for task in tasks) else (),
            retry_at=api.next_retry_at(run.ref, retrying) if retrying else None,
        )
        return why_waiting(run, tasks, around)

    def _read_dag(self, dag_id: str) -> Dag:
        if self._dag.cache_info().currsize >= MAX_DAGS_ASKED and (known := self._env.catalog.known(dag_id)):
            return known
        with suppress(NotFound):
            return self._env.catalog.fetch(dag_id)
        return Dag(self._env.name, dag_id)

    @cached_property
    def _scheduler_is_alive(self) -> bool:
        return self._env.api.scheduler_is_alive()

    @cached_property
    def _full_pools(self) -> set[str]:
        return known(self._env.api.full_pools())
