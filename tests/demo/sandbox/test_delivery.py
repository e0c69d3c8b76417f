import threading
from wsgiref.simple_server import make_server

import pytest
import requests
from slack_bolt.adapter.wsgi import SlackRequestHandler

from bot.demo.sandbox import delivery
from bot.demo.sandbox.client import Impossible
from tests.demo.sandbox.blocks import violations


def test_a_command_arrives_with_entities_and_only_from_members(slack, app, jane):
    app.command("/trigger")(lambda ack: ack())
    assert jane.command("/trigger a<b & c").payload["text"] == "a&lt;b &amp; c"
    with pytest.raises(Impossible):
        slack.person("olga.outsider").command("/trigger", "partner-connect")


def test_a_missed_acknowledgement_is_a_violation(slack, app, jane, monkeypatch):
    monkeypatch.setattr(delivery, "ACK_SECONDS", 0.05)
    assert not jane.command("/trigger").acked
    assert violations(slack) == ["missed_ack"]


def test_an_event_can_be_delivered_twice(slack, app, jane):
    events = []
    app.event("app_home_opened")(lambda body: events.append(body["event_id"]))
    slack.deliver_twice()
    jane.do(slack.client.open_app)
    slack.wait(lambda: len(events) == 2)
    assert events[0] == events[1]


def test_commands_go_on_after_slack_refreshes_the_socket(slack, app, jane):
    app.command("/trigger")(lambda ack: ack("Here"))
    slack.refresh_sockets()
    assert jane.command("/trigger").text == "Here"
    assert len(slack.calls_to("apps.connections.open")) >= 2


def test_http_delivery_is_signed_as_bolt_expects(slack, bolt, jane):
    bolt.command("/trigger")(lambda ack: ack("Over HTTP"))
    with make_server("127.0.0.1", 0, SlackRequestHandler(bolt)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        slack.deliver_over_http(f"http://127.0.0.1:{server.server_port}/slack/events")
        answer = jane.command("/trigger").text
        server.shutdown()
    assert answer == "Over HTTP"


@pytest.mark.parametrize("headers", [{"Origin": "https://example.com"}, {"Host": "example.com"}])
def test_the_page_answers_no_other_site(slack, jane, headers):
    typed = {"user": jane.id, "channel": slack.channel().id, "text": "Hello"}
    assert requests.post(f"{slack.url}/page/type", json=typed, headers=headers).status_code == 403
    assert slack.messages() == []
    assert requests.post(f"{slack.url}/page/type", json=typed).ok
    assert len(slack.messages()) == 1


def test_a_frame_over_the_limit_is_lost_with_its_socket(slack, app, jane):
    app.command("/trigger")(lambda ack, command: ack("x" * int(command["text"])))
    assert jane.command("/trigger 20000").acked
    assert not jane.command("/trigger 20480").acked
    assert "frame_too_large" in violations(slack)


def test_a_command_whose_socket_broke_comes_again_after_the_reconnect(slack, app, jane):
    triggers = []
    app.command("/trigger")(lambda ack, command: (triggers.append(command["trigger_id"]), ack()))
    slack.lose_ack()
    lost = jane.command("/trigger")
    assert not lost.acked
    slack.wait(lambda: triggers == [lost.trigger_id] * 2)


def test_payloads_are_dealt_among_the_sockets_and_hello_counts_them(slack, bolt, connect, jane):
    bolt.command("/trigger")(lambda ack: ack())
    frames = [[], []]
    for received in frames:
        connect(listener=lambda _, frame, _raw, received=received: received.append(frame))
    for _ in range(4):
        jane.command("/trigger")
    assert [[frame["type"] for frame in each].count("slash_commands") for each in frames] == [2, 2]
    assert [frame["num_connections"] for each in frames for frame in each if frame["type"] == "hello"] == [
        1,
        2,
    ]
