"""The tests in this folder run unchanged on the in-memory Airflow and on real servers.

A module lists its DAGs in `DAGS`. Each test uses the adapter, and what both kinds of Airflow offer a test.
"""

import pytest

from tests.support.adapter import adapter_for
from tests.support.memory_airflow import MemoryAirflow
from tests.support.memory_airflow.real_server import MEMORY_AND_REAL, RealAirflow


@pytest.fixture(scope="module", params=MEMORY_AND_REAL)
def airflow(request):
    name, dags = f"contract_{request.node.path.stem}", request.module.DAGS
    if request.param == "memory":
        with MemoryAirflow() as airflow:
            airflow.declare(name, *dags)
            yield airflow
        return
    airflow = RealAirflow(request.getfixturevalue("airflow_of")(request.param))
    airflow.declare(name, *dags)
    yield airflow
    airflow.sql(
        "DELETE FROM dag_run WHERE dag_id = ANY(:dags)", dags=[dag.dag_id for dag in dags if dag.paused]
    )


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
