"""Walks every listener that the bot registers, as each kind of person."""

import json
import re
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest
from slack_bolt import App

from bot.app.features import FEATURES, register_all
from bot.features.maintenance import store as maintenance_store
from bot.features.retries import store as retry_plans
from bot.features.retries.model import Step
from bot.kernel import clock
from bot.kernel.database.connection import Database
from bot.kernel.jobs import store as jobs
from bot.kernel.policy import Person
from bot.kernel.settings.file import SettingsFile
from tests.support import runs
from tests.support.bookings import book
from tests.support.bot import run_id_on, trigger, watch
from tests.support.days import preview
from tests.support.memory_airflow import Dag, Task, ask, held
from tests.support.slack import MAIN_CHANNEL, PUBLIC_URL, Slack, manifest_with_previews

OPEN, HIDDEN = "held_access_0", "held_access_1"
DAGS = [
    held(OPEN, tags=["access-even"]),
    held(HIDDEN),
    Dag("hitl_entry", Task("ask", ask("Go on?", options=["OK"], params={"percent": {"default": 5}}))),
]
RULES = """
    [[rules]]
    who = "U00ADAOPS"
    allow = ["trigger", "operate", "approve"]

    [[rules]]
    who = "S0DATATEAM"
    allow = "trigger"
    tags = "access-even"

    [[rules]]
    who = "U00VIEWER"
    allow = "view"

    [[rules]]
    who = "U00VIEWER"
    allow = ["trigger", "operate", "approve"]
    tags = "access-even"

    [[rules]]
    who = "U00ONCALL"
    allow = "retry"

    [[rules]]
    dags = "held_access_1"
    second_person = true
"""
# Words in capitals stand for the ID of a row that is really there, so that only a rights check can refuse.
RUN, DAG, ROW = "RUN:1", f"default/{HIDDEN}", "1"
PAUSE_FORMS = ["pause_form", "pause_time_form", "resume_form"]
# Every listener, with a value that points it at the hidden DAG. The walk fails for one that is not here.
LISTENERS = {
    "command": dict.fromkeys(["/trigger", "/dag-status", "/dag-watch"], HIDDEN),
    "action": {
        **dict.fromkeys(["retry", "cancel", "notify", "run_again", "show_run", "show_graph"], RUN),
        **dict.fromkeys(["show_values", "show_log", "other_log", "tasks"], RUN),
        **dict.fromkeys(["open_form", "form_reopen:", "form_pick", "pause", "unpause", "share"], DAG),
        **dict.fromkeys(["status", "status_back", "status_next"], json.dumps([HIDDEN, 0])),
        **dict.fromkeys(["form_field", "form_suggestion", "form_recent", "form_more", "form_back"], ROW),
        **dict.fromkeys(["approve", "reject", "show_terms"], "REQUEST"),
        **dict.fromkeys(["retry_root", "open_root_run"], RUN),
        **dict.fromkeys(["notify_next", "show_dag"], DAG),
        **dict.fromkeys(["choose_run_again", "task_pick"], RUN),
        "show_whole": "BOOKED",
        "watch_more": "",
        "share_run": RUN,
        "open_root_dag": json.dumps([HIDDEN, 0]),
        "answer:": "QUESTION:0",
        **dict.fromkeys(["watch_edit", "watch_take_over", "watch_unmute", "watch_remove_all"], ROW),
        "retry_all": "1:1",
        "stop_retries": ROW,
        "split_run": "1:1",
        "rerun_day": RUN,
        "pause_these": json.dumps(["pattern", "held_acces?_1", "default"]),
        **dict.fromkeys(["resume", "retime_pause"], ROW),
        **dict.fromkeys(["fill_gaps", "run_days"], f"2026-12-01 2026-12-02 {DAG}"),
        **dict.fromkeys(["days_choose", "days_zone"], ROW),
        **dict.fromkeys(
            ["show_range", "pause_range", "resume_range", "cancel_range", "retry_range"], "RANGE"
        ),
        "retry_tasks": f"{RUN}:1",
        **dict.fromkeys(["mute", "watch_menu"], "1:3600"),
        "show_storm": "ALERT:0",
        **dict.fromkeys(["take_alert", "hand_alert", "resolve_alert"], ROW),
        "take_storm": "ALERT",
        **dict.fromkeys(["skip_booking", "ask_cancel_booking", "cancel_booking"], "1:0:list"),
        **dict.fromkeys(["edit_booking", "run_booking"], "1:0:message"),
        "watch_page": "0",
        "sample:": RUN,
    },
    "options": dict.fromkeys(
        [
            "form_pick",
            "form_field",
            "form_suggestion",
            "form_recent",
            "watch_groups",
            "task_pick",
            "days_zone",
        ],
        "held_access",
    ),
    "view": dict.fromkeys(PAUSE_FORMS, "")
    | dict.fromkeys(["hand_form", "resolve_form", "retry_all_preview"], "")
    | dict.fromkeys(
        ["form", "form_picker", "watch_form", "question_form", "task_form", "task_preview", "days_preview"],
        "",
    ),
    "view_closed": {"form": ""},
    "event": {
        "app_home_opened": "",
        "app_mention": HIDDEN,
        "message": HIDDEN,
        "link_shared": f"{PUBLIC_URL}/dags/{HIDDEN}",
    },
}
# The right that each checks, where that is more than `view`.
NEEDS = {
    "trigger": "/trigger open_form run_again choose_run_again form_reopen: form_pick form_picker form "
    "form_field form_suggestion form_recent form_more form_back edit_booking run_booking "
    "fill_gaps run_days days_choose days_zone days_preview",
    "trigger” or “retry": "/dag-watch watch_take_over share share_run link_shared "
    "split_run take_alert take_storm hand_alert hand_form resolve_alert resolve_form",
    "logs": "show_log other_log",
    "retry": "retry retry_root retry_tasks retry_all retry_range rerun_day tasks task_pick "
    "retry_all_preview stop_retries",
    "operate": "task_form task_preview resume retime_pause pause_form pause_time_form resume_form "
    "cancel pause unpause mute watch_menu watch_edit watch_form "
    "skip_booking ask_cancel_booking cancel_booking "
    "watch_unmute watch_remove_all pause_range resume_range cancel_range",
    "approve": "approve reject answer: question_form",
}
# They answer a member with what that member may view, which leaves the hidden DAG out.
SIFTING = {
    "sample:",
    "show_storm",
    "pause_these",
    "watch_page",
    "watch_more",
    "watch_remove_all",
    "options form_pick",
    "watch_groups",
    "app_home_opened",
    "app_mention",
    "message",
    "view_closed form",
}


