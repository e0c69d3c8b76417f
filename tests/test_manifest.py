import json
from datetime import UTC, datetime

import jsonschema
import pytest
import yaml

from bot.slack.gateway import Gateway
from bot.slack.views.blocks import Message, section
from tests.support.slack import MANIFEST, Slack

# Slack's schema (github.com/slackapi/manifest-schema) is read from beside the checkout, if it is there.
SCHEMAS = MANIFEST.parents[1].glob("*/data/slack/manifest-schema/manifest.schema.1.0.0.json")


def test_the_manifest_passes_slacks_schema():
    schema = next(SCHEMAS, None) or pytest.skip("Slack's manifest schema is not on this machine")
    jsonschema.validate(yaml.safe_load(MANIFEST.read_bytes()), json.loads(schema.read_bytes()))


def test_the_manifest_asks_for_exactly_the_scopes_that_the_bots_calls_need():
    with Slack() as slack:
        gateway, jane = Gateway(slack.bot_token, slack.api_url), slack.person("jane.doe")
        group_dm = slack.workspace.direct_channel(jane.id, "U00SAMLEE", gateway.identity.user_id)
        slack.run(slack.client.command(jane.user, slack.channel(), "/trigger"))
        jane.say("@dagbot help")
        gateway.user(jane.id)
        gateway.group_members(slack.group().id)
        gateway.post(slack.channel("general").id, Message("Card", [section("Card")]), "key", None, False)
        gateway.upload(slack.channel().id, None, "graph.png", "Graph", b"picture")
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
