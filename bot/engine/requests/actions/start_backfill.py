"""Starts an Airflow backfill, for what a range cannot do. It is then followed like one started in Airflow."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, Unavailable
from bot.core import clock
from bot.core.days.backfills import BackfillOrder, Effect, changed_dates, effect_on
from bot.core.days.calendar import Entry
from bot.core.days.dates import INSTANT, data_date, days_words, spans_text
from bot.core.days.timetable import DatedRun, is_marked
from bot.core.model.messages import Kind, MessageData
from bot.core.model.requests import Outcome
from bot.core.model.runs import RunRef
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Right
from bot.engine.requests.action import RequestContext
from bot.engine.requests.days_action import DaysAction
from bot.engine.runs import reconcile
from bot.slack.views.days.terms import backfill_started
from bot.store import messages


class StartBackfill(DaysAction):
    """The request to Airflow is sent once at most, as a failed one can delete the runs that it took over."""

    name = "backfill"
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
        changed = self._find_out(context, error)
        if self.unpauses:
            context.unpause()
        return changed

    def _runs(self, context: RequestContext) -> list[DatedRun]:
        dates = [entry.slot.logical_date for entry in self.work]
        return context.env.api.backfills.runs_between(
            context.request.dag_id, min(dates), max(dates) + INSTANT
        )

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

    def _find_out(self, context: RequestContext, error: str) -> str:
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
        raise Conflict(" ".join(filter(None, [error, _damage(effect), "I did not try again."])))

    def _summary(self, effect: Effect) -> str:
        cleared = "cleared and given new values" if self.conf else "cleared"
        kinds = {
            "created": [entry.day for entry in effect.taken if not entry.run],
            cleared: [entry.day for entry in effect.taken if entry.run],
        }
        return "; ".join(f"{len(days)} {word} ({spans_text(days)})" for word, days in kinds.items() if days)

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and bool(self._find_out(context, ""))

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if outcome is not Outcome.DONE:
            super().closed(db, context, outcome, reason)
            return
        request, today = context.request, clock.now().date()
        data = MessageData(markup=backfill_started(request, context.env_label, self.span, today))
        key, channel = f"done:{request.id}", request.channel or request.user_id
        messages.add(db, key, Kind.NOTE, request.airflow, channel, user_id=request.user_id, data=data)


def _named(logical_dates: Iterable[datetime]) -> str:
    return days_words(map(data_date, logical_dates), clock.now().date(), most=20)


def _damage(effect: Effect) -> str:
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
