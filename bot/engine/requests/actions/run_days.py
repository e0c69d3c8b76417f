"""Runs a range of days. The request only makes the range and its card; a worker then moves it on."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core import clock
from bot.core.days.calendar import Entry
from bot.core.days.dates import Span
from bot.core.days.plan import Choice
from bot.core.days.ranges import NewRun, Step
from bot.core.days.timetable import day_run_id, mark_of
from bot.core.forms.day_preview import Preview
from bot.core.model.dags import Dag, DagRef
from bot.core.model.messages import Kind
from bot.core.model.tracking import TrackedRun
from bot.core.runs.run_ids import new_run_id
from bot.core.security.access import Person, Right
from bot.core.security.secrets import mask, mask_inside, secret_values
from bot.engine.days import values
from bot.engine.requests.action import Action, Job, Origin, Placement
from bot.engine.requests.actions.trigger import LONGEST_NOTE
from bot.engine.requests.record import record, signature
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.slack.views.days.terms import terms, value_terms
from bot.store import messages, ranges, requests


class FillDays(Action):
    """Of days that have no run."""

    name = "fill days"
    right = Right.TRIGGER

    preview_id: str
    span: Span
    conf: dict[str, Any]
    secret_names: frozenset[str]
    note: str
    wants_run_id: bool
    unpauses: bool
    work: tuple[Entry, ...]
    choice: Choice
    by_backfill: bool
    needs_backfill: bool
    depends_on_past: bool
    usual_seconds: float | None
    run_id_stem: str
    signature: str
    previewed: tuple[str, ...]
    # Every run that it clears is the person's own.
    clears_own_runs: bool

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key = f"view:{self.preview_id}"
        if requests.latest_with_key(db, key):
            return None
        self._check_free(db, origin.dag.ref)
        return Placement(key)

    def _check_free(self, db: Connection, dag: DagRef) -> None:
        if ranges.dates_taken(db, dag) & {entry.slot.logical_date for entry in self.work}:
            raise Conflict(
                "Another range has taken some of these days since the preview. Ask for them again."
            )

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return self.clears_own_runs

    def terms(self) -> Sequence[str]:
        note = mask_inside(self.note, list(secret_values(self.conf, self.secret_names)))
        return [*self.previewed, *value_terms(mask(self.conf, self.secret_names), note)]

    def perform(self, job: Job) -> None:
        request, note = job.request, "\n".join(filter(None, [self.signature, self.note]))[:LONGEST_NOTE]
        stored_values = values.to_store(job.engine, values.Values(self.conf, note), self.secret_names)
        if self.unpauses:
            job.unpause()
        with job.engine.adding_work() as db:
            if ranges.of_request(db, request.id):
                return
            self._check_free(db, request.dag)
            range_ = ranges.add(
                db,
                request.dag,
                self.span,
                self.choice,
                request_pk=request.id,
                user_id=request.user_id,
                needs_backfill=self.needs_backfill,
                wants_run_id=self.wants_run_id,
                run_id_stem=self.run_id_stem,
                depends_on_past=self.depends_on_past,
                usual_seconds=self.usual_seconds,
                **stored_values,
            )
            ranges.add_runs(db, range_, [self._new_run(entry) for entry in self.work])
            key, channel = f"range:{self.preview_id}", request.channel or request.user_id
            messages.add(
                db, key, Kind.RANGE, request.airflow, channel, user_id=request.user_id, subject_pk=range_.id
            )

    def _new_run(self, entry: Entry) -> NewRun:
        if run := entry.run:
            return NewRun(
                entry.slot, Step.BACKFILL if self.by_backfill else Step.CLEAR, run.run_id, False, mark_of(run)
            )
        if self.by_backfill:
            return NewRun(entry.slot, Step.BACKFILL, "")
        return NewRun(entry.slot, Step.CREATE, day_run_id(self.run_id_stem, entry.slot))

    def secrets(self, job: Job) -> Iterable[str]:
        return secret_values(self.conf, self.secret_names)

    def took_effect(self, job: Job) -> bool:
        with job.engine.db.read() as db:
            return ranges.of_request(db, job.request.id) is not None

    def audit_detail(self) -> str:
        cleared = sum(entry.run is not None for entry in self.work)
        return f"{self.span}: {len(self.work) - cleared} to create, {cleared} to clear"

    def approved(self, db: Connection, job: Job, approver: Person) -> Self:
        return self.model_copy(update={"signature": f"{self.signature} {words.signed('Approved', approver)}"})


class RerunDays(FillDays):
    """Some of its days have a finished run."""

    name = "rerun days"
    right = Right.OPERATE


def submit(engine: Engine, actor: Actor, dag: Dag, preview: Preview) -> None:
    plan, survey, wish = preview.plan, preview.survey, preview.wish
    assert plan is not None and survey is not None
    if plan.new and plan.reruns:
        access.require(engine, actor, FillDays.right, dag, FillDays.name)
    with engine.db.read() as db:
        own = ranges.made_by(db, dag.ref, actor.person.id)
    action = (RerunDays if plan.reruns else FillDays)(
        preview_id=preview.form_id,
        span=wish.span,
        conf=wish.conf,
        secret_names=wish.secret_names,
        note=wish.note,
        wants_run_id=wish.wants_run_id,
        unpauses=wish.if_paused == "unpause",
        work=tuple(plan.work),
        choice=plan.choice,
        by_backfill=plan.by_backfill,
        # Only a backfill gives new values to a run that exists.
        needs_backfill=plan.needs_backfill or bool(plan.by_backfill and wish.conf and plan.reruns),
        depends_on_past=survey.depends_on_past,
        usual_seconds=survey.usual_seconds,
        run_id_stem=new_run_id(actor.person, clock.now()),
        signature=signature("Started from Slack", actor),
        previewed=tuple(terms(survey, plan, wish, clock.now().date())),
        clears_own_runs=all(entry.run.run_id in own for entry in plan.work if entry.run),
    )
    record(engine, action, Origin(actor, dag))
