"""Reads the runbook of each alert's DAG. The alert does not wait for it, and gains the link by an edit."""

from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core.diagnosis.runbooks import runbook_in
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import incidents

BATCH = 10


def find_runbooks(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        unread = incidents.without_runbook(db, env.name, BATCH)
    for incident in unread:
        url = engine.settings.runbook_url(incident.dag_id)
        with suppress(Forbidden, NotFound, Rejected):
            url = url or runbook_in(env.catalog.details(incident.dag_id).doc_md)
        with engine.adding_work() as db:
            incidents.set_runbook(db, incident.id, url)
