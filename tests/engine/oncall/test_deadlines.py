"""A late table from the warning to its end, on real DAGs."""

import pytest

from tests.support import runs
from tests.support.oncall import clock_time, digests, edit, make_digest_due, set_back

CAUSE = "The replica is 9 hours behind."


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
        containing=["Digest", "1 failing, 1 late, 2 paused", CAUSE, "sam.lee is on it"]
    )
    assert not digest.pings
    ada.click(digest, "Retry")
    assert warning.wait_reply("is no longer at risk").pings == {sam.id}
    assert digests(slack) == [digest]


@pytest.mark.slow
def test_a_missed_deadline_and_a_long_gap_name_their_reasons(start_bot, airflow, dags, slack, jane, ada):
    old = runs.finish(airflow, dags.held, "success")
    airflow.sql(
        "UPDATE dag_run SET end_date = now() - interval '3 days', updated_at = now() - interval '3 days' "
        "WHERE run_id = :run_id",
        run_id=old,
    )
    run_id = airflow.trigger(dags.root)
    bot = start_bot(airflow)
    airflow.wait_run(dags.root, run_id, "failed")
    assert edit(jane, dags.held).fill("stale_hours", 26).submit().closed
    gap = slack.wait_message(containing=["No recent success", "26 hours", "The last was", "is paused"])
    for dag_id in (dags.root, dags.mart):
        assert (
            edit(jane, dag_id, "by a time of day")
            .pick("deadline", clock_time(jane, hours=-1))
            .submit()
            .closed
        )
    set_back(bot, "subscriptions", "since", days=3)
    own = slack.wait_message(containing=["Not done in time", "As of", "extract", CAUSE])
    late = slack.wait_message(containing=["Not done in time", dags.mart, dags.root, CAUSE], replies=True)
    own.wait_text("Runbook")

    assert jane.click(gap, "Resolve").modal().submit().closed
    gap.wait_text("Resolved")
    ada.click(own, "Retry failed tasks")
    late.wait_text("Succeeded late")
    own.wait_text("Succeeded late")
    assert slack.messages(containing="No recent success") == [gap]

    runs.finish(airflow, dags.held, "success")
    slack.wait(lambda: not bot.sql("SELECT 1 FROM incidents WHERE still_stands"), "the trouble to go")

    form = ada.click(ada.command(f"/dag-status {dags.mart}").wait_text("Schedule"), "Pause").modal()
    assert form.fill("Why", "a new schema").choose("Resume", "In 1 hour").submit().closed
    slack.wait_message(containing="ada.ops paused")
    runs.finish(airflow, dags.other, "failed")
    ada.command(f"/dag-watch {dags.prefix}_* digest {clock_time(ada, hours=6)}").wait_text("only a digest")
    make_digest_due(bot, seconds=1)
    digest = slack.wait_message(containing=["Digest", "1 failing, 2 paused, 1 recovered"])
    digest.wait_text(["was marked as failed", "paused by ada.ops until", "a new schema"])
