"""Where the requests of the two APIs differ. `payloads` evens out their answers."""

from typing import NamedTuple

PAGE_SIZE = 100
# No release caps a page of the batch call for runs, and most of a list's cost is the same whatever its size.
RUN_BATCH_SIZE = 500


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
