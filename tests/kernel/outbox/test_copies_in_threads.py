"""0.2.0 posted alerts in their root's thread. A note about one is copied by the rights for its own DAG."""

from types import SimpleNamespace

import pytest

from bot.features.alerts.model import ALERT_MESSAGE, Incident
from bot.features.alerts.rules.ownership import Change
from bot.features.alerts.service.display import dags_reported
from bot.features.alerts.service.incidents import say_of
from bot.features.alerts.store import incidents
from bot.features.oncall import service as oncall_service
from bot.kernel import clock
from bot.kernel.database import environments
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import copies
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE
from bot.kernel.outbox.render import Topics
from bot.kernel.policy import Person, Policy, Right, Rule
from bot.kernel.settings.file import Event
from tests.support.stores import listen_to_changes

AIRFLOW, CHANNEL = "default", "C1"
VIEWERS = {"ingest": "UINGEST", "mart": "UMART"}


@pytest.fixture
def engine(tmp_path):
    """Nobody is in the channel, and each person may view one DAG."""
    database = Database(f"sqlite:///{tmp_path}/dagbot.db")
    migrate(database)
    listen_to_changes(database)
    with database.write() as db:
        environments.register(db, [AIRFLOW])
    rules = [Rule(dag_id, [user_id], [Right.VIEW], [dag_id]) for dag_id, user_id in VIEWERS.items()]
    catalog = SimpleNamespace(known=lambda dag_id: Dag(AIRFLOW, dag_id))
    yield SimpleNamespace(
        db=database,
        settings=SimpleNamespace(policy=Policy(rules)),
        environments={AIRFLOW: SimpleNamespace(catalog=catalog)},
        extensions=lambda _: [Topics(dags_reported)],
        env_label=lambda _: "",
        directory=SimpleNamespace(
            channel_members=lambda _: (),
            people_in=lambda name: [name],
            person=lambda user_id, certain: Person(user_id),
        ),
    )
    database.close()


def alert(db, dag_id, parent_pk=None):
    message = outbox.add(db, dag_id, ALERT_MESSAGE, AIRFLOW, CHANNEL, parent_pk=parent_pk)
    times = {"began_at": clock.now(), "opened_at": clock.now()}
    place = {"channel": CHANNEL, "airflow": AIRFLOW, "message_pk": message.id}
    return incidents.save(db, Incident(event=Event.FAILURE, subject=dag_id, dag_id=dag_id, **place, **times))


def hand_over(engine, db, incident):
    say_of(db, incident, f"handed `{incident.dag_id}`", tuple(VIEWERS.values()))


def escalate(engine, db, incident):
    message = outbox.rows.one(db, incident.message_pk)
    oncall_service._post_escalation(engine, db, message, [Change(incident, tuple(VIEWERS.values()))])


@pytest.mark.parametrize("dag_id", VIEWERS)
@pytest.mark.parametrize("tell", [hand_over, escalate])
def test_a_note_is_copied_to_those_who_may_view_the_dag_that_it_names(engine, tell, dag_id):
    with engine.db.write() as db:
        root = alert(db, "ingest")
        joined = alert(db, "mart", root.message_pk)
        tell(engine, db, {"ingest": root, "mart": joined}[dag_id])
        (note,) = outbox.rows.where(db, outbox.c.kind == NOTE_MESSAGE)
    assert note.parent_pk == root.message_pk
    assert f"`{dag_id}`" in note.data.markup
    assert list(copies._absent_viewers(engine, note, list(VIEWERS.values()))) == [VIEWERS[dag_id]]
