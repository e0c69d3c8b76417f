"""Finds out why a run ended as it did. It follows the notice, which never waits for it."""

from collections.abc import Sequence
from contextlib import suppress

import structlog

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core import clock
from bot.core.diagnosis.failure import LogReading, read_log
from bot.core.errors import Refusal
from bot.core.model.messages import Kind
from bot.core.model.runs import Run, State, Task
from bot.core.model.tracking import Ending, FailedTasks, Progress, TrackedRun
from bot.core.security.secrets import secret_values
from bot.core.text import words
from bot.engine.runs import outputs, reconcile
from bot.engine.runtime.engine import Engine, Environment
from bot.store import leases, messages, runs, tables

# A remote log is uploaded only after its task has ended.
LOG_RETRY_SECONDS = (5, 20, 60)
MOST_ATTEMPTS = 50


def inspect_ending(engine: Engine, env: Environment, pk: int) -> None:
    with engine.db.read() as db:
        ending = runs.endings.one(db, pk)
    awaits_log = False
    with suppress(NotFound, Forbidden), env.allowances["inspect"].charging():
        awaits_log = ending.attempts <= MOST_ATTEMPTS and examine(engine, env, ending)
    again = LOG_RETRY_SECONDS[ending.attempts - 1 :] if awaits_log else ()
    with engine.db.write() as db:
        leases.release(db, tables.endings, pk, clock.after(again[0]) if again else None)


def examine(engine: Engine, env: Environment, ending: Ending) -> bool:
    """Returns whether a log is missing that may yet come."""
    with engine.db.read() as db:
        run = runs.rows.one(db, ending.run_pk)
    structlog.contextvars.bind_contextvars(dag_id=run.dag_id, run_id=run.run_id)
    live = env.api.run(run.ref)
    run = outputs.describe(engine, env, run, live)
    failed = ending.failed
    # Once the run was cleared, its tasks tell of another ending.
    if run.endings == ending.number and run.ending_mark == reconcile.ending_mark(live):
        tasks = env.api.tasks([run.ref])[run.ref]
        failed = FailedTasks.of(tasks)
        has_run = any(task.try_number for task in tasks)
        published = outputs.read_published_links(env, run) if has_run else []
        explanation = _explain(env, ending, live, tasks)
        with engine.adding_work() as db:
            runs.endings.update(db, ending.id, failed=failed, explanation=explanation)
            if runs.rows.one(db, run.id).changed_at == run.changed_at:
                runs.rows.update(db, run.id, progress=Progress.of(tasks), published=published)
            messages.touch(db, messages.showing_run(run.id))
            messages.touch(db, messages.showing((Kind.NOTICE, Kind.REPEAT), ending.id), delay=1)
    if ending.state is State.CANCELLED or not (failed and failed.first):
        return False
    task = failed.first[0]
    reading = _task_log(env, run, live, task)
    with engine.adding_work() as db:
        runs.endings.update(db, ending.id, cause=reading.cause)
        messages.touch(
            db, messages.showing((Kind.NOTICE, Kind.REPEAT), ending.id) | messages.showing_run(run.id)
        )
    return reading.is_empty and task.try_number > 0


def failed_task_log(
    engine: Engine, env: Environment, run: TrackedRun, ending_number: int, index: int
) -> tuple[Sequence[Task], LogReading]:
    """The tasks that failed in that ending, and the log of one of them."""
    with engine.db.read() as db:
        ending = runs.last_ending(db, run.model_copy(update={"endings": ending_number}))
    failed = ending.failed.first if ending and ending.failed else ()
    if index >= len(failed):
        raise Refusal("No task of this run is known to have failed, so there is no log to show.")
    return failed, _task_log(env, run, env.api.run(run.ref), failed[index])


def _task_log(env: Environment, run: TrackedRun, live: Run, task: Task) -> LogReading:
    names = outputs.secret_names(env, run)
    defaults = {}
    with suppress(NotFound):
        defaults = {param.name: param.default for param in env.catalog.details(run.dag_id).params}
    secrets = [*secret_values(live.conf, names), *secret_values(defaults, names)]
    try:
        return read_log(env.api.log_lines(run.ref, task), task, secrets)
    except (NotFound, Rejected):
        return read_log([], task, secrets)


def why_stopped(env: Environment, live: Run) -> str:
    """Empty unless something other than its tasks failed this run, which then skips the unfinished ones."""
    if env.api.was_marked(live):
        return "Someone marked the run as failed in Airflow."
    with suppress(NotFound):
        limit = env.catalog.details(live.ref.dag_id).run_timeout
        if limit and live.started_at and live.ended_at and live.ended_at - live.started_at >= limit:
            return (
                f"The run timed out: its limit (dagrun_timeout) is {words.duration(limit.total_seconds())}."
            )
    return ""


def _explain(env: Environment, ending: Ending, live: Run, tasks: Sequence[Task]) -> str:
    if ending.state is State.FAILED:
        has_failed_task = any(task.state == "failed" for task in tasks)
        unexplained = "No task failed, so the run was probably marked as failed in Airflow."
        return why_stopped(env, live) or ("" if has_failed_task else unexplained)
    if ending.state is State.CANCELLED:
        return ""
    if not tasks:
        return "No task ran. Is the run's logical date before the DAG's start date?"
    looks_marked = ending.number > 1 or any(task.state == "success" and not task.try_number for task in tasks)
    return (
        "Someone marked the run as a success in Airflow." if looks_marked and env.api.was_marked(live) else ""
    )
