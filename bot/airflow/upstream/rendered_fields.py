"""Tells from a task's rendered fields that it waits for, or triggers, another DAG.

Subclasses of the operators have other names but the same fields. Only a task that has started has them.
"""

import re
from collections.abc import Mapping
from typing import Any

from bot.core.model.runs import Dependency

_ID = re.compile(r"[\w.-]{1,250}")


def only_in_batches(version: tuple[int, ...]) -> bool:
    """These releases leave the fields out of a plain list of tasks, and have them in the batch call."""
    return (3, 0) <= version < (3, 3)


def dependency_in(fields: Mapping[str, Any]) -> Dependency | None:
    if dag_id := _id(fields.get("trigger_dag_id")):
        waits = str(fields.get("wait_for_completion")).lower() == "true"
        return Dependency(dag_id=dag_id, is_trigger=True, waits=waits)
    # An ExternalTaskMarker names a DAG too, but has no list of tasks.
    if (dag_id := _id(fields.get("external_dag_id"))) and "external_task_ids" in fields:
        task_ids = _ids(fields["external_task_ids"])
        return Dependency(
            dag_id=dag_id, task_ids=task_ids, group_id=_id(fields.get("external_task_group_id"))
        )
    return None


def _id(value: Any) -> str:
    return value if isinstance(value, str) and _ID.fullmatch(value) else ""


def _ids(value: Any) -> tuple[str, ...]:
    """Airflow sends a set, a tuple or a long list as Python prints it, and may cut that short."""
    names = value if isinstance(value, list) else re.findall(r"'([\w.-]+)'", str(value))
    return tuple(sorted(filter(_id, names)))
