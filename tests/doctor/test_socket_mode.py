"""`dagbot doctor` opens a real socket, but none beside a running bot."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.released import Recording


def sockets_opened(slack, monkeypatch):
    """A list that gains an item for each greeting that the sandbox sends."""
    opened, listen = [], slack._sockets._listen
    monkeypatch.setattr(slack._sockets, "_listen", lambda one: opened.append(one) or listen(one))
    return opened


def wait_leased(bot):
    bot.wait_idle()
    assert bot.sql("SELECT 1 FROM environments WHERE lease_until IS NOT NULL")


def test_with_no_bot_it_opens_a_socket_and_closes_it(doctor, slack, monkeypatch):
    opened = sockets_opened(slack, monkeypatch)
    assert "A socket to Slack was opened, and closed again" in doctor()[1]
    assert len(opened) == 1
    slack.wait(lambda: not slack.connections, "the socket to close")


@pytest.mark.parametrize(
    ("firewall", "cause"), [("forbid", "answered with HTTP 403"), ("stall", "timed out")]
)
def test_a_firewall_that_lets_only_the_web_api_through_is_a_failure(doctor, slack, firewall, cause):
    slack.set_firewall(firewall)
    code, report = doctor()
    [failure] = [line for line in report.splitlines() if line.startswith("  FAILED")]
    assert code == 1
    assert cause in failure


def test_beside_a_running_bot(doctor, start_bot, airflow3, slack, monkeypatch):
    bot = start_bot(airflow3)
    wait_leased(bot)
    opened = sockets_opened(slack, monkeypatch)
    assert "The running bot says that its socket is open" in doctor(DAGBOT_PORT=str(bot.port))[1]
    # As from another machine that shares its database.
    assert "A bot is running on this database, so no socket was opened" in doctor()[1]
    assert opened == []

    # With another database, only Slack's greeting tells of it.
    _, report = doctor(DAGBOT_DATABASE_URL="sqlite:///other.db")
    assert "Slack counts 1 other open socket" in report
    slack.wait(lambda: slack.connections == 1, "the bot's socket to be the only one again")

    slack.set_firewall("forbid")
    slack.drop_sockets()
    slack.wait(lambda: bot.status_of("/healthz") == 503, "the bot to miss its socket")
    _, report = doctor(DAGBOT_PORT=str(bot.port), DAGBOT_DATABASE_URL="sqlite:///dagbot.db")
    assert "The running bot says that it is not connected" in report
    assert "HTTP 403" in report


def test_a_bot_of_the_release_before_is_noticed_until_its_lease_ends(doctor, tmp_path):
    path = tmp_path / "dagbot.db"
    Recording(f"sqlite:///{path}").restore_database()
    for year, expected in ((2999, "no socket was opened"), (2020, "A socket to Slack was opened")):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(f"UPDATE sites SET lease_until = '{year}-01-01 00:00:00.000000'")
        assert expected in doctor()[1]
