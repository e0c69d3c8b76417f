"""Runs again what failed or was cut short in a finished run."""

from sqlalchemy import Connection

from bot.airflow.changes.retry import CodeVersion
from bot.airflow.errors import Conflict
from bot.core.errors import Refusal
from bot.core.model.requests import Request
from bot.core.runs.readings import ending_mark
from bot.engine.requests.action import Action, Job, Origin, Placement
from bot.engine.requests.clicks import Click, place_on_run
from bot.engine.requests.following import follow
from bot.engine.requests.record import record
from bot.engine.runs import outputs
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words

_CODE_REMARKS = {CodeVersion.LATEST: words.LATEST_CODE, CodeVersion.ORIGINAL: words.ORIGINAL_CODE}


class Retry(Action):
    name = "retry"

    # Of the ending that the person saw.
    mark: str

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not ((placement := place_on_run(db, origin, self.name)) and (run := placement.run)):
            return None
        if not run.can_retry:
            raise Refusal(words.stale_button(self.name, run))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def perform(self, job: Job) -> None:
        remark = self.requeue(job)
        with job.engine.adding_work() as db:
            job.tell(db, "done", words.done(job.request, job.env_label), remark)

    def requeue(self, job: Job) -> str:
        """Returns a remark on the code with which it runs."""
        live = job.reread()
        if ending_mark(live) != self.mark:
            if job.is_repeat:
                return ""
            raise Conflict("The run has changed since, so I left it as it is.")
        code = job.env.api.retry(live.ref)
        if not self.took_effect(job):
            raise Conflict("Airflow took the request, but did not queue the run. Look at it in Airflow.")
        return _CODE_REMARKS.get(code, "")

    def took_effect(self, job: Job) -> bool:
        return ending_mark(job.reread()) != self.mark


def retry(engine: Engine, click: Click) -> Request | None:
    run = click.run(engine, Retry.right, Retry.name)
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: outputs.describe(engine, env, run)).wait()
    return record(engine, Retry(mark=run.ending_mark), origin)
