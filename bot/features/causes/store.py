"""The failed tries of tasks. Each change also renews the summary that a run or its ending holds."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, exists, select

from bot.features.causes.rules import task_failures as rules
from bot.kernel import clock
from bot.kernel.database import runs, staleness, tables
from bot.kernel.database.records import Condition, Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, ENDED, State, Task
from bot.kernel.model.tracking import CURRENT, Causes, Failing, History, TaskFailure, TrackedRun, TryState
from bot.runs import store as run_store

# Its subject is a task's failed try.
TASK_FAILURE_MESSAGE = "task_failure"

rows = Records(tables.task_failures, TaskFailure)
c = tables.task_failures.c
LOG_JOB = "task_log"
# Logs fall due one after another, so that a run with many does not hold up another run's first.
LOG_SPACING_SECONDS = 0.1
# The first log of an ended run is read more urgently, with its ending.
ENDING_HEAD_START_SECONDS = 2


def task_failure_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == TASK_FAILURE_MESSAGE), Redraw.ROUTINE)


def of_run(db: Connection, run_pk: int) -> list[TaskFailure]:
    return rows.where(db, c.run_pk == run_pk)


def find(db: Connection, run_pk: int, task: Task) -> TaskFailure | None:
    return rows.first(db, c.run_pk == run_pk, c.key == rules.try_of(task))


def record_tasks(db: Connection, run: TrackedRun, tasks: Sequence[Task]) -> None:
    """`tasks` has at least every task that has failed or awaits a retry, with its map label redacted."""
    number = run.endings + (run.state in ACTIVE)
    now = {rules.instance_of(task): task for task in tasks}
    for known in of_run(db, run.id):
        state = rules.try_state_of(known.task, now.get(rules.instance_of(known.task)))
        if known.state is TryState.FIXED:
            continue
        if state is not known.state or (state in CURRENT and known.ending_number != number):
            rows.update(
                db, known.id, state=state, ending_number=number, needs_alerts=_needs_alerts(run, state)
            )
    wait = 0 if run.state in ACTIVE else ENDING_HEAD_START_SECONDS
    for place, task in enumerate(rules.to_record(tasks, of_run(db, run.id))):
        state = rules.try_state_of(task, task)
        added = rows.add(
            db,
            Redraw.ROUTINE,
            airflow=run.airflow,
            run_pk=run.id,
            key=rules.try_of(task),
            ending_number=number,
            task=task,
            state=state,
            map_label=task.map_label,
            needs_alerts=_needs_alerts(run, state),
        )
        jobs.add(db, LOG_JOB, run.airflow, added.id, clock.after(wait + place * LOG_SPACING_SECONDS))
    if run.state in ACTIVE and (failing := Failing.of(tasks)).model_dump() != run.failing.model_dump():
        runs.rows.update(db, run.id, Redraw.ROUTINE, failing=failing)
    _summarise(db, run, number)


def _needs_alerts(run: TrackedRun, state: TryState) -> bool:
    return state is TryState.FAILED and run.state is State.RUNNING


def set_cause(db: Connection, pk: int, cause: str, has_log: bool) -> None:
    rows.update(db, pk, cause=cause, has_log=has_log)
    failure = rows.one(db, pk)
    _summarise(db, runs.rows.one(db, failure.run_pk), failure.ending_number)


def _summarise(db: Connection, run: TrackedRun, ending_number: int) -> None:
    failures = rows.where(db, c.run_pk == run.id, c.ending_number == ending_number)
    causes = rules.summarise(failures)
    if causes.groups:
        causes = causes.model_copy(update={"history": _history(db, run, causes.groups[0].example)})
    if run.state in ACTIVE and ending_number > run.endings:
        if causes != run.causes:
            runs.rows.update(db, run.id, _redraw(run.causes), causes=causes)
    # After a clear its tasks move on, and an ending keeps what was known of them.
    elif (ending := run_store.numbered(db, run.id, ending_number)) and (
        causes != ending.causes and causes.logs_read >= ending.causes.logs_read
    ):
        run_store.rows.update(db, ending.id, _redraw(ending.causes), causes=causes)


def _redraw(before: Causes) -> Redraw:
    return Redraw.ROUTINE_SOON if before.groups else Redraw.SOON


def _history(db: Connection, run: TrackedRun, task: Task) -> History | None:
    r = tables.runs.c
    before = (r.airflow == run.airflow, r.dag_id == run.dag_id, r.state.in_(ENDED), r.id != run.id)
    start = tables.run_start
    query = select(r.id).where(*before, r.started_at.is_not(None), start < (run.started_at or run.created_at))
    pks = list(db.scalars(query.order_by(start.desc()).limit(rules.RUNS_COMPARED)))
    failure = find(db, run.id, task)
    return rules.history(failure, rows.where(db, c.run_pk.in_(pks)), len(pks)) if failure else None


def set_notified(db: Connection, failures: Iterable[TaskFailure]) -> None:
    db.execute(
        tables.task_failures.update().where(c.id.in_([one.id for one in failures])).values(is_notified=True)
    )


def failing_run_pks(db: Connection, airflow: str) -> set[int]:
    """Running runs that are known to have a task that has failed or awaits a retry."""
    r = tables.runs.c
    running = select(r.id).where(r.state == State.RUNNING, r.airflow == airflow)
    return set(db.scalars(select(c.run_pk).where(c.run_pk.in_(running), c.state.in_(CURRENT))))


def _needs_alerts_in(dag: DagRef) -> Condition:
    r = tables.runs.c
    of_dag = select(r.id).where(r.id == c.run_pk, r.airflow == dag.airflow, r.dag_id == dag.dag_id).exists()
    return c.needs_alerts & of_dag


def awaiting_alerts(db: Connection, dag: DagRef) -> set[int]:
    """The row IDs of the DAG's unfinished runs in which a task has newly failed for good."""
    return set(db.scalars(select(c.run_pk).where(_needs_alerts_in(dag))))


def take_for_alerts(db: Connection, run_pks: Collection[int]) -> set[int]:
    """Returns each of these runs once for each of its failures."""
    taking = tables.task_failures.update().where(c.needs_alerts, c.run_pk.in_(run_pks))
    return set(db.scalars(taking.values(needs_alerts=False).returning(c.run_pk)))


RETENTION = (
    Retention(
        tables.task_failures,
        lambda _now, _old: ~exists().where(tables.runs.c.id == tables.task_failures.c.run_pk),
    ),
)
