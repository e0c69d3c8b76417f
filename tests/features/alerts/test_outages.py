"""One cause is one incident, however many DAGs and channels it touches."""

import re
from datetime import timedelta

import pytest

from bot.kernel import clock
from tests.support import runs
from tests.support.bot import MAIN_CHANNEL, alerts, watch
from tests.support.memory_airflow import Dag, Task, fail, succeed
from tests.support.oncall import edit

DOWN = 'connection to server at "db7.internal", port 5432 failed: Connection refused'
FULL = "the volume /data/exports has no space left"
SALES, STOCK = [f"sales_{n}" for n in range(8)], [f"stock_{n}" for n in range(4)]
OUTAGE = SALES + STOCK


def failing(dag_id, *errors, **options):
    """It fails with each error in turn, and then succeeds."""
    return Dag(dag_id, Task("load", *map(fail, errors), succeed()), owner=dag_id.split("_")[0], **options)


DAGS = [
    *(failing(dag_id, f"batch {1000 + n}: {DOWN}") for n, dag_id in enumerate(OUTAGE)),
    failing("other_host", DOWN.replace("db7", "db8")),
    failing("other_disk", FULL),
]
OWNERS = '[owners]\nsales = "S0DATATEAM"\nstock = "U00SAMLEE"'
TEAMS = """rules = [
    { who = "U0JANEDOE", allow = ["trigger", "retry"] },
    { who = "U00SAMLEE", allow = ["trigger", "retry"], dags = "stock_*" },
    { who = "U00ADAOPS", allow = ["trigger", "retry"], dags = "sales_*" },
]"""
NO_DEFAULTS = {"DAGBOT_ALLOW": "", "DAGBOT_ADMINS": ""}


def start(airflow, *dag_ids):
    return {dag_id: airflow.trigger(dag_id) for dag_id in dag_ids}


def states(airflow, started):
    return {dag_id: runs.fetch(airflow, dag_id, run_id)["state"] for dag_id, run_id in started.items()}


def pings(slack):
    posts = slack.calls_to("chat.postMessage")
    texts = [post.arguments["text"] for post in posts if not post.arguments["channel"].startswith("D")]
    said = (text for text in texts if not re.search("turned on|changed the alerts", text))
    return sorted(ping for text in said for ping in re.findall(r"<(?:@|!subteam\^)(\w+)>", text))


def retry_all(person, alert):
    assert person.click(alert, "Retry all").modal().submit().closed


def test_twelve_dags_with_one_cause_get_one_alert_and_one_press_recovers_them(
    start_in_process, memory_airflow, slack, jane, sam, ada
):
    bot = start_in_process(OWNERS)
    assert edit(jane, "*", "Failures").choose("People to ping", "ada.ops").submit().closed
    assert (
        edit(jane, "stock_*", "Failures", channel="general")
        .choose("People to ping", "ada.ops")
        .submit()
        .closed
    )
    outage = start(memory_airflow, *SALES)
    alert = slack.wait_message(containing=["8 DAGs failed", "db7.internal"])
    outage |= start(memory_airflow, *STOCK)
    others = start(memory_airflow, "other_host", "other_disk")
    alert.wait_text("12 DAGs failed")
    theirs = slack.wait_message("general", ["4 DAGs failed", "db7.internal"])
    bot.wait_idle()
    assert (len(alerts(slack)), alerts(slack, "general")) == (3, [theirs])
    assert "sales" not in str(theirs.blocks) + jane.click(theirs, "Details").modal("1 to 4 of 4").text
    assert pings(slack) == ["S0DATATEAM", sam.id]
    assert alert.buttons[:3] == ["Retry all", "I'm on it", "Details"]
    jane.command("/dag-status incidents").wait_text(["12 DAGs failed", "4 DAGs failed"])

    bot.pass_time(16 * 60, step=120)
    assert len([one for one in alert.replies + theirs.replies if "Nobody has taken" in one.text]) == 1
    ada.click(theirs, "I'm on it")
    for message in (alert, theirs):
        message.wait_text("ada.ops is on it")

    preview = ada.click(alert, "Retry all").modal("Retry all")
    assert all(run_id in preview.text for run_id in outage.values())
    assert preview.submit().closed
    alert.wait_text("12 DAGs recovered")
    assert theirs.wait_reply("All 4 runs have recovered").pings == {ada.id}
    bot.wait_idle()
    assert [one.pings for one in alert.replies if "recovered" in one.text] == [set()]
    assert set(states(memory_airflow, outage).values()) == {"success"}
    assert set(states(memory_airflow, others).values()) == {"failed"}


