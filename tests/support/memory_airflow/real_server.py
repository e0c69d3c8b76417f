"""Gives a real server the in-memory Airflow's methods for declared DAGs, so that one test runs on both."""

import pytest

from tests.support.airflow import RELEASES
from tests.support.memory_airflow.declarations import CLOSED_POOL, dag_file

MEMORY_AND_REAL = [
    "memory",
    *(pytest.param(one, marks=pytest.mark.server, id=f"airflow{one}") for one in RELEASES),
]


class RealAirflow:
    def __init__(self, server):
        self._server, self.files = server, set()

    def __getattr__(self, name):
        return getattr(self._server, name)

    def declare(self, name, *dags, import_error="", source=""):
        # Only 3.1 and later can import a file with a question.
        dags = [dag for dag in dags if self.version >= (3, 1) or not any(one.question for one in dag.tasks)]
        if any(task.pool == CLOSED_POOL for dag in dags for task in dag.tasks):
            self.request("POST", "/pools", {"name": CLOSED_POOL, "slots": 0})
        self.files.add(name)
        self._server.add_dags(name, source or dag_file(dags, import_error), broken=bool(import_error))

    def open_gate(self, dag_id, run_id):
        (self.home / "gates").mkdir(exist_ok=True)
        (self.home / "gates" / run_id).touch()
