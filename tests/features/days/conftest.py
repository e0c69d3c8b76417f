import pytest

from tests.support.days import dag_file


class Pipelines:
    def __init__(self, airflow):
        self.airflow, self.files = airflow, []

    def add(self, dag_id, schedule='"@daily"', more="", zone="UTC", paused=False, body=None):
        dag = (dag_id, schedule, zone, "2024-01-01", f"catchup=False, {more}", paused)
        self.files.append(dag_id)
        self.airflow.add_dags(dag_id, dag_file([dag], *filter(None, [body])))
        return dag_id


@pytest.fixture
def pipelines(airflow):
    made = Pipelines(airflow)
    yield made
    for name in set(made.files):
        airflow.set_paused(name, True)
        airflow.remove_dags(name)
