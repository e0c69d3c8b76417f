"""Makes Airflow large by copying rows in its database, which takes seconds where parsing would take hours."""

from dataclasses import dataclass
from itertools import product

from tests.support import runs
from tests.support.airflow_client import Airflow

MODEL = "bench_held_0"
DAILY_DAGS = [f"bench_daily_{index}" for index in range(5)]
TEAMS = ("sales", "finance", "growth", "risk", "search", "billing", "support", "fleet", "ads", "people")
SUBJECTS = ("orders", "ledger", "events", "users", "stock", "refunds", "clicks", "rates", "leads", "trips")
STEPS = ("ingest", "export", "report", "cleanup", "rollup")
KINDS = ["_".join(words) for words in product(TEAMS, SUBJECTS, STEPS)]
# The copies are numbered from 0, and each is named like `sales_orders_ingest_0`.
_NAME = f"(CAST(:kinds AS text[]))[1 + {{n}} % {len(KINDS)}] || '_' || {{n}}"
_MODEL_RUN = "model"
_COPIES = "dag_id NOT LIKE 'bench%'"


@dataclass(frozen=True)
class Size:
    name: str
    dags: int
    watched: int
    history: int
    subscriptions: int


SIZES = {
    "tenth": Size("tenth", dags=500, watched=100, history=10_000, subscriptions=100),
    "full": Size("full", dags=5000, watched=1000, history=100_000, subscriptions=1000),
}


def copy_name(number: int) -> str:
    return f"{KINDS[number % len(KINDS)]}_{number}"


def seed(airflow: Airflow, size: Size) -> None:
    copies = size.dags - airflow.sql("SELECT count(*) FROM dag")[0][0]
    _copy_dags(airflow, copies)
    # The run and the task from which all others are copied.
    airflow.trigger(MODEL, run_id=_MODEL_RUN)
    _copy_runs(airflow, size, copies)
    _copy_days(airflow)
    _copy_tasks(airflow, "run_id ~ '^(finished|waiting|scheduled)__'")
    runs.succeed(airflow, MODEL, _MODEL_RUN)
    airflow.sql("ANALYZE")


def _is_v2(airflow: Airflow) -> bool:
    return airflow.version < (3,)


def _copy(airflow: Airflow, table: str, count: int, changes: dict[str, str]) -> None:
    """Adds `count` copies of the model's row. Each change is SQL, and may use the copy's number `n`."""
    _copy_for_each(airflow, table, f"generate_series(0, {count - 1}) n", changes)


def _copy_for_each(airflow: Airflow, table: str, source: str, changes: dict[str, str]) -> None:
    listing = "SELECT column_name FROM information_schema.columns WHERE table_name = :table"
    columns = [name for (name,) in airflow.sql(listing, table=table) if name != "id" or "id" in changes]
    values = ", ".join(changes.get(name, f"model.{name}") for name in columns)
    of_run = "AND model.run_id = :model_run" if "run_id" in columns else ""
    airflow.sql(
        f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} "
        f"FROM {table} model, {source} WHERE model.dag_id = :model {of_run} ORDER BY n",
        model=MODEL,
        model_run=_MODEL_RUN,
        kinds=KINDS,
    )


def _copy_dags(airflow: Airflow, count: int) -> None:
    name = _NAME.format(n="n")
    version = f"md5({name})::uuid"
    definition = {"dag_id": name, "data": f"replace(model.data::text, :model, {name})::json"}
    # Airflow drops a DAG that was last seen before its file's latest parse.
    _copy(airflow, "dag", count, {"dag_id": name, "last_parsed_time": "now() + interval '1 day'"})
    if not _is_v2(airflow):
        _copy(airflow, "dag_version", count, {"id": version, "dag_id": name})
        definition |= {"id": "gen_random_uuid()", "dag_version_id": version}
        _copy(airflow, "dag_code", count, definition)
    _copy(airflow, "serialized_dag", count, definition)
    airflow.sql(
        "INSERT INTO dag_tag (name, dag_id) "
        f"SELECT split_part(dag_id, '_', 1), dag_id FROM dag WHERE {_COPIES}"
    )


def _ended_run(dag_id: str, run_id: str, state: str, started: str, ended: str) -> dict[str, str]:
    return dict.fromkeys(
        ("execution_date", "logical_date", "run_after", "queued_at", "start_date"), started
    ) | {
        "dag_id": dag_id,
        "run_id": run_id,
        "state": state,
        "end_date": ended,
        "updated_at": ended,
        "created_dag_version_id": _version_of(dag_id),
    }


def _version_of(dag_id: str) -> str:
    return f"(SELECT id FROM dag_version WHERE dag_version.dag_id = {dag_id} LIMIT 1)"


def _copy_runs(airflow: Airflow, size: Size, dags: int) -> None:
    name = _NAME.format(n=f"(n % {dags})")
    # Spread evenly over 100 days, up to ten minutes ago. One in 47 failed.
    ended = f"now() - interval '10 minutes' - interval '100 days' * ({size.history} - 1 - n) / {size.history}"
    state = "CASE WHEN n % 47 = 0 THEN 'failed' ELSE 'success' END"
    finished = _ended_run(name, "'finished__' || n", state, f"{ended} - interval '4 minutes'", ended)
    _copy(airflow, "dag_run", size.history, finished)
    waiting = {"dag_id": name, "run_id": "'waiting__' || n", "created_dag_version_id": _version_of(name)}
    _copy(airflow, "dag_run", size.watched, waiting)


def _copy_days(airflow: Airflow) -> None:
    """A year of scheduled runs, of which one in ten is missing."""
    day = "date_trunc('day', now(), 'UTC') - interval '24 hours' * (370 - n - n / 9)"
    interval = {"data_interval_start": day, "data_interval_end": day, "run_type": "'scheduled'"}
    if _is_v2(airflow):
        interval["data_interval_end"] += " + interval '24 hours'"
    for dag_id in (*DAILY_DAGS, "bench_backfill"):
        days = _ended_run(f"'{dag_id}'", "'scheduled__' || n", "'success'", day, f"{day} + interval '1 hour'")
        _copy(airflow, "dag_run", 332, days | interval)


def _copy_tasks(airflow: Airflow, which_runs: str) -> None:
    """Each of these runs gets its one task, which ended just before the run, in the same state."""
    task = {name: f"n.{name}" for name in ("dag_id", "run_id", "start_date")} | {
        "end_date": "n.end_date - interval '1 second'",
        "state": "nullif(n.state, 'queued')",
        "try_number": "CASE WHEN n.state = 'queued' THEN 0 ELSE 1 END",
        "dag_version_id": _version_of("n.dag_id"),
    }
    source = f"(SELECT dag_id, run_id, state, start_date, end_date FROM dag_run WHERE {which_runs}) n"
    identity = {} if _is_v2(airflow) else {"id": "gen_random_uuid()"}
    _copy_for_each(airflow, "task_instance", source, task | identity)


def fail_together(airflow: Airflow, first: int, count: int) -> None:
    """A run of each of these copies fails at this instant."""
    name, run_id = _NAME.format(n=f"(n + {first})"), f"'storm__{first}'"
    _copy(
        airflow,
        "dag_run",
        count,
        _ended_run(name, run_id, "'failed'", "now() - interval '1 minute'", "now()"),
    )
    _copy_tasks(airflow, f"run_id = {run_id}")
