"""People whom a message mentions, and who are not in its conversation."""

import json

from bot.kernel.outbox.copies import MAX_COPIES
from tests.support.bot import trigger, watch
from tests.support.memory_airflow import Dag, Task, fail

DAGS = [
    Dag("held_copies_0", params={"label": {"default": "none"}}, paused=True),
    Dag("held_copies_1", paused=True),
    Dag("watched_failure", Task("transform", fail("row 3 has no region"))),
]
RULES = """
    [[rules]]
    who = ["U0JANEDOE", "S0VIEWERS"]
    allow = "trigger"

    [[rules]]
    who = "U00SAMLEE"
    allow = "approve"

    [[rules]]
    dags = "held_copies_0"
    second_person = true
"""


def test_an_approver_outside_the_channel_gets_the_request_and_can_act_on_it(
    start_in_process, slack, jane, sam
):
    bot = start_in_process(RULES)
    shared = slack.channel("partner-connect")
    shared.members.remove(sam.id)
    card = trigger(jane, "held_copies_0", shared, label="for our eyes")
    copy = slack.wait_message(sam.dm, ["Approval needed", "for our eyes", "names you in #partner-connect"])
    assert (card.notified, copy.notified) == (set(), {sam.id})
    assert [block["expand"] for block in copy.blocks if "for our eyes" in json.dumps(block)] == [True]
    sam.click(copy, "Approve")
    copy.wait_text("Approved by @sam.lee")
    card.wait_text(["Queued", "hidden in a channel shared"])
    assert "for our eyes" not in card.text
    bot.wait_idle()
    assert (slack.messages(sam.dm), slack.messages(jane.dm)) == ([copy], [])


def test_a_groups_absent_members_get_an_alert_up_to_a_limit_if_they_may_view_it(
    start_in_process, memory_airflow, slack, jane, ada
):
    crowd = [slack.add_person(f"viewer.{number}") for number in range(MAX_COPIES + 1)]
    slack.add_group("viewers", *crowd, id="S0VIEWERS")
    slack.add_group("on-call", jane, ada, *crowd, id="S0ONCALL0")
    slack.channel().members -= {person.id for person in (ada, *crowd)}
    bot = start_in_process(RULES)
    watch(jane, "watched_failure")
    editor = jane.command("/dag-watch").modal("watched_failure")
    editor.click("Edit")
    assert editor.choose("roups", "on-call").submit().closed

    run_id = memory_airflow.trigger("watched_failure")
    alert = slack.wait_message(containing=[run_id, "ValueError"])
    assert "transform" in alert.on_phone
    assert "ValueError: row 3 has no region" in alert.on_phone
    alert.wait_reply(f"I tell {MAX_COPIES} of them by DM")
    bot.wait_idle()
    copies = [message for person in crowd for message in slack.messages(person.dm)]
    assert [len(slack.messages(person.dm)) for person in crowd] == [1] * MAX_COPIES + [0]
    assert all("ValueError" in copy.text and "Retry" in copy.buttons for copy in copies)
    assert slack.messages(ada.dm) == slack.messages(jane.dm) == []


def test_a_graph_that_cannot_be_uploaded_says_where_it_went(bot_in_process, slack, jane):
    card = trigger(jane, "held_copies_1", "general").wait_text("Queued")
    jane.click(card, "Show graph")
    card.wait_reply("went by DM to the person who asked for it, as I am not a member here")
    slack.wait(lambda: any(message.files for message in slack.messages(jane.dm)), "the picture")
