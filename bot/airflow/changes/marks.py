"""Sets the state of a run or of one task, as Airflow's "Mark as" does."""

from bot.airflow import paths
from bot.airflow.dialects import AIRFLOW_2
from bot.airflow.http.session import Session
from bot.airflow.payloads import RunRow
from bot.core.model.runs import RunRef, State, Task


def mark_run(session: Session, ref: RunRef, state: State) -> State:
    """Returns the run's state afterwards: with a teardown still to run, a failed mark does not end it."""
    return session.parse(RunRow, session.call("PATCH", paths.run(ref), {"state": state})).state


def mark_task(session: Session, ref: RunRef, task: Task, state: str) -> None:
    for_real = {"dry_run": False} if session.dialect is AIRFLOW_2 else {}
    session.send("PATCH", paths.instance(ref, task), {"new_state": state, **for_real, **loop_pass(task)})


def loop_pass(task: Task) -> dict[str, str | int]:
    """The part of a request's body that picks this pass of a loop."""
    return paths.region(task) if task.loop_pass else {}
