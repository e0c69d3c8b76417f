"""A range under way: its card, its buttons, and the job that takes it to its end."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, Forbidden, Unavailable
from bot.airflow.load import Priority
from bot.features.days import store
from bot.features.days.rules import DayStatus
from bot.features.days.rules.ranges import (
    UNSTARTED,
    Phase,
    Range,
    RangeRun,
    ShownFailures,
    Step,
    audit_summary,
    failed,
    is_over,
    next_to_start,
    room_in_dag,
    status_of_tracked,
    to_retry,
    token_number,
    updated,
)
from bot.features.days.service import range_runs
from bot.features.days.views import ranges as views
from bot.features.days.views.preview import retry_left_alone, retry_preview
from bot.features.days.views.ranges import RangeDisplay
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import environments
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.runs import ENDED
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views as outbox_views
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.redaction import redact
from bot.kernel.times.dates import spans_text
from bot.runs import store as endings
from bot.runs.service import reconcile
from bot.runs.service.poller import STALE_SECONDS
from bot.runs.views import actions
from bot.slack.messages import Message
from bot.slack.size import WHOLE


def viewable_range(engine: Engine, actor: Actor, pk: int) -> Range:
    """The range that a button names."""
    with engine.db.read() as db:
        if (range_ := store.rows.get(db, pk)) is None:
            raise Refusal("That range is too old for the bot to remember. Look it up in Airflow.")
    access.require(engine, actor, Right.VIEW, engine.dag(range_.dag), "show range")
    return range_


def range_report(engine: Engine, actor: Actor, range_: Range) -> Message:
    is_hidden = hides_details(engine, Reader(actor), range_.dag, range_.user_id)
    with engine.db.read() as db:
        card = views.range_card(range_display(engine, db, range_, is_hidden), WHOLE)
    return outbox_views.for_sensitive_dag(card) if is_hidden else card


def current_runs(db: Connection, range_: Range, stored: list[RangeRun]) -> list[RangeRun]:
    """The runs with their latest stored states. A finished range keeps the states that it ended with."""
    if range_.finished_at:
        return stored
    tracked = store.tracked_runs(db, range_)
    return [
        updated(run, *tracked[run.run_id]) if run.phase is Phase.STARTED and run.run_id in tracked else run
        for run in stored
    ]


def changed_since_end(db: Connection, range_: Range, runs: Sequence[RangeRun]) -> dict[int, DayStatus]:
    """By row ID, the present status of the runs that no longer are as the range left them."""
    if not range_.finished_at:
        return {}
    tracked = store.tracked_runs(db, range_)
    present = {
        run.id: status_of_tracked(live)
        for run in runs
        if run.run_id in tracked and (live := tracked[run.run_id][0]).changed_at > range_.finished_at
    }
    return {run.id: status for run in runs if (status := present.get(run.id)) and status is not run.status}


def range_display(
    engine: Engine, db: Connection, range_: Range, without_details: bool = False
) -> RangeDisplay:
    ui = engine.environment(range_.airflow).ui
    runs = current_runs(db, range_, store.runs_of(db, range_.id))
    down_since = environments.state(db, range_.airflow).down_since
    return RangeDisplay(
        range_,
        runs,
        engine.env_label(range_.airflow),
        ui and ui.dag(range_.dag_id),
        clock.now(),
        changed_since_end(db, range_, runs),
        without_details,
        down_since if down_since and clock.since(down_since) >= STALE_SECONDS else None,
        store.user_name(db, range_),
        engine.known_dag(range_.dag),
        engine.titles(db, range_.dag),
    )


def render_range(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        range_ = store.rows.one(db, rendering.message.subject_pk)
        return views.range_card(range_display(rendering.engine, db, range_, rendering.is_hidden))


def subjects_of_range(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    range_ = store.rows.one(db, message.subject_pk)
    return [Subject(range_.dag, range_.user_id)]


def dags_reported(engine: Engine, db: Connection, message: Outgoing) -> list[list[Dag]]:
    range_ = store.rows.get(db, message.subject_pk) if message.kind == store.RANGE_MESSAGE else None
    return [[known_or_bare(engine, range_.dag)]] if range_ else []


OVER = "That range is over already."

NOTHING_FAILED = "The failed days on that message have been retried or changed since, so I did nothing."


class RangeAction(Action):
    range_pk: int
    owner_id: str | None
    # How often the range had been retried when the button was drawn. None for a button from release 0.2.0.
    round: int | None = None

    def check(self, db: Connection, range_: Range) -> None:
        """Raises a `Refusal` if the range has moved on since the button was drawn."""
        if not range_.can_control:
            raise Conflict(OVER)
        if self.round not in (None, range_.round):
            raise Conflict("Someone has retried days of that range since this was shown, so I did nothing.")

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key = f"{self.name}:{self.range_pk}"
        last = requests.latest_with_key(db, key)
        if last and last.outcome is Outcome.PENDING:
            return None
        self.check(db, store.rows.one(db, self.range_pk))
        return Placement(key, thread=store.card_of(db, self.range_pk))

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return person_id == self.owner_id

    def audit_detail(self) -> str:
        return f"range {self.range_pk}"


def record_range_action(
    engine: Engine, actor: Actor, action: type[RangeAction], range_: Range, round_: int | None
) -> Request | None:
    asked = action(range_pk=range_.id, owner_id=range_.user_id, round=round_)
    return record(engine, asked, Origin(actor, engine.dag(range_.dag)))


class PauseRange(RangeAction):
    name = "pause range"
    words = Words("⏸️", "paused this range of", "pause this range of")
    # It only holds or frees days that were approved.
    needs_approval = False

    @property
    def pauses(self) -> bool:
        return self.name == PauseRange.name

    @property
    def _no_change(self) -> Conflict:
        return Conflict(f"That range is {'paused already' if self.pauses else 'not paused'}.")

    def check(self, db: Connection, range_: Range) -> None:
        super().check(db, range_)
        if range_.is_paused == self.pauses:
            raise self._no_change

    def perform(self, context: RequestContext) -> None:
        with context.engine.adding_work() as db:
            range_ = store.rows.one(db, self.range_pk)
            if context.is_repeat and range_.is_paused == self.pauses:
                return
            self.check(db, range_)
            if not range_.backfill_id:
                store.set_paused(db, range_.id, self.pauses)
                return
        self._change_backfill(context, range_.backfill_id)
        with context.engine.adding_work() as db:
            store.set_paused(db, range_.id, self.pauses)

    def _change_backfill(self, context: RequestContext, backfill_id: int) -> None:
        api = context.env.api.backfills
        backfill = api.get(backfill_id)
        if backfill.completed_at:
            raise Conflict(OVER)
        if backfill.is_paused == self.pauses:
            if context.has_written:
                return
            raise self._no_change
        try:
            api.set_paused(backfill_id, self.pauses)
        except Unavailable:
            if api.get(backfill_id).is_paused != self.pauses:
                raise


class ResumeRange(PauseRange):
    name = "resume range"
    words = Words("▶️", "resumed this range of", "resume this range of")


class CancelRange(RangeAction):
    name = "cancel range"
    words = Words("🛑", "cancelled this range of", "cancel this range of")
    # Stopping must not wait for a second person.
    needs_approval = False

    def perform(self, context: RequestContext) -> None:
        with context.engine.adding_work() as db:
            range_ = store.rows.one(db, self.range_pk)
            if context.is_repeat and range_.cancelled_by == context.request.user_id:
                return
            self.check(db, range_)
            store.set_cancelled(db, self.range_pk, Person(context.request.user_id, context.request.user_name))

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        # The range's last ping says who cancelled it.
        if outcome is not Outcome.DONE:
            super().closed(db, context, outcome, reason)


class RetryRange(RangeAction):
    name = "retry range"
    words = Words("🔁", "asked to retry the failed days of", "retry the failed days of")
    right = Right.RETRY

    # The failed days on the message that was clicked.
    run_pks: frozenset[int]
    # See `ShownFailures`. None in a request from release 0.2.0.
    latest_token: int | None = None
    previewed: str

    def check(self, db: Connection, range_: Range) -> None:
        last = requests.latest_with_key(db, f"{self.name}:{self.range_pk}")
        if last and last.outcome is Outcome.AWAITING_APPROVAL:
            raise Refusal("A retry of this range is waiting for approval, so I did nothing more.")
        if not (range_.can_retry and self._unchanged(db, range_)):
            raise Refusal(NOTHING_FAILED)

    def terms(self) -> Sequence[str]:
        return [self.previewed]

    def _unchanged(self, db: Connection, range_: Range) -> list[RangeRun]:
        """As far as the store knows. The range's worker asks Airflow before it retries each."""
        return [
            run
            for run in to_retry(current_runs(db, range_, store.runs_of(db, range_.id)))
            if run.id in self.run_pks
            and (self.latest_token is None or token_number(run) <= self.latest_token)
        ]

    def perform(self, context: RequestContext) -> str:
        remark = actions.code_remark(context.env.api.code_version(context.request.dag_id))
        with context.engine.adding_work() as db:
            range_ = store.rows.one(db, self.range_pk)
            if (
                context.is_repeat
                and range_.round != self.round
                and range_.round_user_id == context.request.user_id
            ):
                return ""
            if not (range_.can_retry and (failed := self._unchanged(db, range_))):
                raise Conflict(NOTHING_FAILED)
            store.retry(db, range_, failed, context.request.user_id)
            left_alone = retry_left_alone(len(self.run_pks) - len(failed))
            context.tell_done(
                db,
                f"{left_alone} {remark}".strip(),
            )
        return f"range {range_.id}: {len(failed)} to retry ({spans_text(run.day for run in failed)})"


