"""The tests in this folder run unchanged on the in-memory Airflow and on real servers.

A module lists its DAGs in `DAGS`. Each test uses the adapter, and what both kinds of Airflow offer a test.
"""

import pytest

from tests.support.adapter import adapter_for
from tests.support.airflow import RELEASES
from tests.support.memory_airflow import MemoryAirflow
from tests.support.memory_airflow.declarations import dag_file


class RealAirflow:
    """Adds the in-memory Airflow's methods for declared DAGs to a real server."""

    def __init__(self, server):
        self._server = server

    def __getattr__(self, name):
        return getattr(self._server, name)

    def declare(self, name, *dags, import_error=""):
        self._server.add_dags(name, dag_file(dags, import_error), broken=bool(import_error))

    def open_gate(self, dag_id, run_id):
        (self.home / "gates").mkdir(exist_ok=True)
        (self.home / "gates" / run_id).touch()


@pytest.fixture(
    scope="module",
    params=["memory", *(pytest.param(one, marks=pytest.mark.server, id=f"airflow{one}") for one in RELEASES)],
)
def airflow(request):
    name, dags = f"contract_{request.node.path.stem}", request.module.DAGS
    if request.param == "memory":
        with MemoryAirflow() as airflow:
            airflow.declare(name, *dags)
            yield airflow
        return
    airflow = RealAirflow(request.getfixturevalue("airflow_of")(request.param))
    # Only 3.1 and later can import a file with a question.
    airflow.declare(name, *(dag for dag in dags if airflow.version >= (3, 1) or not _asks(dag)))
    yield airflow
    airflow.sql(
        "DELETE FROM dag_run WHERE dag_id = ANY(:dags)", dags=[dag.dag_id for dag in dags if dag.paused]
    )


def _asks(dag):
    return any(task.question for task in dag.tasks)


@pytest.fixture(autouse=True)
def _scheduler(airflow):
    """A real scheduler runs by itself. This one runs after each reading, so the same waits work on both."""
    if isinstance(airflow, MemoryAirflow):
        airflow.proxy.heal()
        airflow.proxy.log.clear()
        airflow.proxy.after(lambda _: airflow.schedule(), "GET")


@pytest.fixture(scope="module")
def api(airflow):
    return adapter_for(airflow)


@pytest.fixture
def proxy(airflow, proxy_for):
    return airflow.proxy if isinstance(airflow, MemoryAirflow) else proxy_for(airflow)


@pytest.fixture
def proxied(proxy):
    """An adapter behind the proxy that has signed in already."""
    api = adapter_for(proxy)
    api.version()
    return api
