"""The database's faults, replicas, HTTP mode, probes and stopping."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
import requests

from tests.support import runs
from tests.support.bot import Bot, run_id_on, trigger
from tests.support.waiting import wait_for

DAG = "held_store"


@contextmanager
def locked(bot, postgres):
    with closing(sqlite3.connect(bot.folder / "dagbot.db", isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(bot, postgres):
    bot.sql("CREATE FUNCTION no_room() RETURNS trigger AS $$ BEGIN RAISE disk_full; END $$ LANGUAGE plpgsql")
    bot.sql("CREATE TRIGGER no_room BEFORE INSERT ON requests EXECUTE FUNCTION no_room()")
    yield
    bot.sql("DROP TRIGGER no_room ON requests")


@contextmanager
def away(bot, postgres):
    postgres.stop()
    try:
        wait_for(lambda: bot.status_of("/readyz") == 503)
        assert bot.status_of("/healthz") == 200
        yield
    finally:
        postgres.start()


@pytest.mark.parametrize("fault", [locked, full, away])
def test_without_its_database_the_form_stays_open_and_no_run_starts(
    start_bot, airflow3, postgres, postgres_url, slack, jane, fault
):
    runs.forget(airflow3, DAG)
    bot = start_bot(airflow3, **({} if fault is locked else {"DAGBOT_DATABASE_URL": postgres_url}))
    form = jane.command(f"/trigger {DAG}").modal("label").fill("label", "typed with care")
    with fault(bot, postgres):
        assert "cannot use its database" in " ".join(form.submit().errors.values())
        assert runs.run_ids(airflow3, DAG) == []
    assert form.submit().closed
    card = slack.wait_message(containing=["Queued", "typed with care"])
    assert runs.run_ids(airflow3, DAG) == [run_id_on(card)]


def test_replicas_migrate_once_share_the_work_and_take_over(start_bot, airflow3, postgres_url, slack, jane):
    runs.forget(airflow3, DAG)
    bots = [start_bot(airflow3, wait=False, DAGBOT_DATABASE_URL=postgres_url) for _ in range(2)]
    for bot in bots:
        bot.wait_ready()
    cards = [trigger(jane, DAG, label=number).wait_text("Queued") for number in range(3)]
    for bot in bots:
        assert "dagbot_interactions_total{" in requests.get(f"{bot.url}/metrics").text
    runs.succeed(airflow3, DAG, run_id_on(cards[0]))
    cards[0].wait_reply("succeeded")
    (leader,) = [bot for bot in bots if '"run ended"' in bot.log]
    leader.kill()
    runs.end_together(airflow3, DAG, "success")
    for card in cards:
        card.wait_reply("succeeded")
    leader.wait_idle()
    assert len(slack.messages(replies=True)) == 6


def test_http_mode_serves_slack_and_refuses_what_is_not_signed(start_bot, airflow3, slack, jane):
    bot = start_bot(airflow3, SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET=slack.signing_secret)
    slack.deliver_over_http(f"{bot.url}/slack/events")
    assert DAG in jane.command("/trigger").modal().options("DAG", DAG)[0]
    trigger(jane, "bot_quick").wait_reply("succeeded")
    jane.home("Your runs (1)")
    unsigned = {"command": "/dag-status", "user_id": jane.id, "team_id": "T0SANDBOX"}
    assert requests.post(f"{bot.url}/slack/events", unsigned).status_code == 401


def test_metrics_logs_and_a_clean_stop(start_bot, airflow3, slack, jane):
    bot = start_bot(airflow3, DAGBOT_LOG_LEVEL="debug")
    card = trigger(jane, DAG, pin="swordfish").wait_text("Queued")
    metrics = requests.get(f"{bot.url}/metrics").text
    assert 'dagbot_airflow_up{airflow="default"} 1.0' in metrics
    assert 'dagbot_slack_calls_total{method="views.open",result="ok"} 1.0' in metrics
    assert bot.status_of("/slack/events") == 404
    assert bot.stop() == 0
    assert bot.events[-1]["event"] == "stopped"
    assert len(bot.events) == len(bot.log.splitlines())
    assert run_id_on(card) in {event.get("run_id") for event in bot.events}
    assert not any(
        secret in bot.log for secret in ("swordfish", airflow3.password, slack.bot_token, slack.app_token)
    )
    assert bot.sql("SELECT leased_by FROM environments") == [(None,)]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"DAGBOT_ALLOW": None, "DAGBOT_ADMINS": None}, "DAGBOT_ALLOW"),
        ({"DAGBOT_OUTPUT_ULR": "gs://bucket"}, "DAGBOT_OUTPUT_ULR"),
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "SLACK_BOT_TOKEN"),
        ({"DAGBOT_DATABASE_URL": "sqlite:////no/such/folder/dagbot.db"}, "DAGBOT_DATABASE_URL"),
    ],
)
def test_a_wrong_setting_stops_the_start_with_one_line(tmp_path, slack, airflow3, settings, named):
    result = Bot(tmp_path, slack, airflow3, **settings).run("serve")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert named in line


def test_warnings_are_still_logged_once_somebody_has_used_the_bot(start_bot, airflow3, slack, jane):
    bot = start_bot(airflow3)
    jane.command("/dag-status help").wait_text()
    slack.faults.server_error("apps.connections.open")
    slack.drop_sockets()
    wait_for(lambda: "cannot connect to Slack" in bot.log, 20)


def test_a_refused_app_token_is_named_in_the_log(start_bot, airflow3):
    bot = start_bot(airflow3, wait=False, SLACK_APP_TOKEN="xapp-wrong")
    wait_for(lambda: "Slack refuses SLACK_APP_TOKEN" in bot.log, 60)