def retry_range(engine: Engine, actor: Actor, range_: Range, seen: ShownFailures | None) -> Request | None:
    """A button from release 0.2.0 does not say which failures it was drawn with."""
    dag, env = engine.dag(range_.dag), engine.environment(range_.airflow)
    with engine.db.read() as db:
        shown = range_display(engine, db, range_)
    seen = seen or ShownFailures.of(shown.runs)
    failed = seen.among(shown.runs)
    dates = [run.logical_date for run in failed]
    # With no failed day the action refuses, after the check of rights.
    previewed = retry_preview(dates, shown.noun, shown.today) if dates else ""
    if engine.settings.policy.needs_second_person(dag):
        code = env.ask(lambda: env.api.code_version(dag.dag_id)).wait()
        previewed = f"{previewed} {actions.code_remark(code)}".strip()
    action = RetryRange(
        range_pk=range_.id,
        owner_id=range_.user_id,
        round=range_.round,
        run_pks=frozenset(run.id for run in failed),
        latest_token=seen.latest_token,
        previewed=previewed,
    )
    return record(engine, action, Origin(actor, dag))


# The store may not have heard of the DAG's newest runs yet.
SPARE_PLACES = 3

log = structlog.get_logger()

# A long range is looked at less often, as each look reads all of its rows.
TICK_SECONDS, RUNS_PER_SECOND = 1, 300
# Between two questions to Airflow about a backfill or a cancel.
CHECK_SECONDS = 15
# Between two questions to Airflow about whether the DAG has room for another run.
YIELDING_SECONDS = 5


