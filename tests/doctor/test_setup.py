"""`dagbot setup` and `dagbot --version`, with no token set."""

import json
import re
from importlib.metadata import version
from urllib.parse import parse_qs, urlsplit

import pytest
from typer.testing import CliRunner

from bot.cli import cli
from bot.kernel.settings.file import Commands
from bot.kernel.settings.load import SettingsError
from bot.slack.manifest import manifest

REQUEST_URL = "https://dagbot.example.com/slack/events"


@pytest.fixture
def dagbot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words, **env: CliRunner().invoke(cli, words, env=env, catch_exceptions=False).output


def manifest_in(output):
    (link,) = re.findall(r"https://api\.slack\.com/apps\?\S+", output)
    query = parse_qs(urlsplit(link).query)
    assert query["new_app"] == ["1"]
    return json.loads(*query["manifest_json"])


def test_the_link_holds_the_manifest_and_the_steps_follow(dagbot, tmp_path):
    output = dagbot("setup")
    assert manifest_in(output) == json.loads(dagbot("setup", "--manifest")) == manifest(Commands())
    assert "connections:write" in output
    assert list(tmp_path.iterdir()) == []


def test_it_reads_the_command_names_before_any_secret_is_set(dagbot, tmp_path):
    airflow = (
        '[airflows.prod]\nurl = "https://a.example.com"\nusername = "bot"\npassword_env = "NOT_SET_YET"\n'
    )
    (tmp_path / "dagbot.toml").write_text(f'[commands]\ntrigger = " Run-DAG"\n{airflow}')
    output = dagbot("setup")
    commands = [one["command"] for one in manifest_in(output)["features"]["slash_commands"]]
    assert commands == ["/run-dag", "/dag-status", "/dag-watch"]
    assert "type /run-dag in Slack" in output
    (tmp_path / "dagbot.toml").write_text('[comands]\ntrigger = "/run"')
    with pytest.raises(SettingsError, match="Did you mean commands"):
        dagbot("setup")


@pytest.mark.parametrize(
    "typed", ["dagbot.example.com", " HTTPS://dagbot.example.com/ ", f"“{REQUEST_URL}/”"]
)
def test_http_mode_sends_everything_to_one_address(dagbot, typed):
    output = dagbot("setup", "--url", typed)
    assert manifest_in(output) == manifest(Commands(), REQUEST_URL)
    assert "SLACK_SIGNING_SECRET" in output
    assert "connections:write" not in output


@pytest.mark.parametrize(
    "typed", ["http://a.example.com", "localhost:8080", "", "a.example.com:x", "https://["]
)
def test_an_address_that_slack_cannot_use_is_refused(dagbot, typed):
    with pytest.raises(SettingsError, match="public https address"):
        dagbot("setup", "--url", typed)


def test_settings_for_http_mode_need_the_address(dagbot):
    with pytest.raises(SettingsError, match="Add --url"):
        dagbot("setup", SLACK_SIGNING_SECRET="made-up")


def test_the_version(dagbot):
    assert dagbot("--version") == f"dagbot {version('dagbot')}\n"


def test_airflows_public_host_is_claimed_for_previews_before_any_sign_in_is_set(dagbot, tmp_path):
    def claimed(**env):
        app = manifest_in(dagbot("setup", **env))
        asks = "links:write" in app["oauth_config"]["scopes"]["bot"]
        assert asks == ("link_shared" in app["settings"]["event_subscriptions"]["bot_events"])
        assert asks == ("unfurl_domains" in app["features"])
        return app["features"].get("unfurl_domains")

    public = " https://Air.Example.com:8443/home"
    assert claimed(AIRFLOW_URL="http://airflow:8080", AIRFLOW_PUBLIC_URL=public) == ["air.example.com"]
    assert claimed(AIRFLOW_URL="http://airflow:8080") is claimed(AIRFLOW_URL="http://10.0.0.7") is None
    with pytest.raises(SettingsError, match="AIRFLOW_URL should be an address"):
        claimed(AIRFLOW_URL="air.example.com")
    tables = [f'[airflows.a{number}]\nurl = "https://a{number}.example.com"' for number in range(6)]
    (tmp_path / "dagbot.toml").write_text("\n".join(tables))
    assert claimed() == [f"a{number}.example.com" for number in range(5)]
    assert "those to a5.example.com get none" in dagbot("setup")
