"""Retries every run that an incident shows as still failed."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.features.alerts.model import Status
from bot.features.alerts.store import incidents
from bot.features.alerts.views import alerts as words
from bot.kernel import access
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Frozen
from bot.kernel.model.runs import State
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import Right
from bot.kernel.secrets.redaction import redact
from bot.runs.service.actions import Retry, audit_of, is_double_click, remark_on

MAX_DETAILS = 4


class FailedRun(Frozen):
    pk: int
    run_id: str
    # Of the ending that the person saw.
    mark: str


class RetryAll(Action):
    name = "retry all"
    words = Words("🔁", "retried the failed runs of", "retry the failed runs of")
    right = Right.RETRY

    incident_pk: int
    failed: tuple[FailedRun, ...]

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        incident = incidents.rows.one(db, self.incident_pk)
        key = f"{self.name}:{incident.id}:{incident.count}:{len(self.failed)}"
        if is_double_click(db, origin, key):
            return None
        clicked = outbox.posted_as(db, origin.actor.channel, origin.message_ts)
        return Placement(key, origin.run, clicked or outbox.rows.get(db, incident.message_pk))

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
        note = words.retried_all(context.request.user_name, len(self.failed), list(refusals))
        reasons = {run_id: redact(str(error)) for run_id, error in refusals.items()}
        remarks = [
            *(f"{run_id}: {why}" for run_id, why in reasons.items()),
            *map(remark_on, retried.values()),
        ]
        details = dict.fromkeys(filter(None, remarks))
        with context.engine.adding_work() as db:
            context.tell(db, "done", note, " ".join(list(details)[:MAX_DETAILS]))
        done = {run_id: audit_of(one) for run_id, one in retried.items()} | reasons
        return " ".join(f"{run_id}: {what}" for run_id, what in done.items())

    def took_effect(self, context: RequestContext) -> bool:
        return all(retry.took_effect(of_run) for retry, of_run in self._each(context))

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        marks = {run.pk: run.mark for run in self.failed}
        has_written = requests.rows.one(db, context.request.id).has_written
        moved = has_written * sum(run.ending_token != marks[run.id] for run in runs.by_ids(db, list(marks)))
        super().closed(db, context, outcome, words.retry_all_stopped(reason, moved, len(marks)))


def retry_all(
    engine: Engine, actor: Actor, incident_pk: int, count: int, message_ts: str | None
) -> Request | None:
    """`count` is how many failures the incident had when the button was drawn."""
    with engine.db.read() as db:
        if (incident := incidents.rows.get(db, incident_pk)) is None:
            raise Refusal("That alert is too old for the bot to remember. Look its runs up in Airflow.")
        stored = runs.by_ids(db, [run.run_pk for run in incident.having(Status.FAILED)])
    dag, failed = engine.dag(incident.dag), [run for run in stored if run.state is State.FAILED]
    may_retry_any = access.may(engine, actor, RetryAll.right, dag)
    # Without the right for the DAG, a person may retry only their own runs.
    for run in [] if may_retry_any else failed:
        access.require(engine, actor, RetryAll.right, dag, RetryAll.name, run)
    if not failed:
        raise Refusal("None of these runs is still failed, so I retried none.")
    if incident.count != count:
        raise Refusal(
            "Another run has failed since that button was drawn, so I retried none. Press it again."
        )
    marks = tuple(FailedRun(pk=run.id, run_id=run.run_id, mark=run.ending_token) for run in failed)
    origin = Origin(actor, dag, None if may_retry_any else failed[0], message_ts)
    return record(engine, RetryAll(incident_pk=incident_pk, failed=marks), origin)
