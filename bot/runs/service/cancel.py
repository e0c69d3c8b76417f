"""Stops a run. Airflow has no such state, so the run is marked as failed."""

from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, Unavailable
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.runs import ACTIVE, CancelStage, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE
from bot.kernel.policy import Person
from bot.runs.service.clicks import Click, live_run, place_on_run
from bot.runs.service.display import tracked_run
from bot.runs.service.reconcile import classify_again
from bot.runs.views import actions


class Cancel(Action):
    name = "cancel"
    words = Words("🛑", "cancelled", "cancel")
    # Stopping must not wait for a second person.
    needs_approval = False

    # The run as the person saw it. One that has ended and been cleared since is someone else's work.
    endings: int | None = None
    started_at: datetime | None = None

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        placement = place_on_run(db, origin, self.name)
        if placement and placement.run and placement.run.state not in ACTIVE:
            raise Refusal(actions.stale_button(self.name, placement.run))
        return placement

    def perform(self, context: RequestContext) -> str | None:
        if self.took_effect(context):
            return None
        if self._has_restarted(context.current_run()):
            raise Conflict("The run has ended and been started again since, so I left it running.")
        # Until Airflow answers, a reading of the ending cannot be told from the run's own failure.
        self._set(context, CancelStage.SENDING)
        try:
            cancelled = context.env.api.cancel(context.run.ref)
        except Unavailable:
            self._set(context, CancelStage.SENT)
            raise
        except AirflowError:
            # An earlier try may be what ended the run.
            self._set(context, CancelStage.SENT if context.request.has_written else CancelStage.NOT_ASKED)
            if not self.took_effect(context._replace(stored_run=context.current_run())):
                raise
            return None
        self._set(context, CancelStage.TAKEN)
        live_run(context)
        restored = ""
        if cancelled.restored:
            classify_again(context.engine, context.env, context.run.ref)
            restored = f"Set back to success: {actions.task_names(cancelled.restored)}."
        remark = actions.failed_by_cancel(cancelled.still_failed) if cancelled.still_failed else ""
        if remark:
            with context.engine.adding_work() as db:
                context.tell_done(db, remark)
        return actions.sentences("Marked the run as failed.", restored, remark)

    def _has_restarted(self, run: TrackedRun) -> bool:
        is_other_try = self.endings not in (None, run.endings) or self.started_at not in (
            None,
            run.started_at,
        )
        return is_other_try and run.state in ACTIVE

    def took_effect(self, context: RequestContext) -> bool:
        if context.run.cancel is CancelStage.SENDING:
            # The bot was stopped while it waited for Airflow's answer.
            self._set(context, CancelStage.SENT)
        live_run(context)
        run = context.current_run()
        return run.state is State.CANCELLED or run.cancel is CancelStage.TAKEN

    def _set(self, context: RequestContext, stage: CancelStage) -> None:
        with context.engine.adding_work() as db:
            runs.set_cancel(
                db, context.run.id, stage, Person(context.request.user_id, context.request.user_name)
            )

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if outcome is not Outcome.DONE:
            runs.set_cancel(db, context.run.id, CancelStage.NOT_ASKED)
            super().closed(db, context, outcome, reason)
        # Under a card, the notice of the ending is the one reply.
        elif (thread := outbox.rows.get(db, context.request.thread_pk)) and thread.kind != CARD_MESSAGE:
            super().closed(db, context, outcome, reason)


def cancel(engine: Engine, click: Click) -> None:
    run = tracked_run(engine, click.run_pk)
    record(engine, Cancel(endings=click.endings, started_at=run.started_at), click.origin(engine, run))
