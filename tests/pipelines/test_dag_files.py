import subprocess

import pytest

from tests.support.airflow_client import ROOT

pytestmark = pytest.mark.every_release

HEADER = """
from airflow import DAG
from airflow.decorators import task
from airflow.models.param import Param
step = task(lambda: None, task_id="step")
"""
BROKEN = {
    "imports": "import no_such_module",
    "cycle": "with DAG('cycle', schedule=None):\n a, b = step(), step()\n a >> b >> a",
    "bound": "with DAG('bound', schedule=None, params={'rows': Param(0, minimum=1)}): step()",
    "date": "with DAG('date', schedule=None, params={'day': Param('soon', format='date')}): step()",
    "fine": "with DAG('fine', schedule=None, params={'asked': Param(type='string')}): step()",
}


def check_dags(airflow, folder):
    command = [f"{airflow.venv}/bin/python", ROOT / "tests/dagbag/check_dags.py", folder]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_dag_file_loads_with_valid_defaults(airflow):
    result = check_dags(airflow, ROOT / "dags")

    assert result.returncode == 0, result.stderr
    expected = {path.stem for path in [*ROOT.glob("dags/*.py"), *ROOT.glob("dags/demo/*.py")]}
    expected = expected - {"orders_chain"} | {"orders_ingest", "orders_clean", "mart"}
    expected |= {f"load_{name}" for name in ("sales", "stock", "rates", "returns", "visits", "payments")}
    if airflow.version < (3, 1):
        expected.remove("price_change")
    assert set(result.stdout.split("Loaded:")[1].split()) == expected


def test_the_check_names_import_errors_cycles_and_broken_defaults(airflow, tmp_path):
    for name, source in BROKEN.items():
        (tmp_path / f"{name}.py").write_text(HEADER + source)

    result = check_dags(airflow, tmp_path)

    assert result.returncode == 1
    for problem in ["No module named 'no_such_module'", "Cycle detected", "minimum of 1", "'soon' is not a"]:
        assert problem in result.stderr
    assert "\nfine" not in f"\n{result.stderr}"
