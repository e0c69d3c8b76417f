"""The REST calls about DAGs and about the server as a whole."""

import json
from itertools import takewhile

from tests.support.memory_airflow import payloads
from tests.support.memory_airflow.declarations import CLOSED_POOL
from tests.support.memory_airflow.routing import HttpError, is_between, moment, only, page, route
from tests.support.memory_airflow.scheduler import dates_from
from tests.support.memory_airflow.state import NotModelled


def find_dag(db, dag_id):
    if dag_id not in db.dags:
        raise HttpError(404, f"The Dag with ID: `{dag_id}` was not found")
    return db.dags[dag_id]


@route("POST /auth/token")
def token(db, *, username, password):
    return {"access_token": "in-memory"}


@route("GET /version")
def version(db):
    return {"version": "3.4.1"}


@route("GET /monitor/health")
def health(db):
    return {"scheduler": {"status": "healthy" if db.is_scheduler_alive else "unhealthy"}}


@route("GET /dags")
def list_dags(
    db, *, limit, offset=0, order_by=None, exclude_stale="true", has_import_errors=None, paused=None
):
    only(paused, None, "true")
    only(has_import_errors, None, "true")
    rows = [payloads.dag(db, one) for one in db.dags.values() if not one.is_stale or exclude_stale == "false"]
    rows = [row for row in rows if row["has_import_errors"] or not has_import_errors]
    rows = [row for row in rows if row["is_paused"] or not paused]
    return page("dags", rows, offset, limit, order_by)


@route("GET /dags/{}")
def get_dag(db, dag_id):
    return payloads.dag(db, find_dag(db, dag_id))


@route("PATCH /dags/{}")
def set_paused(db, dag_id, *, is_paused, update_mask):
    only(update_mask, "is_paused")
    db.log_event("patch_dag", dag_id, extra=json.dumps({"is_paused": is_paused, "update_mask": update_mask}))
    find_dag(db, dag_id).scheduling_state = "paused" if is_paused else "active"
    return get_dag(db, dag_id)


@route("PATCH /dags")
def set_many_paused(db, *, is_paused, update_mask, dag_id_pattern):
    """The audit log gets one row, which names no DAG."""
    only(update_mask, "is_paused")
    extra = {"dag_id_pattern": dag_id_pattern, "update_mask": update_mask, "is_paused": is_paused}
    db.log_event("patch_dags", extra=json.dumps(extra))
    matching = [loaded for dag_id, loaded in db.dags.items() if dag_id_pattern in dag_id]
    for loaded in matching:
        loaded.scheduling_state = "paused" if is_paused else "active"
    return page("dags", [payloads.dag(db, loaded) for loaded in matching])


@route("GET /dags/{}/details")
def get_details(db, dag_id):
    return payloads.details(db, find_dag(db, dag_id))


@route("GET /dags/{}/tasks")
def list_tasks(db, dag_id):
    dag = find_dag(db, dag_id).declared
    rows = [payloads.definition(dag, task) for task in dag.tasks]
    return page("tasks", rows, limit=len(rows), order_by="task_id", max_size=len(rows))


@route("GET /dagSources/{}")
def get_source(db, dag_id):
    return {"content": db.sources[find_dag(db, dag_id).file]}


@route("GET /variables/{}")
def get_variable(db, key):
    if key not in db.variables:
        raise HttpError(404, f"The Variable with key: `{key}` was not found")
    return {"key": key, "value": db.variables[key]}


@route("GET /importErrors")
def list_import_errors(db, *, offset, limit, order_by):
    rows = [{"filename": file, "stack_trace": trace} for file, trace in db.import_errors.items()]
    return page("import_errors", rows, offset, limit, order_by)


@route("GET /eventLogs")
def list_events(db, *, included_events, limit, offset=0, order_by=None, dag_id=None, run_id=None, after=None):
    rows = [
        row
        for row in db.events
        if row["event"] in included_events and is_between(row["when"], after)
        if dag_id in (None, row["dag_id"]) and run_id in (None, row["run_id"])
    ]
    return page("event_logs", rows, offset, limit, order_by)


@route("GET /pools")
def list_pools(db, *, offset, limit):
    sizes = {"default_pool": 128, CLOSED_POOL: 0}
    rows = [{"name": name, "slots": slots, "open_slots": slots} for name, slots in sizes.items()]
    return page("pools", rows, offset, limit)


@route("GET /backfills")
def list_backfills(db, *, dag_id, offset, limit, order_by):
    return page("backfills", [])


@route("POST /backfills/dry_run")
def list_backfill_dates(
    db, *, dag_id, from_date, to_date, reprocess_behavior, max_active_runs, run_backwards
):
    only(run_backwards, False)
    only(reprocess_behavior, "completed")
    dag = find_dag(db, dag_id).declared
    if not dag.schedule:
        raise NotModelled("A backfill of a DAG with no schedule")
    busy = {run.logical_date for run in db.runs_of(dag_id) if run.is_active}
    dates = takewhile(lambda date: date <= moment(to_date), dates_from(dag, moment(from_date)))
    return {"backfills": [{"logical_date": date} for date in dates if date not in busy]}


@route("GET /assets")
def list_assets(db, *, dag_ids, offset, limit, order_by):
    return page("assets", [])


@route("GET /dags/{}/assets/queuedEvents")
def list_queued_events(db, dag_id):
    return page("queued_events", [])


@route("GET /ui/structure/structure_data")
def structure(db, *, dag_id):
    """No DAG here has task groups."""
    return {"nodes": [{"id": task.task_id, "type": "task"} for task in db.dags[dag_id].declared.tasks]}
