"""Marks the tests that need a server, so that `make quick` can leave them out."""

import pytest

# Every fixture for a real Airflow uses `airflow_of`. `install` installs the package, to run its demo.
SERVER_FIXTURES = {"airflow_of", "postgres", "browser", "install"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SERVER_FIXTURES.intersection(item.fixturenames):
            item.add_marker("server")
        if item.get_closest_marker("server") and item.get_closest_marker("slow_on_a_server"):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def _server_tests_are_marked(request):
    """A fixture that is asked for with `getfixturevalue` is not yet known when tests are selected."""
    yield
    if (used := SERVER_FIXTURES.intersection(request.fixturenames)) and "server" not in request.keywords:
        pytest.fail(f"This test uses {used}. Mark it, or the parameter that asks for that, as `server`.")


def pytest_configure(config):
    config.addinivalue_line("markers", "server: needs Airflow, PostgreSQL or Chromium; `make quick` skips it")
