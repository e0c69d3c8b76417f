"""The buttons of a range: pause, resume, cancel and retry."""

from collections.abc import Sequence

from sqlalchemy import Connection

from bot.airflow.errors import Conflict, Unavailable
from bot.features.days import store
from bot.features.days.rules.ranges import Range, RangeRun, ShownFailures, mark_number, to_retry
from bot.features.days.service.reading import current_runs, shown_range
from bot.features.days.views.terms import retry_left_alone, retry_terms
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Person, Right
from bot.kernel.times.dates import spans_text
from bot.runs.views import actions

OVER = "That range is over already."

NOTHING_FAILED = "The failed days on that message have been retried or changed since, so I did nothing."


class RangeAction(Action):
    range_pk: int
    owner_id: str | None
    # How often the range had been retried when the button was drawn. None for a button from release 0.2.0.
    round: int | None = None

    def check(self, db: Connection, range_: Range) -> None:
        """Raises a `Refusal` if the range has moved on since the button was drawn."""
        if not range_.can_steer:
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


def steer(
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
    latest_mark: int | None = None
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
            if run.id in self.run_pks and (self.latest_mark is None or mark_number(run) <= self.latest_mark)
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
        shown = shown_range(engine, db, range_)
    seen = seen or ShownFailures.of(shown.runs)
    failed = seen.among(shown.runs)
    previewed = retry_terms([run.logical_date for run in failed], shown.noun, shown.today)
    if engine.settings.policy.needs_second_person(dag):
        code = env.ask(lambda: env.api.code_version(dag.dag_id)).wait()
        previewed = f"{previewed} {actions.code_remark(code)}".strip()
    action = RetryRange(
        range_pk=range_.id,
        owner_id=range_.user_id,
        round=range_.round,
        run_pks=frozenset(run.id for run in failed),
        latest_mark=seen.latest_mark,
        previewed=previewed,
    )
    return record(engine, action, Origin(actor, dag))
