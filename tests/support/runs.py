"""What people and the scheduler do to runs in Airflow, behind the bot's back."""

from datetime import timedelta

from bot.kernel import clock
from tests.support.airflow_client import run_path
from tests.support.memory_airflow import MemoryAirflow


def mark(airflow, dag_id, run_id, state):
    path, body = run_path(dag_id, run_id), {"state": state}
    # Airflow 3.4 now and then answers a mark of a running run with a database error.
    if not airflow.request("PATCH", path, body).ok:
        airflow.api("PATCH", path, body)


def succeed(airflow, dag_id, run_id):
    end(airflow, dag_id, run_id, "success")


def end(airflow, dag_id, run_id, state):
    """A queued run ends as if its tasks had run, which a mark would not show."""
    if isinstance(airflow, MemoryAirflow):
        run = airflow.state.runs[dag_id, run_id]
        run.set_state("running")
        for task in (one for one in run.instances if one.state is None):
            task.try_number, task.start_date = max(task.try_number, 1), clock.now()
            task.set_state(state)
        run.set_state(state)
    else:
        _end(airflow, state, "dag_id = :dag_id AND run_id = :run_id", dag_id=dag_id, run_id=run_id)


def _end(airflow, state, which, **values):
    # Airflow 3.4 keeps the earlier tries of a task in the same table.
    airflow.sql(
        f"""WITH ended AS (
               UPDATE dag_run SET state = :state, start_date = now() - interval '30 ms', end_date = now(),
                   updated_at = now()
               WHERE {which} RETURNING dag_id, run_id)
           UPDATE task_instance SET state = :state, try_number = greatest(try_number, 1),
               start_date = now() - interval '20 ms', end_date = now() - interval '10 ms'
           WHERE state IS NULL AND (dag_id, run_id) IN (SELECT dag_id, run_id FROM ended)""",
        state=state,
        **values,
    )


def set_task(airflow, dag_id, run_id, task_id, state):
    """As a mark in Airflow does to a task with nothing after it: the run stays as it is."""
    if isinstance(airflow, MemoryAirflow):
        for task in airflow.state.runs[dag_id, run_id].instances:
            if task.task.task_id == task_id:
                task.state = state
        return
    which = "dag_id = :dag AND run_id = :run AND task_id = :task"
    statement = f"UPDATE task_instance SET state = :state WHERE {which}"
    airflow.sql(statement, state=state, dag=dag_id, run=run_id, task=task_id)


def set_states(airflow, dag_id, run_id, state, tasks):
    """As if the run had started six minutes ago. Tasks that are not named have succeeded."""
    now = clock.now()
    run_started, started, ended = (now - timedelta(minutes=ago) for ago in (6, 5, 4))
    of_tasks = {"state": "success", "try_number": 1, "start_date": started, "end_date": ended}
    _update(airflow, "task_instance", dag_id, run_id, of_tasks)
    for task_id, task_state in tasks.items():
        set_task(airflow, dag_id, run_id, task_id, task_state)
    times = {"start_date": run_started, "end_date": None if state == "running" else now, "updated_at": now}
    _update(airflow, "dag_run", dag_id, run_id, {"state": state, **times})


def _update(airflow, table, dag_id, run_id, values):
    if isinstance(airflow, MemoryAirflow):
        run = airflow.state.runs[dag_id, run_id]
        for row in [run] if table == "dag_run" else run.instances:
            vars(row).update(values)
        return
    columns = ", ".join(f"{name} = :{name}" for name in values)
    where = "dag_id = :dag_id AND run_id = :run_id"
    airflow.sql(f"UPDATE {table} SET {columns} WHERE {where}", dag_id=dag_id, run_id=run_id, **values)


def clear(airflow, dag_id, run_id):
    airflow.api("POST", f"{run_path(dag_id, run_id)}/clear", {"dry_run": False})


def delete(airflow, dag_id, run_id):
    airflow.api("DELETE", run_path(dag_id, run_id))


def fetch(airflow, dag_id, run_id):
    return airflow.api("GET", run_path(dag_id, run_id))


def make_scheduled(airflow, dag_id, run_id, run_type="scheduled", due=None):
    if isinstance(airflow, MemoryAirflow):
        run = airflow.state.runs[dag_id, run_id]
        run.run_type, run.run_after = run_type, due or run.run_after
        return
    column = "data_interval_end" if airflow.release.startswith("2.") else "run_after"
    airflow.sql(
        f"UPDATE dag_run SET run_type = :kind, {column} = coalesce(:due, {column}) "
        "WHERE dag_id = :dag_id AND run_id = :run_id",
        kind=run_type,
        due=due,
        dag_id=dag_id,
        run_id=run_id,
    )


def finish(airflow, dag_id, state, run_type="manual", due=None):
    """A new run of a paused DAG that ends at once. Returns its ID."""
    run_id = airflow.trigger(dag_id)
    if run_type != "manual":
        make_scheduled(airflow, dag_id, run_id, run_type, due)
    if state == "success":
        succeed(airflow, dag_id, run_id)
    else:
        mark(airflow, dag_id, run_id, state)
    return run_id


def end_together(airflow, dag_pattern, state):
    """Every queued run of these DAGs ends at the very same instant."""
    if state == "success":
        _end(airflow, state, "dag_id LIKE :pattern AND state = 'queued'", pattern=dag_pattern)
        return
    airflow.sql(
        "UPDATE dag_run SET state = :state, start_date = now(), end_date = now(), updated_at = now() "
        "WHERE dag_id LIKE :pattern AND state = 'queued'",
        state=state,
        pattern=dag_pattern,
    )


def run_ids(airflow, dag_id):
    if isinstance(airflow, MemoryAirflow):
        return airflow.run_ids(dag_id)
    return [
        row.run_id for row in airflow.sql("SELECT run_id FROM dag_run WHERE dag_id = :dag_id", dag_id=dag_id)
    ]


def forget(airflow, dag_pattern):
    airflow.sql("DELETE FROM dag_run WHERE dag_id LIKE :pattern", pattern=dag_pattern)
