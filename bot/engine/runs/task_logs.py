"""Reads the logs of failed tasks, and stores their causes."""

from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.load import Priority
from bot.core.diagnosis.failure import LogReading, read_log
from bot.core.model.runs import Run, Task
from bot.core.model.tracking import TrackedRun
from bot.engine.runs import outputs
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.engine.runtime.jobs import JobKind, NotYet
from bot.store import runs, task_failures
from bot.store.jobs import Job

# A remote log is uploaded only after its task has ended.
LOG_RETRY_SECONDS = (5, 20, 60)
MOST_ATTEMPTS = 10


def task_log(
    env: Environment, run: TrackedRun, live: Run, task: Task, for_show_log: bool = False
) -> LogReading:
    secrets = outputs.secrets_of(env, run, live)
    try:
        return read_log(env.api.log_lines(run.ref, task), task, secrets, for_show_log)
    except (NotFound, Rejected):
        return read_log([], task, secrets)


def find_cause(engine: Engine, env: Environment, run: TrackedRun, live: Run, task: Task) -> tuple[str, bool]:
    """The cause, from the store if it is there, and whether a log is missing that may yet come."""
    with engine.db.read() as db:
        failure = task_failures.find(db, run.id, task)
    if failure and failure.has_log:
        return failure.cause, False
    reading = task_log(env, run, live, task)
    if failure:
        with engine.adding_work() as db:
            task_failures.set_cause(db, failure.id, reading.cause, not reading.is_empty)
    return reading.cause, reading.is_empty and task.try_number > 0


def read_due(engine: Engine, job: Job) -> NotYet | None:
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        failure = task_failures.rows.one(db, job.pk)
        run = runs.rows.get(db, failure.run_pk)
    awaits_log = False
    with suppress(NotFound, Forbidden):
        if run and not failure.has_log and job.attempts <= MOST_ATTEMPTS:
            _, awaits_log = find_cause(engine, env, run, env.api.run(run.ref), failure.task)
    again = LOG_RETRY_SECONDS[job.attempts - 1 :] if awaits_log else ()
    return NotYet(again[0]) if again else None


def read_first(engine: Engine, env: Environment, run_pk: int) -> None:
    """For a person who waits: the first failing task's log of a running run, unless one was read."""
    with engine.db.read() as db:
        run = runs.rows.one(db, run_pk)
    if (failing := run.failing.failed.first + run.failing.retrying.first) and not run.causes.groups:
        find_cause(engine, env, run, env.api.run(run.ref), failing[0])


TASK_LOG = JobKind(task_failures.LOG_JOB, read_due, Priority.NORMAL, concurrency=2)
