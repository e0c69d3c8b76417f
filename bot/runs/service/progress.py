"""Keeps the cards of unfinished runs current: their tasks, and why nothing moves."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs.worker import report
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import ACTIVE, RunRef, State, Task
from bot.kernel.model.tracking import Progress, TrackedRun
from bot.runs.hooks import FailureReader, OnTasksRead
from bot.runs.rules.changes import CLOCK_NOISE
from bot.runs.rules.waiting import Reason, Surroundings, is_busy, why_waiting
from bot.runs.service import display, reconcile
from bot.runs.service.poller import MAX_YOUNG

BATCH = 25
# A card's progress is read again after a tenth of the time that its run has been in its state, within these.
MIN_INTERVAL, MAX_INTERVAL = 2, 60
# A run with more tasks takes several requests. It is read so rarely that it takes at most this share of an
# API worker, as it would otherwise keep every other card waiting.
MANY_TASKS, LARGE_RUN_SHARE = 100, 0.03
# For this long a queued run is asked for by its ID; after that the sweep sees it start.
YOUNG_QUEUED_SECONDS = 30
# A batch asks Airflow about this many DAGs, and takes the others from the cached list.
MAX_DAGS_ASKED = 3
# Between two tasks nothing runs for a moment, which needs no explaining.
SETTLING_SECONDS = 3


def refresh_due(engine: Engine, env: Environment, first: bool) -> None:
    """With `first`, the cards that show no progress yet. Those are owed, and the rest is polling."""
    with engine.db.read() as db:
        due = runs.due_for_refresh(db, env.name, first, BATCH)
    if not due:
        return
    # Before the reading, so that a run whose reading always fails holds up no other.
    with engine.db.write() as db:
        for run in due:
            runs.refresh_again_at(db, run.id, clock.after(_interval(run)))
    queued = [run for run in due if run.state is State.QUEUED]
    for run in [run for run in queued if clock.since(run.changed_at) < YOUNG_QUEUED_SECONDS][:MAX_YOUNG]:
        reconcile.reread(engine, env, run.ref)
    refresh(engine, env, [run.id for run in due])


def refresh(engine: Engine, env: Environment, run_pks: Sequence[int]) -> None:
    with engine.db.read() as db:
        active = [run for run in runs.by_ids(db, run_pks) if run.state in ACTIVE]
    tasks = _read_tasks(engine, env, [run for run in active if run.state is State.RUNNING])
    reasons = _WaitingReasons(engine, env)
    for run in active:
        try:
            if tasks.get(run.ref) == []:
                reconcile.reread(engine, env, run.ref)
            _update(engine, env, display.describe(engine, env, run), tasks.get(run.ref, []), reasons)
        except NotFound:
            reconcile.reread(engine, env, run.ref)
        except (Forbidden, Rejected) as error:
            report(error, run_id=run.run_id)


def is_kept_current(run: TrackedRun) -> bool:
    """Whether the stored progress is recent enough to show without asking Airflow."""
    return run.followed and bool(run.progress.total or run.progress.waiting)


def _interval(run: TrackedRun) -> float:
    return min(MAX_INTERVAL, max(MIN_INTERVAL, clock.since(run.changed_at) / 10))


def interval_by_cost(tasks: int, tasks_in_batch: int, batch_seconds: float) -> float:
    return batch_seconds * tasks / tasks_in_batch / LARGE_RUN_SHARE if tasks > MANY_TASKS else 0


def _read_tasks(engine: Engine, env: Environment, running: Sequence[TrackedRun]) -> dict[RunRef, list[Task]]:
    before = env.api.load.spent()
    tasks = env.api.tasks([run.ref for run in running])
    seconds, total = env.api.load.spent() - before, sum(map(len, tasks.values()))
    for run in running:
        if (interval := interval_by_cost(len(tasks[run.ref]), total, seconds)) > _interval(run):
            with engine.db.write() as db:
                runs.refresh_again_at(db, run.id, clock.after(interval))
    return tasks


def _update(
    engine: Engine, env: Environment, run: TrackedRun, tasks: Sequence[Task], reasons: "_WaitingReasons"
) -> None:
    reason = reasons.reason(run, tasks)
    progress = Progress.of(tasks).model_copy(
        update={
            "waiting": reason.text,
            "waiting_until": reason.until,
            "usual_seconds": env.catalog.usual_seconds(run.dag_id) if tasks else None,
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
        with suppress(Forbidden):
            return self._env.api.full_pools()
        return set()