def test_the_alert_stays_within_five_lines_and_fifty_words(start_in_process, memory_airflow, slack, ada):
    wordy = f"the nightly job could not go on with its work, as you may have feared, because the {DOWN}"
    memory_airflow.declare("wordy", *(failing(f"wordy_{n}", wordy, wordy) for n in range(5)))
    start_in_process()
    watch(ada, "wordy_*")
    start(memory_airflow, *(f"wordy_{n}" for n in range(5)))
    alert = slack.wait_message(containing="5 DAGs failed")
    ada.click(alert, "I'm on it")
    retry_all(ada, alert)
    alert.wait_text(["Retry all stopped", "is on it"])
    said, controls = alert.blocks
    lines = re.sub(r"<!date[^>]*>", "today at 03:12", said["text"]["text"]).splitlines()
    assert len(lines) <= 5
    assert sum(bool(re.search(r"\w", word)) for line in lines for word in line.split()) <= 50
    assert [one["type"] for one in controls["elements"]] == ["button"] * 3 + ["overflow"]


def test_retry_all_stops_at_the_first_run_while_the_cause_is_there(
    bot_in_process, memory_airflow, slack, ada
):
    names = ["down_0", "down_1", "down_2"]
    memory_airflow.declare("down", failing(names[0], DOWN, DOWN), *(failing(one, DOWN) for one in names[1:]))
    watch(ada, "down_*")
    started = {}
    for name in names:
        started |= start(memory_airflow, name)
        bot_in_process.wait_told(started[name])
    alert = slack.wait_message(containing="3 DAGs failed")
    retry_all(ada, alert)
    assert alert.wait_reply(["Retry all is over", "cause is still there", "left 2 runs alone"]).pings == {
        ada.id
    }
    alert.wait_text("down_0 failed again, so the cause is still there")
    assert set(states(memory_airflow, started).values()) == {"failed"}

    retry_all(ada, alert)
    alert.wait_text("3 DAGs recovered")
    assert alerts(slack) == [alert]


def test_retry_all_leaves_alone_what_its_preview_did_not_list_or_the_person_may_not_retry(
    start_in_process, memory_airflow, slack, jane, sam
):
    bot = start_in_process(TEAMS, **NO_DEFAULTS)
    watch(jane, "s*")
    started = start(memory_airflow, "sales_0", "stock_0", "stock_1")
    alert = slack.wait_message(containing="3 DAGs failed")
    preview = sam.click(alert, "Retry all").modal("1 other run that you may not retry")
    assert "sales_0" not in preview.text
    started |= start(memory_airflow, "stock_2")
    alert.wait_text("4 DAGs failed")
    assert preview.submit().closed
    alert.wait_reply("had failed succeeded in 2 of 2 runs")
    alert.wait_text("2 still failed, 2 recovered")
    bot.wait_idle()
    assert list(states(memory_airflow, started).values()) == ["failed", "success", "success", "failed"]


def test_retry_all_can_be_stopped_while_its_first_run_waits(bot_in_process, memory_airflow, slack, ada):
    watch(ada, "stock_*")
    started = start(memory_airflow, *STOCK)
    alert = slack.wait_message(containing="4 DAGs failed")
    for dag_id in STOCK:
        memory_airflow.set_paused(dag_id, True)
    retry_all(ada, alert)
    ada.click(alert.wait_reply("first, once it is unpaused"), "Stop")
    alert.wait_reply("stopped it, with 3 runs not retried")
    for dag_id in STOCK:
        memory_airflow.set_paused(dag_id, False)
    alert.wait_text(["3 still failed, 1 recovered", "Retry all"])
    assert sorted(states(memory_airflow, started).values()) == ["failed"] * 3 + ["success"]


