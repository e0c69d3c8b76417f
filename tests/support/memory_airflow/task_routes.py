"""The REST calls about task instances, with their logs, XComs and questions."""

import json

from tests.support.memory_airflow import changes, payloads
from tests.support.memory_airflow.routing import HttpError, is_between, only, page, route
from tests.support.memory_airflow.run_routes import find_run

RUN = "/dags/{}/dagRuns/{}"
TASK = RUN + "/taskInstances/{}"


def _instances(db, dag_id, run_id):
    runs = db.runs_of(dag_id) if run_id == "~" else [find_run(db, dag_id, run_id)]
    return [one for run in runs for one in run.instances]


def _find(db, dag_id, run_id, task_id, map_index):
    for one in _instances(db, dag_id, run_id):
        if (one.task.task_id, one.map_index) == (task_id, int(map_index)):
            return one
    raise HttpError(404, f"The Task Instance with task_id: `{task_id}` was not found")


def _rows(instances, states=None):
    return [payloads.instance(one) for one in instances if not states or one.state in states]


@route("POST /dags/~/dagRuns/~/taskInstances/list")
def list_in_batch(db, *, dag_ids, dag_run_ids, page_offset, page_limit, order_by, state=None):
    runs = [run for run in db.runs.values() if run.dag.dag_id in dag_ids and run.run_id in dag_run_ids]
    rows = _rows((one for run in runs for one in run.instances), state)
    return page("task_instances", rows, page_offset, page_limit, order_by)


@route(f"GET {RUN}/taskInstances")
def list_instances(
    db,
    dag_id,
    run_id,
    *,
    limit=50,
    offset=0,
    order_by=None,
    state=None,
    updated_at_gte=None,
    start_date_lte=None,
    end_date_lte=None,
):
    instances = [
        one
        for one in _instances(db, dag_id, run_id)
        if is_between(one.updated_at, earliest=updated_at_gte)
        if is_between(one.start_date, latest=start_date_lte) and is_between(one.end_date, latest=end_date_lte)
    ]
    return page("task_instances", _rows(instances, state), offset, limit, order_by)


@route("POST /dags/{}/clearTaskInstances")
def clear_instances(
    db,
    dag_id,
    *,
    dag_run_id,
    dry_run,
    only_failed,
    reset_dag_runs,
    task_ids=None,
    task_instance_ids=None,
    include_downstream=False,
    include_later_loop_iterations=False,
):
    only(only_failed, False)
    db.log_event("post_clear_task_instances", dag_id, dag_run_id, json.dumps({"dry_run": dry_run}))
    run = find_run(db, dag_id, dag_run_id)
    if task_instance_ids is not None:
        only(include_downstream, False)
        chosen = [one for one in run.instances if one.id in task_instance_ids]
        if len(chosen) < len(set(task_instance_ids)):
            raise HttpError(404, "Selected task execution is not current in this DAG run")
    else:
        only({type(task_id) for task_id in task_ids}, {str})
        tasks = [task for task in run.dag.tasks if task.task_id in task_ids]
        # Airflow adds setups and teardowns only when it looks for the tasks downstream.
        chosen = run.instances_of(changes.reach(run.dag, tasks) if include_downstream else tasks)
    if not dry_run:
        only(reset_dag_runs, True)
        changes.clear(run, chosen)
    return {"task_instances": _rows(chosen), "total_entries": len(chosen)}


@route(f"GET {TASK}", rf"GET {TASK}/(\d+)")
def get_instance(db, dag_id, run_id, task_id, map_index=-1):
    return payloads.instance(_find(db, dag_id, run_id, task_id, map_index))


@route(f"PATCH {TASK}", rf"PATCH {TASK}/(\d+)")
def change_instance(db, dag_id, run_id, task_id, map_index=-1, *, new_state=None, note=None):
    only(new_state, None, "success", "skipped", "failed")
    instance = _find(db, dag_id, run_id, task_id, map_index)
    if new_state:
        changes.mark_instance(instance, new_state)
    if note is not None:
        instance.note = note
    return page("task_instances", _rows([instance]))


@route(f"GET {TASK}/logs/{{}}")
def get_log(db, dag_id, run_id, task_id, try_number, *, map_index, full_content):
    events = _find(db, dag_id, run_id, task_id, map_index).logs.get(int(try_number), [])
    return "".join(f"{json.dumps(event)}\n" for event in events)


@route(f"GET {TASK}/xcomEntries")
def list_xcoms(db, dag_id, run_id, task_id, *, xcom_key, offset, limit):
    instances = db.runs[dag_id, run_id].instances if (dag_id, run_id) in db.runs else []
    having = [one for one in instances if task_id in ("~", one.task.task_id) and xcom_key in one.xcoms]
    return page("xcom_entries", [payloads.xcom(one, xcom_key) for one in having], offset, limit)


@route(f"GET {TASK}/xcomEntries/{{}}")
def get_xcom(db, dag_id, run_id, task_id, key, *, map_index=-1, stringify="false"):
    only(stringify, "false")
    instance = _find(db, dag_id, run_id, task_id, map_index)
    if key not in instance.xcoms:
        raise HttpError(404, f"XCom entry with key: `{key}` not found")
    return payloads.xcom(instance, key) | {"value": instance.xcoms[key]}


@route(f"GET {RUN}/hitlDetails")
def list_questions(db, dag_id, run_id, *, offset, limit, order_by, response_received=None, state=None):
    only(order_by, "ti_id")
    only(response_received, None, "false")
    asking = [
        one
        for one in sorted(_instances(db, dag_id, run_id), key=lambda one: one.id)
        if one.asked_at and (not state or one.state in state) and not (response_received and one.answer)
    ]
    return page("hitl_details", [payloads.question(one) for one in asking], offset, limit)


def _find_asker(db, *key):
    if not (instance := _find(db, *key)).asked_at:
        raise HttpError(
            404, f"Human-in-the-loop detail does not exist for Task Instance with id {instance.id}"
        )
    return instance


@route(f"GET {TASK}/{{}}/hitlDetails")
def get_question(db, *key):
    return payloads.question(_find_asker(db, *key))


@route(f"PATCH {TASK}/{{}}/hitlDetails")
def answer(db, *key, chosen_options, params_input):
    instance = _find_asker(db, *key)
    if instance.answer:
        raise HttpError(409, "Human-in-the-loop detail has already been updated")
    for option in chosen_options:
        only(option, *payloads.options_of(instance))
    instance.answer = {"chosen_options": chosen_options, "params_input": params_input}
    return instance.answer
