"""The rows of Airflow 3.4's answers, with the fields that the bot reads."""

import re

from tests.support.memory_airflow.scheduler import next_scheduled_date
from tests.support.memory_airflow.state import ACCOUNT

_MODULES = {"EmptyOperator": "empty", "PythonOperator": "python"}


def _describe(schedule):
    """Airflow puts every cron expression into words. Here only a daily one is."""
    if not schedule:
        return "Never, external triggers only"
    daily = re.fullmatch(r"(\d+) (\d+) \* \* \*", schedule)
    return f"At {daily[2]:0>2}:{daily[1]:0>2}" if daily else ""


def _params(declared):
    return {
        name: {
            "value": arguments.get("default"),
            "description": arguments.get("description"),
            "schema": param_schema(arguments),
        }
        for name, arguments in declared.items()
    }


def param_schema(arguments):
    return {key: value for key, value in arguments.items() if key not in ("default", "description")}


def dag(state, loaded):
    declared = loaded.declared
    date = next_scheduled_date(state, declared)
    return {
        "dag_id": declared.dag_id,
        "description": declared.description,
        "is_paused": loaded.scheduling_state == "paused",
        "scheduling_state": loaded.scheduling_state,
        "is_stale": loaded.is_stale,
        "has_import_errors": loaded.file in state.import_errors,
        "tags": [{"name": tag} for tag in declared.tags],
        "owners": [declared.owner],
        "timetable_summary": declared.schedule,
        "timetable_description": _describe(declared.schedule),
        "next_dagrun_run_after": date,
        "next_dagrun_logical_date": date,
        "next_dagrun_data_interval_start": date,
        "next_dagrun_data_interval_end": date,
        "max_active_runs": declared.max_active_runs,
        "relative_fileloc": loaded.file,
    }


def details(state, loaded):
    running = [run for run in state.runs_of(loaded.declared.dag_id) if run.state == "running"]
    return dag(state, loaded) | {
        "params": _params(loaded.declared.params),
        "start_date": loaded.declared.start_date,
        "catchup": loaded.declared.catchup,
        "active_runs_count": len(running),
    }


def definition(declared, task):
    module = f"airflow.providers.standard.operators.{_MODULES.get(task.operator, 'hitl')}"
    return {
        "task_id": task.task_id,
        "downstream_task_ids": [child.task_id for child in declared.children(task)],
        "trigger_rule": task.rule,
        "depends_on_past": task.depends_on_past,
        "is_mapped": bool(task.copies),
        "retry_delay": {"seconds": task.retry_seconds},
        "class_ref": {"module_path": module},
    }


def run(one):
    return {
        "id": one.id,
        "dag_id": one.dag.dag_id,
        "dag_run_id": one.run_id,
        "state": one.state,
        "run_type": one.run_type,
        "logical_date": one.logical_date,
        "run_after": one.run_after,
        "data_interval_start": one.interval[0],
        "data_interval_end": one.interval[1],
        "queued_at": one.queued_at,
        "start_date": one.start_date,
        "end_date": one.end_date,
        "conf": one.conf,
        "note": one.note,
        "triggering_user_name": ACCOUNT if one.run_type == "manual" else None,
    }


def instance(one):
    return {
        "id": one.id,
        "dag_id": one.run.dag.dag_id,
        "dag_run_id": one.run.run_id,
        "task_id": one.task.task_id,
        "map_index": one.map_index,
        "state": one.state,
        "try_number": one.try_number,
        "max_tries": one.max_tries,
        "operator": one.task.operator,
        "pool": one.task.pool,
        "start_date": one.start_date,
        "end_date": one.end_date,
        "retry_at": one.retry_at,
        "note": one.note,
    }


def xcom(one, key):
    return {"dag_id": one.run.dag.dag_id, "task_id": one.task.task_id, "map_index": one.map_index, "key": key}


def options_of(one):
    return one.task.question["options"] or ["Approve", "Reject"]


def question(one):
    asked = one.task.question
    return {
        "task_instance": instance(one),
        "created_at": one.asked_at,
        "subject": asked["subject"],
        "body": asked["body"],
        "options": options_of(one),
        "params": _params(asked["params"]),
        "response_received": bool(one.answer),
        "responded_by_user": one.answer and {"id": ACCOUNT, "name": ACCOUNT},
        **(one.answer or {}),
    }