def test_retry_all_names_a_paused_dag_and_starts_with_another(bot_in_process, memory_airflow, slack, ada):
    watch(ada, "stock_*")
    start(memory_airflow, "stock_0", "stock_1")
    alert = slack.wait_message(containing="2 DAGs failed")
    for paused, first in (("stock_0", "stock_1"), ("stock_1", "stock_0")):
        memory_airflow.set_paused(paused, True)
        memory_airflow.set_paused(first, False)
        ada.click(alert, "Retry all").modal([f"First\n{first}", f"Paused: {paused}."]).close()


def test_retry_all_does_not_say_that_a_draining_dag_waits(bot_in_process, memory_airflow, slack, ada):
    watch(ada, "stock_*")
    start(memory_airflow, "stock_0", "stock_1")
    alert = slack.wait_message(containing="2 DAGs failed")
    memory_airflow.set_paused("stock_0", True)
    memory_airflow.set_paused("stock_1", True)
    body = {"dag_run_id": "last", "logical_date": clock.now().isoformat(), "conf": {}, "drain_dag": True}
    memory_airflow.api("POST", "/dags/stock_1/dagRuns", body)
    ada.click(alert, "Retry all").modal(["First\nstock_1", "Paused: stock_0."])


def test_a_second_channel_cannot_retry_the_same_runs_meanwhile(bot_in_process, memory_airflow, slack, ada):
    watch(ada, "stock_*")
    watch(ada, "stock_*", "general")
    start(memory_airflow, "stock_0", "stock_1")
    ours, theirs = (slack.wait_message(where, "2 DAGs failed") for where in (MAIN_CHANNEL, "general"))
    for dag_id in STOCK:
        memory_airflow.set_paused(dag_id, True)
    retry_all(ada, ours)
    ours.wait_reply("first, once it is unpaused")
    ada.click(theirs, "Retry all").modal().submit()
    ada.modal("ada.ops has pressed Retry all for this incident")
    assert bot_in_process.sql("SELECT count(*) FROM retry_plans WHERE stage = 'running'") == [(1,)]


def test_the_alert_accounts_for_every_run_and_keeps_the_host(bot_in_process, memory_airflow, slack, ada):
    error = (
        "could not connect to server: Connection refused. Is the server running on host "
        '"ledger.internal" and accepting TCP/IP connections on port 5432?'
    )
    memory_airflow.declare("ledger", *(failing(f"ledger_{n}", error, error) for n in range(3)))
    watch(ada, "ledger_*")
    started = start(memory_airflow, "ledger_0", "ledger_1", "ledger_2")
    alert = slack.wait_message(containing=["3 DAGs failed", "Connection refused", "ledger.internal"])
    retry_all(ada, alert)
    alert.wait_text("Retry all stopped")
    runs.mark(memory_airflow, "ledger_2", started["ledger_2"], "success")
    alert.wait_text(["Retry all stopped", "Runs: 2 still failed, 1 ended otherwise"])


def test_a_run_that_was_marked_failed_after_its_success_is_not_retried(
    bot_in_process, memory_airflow, slack, ada
):
    memory_airflow.declare("sound", failing("sound"))
    watch(ada, "sound")
    started = start(memory_airflow, "sound")
    memory_airflow.wait_run("sound", started["sound"], "success")
    bot_in_process.wait_idle()
    runs.mark(memory_airflow, "sound", started["sound"], "failed")
    alert = slack.wait_message(containing="marked as failed")
    bot_in_process.skip_time(120)
    ada.click(alert, "Retry")
    alert.wait_reply("nothing to retry")
    assert states(memory_airflow, started) == {"sound": "failed"}


def test_retry_all_offers_to_fill_the_hours_that_were_missed(bot_in_process, memory_airflow, slack, ada):
    hourly = failing("hourly_sales", DOWN, schedule="0 * * * *", paused=True)
    memory_airflow.declare("hourly", hourly)
    watch(ada, "*sales*")
    hour = clock.now().replace(minute=0, second=0, microsecond=0) - timedelta(hours=4)
    memory_airflow.state.add_run(hourly, "scheduled__first", "scheduled", hour, hour)
    memory_airflow.set_paused("hourly_sales", False)
    start(memory_airflow, "sales_0")
    alert = slack.wait_message(containing="2 DAGs failed")
    retry_all(ada, alert)
    offer = alert.wait_reply(["hourly_sales missed", "scheduled runs meanwhile"])
    assert "sales_0 missed" not in offer.text
    ada.click(offer, "Fill the gaps").modal("hourly_sales")


