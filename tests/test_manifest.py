import json
import re
from datetime import UTC, datetime

import jsonschema
import pytest
import yaml

from bot.kernel.settings.file import Commands
from bot.slack.blocks import section
from bot.slack.gateway import Gateway
from bot.slack.manifest import REQUIRED_EVENTS, REQUIRED_SCOPES, manifest
from bot.slack.messages import Message
from tests.support.slack import MANIFEST, RELEASED_MANIFEST, Slack

# Slack's schema (github.com/slackapi/manifest-schema) is read from beside the checkout, if it is there.
SCHEMAS = list(MANIFEST.parents[1].glob("*/data/slack/manifest-schema/manifest.schema.1.0.0.json"))
# Slack refuses a manifest that names one of its own commands.
BUILT_IN = (
    "status remind topic search open join leave msg me who away dnd mute feed shrug invite apps archive"
)
REQUEST_URL = "https://dagbot.example.com/slack/events"
both_modes = pytest.mark.parametrize(
    "app", [manifest(Commands()), manifest(Commands(), REQUEST_URL)], ids=["socket", "http"]
)


def test_the_file_is_what_setup_makes_by_default():
    written, made = yaml.safe_load(MANIFEST.read_bytes()), manifest(Commands())
    for app in (written, made):
        app["oauth_config"]["scopes"]["bot"].sort()
        app["settings"]["event_subscriptions"]["bot_events"].sort()
    assert written == made


@both_modes
def test_the_manifest_keeps_to_slacks_documented_rules(app):
    display, features, settings = app["display_information"], app["features"], app["settings"]
    assert set(app) == {"display_information", "features", "oauth_config", "settings"}
    assert len(display["name"]) <= 35
    assert len(display["description"]) <= 140
    assert re.fullmatch("#[0-9a-f]{6}", display["background_color"])
    assert re.fullmatch("[a-z0-9._-]{1,80}", features["bot_user"]["display_name"])
    for command in features["slash_commands"]:
        assert set(command) <= {"command", "description", "usage_hint", "should_escape", "url"}
        assert re.fullmatch("/[a-z0-9_-]{1,31}", command["command"])
        assert command["command"][1:] not in BUILT_IN.split()
        assert 0 < len(command["description"]) <= 2000
        assert len(command["usage_hint"]) <= 1000
    # Without these tabs Slack refuses a direct message and the Home view.
    assert features["app_home"]["messages_tab_enabled"] and features["app_home"]["home_tab_enabled"]
    # The bot cannot refresh a token that rotates.
    assert settings["interactivity"]["is_enabled"] and not settings["token_rotation_enabled"]
    addresses = {
        *(command.get("url") for command in features["slash_commands"]),
        settings["event_subscriptions"].get("request_url"),
        *map(settings["interactivity"].get, ("request_url", "message_menu_options_url")),
    }
    assert addresses == {None if settings["socket_mode_enabled"] else REQUEST_URL}


def test_only_what_the_released_manifest_had_is_required():
    released = yaml.safe_load(RELEASED_MANIFEST.read_bytes())
    assert set(REQUIRED_SCOPES) <= set(released["oauth_config"]["scopes"]["bot"])
    assert set(REQUIRED_EVENTS) <= set(released["settings"]["event_subscriptions"]["bot_events"])


@both_modes
def test_the_manifest_passes_slacks_schema(app):
    schema = next(iter(SCHEMAS), None) or pytest.skip("Slack's manifest schema is not on this machine")
    jsonschema.validate(app, json.loads(schema.read_bytes()))


def test_the_manifest_asks_for_exactly_the_scopes_that_the_bots_calls_need():
    with Slack() as slack:
        gateway, jane = Gateway(slack.bot_token, slack.api_url), slack.person("jane.doe")
        group_dm = slack.workspace.direct_channel(jane.id, "U00SAMLEE", gateway.identity.user_id)
        slack.run(slack.client.command(jane.user, slack.channel(), "/trigger"))
        jane.say("@dagbot help")
        gateway.user(jane.id)
        gateway.groups(gateway.identity.team_id)
        gateway.post(slack.channel("general").id, Message("Card", [section("Card")]), "key", None, False)
        gateway.share(gateway.upload("graph.png", "Graph", b"picture"), slack.channel().id, None)
        for channel in [
            slack.channel().id,
            slack.channel("data-private").id,
            gateway.open_dm(jane.id),
            group_dm.id,
        ]:
            gateway.conversation(channel)
            gateway.find(channel, None, "key", datetime.now(UTC))

        assert slack.violations == []
        assert slack.scopes_used == slack.scopes
