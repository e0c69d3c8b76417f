"""The REST calls about runs."""

import json

import jsonschema

from bot.kernel import clock
from tests.support.memory_airflow import changes, payloads
from tests.support.memory_airflow.dag_routes import find_dag
from tests.support.memory_airflow.routing import HttpError, is_between, moment, only, page, route
from tests.support.memory_airflow.state import NotModelled


def find_run(db, dag_id, run_id):
    if (dag_id, run_id) not in db.runs:
        raise HttpError(404, f"The DagRun with dag_id: `{dag_id}` and run_id: `{run_id}` was not found")
    return db.runs[dag_id, run_id]


def _matching(runs, states, earliest_date, latest_date):
    return [
        payloads.run(run)
        for run in runs
        if (not states or run.state in states) and is_between(run.logical_date, earliest_date, latest_date)
    ]


@route("POST /dags/~/dagRuns/list")
def list_in_batch(
    db,
    *,
    page_offset,
    page_limit,
    order_by,
    dag_ids=None,
    states=None,
    logical_date_gte=None,
    logical_date_lte=None,
):
    runs = [run for run in db.runs.values() if not dag_ids or run.dag.dag_id in dag_ids]
    rows = _matching(runs, states, logical_date_gte, logical_date_lte)
    return page("dag_runs", rows, page_offset, page_limit, order_by, max_size=page_limit)


@route("GET /dags/{}/dagRuns")
def list_runs(
    db,
    dag_id,
    *,
    offset=0,
    limit=50,
    order_by="id",
    state=None,
    updated_at_gte=None,
    logical_date_gte=None,
    logical_date_lte=None,
):
    if dag_id != "~":
        find_dag(db, dag_id)
    runs = [run for run in db.runs_of(dag_id) if is_between(run.updated_at, updated_at_gte)]
    return page(
        "dag_runs", _matching(runs, state, logical_date_gte, logical_date_lte), offset, limit, order_by
    )


@route("POST /dags/{}/dagRuns")
def trigger(
    db,
    dag_id,
    *,
    dag_run_id,
    logical_date,
    conf,
    note=None,
    data_interval_start=None,
    data_interval_end=None,
    drain_dag=False,
):
    loaded, date = find_dag(db, dag_id), moment(logical_date)
    if date is None or date > clock.now():
        raise NotModelled("A run with no logical date, or with one in the future")
    if loaded.is_stale:
        raise HttpError(404, f"Dag with dag_id: '{dag_id}' not found")
    for name, arguments in loaded.declared.params.items():
        try:
            jsonschema.validate(conf.get(name, arguments.get("default")), payloads.param_schema(arguments))
        except jsonschema.ValidationError as error:
            raise HttpError(400, f"Invalid input for param {name}: {error}") from None
    if any(run.run_id == dag_run_id or run.logical_date == date for run in db.runs_of(dag_id)):
        raise HttpError(409, {"reason": "Unique constraint violation"})
    if drain_dag:
        loaded.scheduling_state = "draining"
    interval = data_interval_start and (moment(data_interval_start), moment(data_interval_end))
    run = db.add_run(loaded.declared, dag_run_id, "manual", date, clock.now(), interval, conf, note or None)
    return payloads.run(run)


@route("GET /dags/{}/dagRuns/{}")
def get_run(db, dag_id, run_id):
    return payloads.run(find_run(db, dag_id, run_id))


@route("PATCH /dags/{}/dagRuns/{}")
def mark_run(db, dag_id, run_id, *, state):
    only(state, "queued", "success", "failed")
    db.log_event("patch_dag_run", dag_id, run_id, json.dumps({"state": state}))
    changes.mark_run(find_run(db, dag_id, run_id), state)
    return get_run(db, dag_id, run_id)


@route("DELETE /dags/{}/dagRuns/{}")
def delete_run(db, dag_id, run_id):
    find_run(db, dag_id, run_id)
    del db.runs[dag_id, run_id]


@route("POST /dags/{}/dagRuns/{}/clear")
def clear_run(db, dag_id, run_id, *, dry_run):
    only(dry_run, False)
    db.log_event("clear_dag_run", dag_id, run_id, json.dumps({"dry_run": dry_run}))
    run = find_run(db, dag_id, run_id)
    changes.clear(run, run.instances)
    return payloads.run(run)
