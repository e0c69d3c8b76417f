"""Forms under `dagbot.toml`: access rules, approvals, listed choices, and two Airflows."""

import pytest

from tests.support.form_dags import FORM_DAGS
from tests.support.forms import Analyst
from tests.support.memory_airflow import MemoryAirflow

DAGS = FORM_DAGS
SETTINGS = """
    [airflows.prod]
    url = "{prod.url}"
    username = "admin"
    password_env = "PROD_PASSWORD"

    [airflows.staging]
    url = "{staging.url}"
    username = "admin"
    password_env = "STAGING_PASSWORD"

    [dags."form_oth*".choices]
    label = {{ variable = "form_labels" }}

    [[rules]]
    who = "S0DATATEAM"
    allow = "trigger"
    dags = ["form_sales", "form_other"]

    [[rules]]
    who = "members"
    allow = "view"
    dags = "form_sales"

    [[rules]]
    dags = "form_sales"
    airflows = "prod"
    second_person = true
"""


@pytest.fixture
def servers(memory_airflow):
    with MemoryAirflow(*DAGS) as prod:
        yield {"prod": prod, "staging": memory_airflow}


@pytest.fixture(autouse=True)
def bot(servers, start_in_process):
    passwords = {f"{name.upper()}_PASSWORD": "in-memory" for name in servers}
    return start_in_process(
        SETTINGS.format(**servers), **passwords, **dict.fromkeys(servers["prod"].environment())
    )


@pytest.fixture
def jane(slack, servers):
    return Analyst(slack, servers["staging"], slack.person("jane.doe"))


def test_the_picker_names_the_airflow_and_offers_only_what_may_be_triggered(jane, slack):
    everywhere, staging = jane.open(""), jane.open("env:staging")
    offered = [f"{dag} · {env}" for dag in ("form_other", "form_sales") for env in ("prod", "staging")]
    slack.wait(lambda: sorted(everywhere.options("DAG")) == offered, "both lists of DAGs")
    assert sorted(staging.options("DAG")) == offered[1::2]


def test_a_name_in_two_airflows_is_not_guessed(jane, slack):
    modal = jane.open("form_sales", "several DAGs named form_sales")
    modal.click("form_sales · prod")
    assert modal.wait_text("A second person has to approve").value("DAG") == "form_sales · prod"
    assert modal.submit_label == "Request approval"
    assert modal.submit().closed
    slack.wait_message(jane.channel, "form_sales").button("Approve")


def test_the_settings_give_a_field_its_choices(jane, servers):
    servers["staging"].set_variable("form_labels", "first\nsecond")
    modal = jane.open("staging/form_other")
    assert "The DAG's default, “other”, does not fit" in modal.text
    assert modal.options("label") == ["first", "second", "(none)"]
    assert jane.trigger(modal.choose("label", "(none)"), "form_other")["conf"]["label"] is None


def test_without_the_right_there_is_no_form(jane, sam):
    assert "You need the “trigger” right" in sam.command("/trigger prod/form_sales").text
    hidden = jane.person.command("/trigger prod/typed_values")
    hidden.modal("There is no DAG named “typed_values” that you may view here").close()
    assert not sam.has_modal


def test_another_process_takes_the_form_and_checks_access_again(jane, bot, slack):
    ada = Analyst(slack, jane.airflow, slack.person("ada.ops"))
    kept, lost = jane.open("staging/form_sales rows=31"), ada.open("staging/form_sales")
    slack.group().members.discard(ada.person.id)
    bot.restart()
    assert "You need the “trigger” right" in str(lost.submit().errors)
    assert jane.trigger(kept, "form_sales")["conf"]["rows"] == 31
