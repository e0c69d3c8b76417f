"""What Slack itself sends: its notices by DM, and a channel's new ID."""

import pytest
import yaml
from sqlalchemy import JSON, Boolean, Float, Integer, select

from bot.doctor import Level
from bot.doctor.slack import check_slack
from bot.features.alerts.service.subscriptions import apply_declared
from bot.features.alerts.store import subscriptions
from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.channels import record_move
from bot.kernel.policy import Right
from bot.slack.blocks import modal, section
from bot.slack.messages import Message
from tests.support.bot import watch
from tests.support.in_process import engine_for, listening
from tests.support.memory_airflow import Dag, Task
from tests.support.slack import MANIFEST, Slack

DAGS = [Dag("partner_feed", Task("load"))]
PRIVATE = "data-private"
SETTINGS = """
    [[rules]]
    who = "members"
    allow = ["trigger"]
    channels = ["{0}"]

    [[subscriptions]]
    channel = "{0}"
    dags = "sales"
"""


@pytest.mark.parametrize("account", ["USLACKBOT", "USLACK"])
def test_a_dm_from_slack_itself_is_neither_answered_nor_audited(tmp_path, slack, jane, account):
    def register(listen):
        listen.event("message", lambda call: call.reply(Message("Hello", [section("Hello")])))

    system = slack.add_person("slackbot", id=account)
    with engine_for(tmp_path, slack, DAGBOT_ALLOW=jane.id) as engine, listening(engine, slack, register):
        system.say("You have been removed from #general.", system.dm)
        jane.say("help", jane.dm)
        slack.wait_message(jane.dm, "Hello")
        assert [call.arguments["user"] for call in slack.calls_to("users.info")] == [jane.id]
        assert len(slack.messages(system.dm)) == 1
        with engine.db.read() as db:
            assert db.execute(select(tables.audit)).all() == []
        assert not engine.directory.person(account).is_member


def share(slack, engine):
    channel = slack.channel(PRIVATE)
    old_id = channel.id
    slack.share_externally(channel)
    slack.wait(lambda: old_id in engine.channel_moves, "the bot to follow the channel")
    return old_id, channel.id


def add_row(db, table, channel):
    """With this channel in each column that is named for one."""
    fillers = {Integer: 1, Float: 1, Boolean: False, JSON: {}, tables.UtcDateTime: clock.now()}
    row = {
        column.key: fillers.get(type(column.type), f"for {channel[-3:]}")
        for column in table.c
        if not (column.nullable or column.primary_key or column.default)
    }
    named = [column.name for column in table.c if "channel" in column.name or column.name == "diverted_from"]
    db.execute(table.insert().values(row | dict.fromkeys(named, channel)))


def test_every_row_but_the_audit_trail_follows_its_channel(tmp_path, slack):
    old_id, other_id = slack.channel(PRIVATE).id, slack.channel().id
    stored = [table for table in tables.metadata.tables.values() if "channel" in table.c]
    assert len(stored) >= 9
    with engine_for(tmp_path, slack) as engine, listening(engine, slack):
        with engine.db.write() as db:
            for table in stored:
                add_row(db, table, old_id)
                add_row(db, table, other_id)
        slack.deliver_twice()
        _, new_id = share(slack, engine)
        with engine.db.read() as db:
            rows = {table.name: db.execute(select(table).order_by(table.c.id)).all() for table in stored}
    assert [row.channel for row in rows.pop("audit")] == [old_id, other_id]
    for name, found in rows.items():
        assert [row.channel for row in found[:2]] == [new_id, other_id], name
        assert old_id not in str(found), name


def test_settings_that_name_the_old_id_hold_on_every_replica_and_after_a_restart(tmp_path, slack, jane):
    def check(engine):
        apply_declared(engine)
        policy, person = engine.settings.policy, engine.directory.person(jane.id)
        assert policy.decide(person, Right.TRIGGER, None, new_id).allowed
        assert not policy.decide(person, Right.TRIGGER, None, slack.channel().id).allowed
        with engine.db.read() as db:
            assert [(one.id, one.channel) for one in subscriptions.subscriptions.where(db)] == [(1, new_id)]

    settings = SETTINGS.format(slack.channel(PRIVATE).id)
    with engine_for(tmp_path, slack, settings) as first, engine_for(tmp_path, slack, settings) as second:
        apply_declared(first)
        with listening(first, slack):
            old_id, new_id = share(slack, first)
        check(first)
        second.follow_channel_moves()
        check(second)
    with engine_for(tmp_path, slack, settings) as restarted:
        check(restarted)
        warnings = [one for one in check_slack(restarted.settings, restarted.slack) if old_id in one.text]
        assert [(one.level, "gets a new ID" in one.fix) for one in warnings] == [(Level.WARNING, True)]


def test_a_channel_that_moves_twice_is_followed_to_its_last_id(tmp_path, slack):
    with engine_for(tmp_path, slack) as engine:
        with engine.db.write() as db:
            record_move(db, "C0FIRST", "C0SECOND")
            record_move(db, "C0SECOND", "C0THIRD")
        engine.follow_channel_moves()
        assert engine.channel_moves == {"C0FIRST": "C0THIRD", "C0SECOND": "C0THIRD"}


def test_a_form_that_was_open_acts_in_the_channels_new_id(tmp_path, slack, jane):
    def open_form(call):
        call.show(modal("Form", [section("Sure?")], "form", "Yes", {"channel": call.channel}))

    def register(listen):
        listen.command("status", open_form)
        listen.view("form", lambda call: acted_in.append(call.actor.channel))

    acted_in = []
    with engine_for(tmp_path, slack) as engine, listening(engine, slack, register):
        form = jane.command("/dag-status", PRIVATE).modal()
        _, new_id = share(slack, engine)
        assert form.submit().closed
    assert acted_in == [new_id]


def test_an_app_without_the_event_gets_a_note_from_doctor_on_how_to_add_it(tmp_path):
    manifest = yaml.safe_load(MANIFEST.read_bytes())
    manifest["settings"]["event_subscriptions"]["bot_events"].remove("channel_id_changed")
    with Slack(manifest) as slack, engine_for(tmp_path, slack) as engine:
        (found,) = (
            one for one in check_slack(engine.settings, engine.slack) if "channel_id_changed" in one.text
        )
    assert found.level is Level.NOTE
    assert "Add channel_id_changed under Event Subscriptions" in found.text


def test_cards_and_alerts_go_on_in_a_private_channel_that_is_shared(bot_in_process, slack, jane):
    watch(jane, "partner_feed", PRIVATE)
    form = jane.command("/trigger partner_feed", PRIVATE).modal()
    bot_in_process.run_due()
    slack.share_externally(PRIVATE)
    bot_in_process.run_due()
    if not form.submit().closed:
        assert "same values" in form.text
        assert form.submit().closed
    slack.wait_message(PRIVATE, "manual__").wait_reply("succeeded")
    jane.command("/dag-watch", PRIVATE).modal(["partner_feed", "Edit"])
    assert slack.messages(jane.dm) == []