def registered():
    engine = SimpleNamespace(settings=SimpleNamespace(file=SettingsFile()), features=FEATURES)
    app = App(token="xoxb-unused", signing_secret="unused", token_verification_enabled=False)
    found = register_all(app, engine).registered
    # The one more is for channel_id_changed, which Slack itself sends and no person causes.
    assert len(found) + 1 == len(app._listeners), "A listener was registered around the gate."
    # The last one only refuses the buttons that no feature has.
    assert found.pop().identifier.pattern == ".*"
    return {(one.kind, getattr(one.identifier, "pattern", one.identifier).removeprefix("^")) for one in found}


def use(person, kind, name, value, views):
    """Sends what Slack would if this person had the admin's screen before them."""
    channel, view = person.slack.channel(), views.get(name, views["form"])
    if kind == "command":
        return person.command(f"{name} {value}")
    if name == "app_home_opened":
        return person.do(person.slack.client.open_app)
    if name == "link_shared":
        person.say(value, "partner-connect")
        return SimpleNamespace(ack=None)
    if kind == "event":
        person.say(f"@dagbot {value}", person.dm if name == "message" else "partner-connect")
        return SimpleNamespace(ack=None)
    if kind == "action":
        action = {"type": "button", "action_id": name, "block_id": "block", "value": value}
        in_form = (
            {"view": view}
            if name.startswith(("form_", "days_", "task_", "watch_more"))
            and name not in ("form_pick", "form_reopen:")
            else {}
        )
        return person.send({"type": "block_actions", "actions": [action], **in_form}, channel)
    if kind == "options":
        return person.send(
            {"type": "block_suggestion", "action_id": name, "block_id": "block", "value": value, "view": view}
        )
    return person.send(
        {"type": "view_submission" if kind == "view" else kind, "view": view | {"callback_id": name}}
    )


def handled():
    found = re.findall(r'dagbot_interactions_total.*result="(\w+)"} (\S+)', generate_latest().decode())
    return sum((Counter({result: int(float(number))}) for result, number in found), Counter())


@pytest.fixture
def slack():
    with Slack(manifest_with_previews()) as sandbox:
        yield sandbox


