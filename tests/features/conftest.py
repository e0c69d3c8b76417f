import pytest

from tests.support import chain_dags

# `root` fails once. `mart` waits for its asset. The others are paused, so that tests can end their runs.
DAGS = """
with dag("root", doc_md="If it fails, read the [runbook](https://wiki.example.com/root)."):
    extract.override(outlets=[orders])()

with dag("mart", schedule=[orders]):
    work()

for name in ("held", "other"):
    with dag(name, is_paused_upon_creation=True, default_args={"owner": "finance"}):
        work()
"""


@pytest.fixture
def _long_timeout(slack):
    """Checks and digests take many requests, and a busy Airflow is slow to answer each."""
    slack.timeout = 150


@pytest.fixture
def dags(airflow, _long_timeout):
    with chain_dags.loaded(airflow, DAGS) as loaded:
        yield loaded


@pytest.fixture
def dags3(airflow3, _long_timeout):
    with chain_dags.loaded(airflow3, DAGS) as loaded:
        yield loaded
