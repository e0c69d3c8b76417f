"""An Airflow with a low `maximum_page_limit` cuts each page short without a word."""

import re
from datetime import UTC, datetime

import pytest

from tests.support import chain_dags, runs
from tests.support.adapter import adapter_for

DAGS = """
with dag("maker", is_paused_upon_creation=True):
    extract.override(outlets=[orders, customers])()

with dag("first", schedule=[orders], is_paused_upon_creation=True):
    work()

with dag("second", schedule=[customers], is_paused_upon_creation=True):
    work()
"""


@pytest.fixture(scope="module")
def dags(airflow):
    with chain_dags.loaded(airflow, DAGS) as loaded:
        yield loaded


def capped(proxy, most):
    def cut(exchange):
        exchange.path = re.sub(
            r"(?<=[?&]limit=)\d+", lambda size: str(min(most, int(size[0]))), exchange.path
        )

    proxy.before(cut, "GET ")
    return adapter_for(proxy)


@pytest.fixture(scope="module")
def succeeded(airflow, dags):
    return [runs.finish(airflow, dags.maker, "success") for _ in range(5)]


@pytest.mark.parametrize("most", [1, 2])
def test_every_list_is_read_to_its_end(proxy, dags, succeeded, most):
    api = capped(proxy, most)
    assert api.dependencies.consumers(dags.maker).value == [dags.first, dags.second]
    assert {run.ref.run_id for run in api.history.last_successes(dags.maker, 10)} == set(succeeded)
    assert len(api.history.last_successes(dags.maker, 3)) == 3
    assert [run.ref.run_id for run in api.latest_runs(dags.maker, 10)] == succeeded[::-1]


@pytest.mark.parametrize("most", [1, 2])
def test_a_whole_list_is_read_though_its_pages_are_smaller_than_their_overlap(airflow, proxy, dags, most):
    since = datetime.now(UTC)
    for is_paused in (False, True, False, True):
        airflow.api("PATCH", f"/dags/{dags.first}", {"is_paused": is_paused})
    changes = capped(proxy, most).history.pause_changes(since, dags.first).value
    assert len({change.at for change in changes}) == len(changes) == 4
    # Airflow 3.0's audit log does not tell a pause from an unpause.
    if airflow.version[:2] != (3, 0):
        assert [change.is_paused for change in changes] == [False, True, False, True]
