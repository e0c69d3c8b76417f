"""Why a run is not moving."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.kernel import text
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import State, Task
from bot.kernel.model.tracking import TrackedRun

PAUSED = "The DAG is paused, so this run waits until someone unpauses it."


class Surroundings(NamedTuple):
    now: datetime
    dag: Dag
    running_runs: int
    scheduler_is_alive: bool
    full_pools: Collection[str]
    retry_at: datetime | None


class Reason(NamedTuple):
    text: str = ""
    # The moment that ends the sentence.
    until: datetime | None = None


def is_busy(tasks: Sequence[Task]) -> bool:
    return any(task.state == "running" for task in tasks)


def why_waiting(run: TrackedRun, tasks: Sequence[Task], around: Surroundings) -> Reason:
    """The reason that would still hold if the others went away."""
    dag = around.dag
    if is_busy(tasks):
        return Reason()
    if dag.holds_runs:
        return Reason(PAUSED)
    if not around.scheduler_is_alive:
        return Reason("Airflow's scheduler is down, so no task can start. Tell whoever runs Airflow.")
    if run.logical_date and run.logical_date > around.now:
        return Reason("Its logical date is in the future, so it starts", run.logical_date)
    if (
        run.state is State.QUEUED
        and dag.max_active_runs is not None
        and around.running_runs >= dag.max_active_runs
    ):
        at_once = text.count(dag.max_active_runs, "run")
        return Reason(f"The DAG allows {at_once} at a time (max_active_runs), so this one waits its turn.")
    for task in tasks:
        if task.state == "scheduled" and task.pool in around.full_pools:
            return Reason(f"The pool “{task.pool}” is full, so {task.label} waits for a slot.")
    for task in tasks:
        if task.state == "up_for_retry":
            failed = f"{task.label} failed on try {task.try_number}"
            return (
                Reason(f"{failed}; its retry is due", around.retry_at)
                if around.retry_at
                else Reason(f"{failed} and will be retried.")
            )
        if task.state == "awaiting_input":
            return Reason(f"{task.label} is waiting for a person's answer.")
    return Reason()
