"""The actions that run days: one run again, the bot's own range, or an Airflow backfill."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from pydantic import AliasChoices, Field
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, Unavailable
from bot.features.days import store
from bot.features.days.rules import Entry
from bot.features.days.rules.plan import Effect, Preview, changed_dates, effect_on
from bot.features.days.rules.ranges import NewRun, Step
from bot.features.days.service import range_runs
from bot.features.days.service.range_runs import has_marked_task
from bot.features.days.store import RANGE_MESSAGE
from bot.features.days.views.preview import (
    DIFFERENCES,
    backfill_started,
    preview_lines,
    values_preview,
)
from bot.forms.service.trigger import LONGEST_NOTE
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import record, signature
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, DagRef, titled
from bot.kernel.model.runs import ACTIVE, CodeVersion, RunRef, State
from bot.kernel.model.timetable import (
    BackfillOrder,
    Choice,
    DatedRun,
    Difference,
    attempt_token,
    day_run_id,
    difference,
    is_marked,
)
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.values import mask, mask_inside, secret_values
from bot.kernel.times.dates import INSTANT, Span, data_date, days_words, spans_text
from bot.runs.rules import new_run_id
from bot.runs.service import display, reconcile
from bot.runs.service.actions import follow, live_run, place_on_run
from bot.runs.service.pauses import lift_pause

CHANGED = "This run has changed since the preview, so I left it as it is."


class Rerun(Action):
    name = "rerun"
    words = Words("🔁", "restarted every task of", "run every task again in")
    right = Right.RETRY

    # The `attempt_token` of the finished run that the person saw. Release 0.2.0 stored it as "mark".
    token: datetime | None = Field(validation_alias=AliasChoices("token", "mark"))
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
        if run.state in ACTIVE or attempt_token(run) != self.token:
            raise Refusal(CHANGED)
        return placement._replace(thread=follow(db, origin.actor, run, here=True))

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return self.is_theirs

    def terms(self) -> Sequence[str]:
        return self.previewed

    def perform(self, context: RequestContext) -> str:
        live = live_run(context)
        found = difference(live, self.state, self.token)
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
        return difference(live_run(context), self.state, self.token) is Difference.RAN_AGAIN

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and self._has_run_again(context)


def submit_rerun(engine: Engine, actor: Actor, ref: RunRef, preview: Preview) -> None:
    plan, snapshot, env = preview.plan, preview.snapshot, engine.environment(ref.airflow)
    assert plan is not None and snapshot is not None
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
        token=attempt_token(shown),
        state=shown.state,
        code=snapshot.code,
        previewed_at=snapshot.read_at,
        previewed=tuple(preview_lines(snapshot, plan, preview.request, clock.now().date())),
        unpauses=preview.request.if_paused == "unpause",
        is_theirs=ref.run_id in own,
    )
    record(engine, action, Origin(actor, engine.dag(ref.dag), run))


class DaysAction(Action):
    preview_id: str
    span: Span
    conf: dict[str, Any]
    secret_names: frozenset[str]
    note: str
    unpauses: bool
    # Each with the run that the preview showed for it, if any.
    work: tuple[Entry, ...]
    choice: Choice
    previewed: tuple[str, ...]
    # These two are None in a request from release 0.2.0.
    previewed_at: datetime | None = None
    code: CodeVersion | None = None

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key = f"view:{self.preview_id}"
        if requests.latest_with_key(db, key):
            return None
        self.check_free(db, origin.dag.ref)
        return Placement(key)

    def check_free(self, db: Connection, dag: DagRef) -> None:
        if store.dates_taken(db, dag) & {entry.slot.logical_date for entry in self.work}:
            raise Conflict(
                "Another range has taken some of these days since the preview. Ask for them again."
            )

    def titled_terms(self, titles: Mapping[str, str]) -> Sequence[str]:
        note = mask_inside(self.note, list(secret_values(self.conf, self.secret_names)))
        return [*self.previewed, *values_preview(titled(mask(self.conf, self.secret_names), titles), note)]

    def secrets(self, context: RequestContext) -> Iterable[str]:
        return secret_values(self.conf, self.secret_names)


class StartBackfill(DaysAction):
    """The request to Airflow is sent once at most, as a failed one can delete the runs that it took over."""

    name = "backfill"
    words = Words("📅", "started an Airflow backfill of", "start an Airflow backfill of")
    right = Right.OPERATE

    @property
    def order(self) -> BackfillOrder:
        return BackfillOrder.of((entry.slot for entry in self.work), self.choice)

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return False

    def perform(self, context: RequestContext) -> str:
        api, dag_id, error = context.env.api, context.request.dag_id, ""
        if not context.has_written:
            code = self.code or api.code_version(dag_id)
            self._check_unchanged(context)
            try:
                api.backfills.start(dag_id, self.order, self.conf, code)
            except Unavailable as raised:
                # The rest of its text advises trying again.
                error = f"{str(raised).partition('. ')[0].removesuffix('.')}."
            except AirflowError as raised:
                error = str(raised)
        changed = self._check_result(context, error)
        if self.unpauses:
            lift_pause(context)
        return changed

    def _runs(self, context: RequestContext) -> list[DatedRun]:
        dates = [entry.slot.logical_date for entry in self.work]
        api, dag_id = context.env.api.backfills, context.request.dag_id
        return range_runs.all_of(api.runs_between(dag_id, min(dates), max(dates) + INSTANT)).value

    def _check_unchanged(self, context: RequestContext) -> None:
        api, dag_id = context.env.api.backfills, context.request.dag_id
        with context.engine.db.read() as db:
            self.check_free(db, context.request.dag)
        if not all(one.completed_at for one in api.latest(dag_id)):
            raise Conflict("Another backfill of this DAG is under way. Ask again when it is over.")
        listed = api.would_run(dag_id, self.order)
        if changed := changed_dates(self.work, listed, self._runs(context)) or self._with_marked_tasks(
            context
        ):
            raise Conflict(
                f"Airflow has changed since the preview for {_named(changed)}. A backfill cannot leave out "
                "a day, so I changed nothing. Ask for the days again."
            )

    def _with_marked_tasks(self, context: RequestContext) -> set[datetime]:
        """The dates of the previewed runs in which someone has marked a task since."""
        shown = {entry.run.run_id: entry.run for entry in self.work if entry.run}
        if not (shown and self.previewed_at):
            return set()
        changed = context.env.api.backfills.tasks_changed_since(context.request.dag_id, self.previewed_at)
        return {
            shown[run_id].logical_date
            for run_id, task in changed
            if run_id in shown and is_marked(task, shown[run_id].ended_at)
        }

    def _check_result(self, context: RequestContext, error: str) -> str:
        """Returns what the backfill changed. Raises `Conflict` unless it took all of its days."""
        latest = context.env.api.backfills.latest(context.request.dag_id)
        backfill = next((one for one in latest[:1] if one.is_from(self.order)), None)
        asked_at, effect = clock.now(), effect_on(self.work, self._runs(context))
        if backfill and len(effect.taken) == len(self.work):
            # So that the backfill is shown at once. Otherwise the poller finds its runs.
            with suppress(AirflowError):
                reconcile.observe(
                    context.engine, context.env, context.env.api.active_runs(context.request.dag_id), asked_at
                )
            return f"backfill {backfill.id}: {self._summary(effect)}"
        if backfill and not backfill.completed_at and not (effect.taken or effect.deleted):
            raise Unavailable("Airflow has made the backfill, but not its runs yet.")
        gone = [RunRef(*context.request.dag, entry.run.run_id) for entry in effect.deleted if entry.run]
        reconcile.mark_deleted(context.engine, gone, asked_at)
        raise Conflict(" ".join(filter(None, [error, _effect_words(effect), "I did not try again."])))

    def _summary(self, effect: Effect) -> str:
        cleared = "cleared and given new values" if self.conf else "cleared"
        kinds = {
            "created": [entry.day for entry in effect.taken if not entry.run],
            cleared: [entry.day for entry in effect.taken if entry.run],
        }
        return "; ".join(f"{len(days)} {word} ({spans_text(days)})" for word, days in kinds.items() if days)

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and bool(self._check_result(context, ""))

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if outcome is not Outcome.DONE:
            super().closed(db, context, outcome, reason)
            return
        request, today = context.request, clock.now().date()
        data = MessageData(markup=backfill_started(request, context.env_label, self.span, today))
        key, channel = f"done:{request.id}", request.channel or request.user_id
        outbox.add(db, key, NOTE_MESSAGE, request.airflow, channel, user_id=request.user_id, data=data)


def _named(logical_dates: Iterable[datetime]) -> str:
    return days_words(map(data_date, logical_dates), clock.now().date(), most=20)


def _effect_words(effect: Effect) -> str:
    def days(entries: Iterable[Entry]) -> str:
        return _named(entry.slot.logical_date for entry in entries)

    lines = []
    if effect.deleted:
        lines.append(
            f"Airflow deleted the runs for {days(effect.deleted)}, with their history, when the backfill "
            "failed. Those days now have no run."
        )
    if effect.taken:
        lines.append(f"Airflow's backfill took only {days(effect.taken)}.")
    return (
        " ".join(lines) or "I have asked Airflow since: no backfill has taken or deleted any of these runs."
    )


class FillDays(DaysAction):
    """Of days that have no run."""

    name = "fill days"
    words = Words("📅", "filled missing days of", "fill missing days of")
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
        stored_values = range_runs.to_store(
            context.engine, range_runs.Values(self.conf, note), self.secret_names
        )
        if self.took_effect(context):
            return
        if self.unpauses:
            with context.engine.db.read() as db:
                self.check_free(db, request.dag)
            lift_pause(context)
        dag = context.engine.known_dag(request.dag)
        with context.engine.adding_work() as db:
            self.check_free(db, request.dag)
            range_ = store.add(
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
                is_dag_paused=bool(dag and dag.holds_runs),
                code=self.code,
                previewed_at=self.previewed_at,
                **stored_values,
            )
            store.add_runs(db, range_, [self._new_run(entry) for entry in self.work])
            key, channel = f"range:{self.preview_id}", request.channel or request.user_id
            outbox.add(
                db,
                key,
                RANGE_MESSAGE,
                request.airflow,
                channel,
                user_id=request.user_id,
                subject_pk=range_.id,
            )

    def _new_run(self, entry: Entry) -> NewRun:
        if run := entry.run:
            return NewRun(entry.slot, Step.CLEAR, run.run_id, False, run.state, attempt_token(run))
        return NewRun(entry.slot, Step.CREATE, day_run_id(self.run_id_stem, entry.slot))

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            return store.of_request(db, context.request.id) is not None

    def audit_detail(self) -> str:
        """The plan. What was really changed has a row of its own, when the range ends."""
        cleared = sum(entry.run is not None for entry in self.work)
        return f"{self.span}: {len(self.work) - cleared} to create, {cleared} to clear"

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        return self.model_copy(
            update={"signature": f"{self.signature} {action_views.signed('Approved', approver)}"}
        )


class RerunDays(FillDays):
    """Some of its days have a finished run."""

    name = "rerun days"
    words = Words("📅", "restarted days of", "run days again in")
    right = Right.RETRY


def submit_days(engine: Engine, actor: Actor, dag: Dag, preview: Preview) -> None:
    plan, snapshot, request = preview.plan, preview.snapshot, preview.request
    assert plan is not None and snapshot is not None
    if plan.new:
        access.require(engine, actor, FillDays.right, dag, FillDays.name)
    previewed: dict[str, Any] = {
        "preview_id": preview.form_id,
        "span": request.span,
        "conf": request.conf,
        "secret_names": request.secret_names,
        "unpauses": request.if_paused == "unpause",
        "code": snapshot.code,
        "previewed_at": snapshot.read_at,
        "work": plan.work,
        "choice": plan.choice,
        "previewed": preview_lines(snapshot, plan, request, clock.now().date()),
    }
    if plan.by_backfill:
        record(engine, StartBackfill(**previewed, note=""), Origin(actor, dag))
        return
    with engine.db.read() as db:
        own = store.made_by(db, dag.ref, actor.person.id)
    action = (RerunDays if plan.reruns else FillDays)(
        **previewed,
        note=request.note,
        wants_run_id=request.wants_run_id,
        depends_on_past=snapshot.depends_on_past,
        usual_seconds=snapshot.usual_seconds,
        run_id_stem=new_run_id(actor.person, clock.now()),
        signature=signature("Started from Slack", actor),
        clears_own_runs=all(entry.run.run_id in own for entry in plan.work if entry.run),
    )
    record(engine, action, Origin(actor, dag))
