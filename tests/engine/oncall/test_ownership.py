"""An alert that nobody takes, that changes hands, and that is resolved."""

import pytest

from tests.support import runs
from tests.support.bot import watch
from tests.support.oncall import edit, set_back

pytestmark = pytest.mark.slow


def test_an_alert_is_escalated_handed_on_and_resolved(start_bot, airflow3, dags3, slack, jane, sam, ada):
    bot = start_bot(airflow3, f'[dags."{dags3.held}"]\nrunbook_url = "https://wiki.example.com/held"')
    form = edit(jane, dags3.held, "Failures").choose("People to ping", "ada.ops")
    assert form.choose("Groups to ping", "data-team").submit().closed
    runs.finish(airflow3, dags3.held, "failed")
    alert = slack.wait_message(containing=["Failed", dags3.held, "Runbook"])
    for table, column in (("incidents", "opened_at"), ("messages", "created_at"), ("subscriptions", "since")):
        set_back(bot, table, column, minutes=16)
    assert alert.wait_reply("Nobody has taken this").pings == {ada.id, "S0DATATEAM"}

    form = ada.click(alert, "Hand to…").modal()
    assert "may not view" in str(form.choose("Hand to", "gus.guest").submit().errors)
    assert form.choose("Hand to", "sam.lee").submit().closed
    assert alert.wait_reply("handed the alert").pings == {sam.id}
    runs.finish(airflow3, dags3.held, "failed")
    assert alert.wait_reply("failed again").pings == {sam.id}

    form = sam.click(sam.home(dags3.held), "Resolve").modal()
    assert form.fill("Note", "The vendor resends it <!channel>").submit().closed
    alert.wait_text(["Resolved", "2 runs still failed", "The vendor resends it"])
    assert not alert.wait_reply("resolved the alert").pings
    jane.command("/dag-status incidents").wait_text("No alert is open")
    runs.finish(airflow3, dags3.held, "failed")
    slack.wait(lambda: len(slack.messages(containing=[dags3.held, "Failed"])) == 2, "a new alert")
    assert len([one for one in alert.replies if "Nobody has taken" in one.text]) == 1


def test_a_storm_is_taken_at_once_and_its_owner_hears_of_its_end(start_bot, airflow3, slack, jane, sam):
    source = """
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator

        for number in range(6):
            with DAG(f"owned_storm_{number}", schedule=None, is_paused_upon_creation=True):
                EmptyOperator(task_id="only")
    """
    dag_ids = airflow3.add_dags("owned_storm", source)
    try:
        start_bot(airflow3)
        watch(jane, "owned_storm_*")
        failed = {dag_id: airflow3.trigger(dag_id) for dag_id in dag_ids}
        runs.end_together(airflow3, "owned_storm_%", "failed")
        storm = slack.wait_message(containing="6 DAGs failed")
        sam.click(storm, "I'm on it")
        assert "I'm on it" not in storm.wait_text("sam.lee is on 6").buttons
        for dag_id, run_id in failed.items():
            runs.mark(airflow3, dag_id, run_id, "success")
        assert storm.wait_reply("All 6").pings == {sam.id}
    finally:
        airflow3.remove_dags("owned_storm")
