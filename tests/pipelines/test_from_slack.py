"""Each of the five pipelines, from its form in the sandbox to the files that it writes."""

import json
import uuid
from http.server import BaseHTTPRequestHandler

import boto3
import psycopg
import pytest

from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, running_bots
from tests.support.slack import Slack


@pytest.fixture(scope="module")
def slack(airflow, tmp_path_factory):
    """One workspace and one bot for each Airflow."""
    with Slack(timeout=240) as slack, running_bots(tmp_path_factory.mktemp("bot"), slack) as start_bot:
        start_bot(airflow)
        yield slack


@pytest.fixture
def finish(slack, airflow):
    """Submits a pipeline's form, waits for the notice, and returns the run's output folder."""

    def finish(form, dag_id, notice="succeeded in"):
        earlier = slack.messages()
        assert form.submit().closed
        card = slack.wait(lambda: next((each for each in slack.messages() if each not in earlier), None))
        card.wait_reply(dag_id).wait_text(notice)
        return airflow.outputs / "runs" / dag_id / run_id_on(card)

    return finish


def task_log(airflow, folder, task_id):
    path = f"{run_path(folder.parent.name, folder.name)}/taskInstances/{task_id}/logs/1"
    return airflow.request("GET", path).text


def test_survey_report(sam, finish):
    form = sam.command("/trigger survey_report").modal("Survey administration")

    folder = finish(form.fill("Survey administration", "Autumn term"), "survey_report")

    report = (folder / "report.html").read_text()
    for expected in ["<h1>Autumn term</h1>", "Network all, for sam.lee", f"Run {folder.name}"]:
        assert expected in report


def test_archive_validation(airflow, jane, finish):
    folder = finish(jane.command("/trigger archive_validation").modal("Bundle"), "archive_validation")

    assert set((folder / "validation.txt").read_text().splitlines()) == {
        "responses.csv: ok",
        "schools.csv: ok",
    }
    assert "Started at" in task_log(airflow, folder, "print_start_time")


@pytest.mark.slow
def test_a_damaged_archive_fails_its_run_and_still_prints_the_end_time(airflow, jane, finish):
    form = jane.command("/trigger archive_validation bundle=damaged_copy").modal("Bundle")

    folder = finish(form, "archive_validation", "The bundle is damaged: responses.csv is changed")

    airflow.wait_run("archive_validation", folder.name, "failed")
    assert "Finished at" in task_log(airflow, folder, "print_end_time")


def test_file_arrival(airflow, jane, finish, aws_url):
    bucket = boto3.resource("s3", endpoint_url=aws_url).create_bucket(Bucket=uuid.uuid4().hex)
    for key in ["orders/may.csv", "orders/june 2.csv", "orders/notes.txt", "refunds/may.csv"]:
        bucket.put_object(Key=key, Body=key.encode())
    extra = json.dumps({"endpoint_url": aws_url})
    airflow.set_connection("file_store", "generic", login="store-user", password="store-secret", extra=extra)
    form = jane.command("/trigger file_arrival").modal("Bucket")

    folder = finish(form.fill("Bucket", bucket.name), "file_arrival")

    loaded = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
    assert loaded == {key: key for key in ["orders/may.csv", "orders/june 2.csv"]}


def test_loan_export(airflow, jane, finish, postgres_url):
    with psycopg.connect(postgres_url) as database:
        database.execute("""
            CREATE TABLE loans AS
            SELECT id, date '2024-02-01' + id AS issued_on, date '2024-03-10' AS due_on
            FROM generate_series(1, 4) AS id""")
        host, port, name = database.info.host, database.info.port, database.info.dbname
    airflow.set_connection("loans_db", "postgres", host=host, port=port, schema=name, login="postgres")
    form = jane.command("/trigger loan_export").modal("Issued since")

    folder = finish(form.pick("Issued since", "2024-02-03").fill("Loans in each file", 2), "loan_export")

    files = [json.loads(path.read_bytes()) for path in sorted(folder.iterdir())]
    assert [{loan["id"]: loan["term_days"] for loan in loans} for loans in files] == [{2: 36, 3: 35}, {4: 34}]


def test_user_fetch(airflow, jane, finish, serve_http):
    name = "Ann O'Neil $((6 * 7))"

    class UserService(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"name": name, "asked": self.path}).encode())

    airflow.set_connection("user_api", "http", host=serve_http(UserService))
    form = jane.command("/trigger user_fetch").modal("User ID")

    folder = finish(form.fill("User ID", 7), "user_fetch")

    assert json.loads((folder / "user.json").read_bytes()) == {"name": name, "asked": "/users/7"}
    assert f"Welcome, {name}" in task_log(airflow, folder, "print_user")
