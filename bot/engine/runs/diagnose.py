"""Finds out why a run ended as it did. It follows the notice, which never waits for it."""

from contextlib import suppress
from datetime import timedelta

import structlog

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core import clock
from bot.core.diagnosis.explanations import explain, may_be_marked, why_stopped
from bot.core.diagnosis.failure import LogReading, read_log
from bot.core.model.runs import Run, State, Task
from bot.core.model.tracking import Ending, FailedTasks, Progress, TrackedRun
from bot.core.runs.readings import ending_mark
from bot.engine.runs import outputs
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import endings, runs

# A remote log is uploaded only after its task has ended.
LOG_RETRY_SECONDS = (5, 20, 60)
MOST_ATTEMPTS = 50


def diagnose(engine: Engine, env: Environment, pk: int) -> None:
    with engine.db.read() as db:
        ending = endings.rows.one(db, pk)
    awaits_log = False
    with suppress(NotFound, Forbidden):
        awaits_log = ending.attempts <= MOST_ATTEMPTS and examine(engine, env, ending)
    again = LOG_RETRY_SECONDS[ending.attempts - 1 :] if awaits_log else ()
    with engine.db.write() as db:
        endings.diagnose_again_at(db, pk, clock.after(again[0]) if again else None)


def examine(engine: Engine, env: Environment, ending: Ending) -> bool:
    """Returns whether a log is missing that may yet come."""
    with engine.db.read() as db:
        run = runs.rows.one(db, ending.run_pk)
    structlog.contextvars.bind_contextvars(dag_id=run.dag_id, run_id=run.run_id)
    live = env.api.run(run.ref)
    run = outputs.describe(engine, env, run, live)
    failed = ending.failed
    # Once the run was cleared, its tasks tell of another ending.
    if run.endings == ending.number and run.ending_mark == ending_mark(live):
        tasks = env.api.tasks([run.ref])[run.ref]
        failed = FailedTasks.of(tasks)
        has_run = any(task.try_number for task in tasks)
        published = outputs.read_published_links(env, run, live) if has_run else []
        was_marked = may_be_marked(ending, tasks) and env.api.was_marked(live)
        timeout = _timeout(env, live) if ending.state is State.FAILED else None
        with engine.adding_work() as db:
            endings.set_tasks(db, ending.id, failed, explain(ending, live, tasks, was_marked, timeout))
            runs.set_progress(db, run, Progress.of(tasks), published)
    if ending.state is State.CANCELLED or not (failed and failed.first):
        return False
    reading = task_log(env, run, live, failed.first[0])
    with engine.adding_work() as db:
        endings.set_cause(db, ending.id, reading.cause)
    return reading.is_empty and failed.first[0].try_number > 0


def task_log(env: Environment, run: TrackedRun, live: Run, task: Task) -> LogReading:
    secrets = outputs.secrets_of(env, run, live)
    try:
        return read_log(env.api.log_lines(run.ref, task), task, secrets)
    except (NotFound, Rejected):
        return read_log([], task, secrets)


def was_stopped(env: Environment, live: Run) -> bool:
    """Whether a mark or a timeout failed the run, which then skips its unfinished tasks."""
    return bool(why_stopped(live, env.api.was_marked(live), _timeout(env, live)))


def _timeout(env: Environment, live: Run) -> timedelta | None:
    with suppress(NotFound):
        return env.catalog.details(live.ref.dag_id).run_timeout
    return None
