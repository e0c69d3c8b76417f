"""Runs every task of a finished run again, for the same date and with the same values."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import Conflict, Unavailable
from bot.core import clock
from bot.core.days.timetable import Difference, difference, mark_of
from bot.core.errors import Refusal
from bot.core.forms.day_preview import Preview
from bot.core.model.runs import ACTIVE, CodeVersion, RunRef, State
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Right
from bot.engine.days.starting import has_marked_task
from bot.engine.requests.action import Action, Origin, Placement, RequestContext
from bot.engine.requests.clicks import place_on_run
from bot.engine.requests.following import follow
from bot.engine.requests.record import record
from bot.engine.runs import outputs, reconcile
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.days.terms import DIFFERENCES, terms
from bot.store import ranges, runs

CHANGED = "This run has changed since the preview, so I left it as it is."


class Rerun(Action):
    name = "rerun"
    right = Right.RETRY

    # Of the ending that the person saw.
    mark: datetime | None
    # These three are None in a request from release 0.2.0.
    state: State | None = None
    code: CodeVersion | None = None
    previewed_at: datetime | None = None
    previewed: tuple[str, ...]
    unpauses: bool
    # The person made it, alone or as one of a range.
    is_theirs: bool

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not ((placement := place_on_run(db, origin, self.name)) and (run := placement.run)):
            return None
        if run.state in ACTIVE or mark_of(run) != self.mark:
            raise Refusal(CHANGED)
        return placement._replace(thread=follow(db, origin.actor, run, here=True))

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return self.is_theirs

    def terms(self) -> Sequence[str]:
        return self.previewed

    def perform(self, context: RequestContext) -> str:
        live = context.reread()
        found = difference(live, self.state, self.mark)
        if not found and has_marked_task(context.env, live, self.previewed_at):
            raise Conflict(f"{DIFFERENCES[Difference.TASK_MARKED]} I left the run as it is.")
        if not found:
            try:
                context.env.api.rerun(live.ref, self.code)
            except Unavailable:
                if not self._has_run_again(context):
                    raise
            if not self._has_run_again(context):
                raise Conflict("Airflow took the request, but did not queue the run. Look at it in Airflow.")
        elif not (found is Difference.RAN_AGAIN and context.has_written):
            raise Conflict(CHANGED)
        if self.unpauses:
            context.unpause()
        return "Cleared every task."

    def _has_run_again(self, context: RequestContext) -> bool:
        return difference(context.reread(), self.state, self.mark) is Difference.RAN_AGAIN

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and self._has_run_again(context)


def submit(engine: Engine, actor: Actor, ref: RunRef, preview: Preview) -> None:
    plan, survey, env = preview.plan, preview.survey, engine.environment(ref.airflow)
    assert plan is not None and survey is not None
    shown = plan.work[0].run
    assert shown is not None

    def read() -> TrackedRun | None:
        """With its arguments, which its card and its approver are shown."""
        live = reconcile.reread(engine, env, ref)
        with engine.db.read() as db:
            stored = runs.find(db, ref)
        return outputs.describe(engine, env, stored, live) if live and stored else None

    if (run := env.ask(read).wait()) is None:
        raise Refusal("This run was deleted in Airflow.")
    with engine.db.read() as db:
        own = ranges.made_by(db, ref.dag, actor.person.id)
    action = Rerun(
        mark=mark_of(shown),
        state=shown.state,
        code=survey.code,
        previewed_at=survey.read_at,
        previewed=tuple(terms(survey, plan, preview.wish, clock.now().date())),
        unpauses=preview.wish.if_paused == "unpause",
        is_theirs=ref.run_id in own,
    )
    record(engine, action, Origin(actor, engine.dag(ref.dag), run))
