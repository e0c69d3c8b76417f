"""One request of a plan: a run, or the runs of one DAG that an approver is asked about together."""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.features.retries import store, views
from bot.features.retries.model import Stage, Step, StepState
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Frozen
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import Right
from bot.kernel.secrets.redaction import redact
from bot.runs.service.actions import Retry, audit_of, remark_on


class FailedRun(Frozen):
    pk: int
    run_id: str
    # Of the ending that the person saw.
    mark: str


class RetryAll(Action):
    name = "retry all"
    words = Words("🔁", "retried the failed runs of", "retry the failed runs of")
    right = Right.RETRY

    # None in a request that release 0.2.0 stored.
    plan_pk: int | None = None
    failed: tuple[FailedRun, ...]

    def _steps(self, db: Connection, state: StepState) -> list[Step]:
        plan, pks = store.rows.get(db, self.plan_pk), {run.pk for run in self.failed}
        return [step for step in plan.having(state) if step.run_pk in pks] if plan else []

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        plan, steps = store.rows.one(db, self.plan_pk), self._steps(db, StepState.WAITING)
        if plan.stage is not Stage.RUNNING or len(steps) < len(self.failed):
            return None
        key = f"{self.name}:plan {plan.id}:{self.failed[0].pk}"
        changes = {"state": StepState.REQUESTED, "request_key": key}
        store.save(db, plan.with_steps([step.model_copy(update=changes) for step in steps]))
        return Placement(key, origin.run, outbox.rows.get(db, plan.alert_pk))

    def terms(self) -> Sequence[str]:
        return [run.run_id for run in self.failed]

    def audit_detail(self) -> str:
        return ", ".join(self.terms())

    def _each(self, context: RequestContext) -> Iterator[tuple[Retry, RequestContext]]:
        for run in self.failed:
            with context.engine.db.read() as db:
                stored = runs.rows.one(db, run.pk)
            yield Retry(ending_token=run.mark), context._replace(stored_run=stored)

    def perform(self, context: RequestContext) -> str:
        retried, refusals = {}, {}
        for retry, of_run in self._each(context):
            try:
                retried[of_run.run_id] = retry.requeue(of_run)
            except Unavailable:
                raise
            except AirflowError as error:
                refusals[of_run.run_id] = error
        if not retried:
            raise next(iter(refusals.values()))
        reasons = {run_id: redact(str(error)) for run_id, error in refusals.items()}
        with context.engine.adding_work() as db:
            self._settle(db, {run_id: remark_on(one) for run_id, one in retried.items()}, reasons)
        done = {run_id: audit_of(one) for run_id, one in retried.items()} | reasons
        return " ".join(f"{run_id}: {what}" for run_id, what in done.items())

    def _settle(self, db: Connection, remarks: Mapping[str, str], refusals: Mapping[str, str]) -> None:
        """Both are by run ID."""
        steps = [
            step.to(StepState.LEFT_ALONE, refusals[step.run_id])
            if step.run_id in refusals
            else step.to(StepState.RETRIED, remarks.get(step.run_id, ""))
            for step in self._steps(db, StepState.REQUESTED)
        ]
        if steps and self.plan_pk:
            store.update_steps(db, self.plan_pk, steps)

    def took_effect(self, context: RequestContext) -> bool:
        return all(retry.took_effect(of_run) for retry, of_run in self._each(context))

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        """The plan's message says what became of it. Only an unknown outcome is worth a ping."""
        marks = {run.pk: run.mark for run in self.failed}
        has_written = requests.rows.one(db, context.request.id).has_written
        moved = has_written * sum(run.ending_token != marks[run.id] for run in runs.by_ids(db, list(marks)))
        reason = views.cut_short(reason or views.UNKNOWN, moved, len(marks))
        self._settle(db, {}, {} if outcome is Outcome.DONE else dict.fromkeys(self.terms(), reason))
        if self.plan_pk is None or outcome is Outcome.UNKNOWN:
            super().closed(db, context, outcome, reason)
        elif context.request.outcome is Outcome.AWAITING_APPROVAL:
            # A refused approval holds for the DAG's other runs too, or it would be asked for again at once.
            waiting = store.rows.one(db, self.plan_pk).having(StepState.WAITING)
            others = [
                one.to(StepState.LEFT_ALONE, reason)
                for one in waiting
                if one.dag_id == context.request.dag_id
            ]
            store.update_steps(db, self.plan_pk, others)
