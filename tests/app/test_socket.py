"""The connection to Slack: refreshes, firewalls, proxies and payloads that come twice."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import requests

from tests.support.tunnel import tunnel
from tests.support.waiting import wait_for


def causes(bot):
    return " ".join(event.get("cause", "") for event in bot.events)


def test_an_acknowledgement_in_flight_survives_a_disconnect_warning(bot3, slack, jane):
    menu = jane.command("/trigger").modal()
    warned = threading.Event()

    def warn(_):
        slack.refresh_sockets("warning")
        slack.wait_connected(1)
        warned.set()

    # The bot looks a newcomer up before it answers, which holds the acknowledgement back.
    newcomer = slack.add_person("new.comer")
    slack.faults.before("users.info", warn)
    search = {"type": "block_suggestion", "action_id": "form_pick", "value": "held", "view": menu.view}
    assert newcomer.send(search).acked
    assert warned.is_set()
    assert "Your runs" in jane.command("/dag-status mine").text
    assert bot3.status_of("/healthz") == 200


def test_a_refused_or_stalled_handshake_is_named_and_tried_again(start_bot, airflow3, slack, jane):
    slack.set_firewall("forbid")
    bot = start_bot(airflow3, wait=False)
    wait_for(lambda: "403" in causes(bot), what="a line about the 403")
    slack.set_firewall("stall")
    wait_for(lambda: "timed out" in causes(bot), what="a line about the stall")
    assert bot.status_of("/healthz") == 503
    slack.set_firewall(None)
    bot.wait_ready()
    assert "Your runs" in jane.command("/dag-status mine").text


def test_the_socket_goes_through_a_proxy_unless_no_proxy_names_its_host(start_bot, airflow3, slack, tmp_path):
    with tunnel(tmp_path, slack.url) as proxy:
        settings = {"HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": proxy.certificate, "no_proxy": None}
        start_bot(airflow3, NO_PROXY="127.0.0.1", **settings).kill()
        assert proxy.requests == []
        start_bot(airflow3, NO_PROXY=None, **settings)
        assert "Your runs" in slack.person("jane.doe").command("/dag-status mine").text
        assert {"CONNECT", "POST"} <= set(proxy.requests)


def test_a_click_that_comes_again_after_a_reconnect_counts_once(bot3, slack, jane):
    report = jane.command("/dag-status held_socket").wait_text("held_socket")
    slack.lose_ack()
    assert not jane.click(report, "Share").acked
    slack.wait(lambda: [ack.kind for ack in slack.acks].count("block_actions") == 2, "the second delivery")
    counts = r'dagbot_interactions_total{listener="share",result="(\w+)"} (\S+)'
    handled = lambda: dict(re.findall(counts, requests.get(f"{bot3.url}/metrics").text))  # noqa: E731
    wait_for(lambda: sum(map(float, handled().values())) == 2)
    assert len(slack.messages(containing="held_socket")) == 1


def test_http_mode_checks_the_signature_before_it_parses(start_bot, airflow3, slack):
    bot = start_bot(airflow3, SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=slack.signing_secret)

    def status(body, timestamp="1", signature="v0=wrong"):
        headers = {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature}
        return requests.post(f"{bot.url}/slack/events", body, headers=headers).status_code

    now = slack.workspace.new_ts().partition(".")[0]
    assert {status(body, now) for body in (b"{oops", b"\xff", b"payload={oops")} == {401}
    assert {status(b"a=1", "soon"), status(b"a=1", now, "é")} == {401}
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(status, [b"a=%20&" * 300_000] * 4, [now] * 4)) == {401}
