from concurrent.futures import ThreadPoolExecutor

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode.websocket_client import SocketModeHandler
from slack_sdk import WebClient

from tests.support.slack import Slack


@pytest.fixture
def slack(monkeypatch):
    with Slack(budget_scale=100) as slack:
        monkeypatch.setenv("SLACK_API_URL", slack.api_url)
        for proxy in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
            monkeypatch.delenv(proxy, raising=False)
        yield slack


@pytest.fixture
def web(slack):
    return WebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def jane(slack):
    return slack.person("jane.doe")


@pytest.fixture
def bolt(slack, web):
    """A Bolt app with no listeners, not yet connected."""
    with ThreadPoolExecutor(8) as listeners:
        yield App(client=web, signing_secret=slack.signing_secret, listener_executor=listeners)


@pytest.fixture
def connect(slack, bolt):
    """Opens one more Socket Mode connection for the app."""
    handlers = []

    def connect(listener=None, **options):
        handlers.append(SocketModeHandler(bolt, slack.app_token, **options))
        handlers[-1].client.message_listeners += [listener] if listener else []
        handlers[-1].connect()
        slack.wait_connected(len(handlers))

    yield connect
    for handler in handlers:
        # Wakes the SDK's reader, which would take a second to notice that it should stop.
        handler.client.closed = True
        handler.client.message_queue.put(None)
        handler.close()


@pytest.fixture
def app(bolt, connect):
    connect()
    return bolt
