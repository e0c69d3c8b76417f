"""Addresses in Airflow's UI."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlsplit

from bot.kernel.model.runs import RunRef, Task
from bot.kernel.settings.file import AirflowSettings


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


class Target(NamedTuple):
    """What a page of Airflow's UI is about."""

    dag_id: str
    run_id: str = ""
    task_id: str = ""
    map_index: int = -1
    # Airflow 2's older pages name a run by this.
    logical_date: datetime | None = None


def read_link(url: str) -> Target | None:
    """For a pasted address of either UI."""
    parts = urlsplit(url)
    # A pasted run ID may hold a bare plus, which is no space.
    query = {key: values[0] for key, values in parse_qs(parts.query.replace("+", "%2B")).items()}
    path = [unquote(segment) for segment in parts.path.split("/") if segment]
    after = path[path.index("dags") + 1 :] if "dags" in path else []
    # Airflow 3's paths are pairs: /runs/ID/tasks/ID/mapped/3.
    pairs = dict(zip(after[1::2], after[2::2], strict=False))
    if not (dag_id := after[0] if after else query.get("dag_id")):
        return None
    is_group = pairs.get("tasks") == "group" and len(after) > after.index("group") + 1
    index, logical_date = pairs.get("mapped", query.get("map_index", "")), None
    with suppress(KeyError, ValueError):
        logical_date = datetime.fromisoformat(query["execution_date"])
    return Target(
        dag_id,
        pairs.get("runs") or query.get("dag_run_id") or query.get("run_id", ""),
        "" if is_group else pairs.get("tasks") or query.get("task_id", ""),
        int(index) if index.isdecimal() else -1,
        logical_date,
    )


def airflows_at(url: str, airflows: Mapping[str, AirflowSettings]) -> list[str]:
    """The names of the Airflows whose UI has this page. If several share a host, the longest path wins."""
    place = _place(url)
    found = {
        (name, len(start))
        for name, settings in airflows.items()
        for start in map(_place, filter(None, (settings.public_url, settings.url)))
        if place.startswith(start)
    }
    return sorted(name for name, length in found if length == max(length for _, length in found))


def _place(url: str) -> str:
    """Without the scheme, as a proxy before Airflow often makes its own links begin with http."""
    parts = urlsplit(url)
    port = "" if parts.port in (None, 80, 443) else parts.port
    return f"{parts.hostname}:{port}{parts.path.rstrip('/')}/"
