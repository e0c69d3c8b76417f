"""What an action gets by being declared."""

from types import SimpleNamespace

import pytest

from bot.airflow.errors import SignInFailed, Unavailable
from bot.airflow.rest import connect
from bot.app.features import FEATURES
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import abandon, approve, carry_out, record, wait_for_outcome
from bot.kernel.actions.views import Words
from bot.kernel.database.connection import Database, StoreUnavailable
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


def approved(engine, jane, ada):
    request = record(engine, Polish(table="orders"), Origin(actor(engine, jane), DAG))
    approve(engine, actor(engine, ada), request.id)
    return request


def expire(engine, request, **history):
    """Returns what its person is told."""
    with engine.db.write() as db:
        requests.rows.update(db, request.id, expires_at=clock.now())
    carry_out(engine, job_of(engine, request).model_copy(update=history))
    with engine.db.read() as db:
        note = outbox.rows.where(db)[-1]
    return render(engine, note, False).text


def test_a_request_that_expired_untried_is_not_blamed_on_airflow(engine, jane, ada):
    told = expire(engine, approved(engine, jane, ada))
    assert "I gave up" in told
    assert "Airflow" not in told


@pytest.mark.parametrize(
    ("has_written", "expected", "words"),
    [(False, Outcome.EXPIRED, "The last error was: No route."), (True, Outcome.UNKNOWN, "I cannot tell")],
)
def test_an_expired_request_is_in_doubt_only_if_it_sent_a_write(
    engine, jane, ada, monkeypatch, has_written, expected, words
):
    def unreachable(*_):
        raise Unavailable("No route.")

    monkeypatch.setattr(Polish, "took_effect", unreachable)
    request = approved(engine, jane, ada)
    with engine.db.write() as db:
        requests.rows.update(db, request.id, has_written=has_written)
    assert words in expire(engine, request, attempts=2, last_error="No route.")
    assert outcome(engine, request) is expected


def test_a_delay_is_told_with_its_real_cause(engine, jane, ada, monkeypatch):
    def refuse(*_):
        raise SignInFailed("The bot cannot sign in.")

    monkeypatch.setattr(Polish, "perform", refuse)
    request = approved(engine, jane, ada)
    with pytest.raises(Unavailable):
        carry_out(engine, job_of(engine, request).model_copy(update={"attempts": 2}))
    with engine.db.read() as db:
        note = outbox.rows.where(db)[-1]
    told = render(engine, note, False).text
    assert "The bot cannot sign in." in told
    assert "not answering" not in told


def test_a_request_that_failed_is_not_said_to_have_expired(engine, jane, ada):
    request = record(engine, Polish(table="orders"), Origin(actor(engine, jane), DAG))
    with engine.db.write() as db:
        requests.close(db, request, Outcome.FAILED)
    with pytest.raises(Refusal, match="no longer waiting"):
        approve(engine, actor(engine, ada), request.id)


def test_a_recorded_request_stays_pending_while_the_database_cannot_be_read(engine, jane, ada, monkeypatch):
    def away():
        raise StoreUnavailable("it is away")

    request = approved(engine, jane, ada).model_copy(update={"outcome": Outcome.PENDING})
    monkeypatch.setattr(engine.db, "read", away)
    assert wait_for_outcome(engine, request, 0.05) is Outcome.PENDING
