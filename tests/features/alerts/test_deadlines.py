"""A late table from the warning to its end.

Only a real Airflow has the assets through which one DAG waits for another.
"""

import pytest

from tests.support import runs
from tests.support.memory_airflow import Dag, Task, fail, held, succeed
from tests.support.oncall import clock_time, digests, edit, make_digest_due, set_back

CAUSE = "The replica is 9 hours behind."
DAGS = [Dag("sales_root", Task("extract", fail(CAUSE), succeed())), held("sales_held"), held("sales_other")]


def test_a_table_at_risk_is_owned_summed_up_and_mended(start_bot, airflow, dags, slack, jane, sam, ada):
    run_id = airflow.trigger(dags.root)
    bot = start_bot(airflow)
    airflow.wait_run(dags.root, run_id, "failed")
    ada.command(f"/dag-watch {dags.prefix}_* digest {clock_time(ada, hours=6)}").wait_text("only a digest")
    form = edit(jane, dags.mart, "by a time of day").pick("deadline", clock_time(jane, hours=3))
    assert form.submit().closed
    warning = slack.wait_message(containing=["Deadline at risk", dags.root, "extract", CAUSE])

    sam.click(warning, "I'm on it")
    warning.wait_text("sam.lee is on it")
    sam.home(["Alerts that you are on", dags.mart])
    jane.command("/dag-status incidents").wait_text([dags.mart, "sam.lee is on it"])
    jane.command(f"/dag-status {dags.mart}").wait_text("sam.lee is on it")

    make_digest_due(bot, seconds=1)
    digest = slack.wait_message(
        containing=["Digest", "1 failing, 1 delayed, 2 paused", CAUSE, "sam.lee is on it"]
    )
    assert not digest.pings
    ada.click(digest, "Retry")
    assert warning.wait_reply("is no longer at risk").pings == {sam.id}
    assert digests(slack) == [digest]


@pytest.mark.slow
def test_a_missed_deadline_names_the_upstream_failure(start_bot, airflow, dags, slack, jane, ada):
    run_id = airflow.trigger(dags.root)
    bot = start_bot(airflow)
    airflow.wait_run(dags.root, run_id, "failed")
    for dag_id in (dags.root, dags.mart):
        form = edit(jane, dag_id, "by a time of day").pick("deadline", clock_time(jane, hours=-1))
        assert form.submit().closed
    set_back(bot, "subscriptions", "since", days=3)
    own = slack.wait_message(containing=["Not done in time", "As of", "extract", CAUSE])
    late = slack.wait_message(containing=["Not done in time", dags.mart, dags.root, CAUSE], replies=True)
    ada.click(own.wait_text("Runbook"), "Retry")
    late.wait_text("Succeeded late")
    own.wait_text("Succeeded late")


def test_a_missed_deadline_and_a_long_gap_name_their_reasons(
    bot_in_process, memory_airflow, slack, jane, ada
):
    runs.finish(memory_airflow, "sales_held", "success")
    bot_in_process.skip_time(3 * 24 * 3600)
    memory_airflow.wait_run("sales_root", memory_airflow.trigger("sales_root"), "failed")
    bot_in_process.pass_time(10, step=5)
    assert edit(jane, "sales_held").fill("stale_hours", 26).submit().closed
    gap = slack.wait_message(containing=["No recent success", "26 hours", "The last was", "is paused"])
    form = edit(jane, "sales_root", "by a time of day").pick("deadline", clock_time(jane, hours=1))
    assert form.submit().closed
    bot_in_process.skip_time(3600)
    own = slack.wait_message(containing=["Not done in time", "As of", "extract", CAUSE])

    assert jane.click(gap, "Resolve").modal().submit().closed
    gap.wait_text("Resolved")
    ada.click(own, "Retry")
    own.wait_text("Succeeded late")
    assert slack.messages(containing="No recent success") == [gap]

    runs.finish(memory_airflow, "sales_held", "success")
    slack.wait(
        lambda: not bot_in_process.sql("SELECT 1 FROM incidents WHERE is_condition_active"), "the gap to end"
    )

    ada.command(f"/dag-watch sales_* digest {clock_time(ada, minutes=30)}").wait_text("only a digest")
    memory_airflow.declare("sales_mart", Dag("sales_mart"))
    form = ada.click(ada.command("/dag-status sales_mart").wait_text("Details"), "Pause").modal()
    assert form.fill("Why", "a new schema").choose("Resume", "In 1 hour").submit().closed
    slack.wait_message(containing="ada.ops paused")
    bot_in_process.wait_told(runs.finish(memory_airflow, "sales_other", "failed"))
    bot_in_process.skip_time(30 * 60)
    digest = slack.wait_message(containing=["Digest", "1 failing, 2 paused, 1 recovered"])
    digest.wait_text(["was marked as failed", "paused by ada.ops until", "a new schema"])
