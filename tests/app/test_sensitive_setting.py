"""Who is shown a sensitive DAG's details, decided without Slack or Airflow."""

from types import SimpleNamespace

import pytest

from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.access import CHANNEL, Actor, Reader, hides_details
from bot.kernel.model.dags import DagRef
from bot.kernel.policy import Person
from bot.kernel.settings.load import SettingsError, load_settings

RULES = """
[[rules]]
who = "members"
allow = "view"

[[rules]]
who = "U0STARTS"
allow = "trigger"

[[rules]]
who = "U0RETRIES"
allow = ["retry", "approve"]

[[rules]]
who = "U0READS"
allow = "logs"
channels = "C0PAYROLL"

[dags."*"]
sensitive = false

[dags."pay*"]
sensitive = true

[dags.pay_calendar]
sensitive = false

[dags.pay_slips]
result = "count"
"""
PAYROLL, SALES = DagRef("default", "payroll"), DagRef("default", "sales")


@pytest.fixture
def engine_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokens = {"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_APP_TOKEN": "xapp-1", "AIRFLOW_TOKEN": "made-up"}
    for name, value in (tokens | {"AIRFLOW_URL": "http://127.0.0.1:9"}).items():
        monkeypatch.setenv(name, value)

    def load(text):
        (tmp_path / "dagbot.toml").write_text(text)
        return SimpleNamespace(settings=load_settings(), known_dag=lambda ref: None)

    return load


def person(user_id, channel="C0PAYROLL"):
    return Reader(Actor(Person(user_id, is_member=True), channel))


def test_only_a_dags_own_table_exempts_it(engine_with):
    settings = engine_with(RULES).settings
    names = ["payroll", "PAYROLL", "pay_slips", "pay_calendar", "sales"]
    assert list(filter(settings.is_sensitive, names)) == ["payroll", "PAYROLL", "pay_slips"]


def test_a_value_that_is_neither_true_nor_false_stops_the_start(engine_with):
    with pytest.raises(SettingsError, match="sensitive"):
        engine_with(RULES + 'sensitive = "mostly"')


@pytest.mark.parametrize(
    ("reader", "dag", "owner_id", "is_hidden"),
    [
        (CHANNEL, SALES, None, False),
        (Reader(is_shared=True), SALES, None, True),
        (CHANNEL, PAYROLL, "U0READS", True),
        (person("U0VIEWS"), SALES, None, False),
        (person("U0VIEWS"), PAYROLL, None, True),
        (person("U0VIEWS"), PAYROLL, "U0VIEWS", True),
        (person("U0RETRIES"), PAYROLL, None, True),
        (person("U0STARTS"), PAYROLL, "U0READS", True),
        (person("U0STARTS"), PAYROLL, "U0STARTS", False),
        (person("U0READS"), PAYROLL, None, False),
        (person("U0READS", "C0ELSEWHERE"), PAYROLL, None, True),
        (person("U0READS", "D0THEIRS"), PAYROLL, None, False),
    ],
)
def test_details_need_a_private_place_and_the_logs_right(engine_with, reader, dag, owner_id, is_hidden):
    assert hides_details(engine_with(RULES), reader, dag, owner_id) is is_hidden


def test_a_chain_through_a_hidden_dag_quotes_no_error():
    waiting = [Step(dag_id=name, status=StepStatus.WAITING) for name in ("report", "payroll")]
    chain = Chain(steps=(*waiting, Step(dag_id="export", status=StepStatus.FAILED, cause="no salary")))
    assert chain.without_causes(lambda dag_id: dag_id == "payroll").root.cause == ""
    assert chain.without_causes(lambda dag_id: False).root.cause == "no salary"
