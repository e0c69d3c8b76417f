"""Where each request goes, and how the two APIs' requests differ. `payloads` evens out their answers."""

from typing import NamedTuple
from urllib.parse import quote

from bot.airflow.errors import NotFound
from bot.kernel.model.runs import RunRef, Task

PAGE_SIZE = 100
# No release caps a page of the batch call for runs, and most of a list's cost is the same whatever its size.
RUN_BATCH_SIZE = 500

# Paths are below the API's prefix.
ALL_RUNS = "/dags/~/dagRuns"
EVERY_RUN = f"{ALL_RUNS}/~"
RUN_BATCH = f"{ALL_RUNS}/list"
ALL_TASKS = f"{EVERY_RUN}/taskInstances"
TASK_BATCH = f"{ALL_TASKS}/list"


class Dialect(NamedTuple):
    prefix: str
    health_path: str
    log_type: str
    # Airflow 3 wants a logical date in every trigger; Airflow 2 takes its own "now".
    needs_logical_date: bool
    task_order: dict[str, str]
    task_page_size: int


# Airflow 2 cannot sort tasks, so its pages may overlap or leave gaps. It does not cap their size, either.
AIRFLOW_2 = Dialect(
    prefix="/api/v1",
    health_path="/health",
    log_type="text/plain",
    needs_logical_date=False,
    task_order={},
    task_page_size=3000,
)
AIRFLOW_3 = Dialect(
    prefix="/api/v2",
    health_path="/monitor/health",
    log_type="application/x-ndjson",
    needs_logical_date=True,
    task_order={"order_by": "id"},
    task_page_size=PAGE_SIZE,
)


def is_batch(path: str) -> bool:
    """A batch call is a POST that only reads."""
    return path.endswith((RUN_BATCH, TASK_BATCH))


def segment(name: str, may_have_slash: bool = False) -> str:
    """Quotes a name, so that what someone typed never changes which endpoint is called."""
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


def only_in_batches(version: tuple[int, ...]) -> bool:
    """These releases send tasks' rendered fields only in the batch call, and not in a plain list."""
    return (3, 0) <= version < (3, 3)
