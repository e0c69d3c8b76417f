"""Slack's rules for link previews and tables."""

import pytest
import requests
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.unfurls import claimed_domains, claimed_links
from tests.support.slack import PUBLIC_URL, Slack, manifest_with_previews

SECTION = {"type": "section", "text": {"type": "plain_text", "text": "Failed"}}
RICH = {
    "type": "rich_text",
    "elements": [{"type": "rich_text_section", "elements": [{"type": "text", "text": "a"}]}],
}


@pytest.mark.parametrize(
    "domains", [["127.0.0.1"], ["airflow"], ["büro.example"], [f"a{number}.example" for number in range(6)]]
)
def test_a_manifest_with_domains_that_slack_refuses_does_not_install(domains):
    with pytest.raises(ValueError, match="unfurl_domains"):
        claimed_domains({"features": {"unfurl_domains": domains}})


def test_a_link_needs_its_scheme_and_matches_by_subdomain():
    text = "a.example/x https://nota.example/x (http://b.a.example:81/x?y=1&z=2)."
    assert claimed_links(text, ["a.example"]) == [
        {"url": "http://b.a.example:81/x?y=1&z=2", "domain": "a.example"}
    ]


def test_an_unfurl_is_keyed_by_a_link_of_the_message_and_has_no_rich_text():
    with Slack(manifest_with_previews()) as slack:
        client, url = WebClient(slack.bot_token, slack.api_url), f"{PUBLIC_URL}/dags/a"
        said = slack.run(slack.client.say(slack.person("jane.doe").user, slack.channel("leadership"), url))
        said.links = [url]

        def unfurl(key, block):
            client.chat_unfurl(channel=said.channel_id, ts=said.ts, unfurls={key: {"blocks": [block]}})

        for key, block, error in [(f"{url}/", SECTION, "cannot_unfurl_url"), (url, RICH, "invalid_blocks")]:
            with pytest.raises(SlackApiError, match=error):
                unfurl(key, block)
        unfurl(url, SECTION)
        assert list(said.unfurls) == [url]


def test_the_page_gives_a_local_address_its_public_name_and_opens_it_locally():
    with Slack(manifest_with_previews()) as slack:
        slack.state.public_names = {"http://127.0.0.1:81": PUBLIC_URL}
        jane, typed = slack.person("jane.doe"), "http://127.0.0.1:81/dags/a http://127.0.0.1:811/dags/b"
        said = {"user": jane.id, "channel": slack.channel().id, "text": typed}
        requests.post(f"{slack.url}/page/type", json=said).raise_for_status()
        assert slack.messages()[0].surface.links == [f"{PUBLIC_URL}/dags/a"]
        screen = requests.get(f"{slack.url}/page/screen", params={"user": jane.id}).json()
        (message,) = screen["channels"][0]["messages"]
        assert [span["url"] for span in message["spans"] if span["url"]] == typed.split()


def table(rows=1, columns=1, text="a", **more):
    return {"type": "table", "rows": [[{"type": "raw_text", "text": text}] * columns] * rows, **more}


def test_a_table_keeps_to_its_limits():
    assert problems("message", {"blocks": [table(100, 20, "abcde")]}) == []
    refused = [
        table(101),
        table(1, 21),
        table(text=""),
        table(100, 20, "abcdef"),
        table(column_settings=[None]),
    ]
    assert all(problems("message", {"blocks": [block]}) for block in refused)
    assert problems("message", {"blocks": [table(), table()]})
    assert problems("modal", {"type": "modal", "title": SECTION["text"], "blocks": [table()]})