def room_for(engine: Engine, env: Environment, range_: Range, wanted: int) -> int:
    """How many of the runs that the range wants to start it may start now."""
    room, yields_since = wanted, None
    if wanted and _is_near_limit(engine, range_, wanted):
        # In this order, a run that the scheduler makes in between is counted twice instead of missed.
        dag, active = env.catalog.fetch(range_.dag_id), env.api.active_runs(range_.dag_id)
        # Airflow 3's backfills have a limit of their own.
        counted = [run for run in active if run.run_type != "backfill" or not env.api.backfills.are_native]
        room, yields_since = room_in_dag(dag, len(counted), range_.yields_since, env.api.now())
    if yields_since != range_.yields_since:
        with engine.adding_work() as db:
            store.set_yielding(db, range_.id, yields_since)
    return min(room, wanted)


def _is_near_limit(engine: Engine, range_: Range, wanted: int) -> bool:
    """By what is stored, so that a DAG with room to spare costs Airflow no request."""
    if (dag := engine.known_dag(range_.dag)) is None:
        return True
    if dag.kind is ScheduleKind.MANUAL or dag.max_active_runs is None:
        return False
    with engine.db.read() as db:
        return store.active_run_count(db, range_.dag) + wanted + SPARE_PLACES > dag.max_active_runs


