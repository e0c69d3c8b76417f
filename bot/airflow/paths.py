"""Paths below the API's prefix. A name that someone typed never changes which endpoint is called."""

from urllib.parse import quote

from bot.airflow.errors import NotFound
from bot.core.model.runs import RunRef, Task

ALL_RUNS = "/dags/~/dagRuns"
EVERY_RUN = f"{ALL_RUNS}/~"
RUN_BATCH = f"{ALL_RUNS}/list"
ALL_TASKS = f"{EVERY_RUN}/taskInstances"
TASK_BATCH = f"{ALL_TASKS}/list"


def is_batch(path: str) -> bool:
    """A batch call is a POST that only reads."""
    return path.endswith((RUN_BATCH, TASK_BATCH))


def segment(name: str, may_have_slash: bool = False) -> str:
    # "~" means "all", dots climb the path, and Airflow decodes a slash before it routes.
    if name in ("", "~", ".", "..") or ("/" in name and not may_have_slash) or not name.isprintable():
        raise NotFound(f"Nothing in Airflow can be named “{name}”.")
    return quote(name, safe="")


def dag(dag_id: str) -> str:
    return f"/dags/{segment(dag_id)}"


def run(ref: RunRef) -> str:
    return f"{dag(ref.dag_id)}/dagRuns/{segment(ref.run_id)}"


def task(ref: RunRef, task_id: str) -> str:
    return f"{run(ref)}/taskInstances/{segment(task_id)}"


def instance(ref: RunRef, one: Task) -> str:
    return task(ref, one.task_id) + (f"/{one.map_index}" if one.map_index >= 0 else "")


def question(ref: RunRef, asker: Task) -> str:
    return f"{task(ref, asker.task_id)}/{asker.map_index}/hitlDetails"


def region(instance: Task) -> dict[str, str | int]:
    """The query that picks one pass of a task in a loop."""
    return {"region_id": instance.region[0], "region_index": instance.region[1]} if instance.region else {}
