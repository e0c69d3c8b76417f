"""Retries a finished run as its messages showed it."""

from sqlalchemy import Connection

from bot.airflow.changes import RUN_CHANGED, Retried
from bot.airflow.errors import Conflict
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.runs import Run
from bot.kernel.model.tracking import ending_mark
from bot.kernel.policy import Right
from bot.runs.service import display
from bot.runs.service.clicks import Click, live_run, place_on_run
from bot.runs.service.following import follow
from bot.runs.store import endings
from bot.runs.views import actions


def retry_run(engine: Engine, env: Environment, live: Run) -> Retried:
    """The caller has checked that `live` is the ending that was shown. A `Conflict` leaves it alone."""
    with engine.db.read() as db:
        stored = runs.find(db, live.ref)
        ending = endings.numbered(db, stored.id, stored.endings) if stored else None
    return env.api.retry(live, ending.snapshot if ending else None)


class Retry(Action):
    name = "retry"
    words = Words("🔁", "retried the failed tasks of", "retry the failed tasks of")
    right = Right.RETRY

    # Of the ending that the person saw.
    mark: str

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not ((placement := place_on_run(db, origin, self.name)) and (run := placement.run)):
            return None
        if not run.can_retry:
            raise Refusal(actions.stale_button(self.name, run))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def perform(self, context: RequestContext) -> str:
        retried = self.requeue(context)
        with context.engine.adding_work() as db:
            context.tell_done(db, remark_on(retried))
        return audit_of(retried)

    def requeue(self, context: RequestContext) -> Retried | None:
        """None if an earlier try has done it, and its answer was lost."""
        live = live_run(context)
        if ending_mark(live) != self.mark:
            if context.request.has_written:
                return None
            raise Conflict(RUN_CHANGED)
        retried = retry_run(context.engine, context.env, live)
        if not self.took_effect(context):
            raise Conflict("Airflow took the request, but did not queue the run. Look at it in Airflow.")
        return retried

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and ending_mark(live_run(context)) != self.mark


def remark_on(retried: Retried | None) -> str:
    if retried is None:
        return ""
    left = actions.left_alone(retried.changed), actions.held_back(retried.held_back)
    return actions.sentences(*left, actions.code_remark(retried.code))


def audit_of(retried: Retried | None) -> str:
    if retried is None:
        return "Airflow's answer was lost, and the run has been queued since."
    return actions.sentences(actions.cleared(retried.cleared), actions.left_alone(retried.changed))


def retry(engine: Engine, click: Click) -> Request | None:
    run = click.run(engine, Retry.right, Retry.name)
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: display.describe(engine, env, run)).wait()
    return record(engine, Retry(mark=run.ending_mark), origin)