@pytest.fixture
def scene(start_in_process, memory_airflow, slack, jane, ada):
    """Something of every kind on the hidden DAG, and forms opened before their people lost the right."""
    viewer = slack.add_person("vera.viewer", id="U00VIEWER")
    on_call = slack.add_person("otto.oncall", id="U00ONCALL")
    slack.channel("partner-connect").members.add("U000GUEST")
    bot = start_in_process()
    asking = trigger(ada, "hitl_entry", "general")
    watch(ada, HIDDEN)
    failed = run_id_on(trigger(ada, HIDDEN, "general", label="top secret"))
    runs.mark(memory_airflow, HIDDEN, failed, "failed")
    ada.click(slack.wait_message(containing="Failed"), "Mute for a week")
    forms = {person: person.command(f"/trigger {HIDDEN}").modal("label").view for person in (jane, viewer)}
    previews = {person: preview(person, f"{HIDDEN} for last week").view for person in (jane, viewer)}
    preview(ada, f'{HIDDEN} label="top secret days" for last week', "general").submit()
    book(ada, f'{HIDDEN} label="top secret later"', "general")
    days_card = slack.wait_message("general", "started by ada.ops")
    ada.click(days_card, "Pause")
    days_card.wait_reply("paused this range")
    asking.wait_reply("is waiting for an answer")
    bot.stop()

    bot = start_in_process(RULES, AIRFLOW_PUBLIC_URL=PUBLIC_URL)
    trigger(ada, HIDDEN, "general", label="top secret too").wait_text("Approval needed")
    editor = ada.command("/dag-watch").modal(HIDDEN)
    editor.click("Edit")
    editor.field("Which DAGs")
    bot.wait_idle()
    with closing(Database(bot.settings["DAGBOT_DATABASE_URL"])) as store, store.write() as db:
        # The DAG must stay paused, so no worker gets this one.
        held = maintenance_store.add(
            db, "key", "default", "", [HIDDEN], Person(ada.id), None, "top secret", None
        )
        jobs.remove(db, maintenance_store.JOB, "default", held.id)
        step = Step(run_pk=0, dag_id=HIDDEN, run_id=failed, ending_token="").model_dump()
        by_ada = {"user_id": ada.id, "user_name": "ada.ops", "changed_at": clock.now()}
        plan = retry_plans.rows.add(db, airflow="default", steps=[step], **by_ada)
    about_pause = json.dumps({"maintenance": held.id, "selector": ["dag", HIDDEN, "default"]})
    queries = {
        "RUN": f"runs WHERE run_id = '{failed}'",
        "ALERT": "messages WHERE kind = 'alert'",
        "REQUEST": "requests WHERE outcome = 'awaiting approval'",
        "RANGE": "ranges",
        "BOOKED": "messages WHERE kind = 'booking'",
        "QUESTION": "questions WHERE is_open",
    }
    ids = {name: bot.sql(f"SELECT id FROM {rows}")[0].id for name, rows in queries.items()}
    question = {"private_metadata": json.dumps({"question": ids["QUESTION"], "index": 0, "message_ts": None})}

    filled = {"person": {"person": {"selected_users": [ada.id]}}, "note": {"note": {"value": "Done."}}}
    owning = {"private_metadata": json.dumps({"incident": 1}), "state": {"values": filled}}

    about_run = json.dumps({"run": ids["RUN"], "message_ts": None, "choice": ["x", "skip", "why"]})
    chosen = {"task_pick": "x", "verb": "skip", "reason": "why"}
    entries = {key: {key: {"value": one, "selected_option": {"value": one}}} for key, one in chosen.items()}
    entries["verb:x"] = entries.pop("verb")
    skipping = {"private_metadata": about_run, "state": {"values": entries}}

    def views(person):
        form = forms.get(person, forms[jane])
        days = dict.fromkeys(
            ["days_choose", "days_zone", "days_preview"], previews.get(person, previews[jane])
        )
        return (
            days
            | dict.fromkeys(PAUSE_FORMS, form | {"private_metadata": about_pause})
            | dict.fromkeys(["hand_form", "resolve_form"], form | owning)
            | {"retry_all_preview": form | {"private_metadata": json.dumps({"plan": plan.id})}}
            | dict.fromkeys(["task_pick", "task_form", "task_preview"], form | skipping)
            | {
                "form": form,
                "watch_form": editor.view,
                "watch_more": editor.view | {"id": "V00CLOSED", "state": {"values": {}}},
                "question_form": form | question,
            }
        )

    return SimpleNamespace(bot=bot, viewer=viewer, on_call=on_call, ids=ids, views=views)


