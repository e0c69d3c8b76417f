import pytest

from tests.support.days import dag_file

# It notes each try, and fails the first on the days whose marker file is there.
LOAD = """@task(depends_on_past={past})
    def load(ds=None, dag_run=None, params=None):
        folder = Path({folder!r})
        with (folder / dag_run.dag_id).open("a") as tries:
            tries.write(ds + " " + params["region"] + "\\n")
        if (marker := folder / (dag_run.dag_id + ds)).exists():
            marker.unlink()
            raise FileNotFoundError("orders_" + ds + ".csv has not arrived")

    load()"""


class Pipelines:
    def __init__(self, airflow, folder):
        self.airflow, self.folder, self.files = airflow, folder, []

    def add(self, dag_id, schedule='"@daily"', more="", zone="UTC", paused=False, body=None):
        dag = (dag_id, schedule, zone, "2024-01-01", f"catchup=False, {more}", paused)
        self.files.append(dag_id)
        self.airflow.add_dags(dag_id, "from pathlib import Path\n" + dag_file([dag], *filter(None, [body])))
        return dag_id

    def add_loading(self, dag_id, past=False):
        body = LOAD.format(past=past, folder=str(self.folder))
        return self.add(dag_id, more='params={"region": "all"}', body=body)

    def fail_once(self, dag_id, *days):
        for day in days:
            (self.folder / f"{dag_id}{day}").touch()

    def tries(self, dag_id, day):
        lines = (self.folder / dag_id).read_text().splitlines()
        return [line.split()[1] for line in lines if line.startswith(str(day))]


@pytest.fixture
def pipelines(airflow, tmp_path):
    made = Pipelines(airflow, tmp_path)
    yield made
    for name in set(made.files):
        airflow.set_paused(name, True)
        airflow.remove_dags(name)
