"""The two laws on DAGs that others wrote, loaded into a real Airflow."""

import json

import pytest

from tests.support.adapter import adapter_for
from tests.support.forms import ROOT, Analyst, check_laws, is_valid, same
from tests.support.slack import Slack

# The params of public DAGs are read from beside the checkout, if they are there.
COLLECTED = next(ROOT.parent.glob("*/data/params.json"), None)

PUBLIC = """
import json
try:
    from airflow.sdk import DAG, Param
except ImportError:
    from airflow import DAG
    from airflow.models.param import Param

for number, declared in enumerate(json.loads({text!r})):
    params = {{
        name: Param(*([rest.pop("value")] if "value" in rest else []), **rest)
        for name, rest in declared["params"].items()
    }}
    dag_id = f"form_public_{{number:03}}"
    globals()[dag_id] = DAG(dag_id, schedule=None, params=params, is_paused_upon_creation=True)
"""

EXAMPLES = """
import importlib, pathlib, pkgutil
from airflow import DAG
try:
    from airflow.sdk.definitions._internal.contextmanager import DagContext
    packages = ["airflow.example_dags", "airflow.providers.standard.example_dags"]
except ImportError:
    from airflow.models.dag import DagContext
    packages = ["airflow.example_dags"]

for package in packages:
    for found in pkgutil.iter_modules(importlib.import_module(package).__path__):
        try:
            module = importlib.import_module(f"{package}.{found.name}")
        except ImportError:
            continue  # It needs a provider that is not installed.
        if not found.ispkg and "plugins" not in pathlib.Path(module.__file__).read_text():
            dags = [dag for dag, _ in DagContext.autoregistered_dags] + list(vars(module).values())
            globals().update({dag.dag_id: dag for dag in dags if isinstance(dag, DAG)})
        DagContext.autoregistered_dags.clear()
for dag in [value for value in globals().values() if isinstance(value, DAG)]:
    dag.is_paused_upon_creation = True
"""


@pytest.fixture
def slack():
    with Slack(budget_scale=100) as sandbox:
        yield sandbox


@pytest.fixture(scope="module", params=["public", pytest.param("examples", marks=pytest.mark.slow)])
def dag_ids(request, airflow):
    if request.param == "public" and not COLLECTED:
        pytest.skip("The collected params are not on this machine")
    source = EXAMPLES if request.param == "examples" else PUBLIC.format(text=COLLECTED.read_text())
    name = f"form_{request.param}"
    found = airflow.add_dags(name, source)
    if request.param == "public":
        assert len(found) == len(json.loads(COLLECTED.read_text()))
    else:
        assert {"example_params_ui_tutorial", "example_params_trigger_ui", "tutorial"} <= set(found)
    yield found
    airflow.remove_dags(name)


@pytest.mark.slow
def test_the_laws_hold_for_what_airflow_reports(airflow, dag_ids):
    api = adapter_for(airflow)
    for dag_id in dag_ids:
        params = api.details(dag_id).params
        check_laws(params)
        if dag_id.startswith("form_public"):
            declared = json.loads(COLLECTED.read_text())[int(dag_id[-3:])]["params"]
            valid = {
                name: p.get("value") for name, p in declared.items() if is_valid(p.get("value"), p["schema"])
            }
            assert same({param.name: param.default for param in params if param.name in valid}, valid)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_laws_hold_from_the_command_to_the_run(bot, slack, airflow, dag_ids):
    api = adapter_for(airflow)
    for dag_id in dag_ids:
        analyst = Analyst(slack, airflow)
        params = api.details(dag_id).params
        modal = analyst.open(dag_id)
        if invalid := [param for param in params if not is_valid(param.default, param.json_schema)]:
            labels = {param.json_schema.get("title", param.name).strip() for param in invalid}
            errors = modal.submit().errors
            assert errors, dag_id
            assert set(errors) <= labels, dag_id
        else:
            defaults = {param.name: param.default for param in params}
            assert same(defaults | analyst.trigger(modal, dag_id)["conf"], defaults), dag_id
