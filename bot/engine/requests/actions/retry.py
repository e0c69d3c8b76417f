"""Runs a finished run's failed tasks again."""

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.errors import Refusal
from bot.core.model.requests import Request
from bot.core.model.runs import State
from bot.core.runs.readings import ending_mark
from bot.engine.requests.action import Action, Job, Origin, Placement
from bot.engine.requests.clicks import Click, place_on_run
from bot.engine.requests.following import follow
from bot.engine.requests.record import record
from bot.engine.runs import diagnose, outputs
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.store import endings


class Retry(Action):
    name = "retry"

    # Of the ending that the person saw.
    mark: str

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not ((placement := place_on_run(db, origin, self.name)) and (run := placement.run)):
            return None
        if not run.can_retry(endings.numbered(db, run.id, run.endings)):
            raise Refusal(words.stale_button(self.name, run.state))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def perform(self, job: Job) -> None:
        live = job.reread()
        if ending_mark(live) != self.mark:
            if job.is_repeat:
                return
            raise Conflict("The run has changed since, so I left it as it is.")
        was_stopped = live.state is State.FAILED and (
            job.run.state is State.CANCELLED or diagnose.was_stopped(job.env, live)
        )
        job.env.api.retry(live.ref, also_skipped=was_stopped)
        job.reread()


def retry(engine: Engine, click: Click) -> Request | None:
    run = click.run(engine, Retry.right, Retry.name)
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: outputs.describe(engine, env, run)).wait()
    return record(engine, Retry(mark=run.ending_mark), origin)
