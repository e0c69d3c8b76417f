"""`dagbot doctor`, against the sandbox and real Airflow."""

import sqlite3
from contextlib import closing

import pytest

from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from tests.support.proxy import Answer
from tests.support.slack import RELEASED_MANIFEST, Slack

DAG = "adapter_doctor"


@pytest.mark.every_release
def test_a_working_set_up_passes_and_nothing_changes(airflow, slack, doctor, tmp_path):
    def state():
        runs = airflow.sql("SELECT run_id FROM dag_run WHERE dag_id = :dag", dag=DAG)
        return (
            runs,
            airflow.api("GET", f"/dags/{DAG}")["is_paused"],
            slack.messages(),
            list(tmp_path.iterdir()),
        )

    code, report = doctor(**airflow.environment(), DAGBOT_OUTPUT_URL="gs://bucket/{dag_id}/{params.region}")
    assert (code, report.splitlines()[-1]) == (0, "0 failures, 0 warnings."), report
    assert f"Airflow {'.'.join(map(str, airflow.version))} answers" in report
    assert "https://console.cloud.google.com/storage/browser/bucket/" in report
    assert state() == ([], True, [], [])


def test_a_read_only_account_is_told_what_to_grant(airflow, doctor):
    code, report = doctor(**airflow.environment("viewer"))
    assert code == 1
    assert "FAILED   The account may not start runs" in report
    assert "Give its role: can create on DAG Runs, can edit on DAGs." in report
    assert "warning  The account may not cancel runs" in report


def test_a_wrong_password(airflow, doctor):
    code, report = doctor(**airflow.environment("viewer") | {"AIRFLOW_PASSWORD": "s3cret"})
    assert code == 1
    assert "Fix: Check AIRFLOW_USERNAME and AIRFLOW_PASSWORD." in report


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"DAGBOT_ALOW": "members"}, "DAGBOT_ALOW is not a setting. Did you mean DAGBOT_ALLOW?"),
        ({"SLACK_BOT_TOKEN": "xoxb-s3cret"}, "Slack refused SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-s3cret"}, "Slack refused SLACK_APP_TOKEN"),
        (
            {"DAGBOT_OUTPUT_URL": "gs://{var.doctor_bucket}/{run_id}"},
            "the Variable doctor_bucket, which is missing",
        ),
        ({"DAGBOT_DATABASE_URL": "sqlite:///missing/dagbot.db"}, "missing is missing or read-only"),
    ],
)
def test_one_wrong_setting_is_one_failure(doctor, changes, expected):
    code, report = doctor(**changes)
    [failure] = [line for line in report.splitlines() if line.startswith("  FAILED")]
    assert code == 1
    assert expected in failure


def test_only_a_required_scope_is_a_failure(slack, doctor):
    slack.scopes.remove("files:write")
    code, report = doctor()
    assert code == 0
    assert "Without files:write, there are no pictures of graphs or files of long results." in report
    slack.scopes.remove("users:read")
    code, report = doctor()
    assert code == 1
    assert "Required scopes are missing: users:read." in report


def test_an_app_from_the_released_manifest_passes_and_learns_what_to_turn_on(slack, doctor):
    with Slack(RELEASED_MANIFEST) as released:
        code, report = doctor(**released.environment())
        scopes, events = (
            slack.scopes - released.scopes,
            {*slack.state.app.events} - {*released.state.app.events},
        )
    assert code == 0
    assert scopes and events
    assert all(f"Without {scope}, " in report for scope in scopes)
    assert all(f"Add {event} under Event Subscriptions" in report for event in events)


def test_an_account_that_may_miss_new_files_import_errors_is_told(airflow, doctor):
    _, report = doctor(**airflow.environment("op"))
    assert ("the role needs: can read on All Import Errors" in report) == (airflow.version >= (3, 4))


def test_it_knows_every_scope_in_the_manifest(slack, doctor):
    scopes = sorted(slack.scopes)
    slack.scopes.clear()
    _, report = doctor()
    assert [scope for scope in scopes if scope not in report] == []


def test_slack_being_down_does_not_stop_the_other_checks(slack, doctor):
    slack.stop()
    code, report = doctor()
    assert code == 1
    assert "Slack did not answer about SLACK_BOT_TOKEN" in report
    assert "The scheduler is running." in report


