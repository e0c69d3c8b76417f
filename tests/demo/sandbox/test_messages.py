import pytest
import requests
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from tests.demo.sandbox.blocks import actions, button, refusal, section, violations
from tests.support.slack import Slack

METADATA = {"event_type": "card", "event_payload": {"key": "one"}}


@pytest.fixture
def channel(slack):
    return slack.channel().id


def test_the_app_posts_only_where_slack_would_let_it(slack, web, jane):
    def refused(channel):
        return refusal(web.chat_postMessage, channel=slack.channel(channel).id, text="Hello")

    web.chat_postMessage(channel=slack.channel("general").id, text="Hello")
    assert web.chat_postMessage(channel=jane.id, text="Hello")["channel"] == jane.dm.id
    assert web.conversations_open(users=jane.id)["channel"]["id"] == jane.dm.id
    assert refused("leadership") == "channel_not_found"
    assert refused(slack.dm_between(jane, slack.person("sam.lee"))) == "channel_not_found"
    slack.archive("data-private")
    assert refused("data-private") == "is_archived"
    slack.scopes.remove("chat:write.public")
    assert refused("general") == "not_in_channel"


def test_an_edit_notifies_nobody_and_text_alone_deletes_the_blocks(slack, web, jane, channel):
    ts = web.chat_postMessage(channel=channel, text="Card", blocks=[section("Running")])["ts"]
    web.chat_update(channel=channel, ts=ts, text=f"<@{jane.id}> done")
    (card,) = slack.messages()
    assert (card.text, card.blocks, card.mentions, card.pings) == ("@jane.doe done", [], {jane.id}, set())
    assert refusal(web.chat_update, channel=channel, ts=ts, text="x" * 4001) == "msg_too_long"
    card.delete()
    assert refusal(web.chat_update, channel=channel, ts=ts, text="Again") == "message_not_found"


@pytest.mark.parametrize(
    ("block", "pings"),
    [
        (section("@channel"), {"channel"}),
        (section("@channel", verbatim=True), set()),
        (section("`<!here>`", verbatim=True), {"here"}),
        (section("&lt;!here&gt;"), set()),
        (section("@data-team"), {"S0DATATEAM"}),
    ],
)
def test_mentions_are_live_exactly_when_they_are_in_slack(slack, web, channel, block, pings):
    web.chat_postMessage(channel=channel, text="Hello", blocks=[block])
    assert slack.messages()[0].pings == pings


def test_history_needs_membership_and_gives_metadata_on_request(slack, web, channel):
    ts = web.chat_postMessage(channel=channel, text="Card", metadata=METADATA)["ts"]
    web.chat_postMessage(channel=channel, text="Notice", thread_ts=ts)

    (brief,) = web.conversations_history(channel=channel)["messages"]
    (whole,) = web.conversations_history(channel=channel, include_all_metadata=True)["messages"]
    assert (brief["metadata"], whole["metadata"]) == ({"event_type": "card"}, METADATA)
    pages = web.conversations_replies(channel=channel, ts=ts, limit=1)
    assert [each["text"] for page in pages for each in page["messages"]] == ["Card", "Notice"]
    slack.remove_bot(channel)
    assert refusal(web.conversations_history, channel=channel) == "not_in_channel"


def test_a_response_url_works_five_times_and_for_half_an_hour(slack, app, jane):
    app.command("/dag-status")(lambda ack: ack())
    first, second = jane.command("/dag-status", "leadership"), jane.command("/dag-status")

    def respond(reply):
        return requests.post(reply.payload["response_url"], json={"text": "Hello"}).status_code

    assert [respond(first) for _ in range(6)] == [200] * 5 + [404]
    assert [message.ephemeral for message in first.messages] == [True] * 5
    slack.clock.advance(1801)
    assert respond(second) == 404


