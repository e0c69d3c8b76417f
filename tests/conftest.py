import gc
import os
import socket

import structlog
from hypothesis import HealthCheck, settings

from tests.support.isolation import cloud_environment

pytest_plugins = [
    "tests.support.shortcuts",
    "tests.support.postgres",
    "tests.support.airflow",
    "tests.support.aws",
    "tests.support.proxy",
    "tests.support.bot",
    "tests.support.harness.fixtures",
    "tests.support.servers",
]

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")
# By default structlog draws each traceback with all of its variables, which takes about a second.
structlog.configure([structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)])


def pytest_configure(config):
    """Set the environment once, so that fixtures of every scope and their child processes have it."""
    for name in list(os.environ):
        if name.startswith(("SLACK_", "AIRFLOW_", "DAGBOT_", "AWS_", "GOOGLE_")):
            del os.environ[name]
    # A port that we hold and never listen on: whatever a test forgot to redirect is refused.
    dead_end = socket.socket()
    dead_end.bind(("127.0.0.1", 0))
    config.add_cleanup(dead_end.close)
    address = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
    os.environ.update(cloud_environment(address), SLACK_API_URL=f"{address}/api/")


def pytest_collection_finish():
    """The modules and the tests stay to the end, so no garbage collection needs to look through them."""
    gc.freeze()