def advance(engine: Engine, job: Job) -> datetime | None:
    env, pk = engine.environment(job.airflow), job.pk
    with engine.db.read() as db:
        range_ = store.rows.one(db, pk)
    if range_.finished_at:
        return None
    structlog.contextvars.bind_contextvars(dag_id=range_.dag_id, range=pk)
    secrets = range_runs.secrets_of(engine, range_)
    try:
        _read_endings(engine, env, range_)
        _act(engine, env, range_, _store_progress(engine, range_))
        _confirm_end(engine, env, range_)
    except Unavailable as error:
        with engine.adding_work() as db:
            store.set_problem(db, pk, f"{redact(str(error), secrets)} I will keep trying.")
        raise Unavailable(redact(str(error), secrets)) from None
    except AirflowError as error:
        # The other days would be refused alike.
        with engine.adding_work() as db:
            unstarted = [run for run in store.runs_of(db, pk) if run.phase in UNSTARTED]
            store.drop(db, unstarted, redact(str(error), secrets))
            store.set_problem(db, pk, "" if unstarted else redact(str(error), secrets))
    else:
        if range_.problem:
            with engine.adding_work() as db:
                store.set_problem(db, pk, "")
    with engine.db.write() as db:
        return _finish_step(engine, db, pk)


def _read_endings(engine: Engine, env: Environment, range_: Range) -> None:
    """One request classifies all the successes. The other endings are left to the diagnosis jobs."""

    def unread() -> list[TrackedRun]:
        with engine.db.read() as db:
            tracked = store.tracked_runs(db, range_).values()
        return [run for run, ending in tracked if run.state in ENDED and not ending]

    if not (ended := unread()):
        return
    with suppress(Forbidden):
        reconcile.classify_runs(engine, env, reconcile.unclassified_successes(ended))
    if ended := unread():
        with engine.adding_work() as db:
            for ending in endings.latest_of(db, ended).values():
                endings.diagnose_soon(db, ending.id)


def _store_progress(engine: Engine, range_: Range) -> list[RangeRun]:
    with engine.db.read() as db:
        stored = store.runs_of(db, range_.id)
        runs = current_runs(db, range_, stored)
    for chunk in range_runs.chunks([run for run, before in zip(runs, stored, strict=True) if run != before]):
        with engine.adding_work() as db:
            for run in chunk:
                store.set_status(db, run)
    return runs


def _act(engine: Engine, env: Environment, range_: Range, runs: Sequence[RangeRun]) -> None:
    of_backfill = [run for run in runs if run.step is Step.BACKFILL]
    if unstarted := [run for run in of_backfill if run.phase in UNSTARTED]:
        range_runs.find_runs(engine, env, range_, unstarted)
        return
    # A start that was cut short is seen through first.
    for run in runs:
        if run.phase is Phase.STARTING:
            range_runs.start(engine, env, range_, run)
    wanted = next_to_start(range_, runs)
    for run in wanted[: room_for(engine, env, range_, len(wanted))]:
        range_runs.start(engine, env, range_, run)
    if not range_.checked_at or clock.since(range_.checked_at) > CHECK_SECONDS:
        with engine.db.write() as db:
            store.set_checked(db, range_)
        _check_dag(engine, env, range_)
        if range_.is_cancelled:
            range_runs.stop(engine, env, range_)
        elif range_.backfill_id and of_backfill:
            range_runs.follow(engine, env, range_)