def test_a_click_on_an_ephemeral_message_can_replace_it(app, jane):
    app.command("/dag-status")(lambda ack: ack(text="Page 1", blocks=[actions(button("Next"))]))
    app.action("Next")(lambda ack, respond: (ack(), respond(text="Page 2", replace_original=True)))
    answer = jane.command("/dag-status").message
    assert "message" not in jane.click(answer, "Next").payload
    assert answer.wait_text("Page 2").ephemeral


def test_an_upload_arrives_in_its_thread_unless_uploads_are_off(slack, web, channel):
    ts = web.chat_postMessage(channel=channel, text="Card")["ts"]
    upload = {"channel": channel, "thread_ts": ts, "filename": "graph.png", "file": b"picture"}
    web.files_upload_v2(**upload)
    assert slack.messages()[0].wait_file().content == b"picture"
    slack.disable_uploads()
    assert refusal(web.files_upload_v2, **upload) == "file_uploads_disabled"


def test_a_call_needs_the_right_token_and_scope(slack, web, jane):
    assert refusal(WebClient("xoxb-other", slack.api_url).auth_test) == "invalid_auth"
    assert refusal(web.apps_connections_open, app_token=slack.bot_token) == "not_allowed_token_type"
    slack.scopes.remove("users:read")
    assert refusal(web.users_info, user=jane.id) == "missing_scope"
    assert "users:read" not in web.auth_test().headers["x-oauth-scopes"]
    assert violations(slack) == []


def test_posts_are_limited_for_each_channel_and_edits_for_the_workspace():
    with Slack() as slack:
        slack.clock.now = lambda: 0
        web, channel = WebClient(slack.bot_token, slack.api_url), slack.channel().id
        posts = [web.chat_postMessage(channel=channel, text="Hello")["ts"] for _ in range(3)]
        with pytest.raises(SlackApiError) as refused:
            web.chat_postMessage(channel=channel, text="Hello")
        assert (refused.value.response.status_code, refused.value.response.headers["Retry-After"]) == (
            429,
            "1",
        )
        web.chat_postMessage(channel=slack.channel("general").id, text="Hello")
        for number in range(50):
            web.chat_update(channel=channel, ts=posts[number % 3], text="Edited")
        assert refusal(web.chat_update, channel=channel, ts=posts[0], text="Edited") == "ratelimited"
        slack.clock.now = lambda: 2
        web.chat_update(channel=channel, ts=posts[0], text="Edited")


def test_planned_faults_hit_in_turn_and_a_lost_answer_still_posts(slack, web, channel):
    slack.faults.rate_limit("chat.postMessage")
    slack.faults.error("chat.postMessage", "restricted_action")
    slack.faults.lose_answer("chat.postMessage")

    assert refusal(web.chat_postMessage, channel=channel, text="1") == "ratelimited"
    assert refusal(web.chat_postMessage, channel=channel, text="2") == "restricted_action"
    with pytest.raises(ConnectionError):
        web.chat_postMessage(channel=channel, text="3")
    web.chat_postMessage(channel=channel, text="4")
    assert [message.text for message in slack.messages()] == ["3", "4"]


def test_a_mention_notifies_only_members_and_a_phone_shows_only_the_text(slack, web, jane):
    ada = slack.person("ada.ops")
    slack.channel().members.remove(jane.id)
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": f"<@{jane.id}> <!subteam^S0DATATEAM>"}}]
    web.chat_postMessage(channel=slack.channel().id, text="*Failed*", blocks=blocks)
    (message,) = slack.messages()
    assert (message.pings, message.notified, message.on_phone) == ({"S0DATATEAM"}, {ada.id}, "Failed")


def test_blocks_are_validated_without_a_token(slack):
    anyone = WebClient(base_url=slack.api_url)
    assert anyone.blocks_validate(message={"blocks": [{"type": "divider"}]})["ok"]
    with pytest.raises(SlackApiError) as refused:
        anyone.blocks_validate(blocks=[{"type": "header", "text": {"type": "plain_text", "text": ""}}])
    assert refused.value.response["error"] == "invalid_blocks"
    assert [error["pointer"] for error in refused.value.response["errors"]] == ["/0/text/text"]
    assert not slack.violations
