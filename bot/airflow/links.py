"""Addresses in Airflow's UI."""

from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlsplit

from bot.core.model.runs import RunRef, Task


def _part(text: str) -> str:
    return quote(text, safe="")


class Links(NamedTuple):
    base: str
    major: int

    @property
    def run_label(self) -> str:
        # Airflow 3 keeps the choice of Grid or Graph in the browser, so no address selects it.
        return "Graph View" if self.major == 2 else "Open in Airflow"

    def dag(self, dag_id: str) -> str:
        return f"{self.base}/dags/{_part(dag_id)}" + ("/grid" if self.major == 2 else "")

    def run(self, ref: RunRef) -> str:
        if self.major == 2:
            return f"{self.dag(ref.dag_id)}?dag_run_id={_part(ref.run_id)}&tab=graph"
        return f"{self.dag(ref.dag_id)}/runs/{_part(ref.run_id)}"

    def task(self, ref: RunRef, task: Task) -> str:
        mapped = task.map_index >= 0
        if self.major == 2:
            query = f"dag_run_id={_part(ref.run_id)}&task_id={_part(task.task_id)}&tab=logs"
            return f"{self.dag(ref.dag_id)}?{query}" + (f"&map_index={task.map_index}" if mapped else "")
        return f"{self.run(ref)}/tasks/{_part(task.task_id)}" + (
            f"/mapped/{task.map_index}" if mapped else ""
        )


def read_link(url: str) -> tuple[str, str | None] | None:
    """The DAG and run that a pasted address of either UI names."""
    parts = urlsplit(url)
    # A pasted run ID may hold a bare plus, which is no space.
    query = {key: values[0] for key, values in parse_qs(parts.query.replace("+", "%2B")).items()}
    path = [unquote(segment) for segment in parts.path.split("/") if segment]
    after = path[path.index("dags") + 1 :] if "dags" in path else []
    dag_id = after[0] if after else query.get("dag_id")
    run_id = (
        after[2] if len(after) > 2 and after[1] == "runs" else query.get("dag_run_id", query.get("run_id"))
    )
    return (dag_id, run_id) if dag_id else None
