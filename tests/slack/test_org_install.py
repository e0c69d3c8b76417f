"""A token of an app that is installed for a whole Enterprise Grid organisation."""

import pytest

from bot.demo.sandbox.workspace import ENTERPRISE_ID, TEAM_ID
from bot.doctor import Level
from bot.doctor.slack import check_slack
from bot.slack.blocks import modal, section
from bot.slack.directory import Directory
from bot.slack.gateway import Gateway, SlackUnavailable
from tests.support.in_process import engine_for, listening

SALES, LEGAL = "T0SALES", "T0LEGAL"


@pytest.fixture
def directory(slack):
    slack.install_org_wide(TEAM_ID, SALES)
    yield Directory(Gateway(slack.bot_token, slack.api_url), ["S0DATATEAM", "S0SELLERS"])
    assert not slack.violations


def colleague(slack, name, home, *teams, guest=False):
    user = slack.add_person(name, guest=guest).user
    user.team_id, user.grid_teams = home, teams
    return user.id


def test_members_are_the_full_members_of_the_workspaces_that_have_the_app(slack, directory, jane):
    members = [
        jane.id,
        colleague(slack, "seller", SALES, SALES),
        colleague(slack, "in.both", LEGAL, LEGAL, SALES),
        colleague(slack, "of.the.org", ENTERPRISE_ID, SALES),
    ]
    others = [
        slack.person("olga.outsider").id,
        slack.person("gus.guest").id,
        colleague(slack, "guest.of.sales", SALES, SALES, guest=True),
        colleague(slack, "lawyer", LEGAL, LEGAL),
        colleague(slack, "lawyer.of.the.org", ENTERPRISE_ID, LEGAL),
    ]
    assert [one for one in members + others if directory.person(one).is_member] == members


def test_the_user_groups_of_each_workspace_count(slack, directory, jane, sam):
    slack.add_group("sellers", sam, id="S0SELLERS").team_id = SALES
    assert directory.person(jane.id).groups == {"S0DATATEAM"}
    assert directory.person(sam.id).groups == {"S0SELLERS"}


def test_nobody_loses_their_membership_while_slack_will_not_list_the_workspaces(slack, directory, jane):
    slack.faults.error("auth.teams.list", "access_denied")
    with pytest.raises(SlackUnavailable, match="access_denied"):
        directory.person(jane.id)
    assert directory.person(jane.id).is_member


def test_a_member_of_a_user_group_gets_through_the_gate(tmp_path, slack, jane, sam):
    def register(listen):
        listen.command("status", lambda call: call.show(modal("Status", [section("Welcome")])))

    slack.install_org_wide(TEAM_ID)
    with engine_for(tmp_path, slack, DAGBOT_ALLOW="S0DATATEAM") as engine, listening(engine, slack, register):
        assert "no access" in sam.command("/dag-status").text
        jane.command("/dag-status").modal("Welcome")


def test_doctor_counts_the_workspaces_and_names_the_cause_when_there_is_none(tmp_path, slack, sam):
    def report():
        with engine_for(tmp_path, slack, DAGBOT_ALLOW="S0SELLERS") as engine:
            return list(check_slack(engine.settings, engine.slack))

    slack.add_group("sellers", sam, id="S0SELLERS").team_id = SALES
    slack.install_org_wide(TEAM_ID, SALES)
    findings = report()
    assert any("organisation-wide" in one.text and "2 workspaces" in one.text for one in findings)
    assert [one for one in findings if one.level is Level.FAILED or "S0SELLERS" in one.text] == []
    slack.install_org_wide()
    (failed,) = (one for one in report() if one.level is Level.FAILED)
    assert "nobody counts as a member" in failed.text
