"""Ends a request at which the bot itself keeps failing, or whose Airflow has left the settings."""

from sqlalchemy import Connection

from bot.core.model.requests import Outcome
from bot.core.model.runs import UNSTARTED
from bot.core.security.access import Person
from bot.engine.requests.action import RequestContext
from bot.engine.runtime.engine import Engine
from bot.slack.views import notes
from bot.store import audit, requests, runs
from bot.store.jobs import Job


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    """It leaves the action's own code out, which is what fails, and so cannot say what Airflow did."""
    request = requests.rows.one(db, job.pk)
    if request.outcome not in requests.OPEN:
        return
    if request.airflow not in engine.environments and not request.has_written:
        requests.close(db, request, Outcome.EXPIRED)
        return
    context = RequestContext.of(engine, db, request)
    requests.close(db, request, Outcome.UNKNOWN)
    person = Person(request.user_id, request.user_name)
    audit.record(db, person, request.channel, request.action, "given up", request.dag, context.run_id, "")
    if context.stored_run and context.run.state in UNSTARTED:
        # The poller finds out whether it exists, and the card then says so.
        runs.set_unconfirmed(db, context.run.id)
    contact = engine.settings.env.dagbot_contact
    context.tell(db, "abandoned", notes.abandoned(request.user_id, request.dag_id, contact))
