"""Which Airflow, DAG, run and task a pasted address names."""

import pytest

from bot.airflow.links import Links, Target, airflows_at, read_link
from bot.kernel.model.runs import RunRef, Task
from bot.kernel.settings.file import AirflowSettings


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize(("task_id", "index"), [("load", -1), ("group", -1), ("runs", 0), ("a.b", 12)])
def test_a_tasks_link_is_read_back(major, task_id, index):
    link = Links("https://example.com", major).task(
        RunRef("", "runs", "a+b"), Task(task_id=task_id, map_index=index)
    )
    assert read_link(link) == Target("runs", "a+b", task_id, index)


def test_other_pages_name_what_they_are_about():
    assert read_link("https://x.example/dags/a/runs/r/tasks/group/g") == Target("a", "r")
    assert read_link("https://x.example/dags/a/runs/r/tasks/t/xcom?try_number=2") == Target("a", "r", "t")
    assert read_link("https://x.example/dags/a/runs") == Target("a")
    assert read_link("https://x.example/dags?tags=a") is None


def test_an_address_belongs_to_the_airflow_with_its_host_port_and_longest_path():
    airflows = {
        "root": AirflowSettings(url="http://inner:8080", public_url="https://x.example", token="t"),
        "team": AirflowSettings(url="https://x.example/team", token="t"),
    }
    owners = {
        "http://X.example/dags/a": ["root"],
        "https://x.example:443/team/dags/a": ["team"],
        "https://x.example/teams/dags/a": ["root"],
        "http://inner:8080/dags/a": ["root"],
        "https://x.example:8443/dags/a": [],
        "https://staging.x.example/dags/a": [],
    }
    assert {url: airflows_at(url, airflows) for url in owners} == owners
