"""Which DAGs' details a stored message would show, and whose they are."""

from typing import NamedTuple

from sqlalchemy import Connection

from bot.core.model.dags import DagRef
from bot.core.model.incidents import Incident
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.subscriptions import Event
from bot.engine.runtime.engine import Engine
from bot.store import (
    bookings,
    environments,
    incidents,
    maintenance,
    messages,
    questions,
    ranges,
    requests,
    runs,
)


class Subject(NamedTuple):
    dag: DagRef
    owner_id: str | None = None


def subjects_of(engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    """Empty for a message that has no details, and for a digest, which is decided line by line."""
    pk = message.subject_pk
    match message.kind:
        case Kind.APPROVAL:
            request = requests.rows.one(db, pk)
            return _of_run(db, request.run_pk) or [Subject(request.dag, request.user_id)]
        case Kind.RANGE:
            range_ = ranges.rows.one(db, pk)
            return [Subject(range_.dag, range_.user_id)]
        case Kind.BOOKING | Kind.BOOKING_NOTICE:
            booking = bookings.rows.one(db, pk)
            return [Subject(booking.dag, booking.user_id)]
        case Kind.MAINTENANCE:
            pause = maintenance.rows.one(db, pk)
            return [Subject(hold.dag, pause.user_id) for hold in maintenance.holds_of(db, pause.id)]
        case Kind.QUESTION:
            return _of_run(db, questions.rows.one(db, pk).run_pk)
        case Kind.ALERT:
            return of_incident(engine, db, incidents.rows.one(db, pk))
        case Kind.NOTE if not message.data.detail:
            return []
        case Kind.NOTE if request_ := requests.rows.get(db, message.data.request_pk):
            return [Subject(request_.dag, request_.user_id)]
        case Kind.NOTE if not message.run_pk and message.parent_pk:
            return subjects_of(engine, db, messages.rows.one(db, message.parent_pk))
    return _of_run(db, message.run_pk)


def of_incident(engine: Engine, db: Connection, incident: Incident) -> list[Subject]:
    if incident.event is Event.IMPORT_ERROR:
        catalog = engine.environment(incident.airflow).catalog
        # Just after a start, only the store knows which DAGs the file has.
        stored = [] if catalog.is_loaded.is_set() else environments.load_dags(db, incident.airflow)
        in_file = [dag for dag in stored if dag.file == incident.subject] or catalog.in_file(
            db, incident.subject
        )
        return [Subject(dag.ref) for dag in in_file]
    return _of_run(db, incident.run_pk) or ([Subject(incident.dag)] if incident.dag_id else [])


def _of_run(db: Connection, pk: int | None) -> list[Subject]:
    run = runs.rows.get(db, pk)
    return [Subject(run.dag, run.owner_id)] if run else []
