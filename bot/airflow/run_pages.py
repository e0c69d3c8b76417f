"""One page of a DAG's runs, in the order that was asked for."""

from typing import Any

from bot.airflow import paths
from bot.airflow.http.paging import read_page
from bot.airflow.http.session import Query, Session


def read_run_page(session: Session, dag_id: str, query: Query, size: int, offset: int = 0) -> dict[str, Any]:
    # These releases share one sort order among all plain lists under way. A batch call has its own.
    if (3, 0) <= session.version < (3, 3):
        body = {"states" if name == "state" else name: value for name, value in query.items()}
        return read_page(session, paths.RUN_BATCH, {**body, "dag_ids": [dag_id]}, offset, size)
    return read_page(session, f"{paths.dag(dag_id)}/dagRuns", query, offset, size)
