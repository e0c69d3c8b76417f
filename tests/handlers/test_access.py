"""Walks every listener that the bot registers, as each kind of person."""

import json
import re
from collections import Counter
from types import SimpleNamespace
from unittest.mock import Mock

import requests
from slack_bolt import App

from bot.handlers.registry import register_all
from bot.settings.file import SettingsFile
from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch

OPEN, HIDDEN = "held_access_0", "held_access_1"
RULES = """
    [[rules]]
    who = "U00ADAOPS"
    allow = ["trigger", "operate", "approve"]

    [[rules]]
    who = "S0DATATEAM"
    allow = "trigger"
    tags = "access-even"
"""
RUN, DAG, ROW = "1:1", f"default/{HIDDEN}", "1"
# Every listener, with a value that points it at the hidden DAG. The walk fails for one that is not here.
LISTENERS = {
    "command": dict.fromkeys(["/trigger", "/dag-status", "/dag-watch"], HIDDEN),
    "action": {
        **dict.fromkeys(["retry", "cancel", "notify", "run_again", "show_run", "show_graph"], RUN),
        **dict.fromkeys(["show_values", "show_log", "other_log"], RUN),
        **dict.fromkeys(["open_form", "form_reopen:", "form_pick", "pause", "unpause", "share"], DAG),
        **dict.fromkeys(["status", "status_back", "status_next"], json.dumps([HIDDEN, 0])),
        **dict.fromkeys(["form_field", "form_suggestion", "form_recent", "form_more", "form_back"], ROW),
        **dict.fromkeys(["approve", "reject", "show_terms", "watch_edit"], ROW),
        **dict.fromkeys(["answer:", "mute", "watch_menu"], "1:3600"),
        "show_storm": "ALERT:0",
        "watch_page": "0",
        "sample:": RUN,
    },
    "options": dict.fromkeys(
        ["form_pick", "form_field", "form_suggestion", "form_recent", "watch_groups"], "held_access"
    ),
    "view": dict.fromkeys(["form", "form_picker", "watch_form", "question_form"], ""),
    "view_closed": {"form": ""},
    "event": {"app_home_opened": "", "app_mention": HIDDEN, "message": HIDDEN},
}
# They answer a member with what that member may view, which leaves the hidden DAG out.
SIFTING = {
    "sample:",
    "show_storm",
    "watch_page",
    "options form_pick",
    "watch_groups",
    "app_home_opened",
    "app_mention",
    "message",
    "view_closed form",
}


def registered():
    engine = SimpleNamespace(settings=SimpleNamespace(file=SettingsFile()))
    app = App(token="xoxb-unused", signing_secret="unused", token_verification_enabled=False)
    found = register_all(app, engine, Mock()).registered
    assert len(found) == len(app._listeners), "A listener was registered around the gate."
    return {(one.kind, getattr(one.identifier, "pattern", one.identifier).removeprefix("^")) for one in found}


def use(person, kind, name, value, views):
    """Sends what Slack would if this person had the admin's screen before them."""
    channel, view = person.slack.channel(), views.get(name, views["form"])
    if kind == "command":
        return person.command(f"{name} {value}")
    if name == "app_home_opened":
        return person.do(person.slack.client.open_app)
    if kind == "event":
        person.say(f"@dagbot {value}", person.dm if name == "message" else "partner-connect")
        return SimpleNamespace(ack=None)
    if kind == "action":
        action = {"type": "button", "action_id": name, "block_id": "block", "value": value}
        in_form = (
            {"view": view} if name.startswith("form_") and name not in ("form_pick", "form_reopen:") else {}
        )
        return person.send({"type": "block_actions", "actions": [action], **in_form}, channel)
    if kind == "options":
        return person.send(
            {"type": "block_suggestion", "action_id": name, "block_id": "block", "value": value, "view": view}
        )
    return person.send(
        {"type": "view_submission" if kind == "view" else kind, "view": view | {"callback_id": name}}
    )


def handled(bot):
    found = re.findall(
        r'dagbot_interactions_total.*result="(\w+)"} (\S+)', requests.get(f"{bot.url}/metrics").text
    )
    return sum((Counter({result: int(float(number))}) for result, number in found), Counter())


def test_every_listener_is_walked_as_each_kind_of_person(start_bot, airflow3, slack, jane, sam, ada):
    assert registered() == {(kind, name) for kind, names in LISTENERS.items() for name in names}
    bot = start_bot(airflow3, RULES)
    slack.channel("partner-connect").members.add("U000GUEST")
    watch(ada, HIDDEN)
    card = trigger(ada, HIDDEN, "general", label="top secret")
    runs.mark(airflow3, HIDDEN, run_id_on(card), "failed")
    slack.wait_message(containing="Failed")
    bot.wait_idle()
    ((alert_pk,),) = bot.sql("SELECT id FROM messages WHERE kind = 'alert'")
    editor = ada.command("/dag-watch").modal(HIDDEN)
    editor.click("Edit")
    editor.field("Which DAGs")
    question = {"private_metadata": json.dumps({"question": 1, "index": 0})}
    form = ada.command(f"/trigger {HIDDEN}").modal("label").view
    views = {"form": form, "watch_form": editor.view, "question_form": form | question}
    tables = ("requests", "messages", "subscriptions", "mutes", "drafts")
    before = {table: bot.sql(f"SELECT id FROM {table}") for table in tables}

    for person in (jane, sam, slack.person("gus.guest"), slack.person("olga.outsider")):
        for kind, names in LISTENERS.items():
            for name, value in names.items():
                if kind == "command" and person.name == "olga.outsider":
                    continue
                so_far, calls = handled(bot), len(slack.calls)
                reply = use(person, kind, name, value.replace("ALERT", str(alert_pk)), views)
                new = slack.wait(lambda so_far=so_far: handled(bot) - so_far, name)
                shown = json.dumps(
                    [reply.ack, *(call.arguments for call in slack.calls[calls:])], default=str
                )
                assert "top secret" not in shown, (person, name)
                if person is not jane:
                    assert new == {"refused": 1}, (person, kind, name)
                    assert kind in ("options", "view_closed") or re.search("no access|listed by name", shown)
                elif SIFTING & {name, f"{kind} {name}"}:
                    assert HIDDEN not in shown, name
                    assert OPEN in shown or name != "form_pick"
                else:
                    assert new == {"refused": 1} or "You need the" in shown, (kind, name, shown)
    assert {table: bot.sql(f"SELECT id FROM {table}") for table in tables} == before
    refused = bot.sql("SELECT DISTINCT user_name FROM audit WHERE result = 'refused'")
    assert {name for (name,) in refused} == {"jane.doe", "sam.lee", "gus.guest", "olga.outsider"}


def test_all_groups_take_one_call_and_an_unreadable_one_is_not_called_no_access(
    start_bot, airflow3, slack, jane, sam
):
    guest = slack.person("gus.guest")
    groups = [slack.add_group(f"team-{number}", jane).id for number in range(16)]
    slack.faults.server_error("usergroups.list", seconds=600)
    start_bot(airflow3, DAGBOT_ALLOW=", ".join([*groups, guest.id]))
    assert "did not say which user groups" in jane.command("/dag-status mine").text
    assert "Your runs" in guest.command("/dag-status mine").text
    slack.faults.clear()
    assert "Your runs" in jane.command("/dag-status mine").text
    assert "no access" in sam.command("/dag-status mine").text
    assert not slack.calls_to("usergroups.users.list")
