"""Runs a range of days. The request only makes the range and its card; a worker then moves it on."""

from typing import Any, Self

from sqlalchemy import Connection

from bot.core import clock
from bot.core.days.calendar import Entry
from bot.core.days.ranges import NewRun, Step
from bot.core.days.timetable import day_run_id, mark_of
from bot.core.forms.day_preview import Preview
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind
from bot.core.model.tracking import TrackedRun
from bot.core.runs.run_ids import new_run_id
from bot.core.security.access import Person, Right
from bot.engine.days import values
from bot.engine.requests.action import Origin, RequestContext
from bot.engine.requests.actions.start_backfill import StartBackfill
from bot.engine.requests.actions.trigger import LONGEST_NOTE
from bot.engine.requests.days_action import DaysAction
from bot.engine.requests.record import record, signature
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.slack.views.days.terms import terms
from bot.store import messages, ranges


class FillDays(DaysAction):
    """Of days that have no run."""

    name = "fill days"
    right = Right.TRIGGER

    wants_run_id: bool
    depends_on_past: bool
    usual_seconds: float | None
    run_id_stem: str
    signature: str
    # Every run that it clears is the person's own.
    clears_own_runs: bool

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return self.clears_own_runs

    def perform(self, context: RequestContext) -> None:
        request, note = context.request, "\n".join(filter(None, [self.signature, self.note]))[:LONGEST_NOTE]
        stored_values = values.to_store(context.engine, values.Values(self.conf, note), self.secret_names)
        if self.took_effect(context):
            return
        if self.unpauses:
            with context.engine.db.read() as db:
                self.check_free(db, request.dag)
            context.unpause()
        with context.engine.adding_work() as db:
            self.check_free(db, request.dag)
            range_ = ranges.add(
                db,
                request.dag,
                self.span,
                self.choice,
                request_pk=request.id,
                user_id=request.user_id,
                wants_run_id=self.wants_run_id,
                run_id_stem=self.run_id_stem,
                depends_on_past=self.depends_on_past,
                usual_seconds=self.usual_seconds,
                code=self.code,
                previewed_at=self.previewed_at,
                **stored_values,
            )
            ranges.add_runs(db, range_, [self._new_run(entry) for entry in self.work])
            key, channel = f"range:{self.preview_id}", request.channel or request.user_id
            messages.add(
                db, key, Kind.RANGE, request.airflow, channel, user_id=request.user_id, subject_pk=range_.id
            )

    def _new_run(self, entry: Entry) -> NewRun:
        if run := entry.run:
            return NewRun(entry.slot, Step.CLEAR, run.run_id, False, run.state, mark_of(run))
        return NewRun(entry.slot, Step.CREATE, day_run_id(self.run_id_stem, entry.slot))

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            return ranges.of_request(db, context.request.id) is not None

    def audit_detail(self) -> str:
        """The plan. What was really changed has a row of its own, when the range ends."""
        cleared = sum(entry.run is not None for entry in self.work)
        return f"{self.span}: {len(self.work) - cleared} to create, {cleared} to clear"

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        return self.model_copy(update={"signature": f"{self.signature} {words.signed('Approved', approver)}"})


class RerunDays(FillDays):
    """Some of its days have a finished run."""

    name = "rerun days"
    right = Right.RETRY


def submit(engine: Engine, actor: Actor, dag: Dag, preview: Preview) -> None:
    plan, survey, wish = preview.plan, preview.survey, preview.wish
    assert plan is not None and survey is not None
    if plan.new:
        access.require(engine, actor, FillDays.right, dag, FillDays.name)
    previewed: dict[str, Any] = {
        "preview_id": preview.form_id,
        "span": wish.span,
        "conf": wish.conf,
        "secret_names": wish.secret_names,
        "unpauses": wish.if_paused == "unpause",
        "code": survey.code,
        "previewed_at": survey.read_at,
        "work": plan.work,
        "choice": plan.choice,
        "previewed": terms(survey, plan, wish, clock.now().date()),
    }
    if plan.by_backfill:
        record(engine, StartBackfill(**previewed, note=""), Origin(actor, dag))
        return
    with engine.db.read() as db:
        own = ranges.made_by(db, dag.ref, actor.person.id)
    action = (RerunDays if plan.reruns else FillDays)(
        **previewed,
        note=wish.note,
        wants_run_id=wish.wants_run_id,
        depends_on_past=survey.depends_on_past,
        usual_seconds=survey.usual_seconds,
        run_id_stem=new_run_id(actor.person, clock.now()),
        signature=signature("Started from Slack", actor),
        clears_own_runs=all(entry.run.run_id in own for entry in plan.work if entry.run),
    )
    record(engine, action, Origin(actor, dag))