def attempt(scene, person, kind, name, may_see=False):
    """How the bot counted it, all that Slack got from it, and the refusals that it wrote down."""
    bot, slack = scene.bot, person.slack
    value = re.sub("|".join(scene.ids), lambda word: str(scene.ids[word[0]]), LISTENERS[kind][name])
    so_far, calls, ((last,),) = handled(), len(slack.calls), bot.sql("SELECT max(id) FROM audit")
    reply = use(person, kind, name, value, scene.views(person))
    bot.wait_for_listeners()
    counted = slack.wait(lambda: handled() - so_far, name)
    # An edit is no answer: it keeps the admin's card up to date.
    answers = [call.arguments for call in slack.calls[calls:] if call.method != "chat.update"]
    shown = json.dumps([reply.ack, *answers], default=str)
    refusals = bot.sql("SELECT detail FROM audit WHERE id > :last AND result = 'refused'", last=last)
    assert may_see or "top secret" not in shown, (person, name)
    return counted, shown, " ".join(detail for (detail,) in refusals)


def test_every_listener_is_walked_as_each_kind_of_person(scene, slack, jane, sam):
    every = [(kind, name) for kind, names in LISTENERS.items() for name in names]
    assert registered() == set(every)
    needs = {name: right for right, names in NEEDS.items() for name in names.split()}
    tables = ("requests", "messages", "subscriptions", "maintenances", "mutes")
    before = {table: scene.bot.sql(f"SELECT id FROM {table}") for table in tables}

    # The gate stops whoever has no right at all.
    for person in (sam, slack.person("gus.guest"), slack.person("olga.outsider")):
        for kind, name in every:
            if kind != "command" or person.name != "olga.outsider":
                counted, shown, refusal = attempt(scene, person, kind, name)
                assert counted == {"refused": 1}, (person, kind, name)
                assert re.search("no access|listed by name", refusal), (person, kind, name)
                is_silent = kind in ("options", "view_closed") or name == "link_shared"
                assert is_silent or re.search("no access|listed by name", shown)

    # Past the gate, each listener needs its own check. Jane may not view the DAG; Vera may do only that.
    for kind, name in every:
        _, shown, refusal = attempt(scene, jane, kind, name)
        if SIFTING & {name, f"{kind} {name}"}:
            # The answer may quote the name that she typed, as it does for a DAG that does not exist.
            assert HIDDEN not in shown.replace(f"no DAG named \\u201c{HIDDEN}", ""), name
            assert OPEN in shown or name != "form_pick"
            continue
        assert re.match(f"You need the “(view|{needs.get(name, 'view')})” right", refusal), (
            kind,
            name,
            shown,
        )
        if name in needs:
            _, shown, refusal = attempt(scene, scene.viewer, kind, name)
            assert refusal.startswith(f"You need the “{needs[name]}” right"), (kind, name, shown)
    assert not slack.calls_to("chat.unfurl")

    # Otto may retry, which includes none of these.
    for kind, name in every:
        if needs.get(name) in ("operate", "logs", "approve"):
            _, shown, refusal = attempt(scene, scene.on_call, kind, name)
            assert refusal.startswith(f"You need the “{needs[name]}” right"), (kind, name, shown)
    assert {table: scene.bot.sql(f"SELECT id FROM {table}") for table in tables} == before

    # What Vera may do reaches no conversation but her own DM.
    posted = {name: len(slack.messages(name, replies=True)) for name in ("general", MAIN_CHANNEL)}
    for kind, name in every:
        if name not in needs:
            attempt(scene, scene.viewer, kind, name, may_see=True)
    scene.bot.wait_idle()
    newest = max(row.id for row in before["messages"])
    places = scene.bot.sql("SELECT channel FROM messages WHERE id > :newest", newest=newest)
    assert places
    assert {row.channel for row in places} <= {scene.viewer.id, scene.viewer.dm.id}
    assert {name: len(slack.messages(name, replies=True)) for name in posted} == posted


def test_all_groups_take_one_call_and_an_unreadable_one_is_not_called_no_access(
    start_in_process, slack, jane, sam
):
    guest = slack.person("gus.guest")
    groups = [slack.add_group(f"team-{number}", jane).id for number in range(16)]
    slack.faults.server_error("usergroups.list", seconds=600)
    start_in_process(DAGBOT_ALLOW=", ".join([*groups, guest.id]))
    assert "did not say which user groups" in jane.command("/dag-status mine").text
    assert "Your runs" in guest.command("/dag-status mine").text
    slack.faults.clear()
    assert "Your runs" in jane.command("/dag-status mine").text
    assert "no access" in sam.command("/dag-status mine").text
    assert not slack.calls_to("usergroups.users.list")
