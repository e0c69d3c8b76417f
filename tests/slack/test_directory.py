"""What Slack will not tell the bot is not taken for an answer."""

import pytest

from bot.doctor.slack import check_slack
from bot.kernel.jobs.housekeeping import _admins
from bot.kernel.listeners import explain
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData
from bot.kernel.outbox.send import Sender, find_route
from bot.kernel.policy import GROUPS_UNREAD, Right
from bot.slack.directory import Directory
from bot.slack.gateway import Gateway, SlackBusy, SlackRefused, SlackUnavailable
from tests.support.in_process import engine_for

GROUP = "S0DATATEAM"


@pytest.fixture
def directory(slack):
    return Directory(Gateway(slack.bot_token, slack.api_url), [GROUP])


@pytest.fixture
def engine(tmp_path, slack, ada):
    with engine_for(tmp_path, slack, DAGBOT_ALLOW=GROUP, DAGBOT_ADMINS=f"{ada.id},S0ADMINS1") as engine:
        yield engine


def test_a_group_that_slack_will_not_list_is_not_an_empty_group(slack, engine, jane, ada):
    slack.faults.error("usergroups.list", "missing_scope")
    with pytest.raises(SlackUnavailable, match="missing_scope"):
        engine.directory.people_in(GROUP)
    with pytest.raises(SlackUnavailable, match="missing_scope"):
        engine.directory.person(jane.id, certain=True)
    decision = engine.settings.policy.decide(engine.directory.person(jane.id), Right.VIEW, None, None)
    assert decision == (False, GROUPS_UNREAD)
    assert _admins(engine) == [ada.id]
    engine.directory.refresh_groups()
    assert jane.id in engine.directory.people_in(GROUP)


def test_a_plan_without_groups_and_an_unknown_group_have_no_members(slack, directory, jane):
    assert directory.people_in("S0UNKNOWN") == set()
    slack.faults.error("usergroups.list", "plan_upgrade_required")
    directory.refresh_groups()
    assert directory.people_in(GROUP) == set()
    assert directory.person(jane.id, certain=True).groups == set()


def test_doctor_does_not_call_a_group_unknown_when_slack_will_not_list_groups(slack, engine):
    slack.faults.error("usergroups.list", "access_denied")
    (found,) = [one for one in check_slack(engine.settings, engine.slack) if GROUP in one.text]
    assert "will not list the user groups (access_denied)" in found.text


def test_only_a_refusal_about_the_person_makes_them_inactive(slack, directory, jane):
    slack.faults.error("users.info", "missing_scope")
    with pytest.raises(SlackUnavailable, match="missing_scope"):
        directory.person(jane.id)
    assert directory.person(jane.id).is_active
    assert not directory.person("U0NOBODY").is_active


def test_a_channel_that_slack_will_not_describe_is_not_said_to_be_shared(slack, engine):
    with engine.db.write() as db:
        data = MessageData(markup="It failed.", detail="row 7 of customers")
        note = outbox.add(db, "key", NOTE_MESSAGE, "", slack.channel().id, data=data)
    slack.faults.error("conversations.info", "missing_scope")
    shown = Sender(engine)._content(note, find_route(engine, note)).markup()
    assert "I cannot tell who reads here" in shown
    assert "row 7" not in shown


def test_only_an_expired_trigger_is_said_to_be_late(engine):
    assert "in time" in explain(engine, SlackRefused("expired_trigger_id"))
    assert "failed (ratelimited)" in explain(engine, SlackBusy(5))
