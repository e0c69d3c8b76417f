"""A DAG's runs, in the order that was asked for."""

from bot.airflow import paths
from bot.airflow.http.paging import read_first
from bot.airflow.http.session import Query, Session
from bot.airflow.payloads import RunRow


def read_first_runs(session: Session, dag_id: str, query: Query, limit: int) -> list[RunRow]:
    return read_first(session, RunRow, *run_list(session, dag_id, query), limit)


def run_list(session: Session, dag_id: str, query: Query) -> tuple[str, Query]:
    # These releases share one sort order among all plain lists under way. A batch call has its own.
    if (3, 0) <= session.version < (3, 3):
        body = {"states" if name == "state" else name: value for name, value in query.items()}
        return paths.RUN_BATCH, {**body, "dag_ids": [dag_id]}
    return f"{paths.dag(dag_id)}/dagRuns", query
