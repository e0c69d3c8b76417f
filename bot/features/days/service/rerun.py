"""Runs every task of a finished run again, for the same date and with the same values."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import Conflict, Unavailable
from bot.features.days import store
from bot.features.days.rules.plan import Preview
from bot.features.days.service.starting import has_marked_task
from bot.features.days.views.terms import DIFFERENCES, terms
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.runs import ACTIVE, CodeVersion, RunRef, State
from bot.kernel.model.timetable import Difference, attempt_token, difference
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Right
from bot.runs.service import display, reconcile
from bot.runs.service.actions import follow, live_run, place_on_run
from bot.runs.service.pauses import lift_pause

CHANGED = "This run has changed since the preview, so I left it as it is."


class Rerun(Action):
    name = "rerun"
    words = Words("🔁", "reran every task of", "rerun every task of")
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
        if run.state in ACTIVE or attempt_token(run) != self.mark:
            raise Refusal(CHANGED)
        return placement._replace(thread=follow(db, origin.actor, run, here=True))

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return self.is_theirs

    def terms(self) -> Sequence[str]:
        return self.previewed

    def perform(self, context: RequestContext) -> str:
        live = live_run(context)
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
            lift_pause(context)
        return "Cleared every task."

    def _has_run_again(self, context: RequestContext) -> bool:
        return difference(live_run(context), self.state, self.mark) is Difference.RAN_AGAIN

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
        return display.describe(engine, env, stored, live) if live and stored else None

    if (run := env.ask(read).wait()) is None:
        raise Refusal("This run was deleted in Airflow.")
    with engine.db.read() as db:
        own = store.made_by(db, ref.dag, actor.person.id)
    action = Rerun(
        mark=attempt_token(shown),
        state=shown.state,
        code=survey.code,
        previewed_at=survey.read_at,
        previewed=tuple(terms(survey, plan, preview.wish, clock.now().date())),
        unpauses=preview.wish.if_paused == "unpause",
        is_theirs=ref.run_id in own,
    )
    record(engine, action, Origin(actor, engine.dag(ref.dag), run))