def test_each_team_acts_within_its_rights_and_sees_the_other(
    start_in_process, memory_airflow, slack, jane, sam, ada
):
    start_in_process(TEAMS, **NO_DEFAULTS)
    watch(ada, "sales_*")
    watch(sam, "stock_*", "general")
    start(memory_airflow, "sales_0", "sales_1", "stock_0")
    sales, stock = slack.wait_message(containing="2 DAGs failed"), slack.wait_message("general", "stock_0")
    assert "right" in sam.click(sales, "I'm on it").text
    ada.click(sales, "I'm on it")
    stock.wait_text("ada.ops is on it in another channel")
    start(memory_airflow, "sales_2")
    sales.wait_text(["3 DAGs failed", "ada.ops is on it"])
    assert ada.click(sales, "Resolve").modal().submit().closed
    sales.wait_text("ada.ops resolved it, with 3 runs still failed")
    slack.wait(lambda: "ada.ops" not in stock.text, "the other alert to have no owner")
    assert "Resolved" not in stock.text


def test_handing_over_and_resolving_reach_every_channel(bot_in_process, memory_airflow, slack, jane, sam):
    watch(jane, "sales_*")
    watch(jane, "stock_*", "general")
    start(memory_airflow, "sales_0", "sales_1", "stock_0")
    both = slack.wait_message(containing="2 DAGs failed"), slack.wait_message("general", "stock_0")
    form = jane.click(both[0], "Hand to…").modal(["1 other conversation", "also covers 1 other DAG"])
    assert form.choose("Hand to", "sam.lee").submit().closed
    for alert in both:
        alert.wait_text("sam.lee is on it")
    assert sam.click(both[1], "Resolve").modal().fill("Note", "Failed over to db8").submit().closed
    for alert in both:
        alert.wait_text("Resolved")
    bot_in_process.wait_idle()
    assert pings(slack) == [sam.id]

    bot_in_process.skip_time(3 * 24 * 3600)
    start(memory_airflow, "sales_2")
    again = slack.wait_message(
        containing=["sales_2", "Seen before", "sam.lee resolved it: Failed over to db8"]
    )
    assert again.links["Seen before"].endswith(both[0].ts.replace(".", ""))


def test_a_run_that_is_split_off_has_its_own_alert_and_stays_out(bot_in_process, memory_airflow, slack, ada):
    watch(ada, "stock_*")
    started = start(memory_airflow, "stock_0")
    alert = slack.wait_message(containing="stock_0")
    start(memory_airflow, "stock_1", "stock_2")
    details = ada.click(alert.wait_text("3 DAGs failed"), "Details").modal("1 to 3 of 3")
    ada.click(details, "Split off", near="stock_0")
    details.wait_text("1 to 2 of 2")
    own = slack.wait_message(containing=["Failed · stock_0", started["stock_0"]])
    start(memory_airflow, "stock_3")
    assert "stock_0" not in alert.wait_text(["3 DAGs failed", "stock_3"]).text
    retry_all(ada, alert)
    alert.wait_text("3 DAGs recovered")
    assert (alerts(slack), states(memory_airflow, started)) == ([alert, own], {"stock_0": "failed"})


def test_a_second_problem_does_not_hide_in_the_first(bot_in_process, memory_airflow, slack, ada):
    memory_airflow.declare("twice", failing("stock_twice", DOWN, FULL))
    watch(ada, "stock_*")
    start(memory_airflow, "stock_0")
    alert = slack.wait_message(containing="stock_0")
    start(memory_airflow, "stock_twice", "stock_1")
    retry_all(ada, alert.wait_text("3 DAGs failed"))
    own = slack.wait_message(containing=["Failed · stock_twice", "/data/exports"])
    alert.wait_text("2 DAGs recovered")
    assert "times since" not in own.text
    assert "last started" in own.text and "triggered by admin" in own.text
    # Its next run has the first cause again, which is not what its open alert is about.
    again = slack.wait_message(
        containing=[start(memory_airflow, "stock_twice")["stock_twice"], "db7.internal"]
    )
    assert alerts(slack) == [alert, own, again]


