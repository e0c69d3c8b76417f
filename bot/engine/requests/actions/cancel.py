"""Stops a run. Airflow has no such state, so the run is marked as failed."""

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.errors import Refusal
from bot.core.model.requests import Outcome
from bot.core.model.runs import ACTIVE, State
from bot.engine.requests.action import Action, Job, Origin, Placement
from bot.engine.requests.clicks import Click, place_on_run
from bot.engine.requests.record import record
from bot.engine.runs.display import tracked_run
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.store import runs


class Cancel(Action):
    name = "cancel"
    # Stopping must not wait for a second person.
    needs_approval = False

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        placement = place_on_run(db, origin, self.name)
        if placement and placement.run and placement.run.state not in ACTIVE:
            raise Refusal(words.stale_button(self.name, placement.run.state))
        return placement

    def perform(self, job: Job) -> None:
        live = job.reread()
        if live.state not in ACTIVE:
            if live.state is State.FAILED and job.run.cancelled_by:
                return
            raise Conflict("The run had already ended.")
        # Before Airflow hears of it, so that whoever sees the ending first reads it as cancelled.
        with job.engine.db.write() as db:
            runs.set_cancelled_by(db, job.run.id, job.request.user_id)
        job.env.api.cancel(live.ref)
        job.reread()

    def closed(self, db: Connection, job: Job, outcome: Outcome, reason: str) -> None:
        if outcome is not Outcome.DONE and job.run.state in ACTIVE:
            runs.set_cancelled_by(db, job.run.id, None)
        super().closed(db, job, outcome, reason)


def cancel(engine: Engine, click: Click) -> None:
    record(engine, Cancel(), click.origin(engine, tracked_run(engine, click.run_pk)))
