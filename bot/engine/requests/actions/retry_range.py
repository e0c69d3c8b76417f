"""Retries the failed tasks of a range's failed days, as many at once as the range allows."""

from collections.abc import Sequence

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.days.dates import spans_text
from bot.core.days.ranges import Range, RangeRun, ShownFailures, mark_number, to_retry
from bot.core.errors import Refusal
from bot.core.model.requests import Outcome, Request
from bot.core.security.access import Right
from bot.engine.days.display import current_runs, shown_range
from bot.engine.requests.action import Origin, RequestContext
from bot.engine.requests.range_action import RangeAction
from bot.engine.requests.record import record
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.slack.views.days.terms import retry_left_alone, retry_terms
from bot.store import ranges, requests

NOTHING_FAILED = "The failed days on that message have been retried or changed since, so I did nothing."


class RetryRange(RangeAction):
    name = "retry range"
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
            for run in to_retry(current_runs(db, range_, ranges.runs_of(db, range_.id)))
            if run.id in self.run_pks and (self.latest_mark is None or mark_number(run) <= self.latest_mark)
        ]

    def perform(self, context: RequestContext) -> str:
        remark = words.code_remark(context.env.api.code_version(context.request.dag_id))
        with context.engine.adding_work() as db:
            range_ = ranges.rows.one(db, self.range_pk)
            if (
                context.is_repeat
                and range_.round != self.round
                and range_.round_user_id == context.request.user_id
            ):
                return ""
            if not (range_.can_retry and (failed := self._unchanged(db, range_))):
                raise Conflict(NOTHING_FAILED)
            ranges.retry(db, range_, failed, context.request.user_id)
            left_alone = retry_left_alone(len(self.run_pks) - len(failed))
            context.tell(
                db, "done", words.done(context.request, context.env_label), f"{left_alone} {remark}".strip()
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
        previewed = f"{previewed} {words.code_remark(code)}".strip()
    action = RetryRange(
        range_pk=range_.id,
        owner_id=range_.user_id,
        round=range_.round,
        run_pks=frozenset(run.id for run in failed),
        latest_mark=seen.latest_mark,
        previewed=previewed,
    )
    return record(engine, action, Origin(actor, dag))