def test_failures_far_apart_in_time_or_with_a_general_cause_stay_apart(
    bot_in_process, memory_airflow, slack, jane
):
    memory_airflow.declare("vague", *(failing(f"stock_vague_{n}", "timed out after 30 s") for n in range(2)))
    watch(jane, "stock_*")
    for dag_id in ("stock_0", "stock_vague_0", "stock_vague_1"):
        bot_in_process.wait_told(memory_airflow.trigger(dag_id))
    bot_in_process.skip_time(2 * 3600)
    bot_in_process.wait_told(memory_airflow.trigger("stock_1"))
    assert len(alerts(slack)) == 4


def test_a_failure_whose_log_comes_late_gets_an_alert_and_joins_afterwards(
    bot_in_process, memory_airflow, slack, jane
):
    watch(jane, "stock_*")
    start(memory_airflow, "stock_0")
    first = slack.wait_message(containing="db7.internal")
    memory_airflow.proxy.refuse(404, "stock_1/.*/logs/")
    start(memory_airflow, "stock_1")
    second = slack.wait_message(containing=["Failed · stock_1", "cannot read"])
    memory_airflow.proxy.heal()
    first.wait_text("2 DAGs failed", timeout=120)
    assert (
        second.wait_text("stock_1 is now part of").links["another alert"].endswith(first.ts.replace(".", ""))
    )


def test_logs_that_take_a_minute_to_read_in_turn_still_give_one_alert(
    bot_in_process, memory_airflow, slack, jane
):
    watch(jane, "s*")
    # Each log takes five seconds.
    memory_airflow.proxy.before(lambda _: bot_in_process.clock.advance(5), "/logs/")
    start(memory_airflow, *OUTAGE)
    alert = slack.wait_message(containing="12 DAGs failed")
    bot_in_process.wait_idle()
    assert alerts(slack) == [alert]


def test_a_sensitive_dag_keeps_its_cause_out_of_a_shared_alert(start_in_process, memory_airflow, slack, jane):
    bot = start_in_process("[dags.stock_2]\nsensitive = true\n[dags.stock_3]\nsensitive = true")
    watch(jane, "stock_*")
    start(memory_airflow, *STOCK)
    hidden = slack.wait_message(containing=["2 DAGs failed", "stock_2", "stock_3"])
    slack.wait_message(containing=["2 DAGs failed", "stock_0", "db7.internal"])
    bot.wait_idle()
    assert "db7" not in str(hidden.blocks) + hidden.on_phone


def test_an_outage_is_not_lost_among_unrelated_failures(bot_in_process, memory_airflow, slack, jane):
    memory_airflow.declare("bugs", *(failing(f"bug_{n}", f"the table t{n} is locked") for n in range(7)))
    watch(jane, "*")
    start(memory_airflow, *(f"bug_{n}" for n in range(7)))
    listing = slack.wait_message(containing="2 more alerts")
    start(memory_airflow, *STOCK)
    slack.wait_message(containing="4 DAGs failed")
    bot_in_process.wait_idle()
    assert (len(alerts(slack)), "stock" in listing.text) == (7, False)


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("error", [DOWN, "the table t{} is locked"])
def test_500_failures_in_a_minute_stay_within_slacks_limits(
    start_in_process, memory_airflow, slack, jane, error
):
    names = [f"sales_many_{n}" for n in range(500)]
    memory_airflow.declare("many", *(failing(name, error.format(n)) for n, name in enumerate(names)))
    bot = start_in_process(OWNERS)
    for channel in (MAIN_CHANNEL, "general"):
        watch(jane, "sales_many_*", channel)
    bot.wait_idle()
    for second in range(0, 500, 25):
        start(memory_airflow, *names[second : second + 25])
        bot.pass_time(3, step=1)
    posts, edits = (len(slack.calls_to(method)) for method in ("chat.postMessage", "chat.update"))
    print(f"{posts} posts and {edits} edits in that minute")
    # The bot may use a burst of 25 edits on top of its 50 a minute.
    assert posts <= 30
    assert edits <= 75
    for channel in (MAIN_CHANNEL, "general"):
        slack.wait_message(channel, "500 DAGs failed" if error == DOWN else "more alerts", timeout=120)
        bot.wait_idle()
        assert len(alerts(slack, channel)) <= (1 if error == DOWN else 11)
    assert pings(slack).count("S0DATATEAM") <= (1 if error == DOWN else 11)
