"""Samples of a run's messages, and the made-up run that other samples show."""

from datetime import timedelta

from bot.kernel.actions.model import Outcome, Request
from bot.kernel.facts import Complete
from bot.kernel.model.runs import Link, Result, State, Task
from bot.kernel.model.tracking import Ending, FailedTasks, Progress, TrackedRun
from bot.kernel.outbox import views as outbox_views
from bot.kernel.samples import CAUSE, DAG, URL, SampleContext, Samples
from bot.kernel.times.dates import DAY, data_date_words, midnight
from bot.runs.rules import PAUSED
from bot.runs.service.actions import Retry
from bot.runs.views import card, offers
from bot.runs.views.parts import RunDisplay
from bot.slack.messages import Message

TASKS = [Task(task_id="extract", state="success"), Task(task_id="load", state="failed", try_number=1)]


def build(context: SampleContext) -> Samples:
    running, failed = sample_run(context, State.RUNNING), sample_run(context, State.FAILED)
    succeeded, read = sample_run(context, State.SUCCESS), Complete(None, context.now)
    shared = card.shared_run_view(failed._replace(without_details=True), read, "sample")
    return Samples(
        {
            "card": card.card(running),
            "card, edited": card.card(failed),
            "notice": card.notice(failed._replace(is_under_card=True), [context.user_id]),
            "card, succeeded": card.card(succeeded),
            "notice, succeeded": card.notice(succeeded._replace(is_under_card=True), [context.user_id]),
            "card, waiting": card.card(_waiting(running)),
            "approval": sample_approval(context),
            "status of a run": card.run_view(failed, read),
            "status of a run that was shared": outbox_views.for_unseen_channel(shared),
            "status of a sensitive DAG": outbox_views.for_sensitive_dag(shared),
        },
        {
            "arguments": card.values_modal(DAG.dag_id, card.approval_values(running.run, [])),
            "Run again": offers.run_again_modal(failed, offers.ways_to_run_again(failed), None, None),
            "short text": card.text_modal("Log", "Reading the log…"),
        },
    )


def _waiting(running: RunDisplay) -> RunDisplay:
    changes = {"state": State.QUEUED, "started_at": None, "progress": Progress(waiting=PAUSED)}
    return running._replace(run=running.run.model_copy(update=changes))


def sample_run(context: SampleContext, state: State) -> RunDisplay:
    has_ended, has_failed = state is not State.RUNNING, state is State.FAILED
    load = {State.RUNNING: "running", State.FAILED: "failed", State.SUCCESS: "success"}[state]
    tasks = [TASKS[0], TASKS[1].model_copy(update={"state": load})]
    result, date = Result.FAILED if has_failed else Result.SUCCEEDED, midnight(context.now.date() - DAY)
    run = TrackedRun(
        id=0,
        airflow=DAG.airflow,
        dag_id=DAG.dag_id,
        run_id="manual__sample",
        state=state,
        started_at=context.now - timedelta(minutes=2),
        ended_at=context.now if has_ended else None,
        owner_id=context.user_id,
        triggered_by="sample",
        conf={"Region": "APAC"},
        logical_date=date,
        result=result if has_ended else None,
        progress=Progress.of(tasks),
        links=(Link("Output", "https://example.com/output"),),
        endings=int(has_ended),
        changed_at=context.now,
        created_at=context.now,
    )
    ending = Ending(
        result=result,
        id=0,
        airflow="",
        run_pk=0,
        number=1,
        state=state,
        at=context.now,
        seconds=120,
        failed=FailedTasks.of(tasks),
        cause=CAUSE * has_failed,
    )
    day = data_date_words(date, context.now.date())
    return RunDisplay(run, ending if has_ended else None, "", Link("Graph View", URL), context.now, day=day)


def sample_approval(context: SampleContext) -> Message:
    request = Request(
        id=0,
        key="",
        action=Retry.name,
        outcome=Outcome.AWAITING_APPROVAL,
        airflow=DAG.airflow,
        dag_id=DAG.dag_id,
        user_id=context.user_id,
        user_name="sample",
        channel="",
        payload={},
        expires_at=context.now + timedelta(days=1),
        created_at=context.now,
    )
    return card.approval(
        request, Retry.words, sample_run(context, State.FAILED).run, "", [], without_details=False
    )
