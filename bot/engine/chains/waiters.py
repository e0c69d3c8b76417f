"""Finds the failures that may come from upstream, before their alerts are decided."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.airflow.load import submit
from bot.core.model.runs import State
from bot.core.model.tracking import TrackedRun
from bot.engine.runs import judging
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment

# A slow Airflow holds alerts up no longer than this. They are then posted by themselves.
WAIT_SECONDS = 3


def judge_failed_waiters(engine: Engine, env: Environment, stored: Iterable[TrackedRun]) -> None:
    """Reads the endings of the failed runs that waited for a DAG. One short list tells which those are."""
    if failed := [run for run in stored if run.state is State.FAILED and not run.is_judged]:
        with suppress(AirflowError, TimeoutError):
            submit(_judge, engine, env, failed).result(WAIT_SECONDS)


def _judge(engine: Engine, env: Environment, failed: Sequence[TrackedRun]) -> None:
    # A run's timeout skips its sensors.
    tasks = env.api.tasks([run.ref for run in failed], ["failed", "skipped"])
    judging.judge(engine, env, [run for run in failed if any(task.waits_for_dag for task in tasks[run.ref])])
