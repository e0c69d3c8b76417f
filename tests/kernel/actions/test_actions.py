"""What an action gets by being declared."""

from types import SimpleNamespace

import pytest

from bot.airflow.rest import connect
from bot.app.features import FEATURES
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import abandon, approve, carry_out, record
from bot.kernel.actions.views import Words
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.feature import Feature
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.render import render
from bot.kernel.policy import Person
from bot.kernel.settings.load import load_settings
from bot.slack.gateway import Gateway
from tests.support.bot import Bot

DAG = Dag("default", "invoices")
RULES = """
    [[rules]]
    who = "S0DATATEAM"
    allow = ["operate", "approve"]
    second_person = true
"""
performed = []


class Polish(Action):
    name = "polish"
    words = Words("✨", "polished", "polish")
    table: str

    def place(self, engine, db, origin):
        return Placement(f"polish:{self.table}")

    def terms(self):
        return [f"Table: {self.table}"]

    def perform(self, context):
        performed.append(self.table)


@pytest.fixture
def engine(tmp_path, slack, monkeypatch):
    """In this process, with an Airflow that is never called."""
    nowhere = {"AIRFLOW_URL": slack.url, "AIRFLOW_USERNAME": "none", "AIRFLOW_PASSWORD": "none"}
    bot = Bot(tmp_path, slack, SimpleNamespace(environment=lambda: nowhere), RULES)
    monkeypatch.chdir(tmp_path)
    for name, value in bot.settings.items():
        monkeypatch.setenv(name, value)
    performed.clear()
    settings, db = load_settings(), Database(bot.settings["DAGBOT_DATABASE_URL"])
    migrate(db)
    gateway = Gateway(bot.settings["SLACK_BOT_TOKEN"], bot.settings["SLACK_API_URL"])
    engine = Engine(
        settings,
        db,
        gateway,
        [connect("default", settings.airflows["default"])],
        (*FEATURES, Feature(actions=[Polish])),
    )
    engine.environment("default").catalog.remember(DAG)
    yield engine
    db.close()


def actor(engine, person):
    return Actor(engine.directory.person(person.id), "C0PIPELINES")


def job_of(engine, request):
    with engine.db.read() as db:
        (job,) = jobs.pending(db, [requests.JOB], request.airflow, [request.id])
    return job


def outcome(engine, request):
    with engine.db.read() as db:
        return requests.rows.one(db, request.id).outcome


def test_every_action_has_its_words_and_few_go_without_approval():
    actions = {action.name: action for feature in FEATURES for action in feature.actions}
    assert all(action.words.did and action.words.do for action in actions.values())
    unapproved = {name for name, action in actions.items() if not action.needs_approval}
    assert unapproved == {
        "cancel",
        "pause",
        "unpause",
        "answer",
        "cancel range",
        "pause range",
        "resume range",
    }


def test_a_new_action_needs_the_right_and_a_second_person(engine, jane, ada):
    with pytest.raises(Refusal, match="no access"):
        record(engine, Polish(table="t"), Origin(Actor(Person("U0NOBODY", is_member=True), None), DAG))
    request = record(engine, Polish(table="orders"), Origin(actor(engine, jane), DAG))
    assert request.outcome is Outcome.AWAITING_APPROVAL
    with engine.db.read() as db:
        (message,) = outbox.rows.where(db)
    asked = str(render(engine, message, False).blocks)
    assert "wants to polish `invoices`" in asked
    assert "Table: orders" in asked
    with pytest.raises(Refusal, match="your own"):
        approve(engine, actor(engine, jane), request.id)
    approve(engine, actor(engine, ada), request.id)
    carry_out(engine, job_of(engine, request))
    assert (performed, outcome(engine, request)) == (["orders"], Outcome.DONE)


def test_a_request_is_not_carried_out_again_after_a_crash_that_left_its_job(engine, jane, ada):
    request = record(engine, Polish(table="orders"), Origin(actor(engine, jane), DAG))
    approve(engine, actor(engine, ada), request.id)
    job = job_of(engine, request)
    for _ in range(2):
        carry_out(engine, job)
    with engine.db.write() as db:
        abandon(engine, db, job)
    assert (performed, outcome(engine, request)) == (["orders"], Outcome.DONE)


def test_a_request_that_waited_is_dropped_when_its_person_has_lost_the_right(engine, jane, ada, monkeypatch):
    request = record(engine, Polish(table="orders"), Origin(actor(engine, jane), DAG))
    approve(engine, actor(engine, ada), request.id)
    monkeypatch.setattr("bot.kernel.actions.service.RECHECK_SECONDS", -1)
    monkeypatch.setattr(engine.directory, "person", lambda user_id, **_: Person(user_id, is_active=False))
    carry_out(engine, job_of(engine, request))
    assert (performed, outcome(engine, request)) == ([], Outcome.FAILED)


def test_a_request_that_is_given_up_tells_its_person_that_the_result_is_unknown(engine, jane, ada):
    request = record(engine, Polish(table="orders"), Origin(actor(engine, jane), DAG))
    approve(engine, actor(engine, ada), request.id)
    with engine.db.write() as db:
        abandon(engine, db, job_of(engine, request))
        note = outbox.rows.where(db)[-1]
    assert (outcome(engine, request), note.user_id) == (Outcome.UNKNOWN, jane.id)
    assert "I do not know whether Airflow carried it out" in render(engine, note, False).text
