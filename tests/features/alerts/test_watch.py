from tests.support import runs
from tests.support.bot import alerts, run_id_on, trigger, watch
from tests.support.memory_airflow import held
from tests.support.oncall import with_more_options

FIRST, SECOND, THIRD = (f"held_watch_{index}" for index in range(3))
DAGS = [
    held(dag_id, tags=[tag], owner="watch-team")
    for dag_id, tag in ((FIRST, "watch-even"), (SECOND, "watch-odd"), (THIRD, "watch-even"))
]


def test_twelve_failures_are_one_thread_that_is_over_when_none_is_failed(
    bot_in_process, memory_airflow, slack, jane, sam
):
    runs.finish(memory_airflow, SECOND, "failed")
    watch(jane, "held_watch_*")
    watch(sam, "tag:watch-even")
    failed = [runs.finish(memory_airflow, FIRST, "failed")]
    alert = slack.wait_message(containing=["Failed", FIRST, "marked"])
    assert alert.buttons[0] == "Retry" and "Run again" in alert.menu_items
    failed += [runs.finish(memory_airflow, FIRST, "failed") for _ in range(11)]
    alert.wait_text(["12 runs failed", "Failed 12 times", failed[-1], "Retry all"])
    alert.wait_reply("12 times so far")
    for run_id in failed[:-1]:
        runs.mark(memory_airflow, FIRST, run_id, "success")
    alert.wait_text("1 run still failed")
    runs.mark(memory_airflow, FIRST, failed[-1], "success")
    alert.wait_text(["Marked as a success", "12 marked as a success"])
    bot_in_process.wait_idle()
    assert alerts(slack) == [alert]
    assert len([reply for reply in alert.replies if "Marked as a success" in reply.text]) == 1


def test_a_run_with_a_card_here_gets_no_second_message_and_a_cancelled_one_none(
    start_in_process, memory_airflow, slack, jane, sam, ada
):
    bot = start_in_process('[owners]\n"Watch-Team" = "S0DATATEAM"')
    form = sam.click(watch(sam, FIRST), "Edit").modal()
    assert form.choose("People to mention", "ada.ops").submit().closed
    watch(sam, FIRST, "general")
    cancelled, failed = trigger(jane, FIRST), trigger(jane, FIRST, label="other")
    jane.click(cancelled, "Cancel")
    bot.wait_told(run_id_on(cancelled))
    assert alerts(slack, "general") == []
    runs.mark(memory_airflow, FIRST, run_id_on(failed), "failed")
    assert failed.wait_reply("failed").pings == {jane.id, ada.id, "S0DATATEAM"}
    assert not slack.wait_message("general", "Failed").pings
    again = trigger(jane, FIRST, label="third")
    runs.mark(memory_airflow, FIRST, run_id_on(again), "failed")
    assert again.wait_reply("failed").pings == {jane.id}
    bot.wait_idle()
    assert alerts(slack) == [cancelled, failed, again]


def test_subscriptions_are_added_edited_and_removed_in_a_modal(
    bot_in_process, memory_airflow, slack, jane, sam
):
    modal = jane.command("/dag-watch").modal("Nothing is watched")
    modal.click("Add a subscription")
    with_more_options(modal).fill("Which DAGs", "held_wacth_2").choose(
        "Tell us about", "Every success", "by a time of day"
    )
    assert "Pick the time" in modal.submit().errors["Time of day to have succeeded by"]
    modal.choose("Tell us about", "Every success").choose("Groups to mention", "@data-team")
    assert f"Did you mean {THIRD}" in modal.submit().errors["Which DAGs"]
    assert modal.fill("Which DAGs", f" {THIRD.upper()} ").submit().closed
    modal.wait_text([THIRD, "every success", "@data-team"])
    runs.finish(memory_airflow, THIRD, "success")
    assert slack.wait_message(containing=["Succeeded", THIRD]).pings == {"S0DATATEAM"}

    of_other = sam.command("/dag-watch").modal(THIRD)
    assert (of_other.buttons, of_other.menu_items) == (["Add a subscription"], [])
    assert "“operate” right" in sam.command("/dag-watch off").text
    modal.click("Remove")
    modal.wait_text("Nothing is watched")
    assert bot_in_process.sql("SELECT 1 FROM subscriptions") == []


def test_it_says_at_once_where_alerts_will_go(bot_in_process, memory_airflow, slack, jane, sam):
    slack.channel("leadership").members.add(jane.id)
    assert "I cannot post" in jane.command(f"/dag-watch {FIRST}", "leadership").text
    assert "Your DM with me now gets" in watch(jane, FIRST, slack.dm_between(jane, sam)).text
    assert "already gets" in watch(jane, FIRST, jane.dm).text
    runs.finish(memory_airflow, FIRST, "failed")
    slack.wait_message(jane.dm, ["Failed", FIRST])


