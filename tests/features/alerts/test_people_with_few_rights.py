"""What a viewer, and a member whom no rule names, can bring about and are told."""

from tests.support.bot import MAIN_CHANNEL, trigger, watch
from tests.support.memory_airflow import Dag, Task, ask, fail

FEEDS = [f"feed_{number}" for number in range(7)]
DAGS = [
    Dag("price_list", Task("ask", ask("Publish the prices?"))),
    *(Dag(name, Task("load", fail("empty file"))) for name in FEEDS),
]
NO_DEFAULTS = {"DAGBOT_ALLOW": "", "DAGBOT_ADMINS": ""}
ADA = '{ who = "U00ADAOPS", allow = ["trigger", "operate", "approve"] }'
VIEWERS = f'rules = [{ADA}, {{ who = "members", allow = "view" }}]'


def questions(slack, person):
    return [one for one in slack.messages(person.dm) if "Publish the prices?" in one.text]


def test_a_question_in_a_viewers_dm_reaches_nobody_else_and_a_digest_gets_none(
    start_in_process, slack, jane, sam, ada
):
    bot = start_in_process(VIEWERS, **NO_DEFAULTS)
    watch(jane, "price_list", jane.dm)
    sam.command("/dag-watch price_list digest 09:00", sam.dm).wait_text("now gets news of")
    trigger(ada, "price_list").wait_reply("Publish the prices?")
    bot.skip_time(60)
    bot.run_due()
    assert [len(questions(slack, one)) for one in (jane, sam, ada)] == [1, 0, 0]
    assert "@ada" not in questions(slack, jane)[0].text.lower()


def test_a_member_whom_an_overflow_list_mentions_can_list_and_resolve_its_alerts(
    start_in_process, memory_airflow, slack, jane, sam, ada
):
    subscription = (
        f'{{ channel = "{slack.channel(MAIN_CHANNEL).id}", dags = "feed_*", mentions = ["{jane.id}"] }}'
    )
    start_in_process(f"rules = [{ADA}]\nsubscriptions = [{subscription}]", **NO_DEFAULTS).run_due()
    for name in FEEDS:
        memory_airflow.trigger(name)
    overflow = slack.wait_message(MAIN_CHANNEL, "Show all", timeout=120)
    sam.click(overflow, "Show all").wait_text("no access")
    listing = jane.click(overflow, "Show all").modal("1 to 2 of 2")
    assert "empty file" not in listing.text
    jane.click(listing, "Resolve", near=next(name for name in FEEDS if name in listing.text)).modal().submit()
    overflow.wait_reply("esolved")


def test_a_decided_request_points_to_no_button(start_in_process, slack, jane, ada):
    approver = '{ who = "U00ADAOPS", allow = "approve" }'
    rules = f'rules = [{approver}, {{ who = "{jane.id}", allow = "trigger", second_person = true }}]'
    start_in_process(f"{rules}\n[dags.price_list]\nsensitive = true", **NO_DEFAULTS)
    assert jane.command("/trigger price_list", jane.dm).modal().submit().closed
    asking = slack.wait_message(ada.dm, "Press Show values")
    ada.click(asking, "Reject")
    assert "Show values" not in asking.wait_text("asked to").text


def test_the_pause_form_of_a_sensitive_dag_says_that_the_reason_is_left_out(start_in_process, ada):
    start_in_process("[dags.price_list]\nsensitive = true")
    form = ada.click(ada.command("/dag-status price_list").wait_text(), "Pause").modal()
    assert "Left out of the channel" in form.field("Why").block["hint"]["text"]
