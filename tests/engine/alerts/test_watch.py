from datetime import UTC, datetime, timedelta

from tests.support import runs
from tests.support.bot import alerts, run_id_on, trigger, watch

FIRST, SECOND, THIRD = (f"held_watch_{index}" for index in range(3))
TODAY = datetime.now(UTC)


def test_twelve_failures_and_a_success_are_one_thread_and_one_recovery(bot, airflow, slack, jane, sam):
    runs.finish(airflow, SECOND, "failed")
    watch(jane, "held_watch_*")
    watch(sam, "tag:watch-even")
    runs.finish(airflow, FIRST, "failed")
    alert = slack.wait_message(containing=["Failed", FIRST, "marked"])
    assert {"Retry failed tasks", "Run again"} <= set(alert.buttons)
    for _ in range(11):
        runs.finish(airflow, FIRST, "failed")
    alert.wait_text("failed 12 times")
    alert.wait_reply("12 times so far")
    bot.wait_told(runs.finish(airflow, FIRST, "success"))
    bot.wait_told(runs.finish(airflow, FIRST, "success"))
    assert alerts(slack) == [alert]
    assert "Recovered" in alert.text
    assert len([reply for reply in alert.replies if "recovered" in reply.text]) == 1


def test_only_a_later_scheduled_run_or_a_retry_closes_a_scheduled_incident(bot, airflow, slack, jane):
    watch(jane, "held_watch_*")
    runs.finish(airflow, FIRST, "failed", "scheduled", TODAY - timedelta(days=1))
    retried = runs.finish(airflow, SECOND, "failed", "scheduled", TODAY - timedelta(days=1))
    first, second = (slack.wait_message(containing=["Failed", dag_id]) for dag_id in (FIRST, SECOND))
    runs.finish(airflow, FIRST, "success")
    runs.finish(airflow, FIRST, "success", "backfill", TODAY)
    bot.wait_told(runs.finish(airflow, FIRST, "success", "scheduled", TODAY - timedelta(days=9)))
    assert "Recovered" not in first.text
    runs.finish(airflow, FIRST, "success", "scheduled", TODAY)
    runs.mark(airflow, SECOND, retried, "success")
    first.wait_reply("has recovered")
    second.wait_reply("has recovered")


def test_a_run_with_a_card_here_gets_no_second_message_and_a_cancelled_one_none(
    start_bot, airflow3, slack, jane, sam, ada
):
    bot = start_bot(airflow3, '[owners]\n"Watch-Team" = "S0DATATEAM"')
    form = sam.click(watch(sam, FIRST), "Edit").modal()
    assert form.choose("People to mention", "ada.ops").submit().closed
    watch(sam, FIRST, "general")
    cancelled, failed = trigger(jane, FIRST), trigger(jane, FIRST, label="other")
    jane.click(cancelled, "Cancel")
    bot.wait_told(run_id_on(cancelled))
    assert alerts(slack, "general") == []
    runs.mark(airflow3, FIRST, run_id_on(failed), "failed")
    assert failed.wait_reply("failed").pings == {jane.id, ada.id, "S0DATATEAM"}
    assert slack.wait_message("general", "Failed").pings == {"S0DATATEAM"}
    bot.wait_idle()
    assert alerts(slack) == [cancelled, failed]


def test_subscriptions_are_added_edited_and_removed_in_a_modal(bot3, airflow3, slack, jane, sam):
    modal = jane.command("/dag-watch").modal("Nothing is watched")
    modal.click("Add a subscription")
    modal.fill("Which DAGs", "held_wacth_2").choose("Tell us about", "Every success", "by a time of day")
    assert "Pick the time" in modal.submit().errors["Time of day to have succeeded by"]
    modal.choose("Tell us about", "Every success").choose("Groups to mention", "@data-team")
    assert f"Did you mean {THIRD}" in modal.submit().errors["Which DAGs"]
    assert modal.fill("Which DAGs", f" {THIRD.upper()} ").submit().closed
    modal.wait_text([THIRD, "every success", "@data-team"])
    runs.finish(airflow3, THIRD, "success")
    assert slack.wait_message(containing=["Succeeded", THIRD]).pings == {"S0DATATEAM"}

    sam.command("/dag-watch").modal(THIRD).click("Remove").modal("“operate” right")
    modal.click("Remove")
    modal.wait_text("Nothing is watched")
    assert bot3.sql("SELECT 1 FROM subscriptions") == []


def test_it_says_at_once_where_alerts_will_go(bot3, airflow3, slack, jane, sam):
    slack.channel("leadership").members.add(jane.id)
    assert "I cannot post" in jane.command(f"/dag-watch {FIRST}", "leadership").text
    assert "Your DM with me now gets" in watch(jane, FIRST, slack.dm_between(jane, sam)).text
    assert "already gets" in watch(jane, FIRST, jane.dm).text
    runs.finish(airflow3, FIRST, "failed")
    slack.wait_message(jane.dm, ["Failed", FIRST])


def test_each_alert_is_checked_against_its_subscribers_rights(start_bot, airflow3, slack, jane):
    rule = '[[rules]]\nwho = "U0JANEDOE"\nallow = "view"\ntags = "{}"'
    bot = start_bot(airflow3, rule.format("watch-even"))
    assert "It covers 2 DAGs now" in watch(jane, "held_watch_*").text
    runs.finish(airflow3, SECOND, "failed")
    bot.wait_told(runs.finish(airflow3, FIRST, "failed"))
    assert [FIRST in alert.text for alert in alerts(slack)] == [True]
    bot.kill()
    bot = start_bot(airflow3, rule.format("watch-odd"))
    bot.wait_told(runs.finish(airflow3, THIRD, "failed"))
    assert len(alerts(slack)) == 1


def test_an_incident_from_before_an_unsubscribe_swallows_no_later_alert(bot3, airflow3, slack, jane):
    watch(jane, FIRST)
    runs.finish(airflow3, FIRST, "failed")
    old = slack.wait_message(containing="Failed")
    modal = jane.command("/dag-watch").modal(FIRST)
    modal.click("Remove")
    modal.wait_text("Nothing is watched")
    watch(jane, FIRST)
    assert slack.wait_message(containing=runs.finish(airflow3, FIRST, "failed")) != old
    assert "Recovered" not in old.text


def test_an_archived_channels_alert_reaches_each_subscriber(bot3, airflow3, slack, jane, sam, ada):
    edit = watch(jane, FIRST).button("Edit")
    watch(sam, "held_watch_*")
    # Saving it unchanged does not make it the admin's.
    assert ada.click(edit).modal().submit().closed
    bot3.wait_idle()
    slack.archive("data-pipelines")
    bot3.wait_told(runs.finish(airflow3, FIRST, "failed"))
    assert [len(slack.messages(person.dm, "Failed")) for person in (jane, sam, ada)] == [1, 1, 0]