def test_one_airflow_being_down_is_named_and_the_other_checked(airflow3, proxy_for, doctor):
    down = proxy_for(airflow3)
    down.error_page(502)
    toml = "".join(
        f'[airflows.{name}]\nurl = "{url}"\nusername = "admin"\npassword_env = "AIRFLOW_PASSWORD"\n'
        for name, url in {"prod": down.url, "staging": airflow3.url}.items()
    )
    code, report = doctor(toml=toml, AIRFLOW_URL="")
    assert code == 1
    assert "Airflow (prod) answered with an error (HTTP 502)." in report
    assert "Fix: Check airflows.prod.url" in report
    assert "Fix: Set airflows.staging.public_url" in report


def test_an_old_release_a_dead_scheduler_and_a_wrong_clock(airflow3, proxy_for, doctor):
    proxy = proxy_for(airflow3)
    proxy.skew_date(120)
    proxy.before(lambda _: Answer.json(200, {"scheduler": {"status": "unhealthy"}}), "health", times=1)
    code, report = doctor(AIRFLOW_URL=proxy.url)
    assert code == 0
    assert "The scheduler is not running" in report
    assert "Airflow's clock and this machine's are" in report
    proxy.before(lambda _: Answer.json(200, {"version": "2.7.3"}), "version")
    assert "Fix: Upgrade to Airflow 2.10 or later." in doctor(AIRFLOW_URL=proxy.url)[1]


def test_a_database_file_that_is_current_newer_or_damaged(doctor, tmp_path):
    path = tmp_path / "dagbot.db"
    with closing(Database(f"sqlite:///{path}")) as db:
        migrate(db)
    assert f"{path} is up to date." in doctor()[1]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'later'")
    assert "was written by a newer dagbot" in doctor()[1]
    path.write_text("not a database" * 100)
    assert f"FAILED   {path} cannot be used: file is not a database" in doctor()[1]


def test_postgresql_empty_or_missing(doctor, postgres_url):
    address = postgres_url.replace("@", ":s3cret@")
    for _ in range(2):
        assert "will be set up at the next start" in doctor(DAGBOT_DATABASE_URL=address)[1]
    code, report = doctor(DAGBOT_DATABASE_URL=address + "_missing")
    assert code == 1
    assert "does not exist" in report


def test_it_explains_one_persons_rights_rule_by_rule(slack, doctor):
    jane, group, channel = slack.person("jane.doe"), slack.group(), slack.channel()
    toml = f"""
        rules = [
            {{ who = "members", allow = "view" }},
            {{ who = "{group.id}", allow = "trigger", dags = "adapter_*", channels = "{channel.id}" }},
            {{ who = "U0NOBODY", allow = "approve" }},
            {{ who = "members", allow = "operate", dags = "adaptr_*" }},
            {{ dags = "{DAG}", second_person = true }},
        ]
    """
    code, report = doctor(f"<@{jane.id}>", DAG.upper(), channel.id, toml, DAGBOT_ALLOW="")
    assert code == 0
    for expected in (
        "trigger: yes. Granted by rule 2.",
        "operate: only their own runs.",
        "retry: only their own runs.",
        "approve: no.",
        "Subscribing a channel, sharing, and taking any alert: yes.",
        "needs a second person's approval",
        "rule 3 does not name them.",
        "rule 4 does not cover this DAG.",
        "rule 3 names U0NOBODY, which Slack does not show the bot",
        "rule 4 covers no DAG",
    ):
        assert expected in report
    _, elsewhere = doctor(jane.id, DAGBOT_ALLOW="")
    assert "trigger: no." in elsewhere
    assert f"rule 2 holds only in {channel.id}." in elsewhere


def test_a_guest_is_explained_as_one(slack, doctor):
    _, report = doctor(slack.person("gus.guest").id)
    assert "view: no. They are told: Guests and people from other workspaces need to be listed" in report


def test_a_mistyped_person_dag_or_channel(slack, doctor):
    jane = slack.person("jane.doe").id
    assert "--person needs a Slack user ID." in doctor("jane.doe")[1]
    assert "Slack did not say who U0NOBODY is" in doctor("U0NOBODY")[1]
    assert "--channel needs a Slack channel ID." in doctor(jane, channel="#general")[1]
    assert f"Did you mean {DAG}?" in doctor(jane, "adapter_docter")[1]
    assert f"Did you mean {DAG}?" in doctor(dag="adapter_docter")[1]
