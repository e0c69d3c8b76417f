"""Many unrelated failures at once, and mutes."""

import pytest

from tests.support import runs
from tests.support.bot import alerts, watch
from tests.support.memory_airflow import Dag

FIRST, SECOND = "held_mute_0", "held_mute_1"
DAGS = [Dag(FIRST, paused=True), Dag(SECOND, paused=True)]
MANY = [f"held_many_{index}" for index in range(200)]


def add_dags(airflow, dag_ids):
    airflow.declare("many", *(Dag(dag_id, paused=True) for dag_id in dag_ids))


@pytest.mark.slow
def test_200_failures_at_one_instant_are_five_alerts_and_a_list_of_the_rest(
    start_in_process, memory_airflow, slack, jane
):
    add_dags(memory_airflow, MANY)
    bot3 = start_in_process()
    failed = {dag_id: memory_airflow.trigger(dag_id) for dag_id in MANY}
    watch(jane, "held_many_*")
    for dag_id, run_id in failed.items():
        runs.mark(memory_airflow, dag_id, run_id, "failed")
    summary = slack.wait_message(containing="195 more alerts")
    bot3.wait_idle()
    assert len(alerts(slack)) == 6
    modal, listed = jane.click(summary, "Show all 195").modal(), set()
    for first in range(1, 195, 25):
        modal.wait_text(f"{first} to {min(195, first + 24)} of 195")
        listed |= {word for word in modal.text.split() if word.startswith("held_many_")}
        if "Next" in modal.buttons:
            modal.click("Next")
    posted = {word for one in alerts(slack)[:5] for word in one.text.split() if word in MANY}
    assert (listed | posted, listed & posted) == (set(MANY), set())

    for dag_id, run_id in failed.items():
        runs.mark(memory_airflow, dag_id, run_id, "success")
    summary.wait_reply("All 195 are over: 195 marked as a success")
    summary.wait_text(["Over · earlier, 195 more alerts", "195 marked as a success"])


def test_a_bot_that_was_off_for_a_day_catches_up_without_a_flood(
    start_in_process, memory_airflow, slack, jane
):
    add_dags(memory_airflow, MANY[:12])
    bot3 = start_in_process()
    watch(jane, "held_many_*")
    bot3.wait_idle()
    bot3.stop()
    for dag_id in MANY[:12] * 3:
        runs.finish(memory_airflow, dag_id, "failed")
        bot3.skip_time(40 * 60)
    bot3.start()
    listing = slack.wait_message(containing="7 more alerts")
    bot3.wait_idle()
    assert len(alerts(slack)) == 6
    assert all(sum(bool(reply.text) for reply in alert.replies) <= 1 for alert in alerts(slack))

    # Once the list is old, a DAG in it that fails again gets an alert.
    listed = next(dag_id for dag_id in MANY[:12] if f"{dag_id}," in listing.text)
    bot3.skip_time(3600)
    slack.wait_message(containing=["Failed 4 times", runs.finish(memory_airflow, listed, "failed")])


def test_a_mute_shows_who_set_it_ends_by_itself_and_alerts_resume(
    bot_in_process, memory_airflow, slack, jane, sam
):
    watch(jane, "held_mute_*")
    runs.finish(memory_airflow, FIRST, "failed")
    alert = slack.wait_message(containing=["Failed", FIRST])
    assert "“operate” right" in sam.click(alert, "Mute for a day").text
    jane.click(alert, "Mute for a day")
    alert.wait_text("Muted by @jane.doe")
    bot_in_process.wait_told(runs.finish(memory_airflow, FIRST, "failed"))
    assert not any("failed again" in reply.text for reply in alert.replies)
    bot_in_process.skip_time(24 * 3600)
    assert alert.wait_reply(["The mute has ended", "2 runs failed"]).broadcast
    runs.finish(memory_airflow, FIRST, "failed")
    alert.wait_reply("failed again, 3 times")
    slack.wait(lambda: "Muted" not in alert.text, "the alert to lose its mute")


def test_a_mute_that_outlives_its_alert_is_listed_and_can_be_ended(
    bot_in_process, memory_airflow, slack, jane
):
    watch(jane, "held_mute_*")
    run_id = runs.finish(memory_airflow, FIRST, "failed")
    alert = slack.wait_message(containing=["Failed", FIRST])
    jane.click(alert, "Mute for a week")
    assert not alert.wait_reply("jane.doe muted").pings
    runs.mark(memory_airflow, FIRST, run_id, "success")
    alert.wait_text("Marked as a success")
    muted = f"{FIRST} is muted here by @jane.doe"
    for command in ("/dag-status", f"/dag-status {FIRST}", f"/dag-watch {FIRST}"):
        jane.command(command).wait_text(muted)
    assert "muted" not in jane.command(f"/dag-status {SECOND}").text
    modal = jane.command("/dag-watch").modal(muted)
    modal.click("Unmute")
    slack.wait(lambda: muted not in modal.text, "the list to lose the mute")
    slack.wait_message(containing=["Failed", runs.finish(memory_airflow, FIRST, "failed")])


def test_what_a_muted_subscription_held_back_is_told_if_it_still_fails(
    bot_in_process, memory_airflow, slack, jane
):
    watch(jane, "held_mute_*")
    modal = jane.command("/dag-watch").modal("held_mute_*")
    modal.click("Mute for an hour")
    modal.wait_text("muted by @jane.doe")
    runs.finish(memory_airflow, FIRST, "failed")
    bot_in_process.wait_told(mended := runs.finish(memory_airflow, SECOND, "failed"))
    runs.mark(memory_airflow, SECOND, mended, "success")
    bot_in_process.wait_told(mended, endings=2)
    assert not slack.messages(containing="Failed")
    bot_in_process.skip_time(3600)
    slack.wait_message(containing=["Failed", FIRST]).wait_reply("The mute has ended")
    bot_in_process.wait_idle()
    assert not slack.messages(containing=SECOND)
