"""An alert that nobody takes, that changes hands, and that is resolved."""

from tests.support import runs
from tests.support.bot import watch
from tests.support.memory_airflow import held
from tests.support.oncall import edit

HELD = "ledger"
DAGS = [held(HELD)]


def test_an_alert_is_escalated_handed_on_and_resolved(
    start_in_process, memory_airflow, slack, jane, sam, ada
):
    bot = start_in_process(f'[dags."{HELD}"]\nrunbook_url = "https://wiki.example.com/held"')
    form = edit(jane, HELD, "Failures").choose("People to ping", "ada.ops")
    assert form.choose("Groups to ping", "data-team").submit().closed
    runs.finish(memory_airflow, HELD, "failed")
    alert = slack.wait_message(containing=["Failed", HELD, "Runbook"])
    bot.skip_time(16 * 60)
    assert alert.wait_reply("Nobody has taken this").pings == {ada.id, "S0DATATEAM"}

    form = ada.click(alert, "Hand to…").modal()
    assert "may not view" in str(form.choose("Hand to", "gus.guest").submit().errors)
    assert form.choose("Hand to", "sam.lee").submit().closed
    assert alert.wait_reply("handed the alert").pings == {sam.id}
    runs.finish(memory_airflow, HELD, "failed")
    assert alert.wait_reply("failed again").pings == {sam.id}

    form = sam.click(sam.home(HELD), "Resolve").modal()
    assert form.fill("Note", "The vendor resends it <!channel>").submit().closed
    alert.wait_text(["Resolved", "2 runs still failed", "The vendor resends it"])
    assert not alert.wait_reply("resolved the alert").pings
    jane.command("/dag-status incidents").wait_text("No alert is open")
    runs.finish(memory_airflow, HELD, "failed")
    slack.wait(lambda: len(slack.messages(containing=[HELD, "Failed"])) == 2, "a new alert")
    assert len([one for one in alert.replies if "Nobody has taken" in one.text]) == 1


def test_an_overflow_list_is_taken_at_once_and_its_owner_hears_of_its_end(
    start_in_process, memory_airflow, slack, jane, sam
):
    dag_ids = [f"owned_{number}" for number in range(11)]
    memory_airflow.declare("owned", *map(held, dag_ids))
    start_in_process()
    watch(jane, "owned_*")
    failed = {dag_id: runs.finish(memory_airflow, dag_id, "failed") for dag_id in dag_ids}
    listing = slack.wait_message(containing="6 more alerts")
    sam.click(listing, "I'm on it")
    assert "I'm on it" not in listing.wait_text("sam.lee is on it").buttons
    for dag_id, run_id in failed.items():
        runs.mark(memory_airflow, dag_id, run_id, "success")
    assert listing.wait_reply("All 6").pings == {sam.id}


def test_a_dag_whose_details_answer_500_costs_no_other_alert_its_runbook(
    start_in_process, memory_airflow, slack, jane
):
    memory_airflow.declare("others", held("ledger_broken"))
    start_in_process(f'[dags."{HELD}"]\nrunbook_url = "https://wiki.example.com/held"')
    watch(jane, "ledger*")
    fault = memory_airflow.proxy.refuse(500, "/dags/ledger_broken/details")
    runs.finish(memory_airflow, "ledger_broken", "failed")
    broken = slack.wait_message(containing=["Failed", "ledger_broken"])
    runs.finish(memory_airflow, HELD, "failed")
    slack.wait_message(containing=["Failed", HELD, "Runbook"])
    assert fault.hits
    assert "Runbook" not in broken.text


def test_an_escalation_that_a_mute_put_off_comes_when_the_mute_ends(
    bot_in_process, memory_airflow, slack, jane, ada
):
    assert edit(jane, HELD, "Failures").choose("People to ping", "ada.ops").submit().closed
    runs.finish(memory_airflow, HELD, "failed")
    alert = slack.wait_message(containing=["Failed", HELD])
    jane.click(alert, "Mute for an hour")
    bot_in_process.pass_time(50 * 60, step=600)
    assert not [one for one in alert.replies if "Nobody has taken" in one.text]
    bot_in_process.skip_time(11 * 60)
    assert alert.wait_reply("Nobody has taken this").pings == {ada.id}
