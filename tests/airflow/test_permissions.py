"""The permissions that the manual lists are enough, and the probes tell when one is missing."""

import re
import uuid

import pytest

from bot.airflow.errors import Forbidden, SignInFailed
from bot.airflow.permissions import ALL_IMPORT_ERRORS, ALL_IMPORT_ERRORS_SINCE, probe_permissions
from bot.airflow.rest import open_session
from bot.kernel.settings.file import AirflowSettings
from tests.support.adapter import adapter_for, marked_as, start, tasks_of, wait_ended
from tests.support.airflow_client import ROOT

MANUAL = (ROOT / "docs" / "airflow.md").read_text(encoding="utf-8")
# Those that Airflow 2 has.
LISTED = re.findall(r"\| `(can \w+ on [\w ]+)`(?!.*\| from 3)", MANUAL)


class Account:
    """An account on Airflow 2 with a role of its own."""

    def __init__(self, airflow):
        self._airflow, self.name = airflow, f"least_{uuid.uuid4().hex[:8]}"
        airflow.api("POST", "/roles", {"name": self.name, "actions": []})
        names = dict.fromkeys(["username", "first_name", "last_name"], self.name)
        user = {
            "email": f"{self.name}@example.com",
            "password": airflow.password,
            "roles": [{"name": self.name}],
        }
        airflow.api("POST", "/users", names | user)

    def grant(self, grants):
        self._airflow.sql(
            "DELETE FROM ab_permission_view_role WHERE role_id = (SELECT id FROM ab_role WHERE name = :role)",
            role=self.name,
        )
        if not self._airflow.sql("SELECT 1 FROM ab_view_menu WHERE name = 'Assets'"):
            grants = [grant.replace("Assets", "Datasets") for grant in grants]
        pairs = (grant.split(" on ") for grant in grants)
        actions = [{"action": {"name": a.replace(" ", "_")}, "resource": {"name": r}} for a, r in pairs]
        self._airflow.api("PATCH", f"/roles/{self.name}", {"name": self.name, "actions": actions})


@pytest.fixture(scope="module")
def account(airflow):
    """None on Airflow 3, whose default sign-in has fixed roles."""
    return Account(airflow) if airflow.version < (3,) else None


def session_of(airflow, name):
    return open_session("default", AirflowSettings(url=airflow.url, username=name, password=airflow.password))


def test_the_least_account_can_do_everything(airflow, account):
    if account:
        account.grant(LISTED)
    name = account.name if account else "op"
    api = adapter_for(airflow, name)
    assert "adapter_retry" in api.source(api.details("adapter_retry").source_key)
    assert api.dag("adapter_retry") in api.dags()
    assert api.graph("adapter_retry")
    assert api.variable("adapter_missing") is None
    assert "default_pool" not in api.full_pools().value
    assert isinstance(api.import_failures(), list)
    api.set_paused("adapter_paused", True)

    since, ref, waiting = api.now(), start(api, "adapter_retry"), start(api, "adapter_paused")
    assert wait_ended(api, ref) in api.ended_since(since)
    assert any("only the first time" in line for line in api.log_lines(ref, tasks_of(api, ref)["flaky[1]"]))
    assert api.published_outputs(ref).value == []
    assert len(api.tasks([ref, *(waiting._replace(run_id=run_id) for run_id in "abc")])[ref]) == 5
    api.retry(api.run(ref))
    assert api.run(ref).state != "failed"
    api.cancel(waiting)
    lacking = [
        permission.grant
        for permission in probe_permissions(session_of(airflow, name), "adapter_doctor").missing
    ]
    assert lacking == ([] if marked_as(api, api.run(waiting)) else ["can read on Audit Logs"])


@pytest.mark.slow
def test_each_permission_is_missed_by_a_probe_that_names_it(airflow, account):
    if not account:
        pytest.skip("This server has fixed roles.")
    session = session_of(airflow, account.name)
    for grant in LISTED[1:]:
        account.grant(set(LISTED) - {grant})
        missed = probe_permissions(session, "adapter_doctor").missing
        assert any(grant in permission.grant for permission in missed), grant
    account.grant(LISTED[1:])
    with pytest.raises(SignInFailed, match="may not read DAGs"):
        probe_permissions(session, "adapter_doctor")


def test_the_probes_agree_with_what_a_viewer_is_refused(airflow):
    missed = {
        one.purpose for one in probe_permissions(session_of(airflow, "viewer"), "adapter_doctor").missing
    }
    assert {"start runs", "cancel runs", "retry tasks", "pause DAGs"} <= missed
    assert not {"follow runs", "show tasks"} & missed
    with pytest.raises(Forbidden):
        adapter_for(airflow, "viewer").set_paused("adapter_doctor", True)


def test_from_3_4_a_new_files_import_error_is_hidden_from_op(airflow):
    name = f"never_imported_{uuid.uuid4().hex[:8]}"
    airflow.add_dags(name, "from airflow import DAG\nimport no_such_module", broken=True)
    try:
        admin, op = (
            any(name in failure.file for failure in adapter_for(airflow, account).import_failures())
            for account in ("admin", "op")
        )
    finally:
        airflow.remove_dags(name)
    assert (admin, op) == (True, airflow.version < ALL_IMPORT_ERRORS_SINCE)
    assert f"`{ALL_IMPORT_ERRORS}`" in MANUAL