def _check_dag(engine: Engine, env: Environment, range_: Range) -> None:
    """The cached list of DAGs may be hours old, and pausing a DAG changes none of its runs."""
    with suppress(AirflowError):
        if (is_paused := env.catalog.fetch(range_.dag_id).holds_runs) != range_.is_dag_paused:
            with engine.adding_work() as db:
                store.set_dag_paused(db, range_.id, is_paused)


def _confirm_end(engine: Engine, env: Environment, range_: Range) -> None:
    with engine.db.read() as db:
        runs = store.runs_of(db, range_.id)
    if is_over(runs):
        range_runs.recheck(engine, env, range_, runs)
        _store_progress(engine, range_)


def _finish_step(engine: Engine, db: Connection, pk: int) -> datetime | None:
    """Pings, ends the range if it is over, and returns when to look at it again."""
    range_, runs = store.rows.one(db, pk), store.runs_of(db, pk)
    has_ended, failures = is_over(runs), failed(runs)
    needs_conf = any(run.phase in UNSTARTED and run.step is not Step.RETRY for run in runs)
    if range_.sealed and not needs_conf:
        store.forget_secrets(db, pk)
    if has_ended:
        store.finish(db, pk)
        store.record_end(
            db, range_, "cancelled" if range_.is_cancelled else "ended", audit_summary(range_, runs)
        )
        log.info("range over")
    if has_ended or (failures and not range_.is_cancelled):
        _ping(engine, db, pk, None if has_ended else failures[0])
    tick = (YIELDING_SECONDS if range_.yields_since else TICK_SECONDS) + len(runs) / RUNS_PER_SECOND
    return None if has_ended else clock.after(tick)


def _ping(engine: Engine, db: Connection, pk: int, first_failure: RangeRun | None) -> None:
    range_ = store.rows.one(db, pk)
    key = f"range:{pk}:{range_.created_at.timestamp()}:{range_.round}:{'failure' if first_failure else 'end'}"
    if outbox.with_key(db, key) or not (card := store.card_of(db, pk)):
        return
    shown, ping = (
        range_display(engine, db, range_),
        [one for one in (range_.user_id, range_.round_user_id) if one],
    )
    if first_failure:
        data = MessageData(markup=views.first_failure(shown, first_failure, ping), detail=first_failure.cause)
    else:
        # Where the days have different reasons, the card gives each its own.
        reasons = {run.cause or run.reason for run in shown.runs if run.phase is Phase.DROPPED} - {""}
        refusal = reasons.pop() if len(reasons) == 1 else ""
        data = MessageData(markup=views.ending(shown, ping), detail=refusal)
    outbox.reply(db, key, NOTE_MESSAGE, card, data=data)


def abandon(_engine: Engine, db: Connection, job: Job) -> None:
    """After days without Airflow, or a fault of the bot's own."""
    if store.rows.one(db, pk := job.pk).finished_at:
        return
    unstarted = [run for run in store.runs_of(db, pk) if run.phase is Phase.PLANNED]
    store.drop(db, unstarted)
    store.finish(db, pk, "The bot gave up on this range, so the rest is not known. Look at it in Airflow.")
    range_ = store.rows.one(db, pk)
    store.record_end(db, range_, "given up", audit_summary(range_, store.runs_of(db, pk)))
    if card := store.card_of(db, pk):
        outbox.add_note(db, card, f"{card.key}:abandoned", views.abandoned(card.user_id))


RANGE = JobKind(store.JOB, advance, Priority.NORMAL, concurrency=4, abandon=abandon)
