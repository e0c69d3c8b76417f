"""What becomes of work that cannot be done: admins hear of it, or it is given up with its Airflow."""

import pytest
from prometheus_client import CollectorRegistry

from bot.airflow.errors import Forbidden
from bot.app import serve
from bot.app.web import _StoredState
from bot.doctor import Level
from bot.doctor.database import check_database
from bot.features.days import store as day_store
from bot.features.maintenance import store as maintenance_store
from bot.features.maintenance.rules import MAINTENANCE_MESSAGE
from bot.features.maintenance.service import _card_key
from bot.kernel import clock
from bot.kernel.actions import store as requests
from bot.kernel.feature import Feature
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.model.dags import DagRef
from bot.kernel.model.timetable import Choice
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import Person
from bot.kernel.times.dates import Span


@pytest.fixture
def refusals():
    return [Forbidden("The bot may not read sales.")]


@pytest.fixture
def bot(start_in_process, monkeypatch, refusals, ada):
    """It has one job, which fails for as long as there is a refusal."""

    def check(_engine, _job):
        if refusals:
            raise refusals[0]

    monkeypatch.setattr(serve, "FEATURES", (*serve.FEATURES, Feature(jobs=[JobKind("check", check)])))
    bot = start_in_process(DAGBOT_ADMINS=ada.id)
    with bot.engine.db.write() as db:
        jobs.add(db, "check", "default", "sales")
    return bot


def reports(slack, person):
    return slack.messages(person.dm, "keeps failing")


def test_admins_hear_of_a_failing_job_once_an_hour_until_it_works(bot, slack, ada, jane, refusals):
    bot.pass_time(540, step=60)
    assert reports(slack, ada) == []
    bot.pass_time(300, step=60)
    (report,) = reports(slack, ada)
    assert "check sales" in report.text
    assert "The bot may not read sales." in report.text
    assert reports(slack, jane) == []
    bot.pass_time(3300, step=300)
    assert len(reports(slack, ada)) == 1
    bot.pass_time(900, step=300)
    assert len(reports(slack, ada)) == 2
    refusals.clear()
    bot.pass_time(4800, step=600)
    assert len(reports(slack, ada)) == 2


def test_admins_do_not_hear_of_the_jobs_of_an_airflow_that_is_down(bot, slack, ada, memory_airflow):
    memory_airflow.proxy.error_page(503)
    bot.pass_time(1800, step=120)
    with bot.engine.db.read() as db:
        assert len(jobs.failing(db)) == 1
    assert reports(slack, ada) == []


def test_the_metrics_and_doctor_show_a_failing_job(bot):
    bot.pass_time(840, step=120)
    with bot.engine.db.write() as db:
        jobs.add(db, "check", "default", "stock")
        jobs.add(db, "check", "default", "orders")
    registry = CollectorRegistry()
    registry.register(_StoredState(bot.engine))
    assert registry.get_sample_value("dagbot_jobs_failing", {"kind": "check"}) == 1
    assert registry.get_sample_value("dagbot_jobs_waiting", {"kind": "check"}) == 2
    (finding,) = check_database(str(bot.engine.db.url))
    assert finding.level is Level.WARNING
    assert "“check sales”: The bot may not read sales." in finding.text


def test_the_work_of_an_airflow_that_left_the_settings_ends(bot_in_process, ada):
    bot, dag, person = bot_in_process, DagRef("left", "sales"), Person(ada.id)
    with bot.engine.db.write() as db:
        paused = maintenance_store.add(db, "key", "left", "sales", ["sales"], person, None, "", None)
        outbox.add(db, _card_key(paused), MAINTENANCE_MESSAGE, "left", ada.id, subject_pk=paused.id)
        day_store.add(db, dag, Span(clock.now().date(), clock.now().date()), Choice(), sealed="a secret")
        unplaced = {"run_pk": None, "thread_pk": None, "terms": (), "approve_by": None}
        requests.add(db, "key", "pause", {}, person, None, dag, **unplaced)
    bot.pass_time(1800, step=1800)
    assert bot.sql("SELECT finished_at FROM maintenances") == [(None,)]
    bot.pass_time(3 * 3600, step=3600)
    assert bot.sql("SELECT 1 FROM maintenances WHERE finished_at IS NOT NULL")
    assert bot.sql("SELECT state FROM holds WHERE ended_at IS NULL") == []
    assert bot.sql("SELECT sealed FROM ranges WHERE finished_at IS NOT NULL") == [("",)]
    assert bot.sql("SELECT outcome FROM requests") == [("expired",)]
    assert bot.sql("SELECT kind FROM jobs WHERE airflow = 'left'") == []
    assert bot.sql("SELECT key FROM messages WHERE due_at IS NOT NULL") == []