def test_each_alert_is_checked_against_its_subscribers_rights(start_in_process, memory_airflow, slack, jane):
    rule = '[[rules]]\nwho = "U0JANEDOE"\nallow = "trigger"\ntags = "{}"'
    bot = start_in_process(rule.format("watch-even"))
    assert "It covers 2 DAGs now" in watch(jane, "held_watch_*").text
    runs.finish(memory_airflow, SECOND, "failed")
    bot.wait_told(runs.finish(memory_airflow, FIRST, "failed"))
    assert [FIRST in alert.text for alert in alerts(slack)] == [True]
    bot.kill()
    bot = start_in_process(rule.format("watch-odd"))
    stopped = slack.wait_message(containing="stopped for DAGs that @jane.doe may no longer trigger or retry")
    bot.wait_told(runs.finish(memory_airflow, THIRD, "failed"))
    first, last = alerts(slack)
    assert last == stopped
    first.wait_text("No longer followed")


def test_alerts_outlive_their_subscribers_account_until_someone_takes_over(
    start_in_process, memory_airflow, slack, jane, sam
):
    rules = '[[rules]]\nwho = ["S0DATATEAM", "U00SAMLEE"]\nallow = "retry"'
    bot = start_in_process(rules)
    watch(jane, FIRST)
    bot.wait_idle()
    jane.deactivate()
    slack.group().members.discard(jane.id)
    bot.restart()
    asking = slack.wait_message(containing=["is deactivated", "need a new owner"])
    runs.finish(memory_airflow, FIRST, "failed")
    slack.wait_message(containing=["Failed", FIRST])
    button = asking.button("Take over")
    sam.click(button)
    assert not slack.wait_message(containing="sam.lee took over").pings
    assert asking.wait_text("no longer does").buttons == []
    assert "no longer needs" in sam.click(button).text
    sam.command("/dag-watch").modal(["Added by @jane.doe", "now run by @sam.lee"])


def test_an_edit_keeps_the_maker_and_typed_commands_add_no_twin_and_remove(
    bot_in_process, slack, jane, sam, ada
):
    form = ada.click(watch(jane, FIRST).button("Edit")).modal()
    assert with_more_options(form).choose("Tell us about", "Failures", "Every success").submit().closed
    assert not slack.wait_message(containing="changed the alerts here").pings
    jane.click(watch(jane, FIRST), "Edit").modal("Which DAGs").close()
    assert "already gets" in watch(sam, f"add {FIRST}").text
    watch(jane, "held_watch_*")
    watch(jane, "tag:watch-odd")
    assert len(bot_in_process.sql("SELECT 1 FROM subscriptions")) == 3

    assert "“operate” right" in sam.command(f"/dag-watch remove {FIRST}").text
    jane.command(f"/dag-watch Remove  {FIRST.upper()}").wait_text(
        ["Turned off", "still come, because of", "held_watch_*"]
    )
    jane.command(f"/dag-watch {THIRD} off").wait_text(["removed none", "held_watch_*"])
    jane.click(jane.command("/dag-watch off").wait_text("has 2 subscriptions"), "Turn all off")
    slack.wait(lambda: not bot_in_process.sql("SELECT 1 FROM subscriptions"), "both to go")
    watch(jane, FIRST)
    jane.command("/dag-watch off").wait_text(["Turned off", FIRST])
    jane.command("/dag-watch off").wait_text("Nothing is watched")


def test_an_incident_from_before_an_unsubscribe_swallows_no_later_alert(
    bot_in_process, memory_airflow, slack, jane
):
    watch(jane, FIRST)
    runs.finish(memory_airflow, FIRST, "failed")
    old = slack.wait_message(containing="Failed")
    modal = jane.command("/dag-watch").modal(FIRST)
    modal.click("Remove")
    modal.wait_text("Nothing is watched")
    watch(jane, FIRST)
    assert slack.wait_message(containing=runs.finish(memory_airflow, FIRST, "failed")) != old
    assert old.wait_text("No longer followed").buttons == []


def test_an_archived_channels_alert_reaches_each_subscriber(
    bot_in_process, memory_airflow, slack, jane, sam, ada
):
    edit = watch(jane, FIRST).button("Edit")
    watch(sam, "held_watch_*")
    # Saving it unchanged does not make it the admin's.
    assert ada.click(edit).modal().submit().closed
    bot_in_process.wait_idle()
    slack.archive("data-pipelines")
    bot_in_process.wait_told(runs.finish(memory_airflow, FIRST, "failed"))
    assert [len(slack.messages(person.dm, "Failed")) for person in (jane, sam, ada)] == [1, 1, 0]
