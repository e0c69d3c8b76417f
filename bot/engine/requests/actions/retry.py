"""Runs again what failed or was cut short in a finished run."""

from sqlalchemy import Connection

from bot.airflow.changes.runs import RUN_CHANGED, Retried
from bot.airflow.errors import Conflict
from bot.core.errors import Refusal
from bot.core.model.requests import Request
from bot.core.runs.readings import ending_mark
from bot.core.security.access import Right
from bot.engine.requests.action import Action, Origin, Placement, RequestContext
from bot.engine.requests.clicks import Click, place_on_run
from bot.engine.requests.following import follow
from bot.engine.requests.record import record
from bot.engine.runs import outputs
from bot.engine.runs.retrying import retry_run
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words


class Retry(Action):
    name = "retry"
    right = Right.RETRY

    # Of the ending that the person saw.
    mark: str

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not ((placement := place_on_run(db, origin, self.name)) and (run := placement.run)):
            return None
        if not run.can_retry:
            raise Refusal(words.stale_button(self.name, run))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def perform(self, context: RequestContext) -> str:
        retried = self.requeue(context)
        with context.engine.adding_work() as db:
            context.tell(db, "done", words.done(context.request, context.env_label), remark_on(retried))
        return audit_of(retried)

    def requeue(self, context: RequestContext) -> Retried | None:
        """None if an earlier try has done it, and its answer was lost."""
        live = context.reread()
        if ending_mark(live) != self.mark:
            if context.request.has_written:
                return None
            raise Conflict(RUN_CHANGED)
        retried = retry_run(context.engine, context.env, live)
        if not self.took_effect(context):
            raise Conflict("Airflow took the request, but did not queue the run. Look at it in Airflow.")
        return retried

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and ending_mark(context.reread()) != self.mark


def remark_on(retried: Retried | None) -> str:
    if retried is None:
        return ""
    left = words.left_alone(retried.changed), words.held_back(retried.held_back)
    return words.sentences(*left, words.code_remark(retried.code))


def audit_of(retried: Retried | None) -> str:
    if retried is None:
        return "Airflow's answer was lost, and the run has been queued since."
    return words.sentences(words.cleared(retried.cleared), words.left_alone(retried.changed))


def retry(engine: Engine, click: Click) -> Request | None:
    run = click.run(engine, Retry.right, Retry.name)
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: outputs.describe(engine, env, run)).wait()
    return record(engine, Retry(mark=run.ending_mark), origin)
