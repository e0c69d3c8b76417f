"""One sample of every message and view, drawn by the real views from made-up rows.

`dagbot doctor --post-to` tries them on real Slack, and the tests on the sandbox. A test fails for a function
in a `views` module that makes a message or a modal and is not used here.
"""

from datetime import timedelta

from bot.features.alerts.model import Incident, IncidentRun, KnownRights, Mute, Origin, Status, Subscription
from bot.features.alerts.views import alerts, watch, watch_form
from bot.features.bookings.samples import booking_messages, booking_views
from bot.features.causes import views as notice
from bot.features.causes import views as picture
from bot.features.causes.rules.logs import LogExcerpt
from bot.features.causes.rules.task_failures import summarise
from bot.features.causes.views import task_notice
from bot.features.days.samples import DaySamples
from bot.features.maintenance.samples import MaintenanceSamples
from bot.features.oncall import samples as oncall_samples
from bot.features.previews.samples import preview_samples
from bot.features.questions import views as question_views
from bot.features.questions.views import question_modal
from bot.features.results.samples import deliverable_samples
from bot.features.tasks import views as task_views
from bot.features.upstream import views as upstream_views
from bot.features.upstream.model import Chain, Edge, Lineage, Step, StepStatus, Via
from bot.forms import views as form_views
from bot.forms.model import Draft
from bot.forms.rules.declaration import declare, started
from bot.forms.rules.form import start_each
from bot.forms.rules.options import more_options
from bot.forms.service.trigger import Trigger
from bot.kernel import clock
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.listeners import usage
from bot.kernel.model.dags import Dag, GraphTask, Param, Selector
from bot.kernel.model.runs import Link, Question, Result, State, Task
from bot.kernel.model.task_plans import TaskPlan, Verb
from bot.kernel.model.tracking import (
    Ending,
    FailedTasks,
    Failing,
    Progress,
    TaskFailure,
    TrackedQuestion,
    TrackedRun,
    TryState,
)
from bot.kernel.outbox import views as outbox_views
from bot.kernel.settings.file import Commands
from bot.kernel.settings.subscriptions import AlertOptions, Event
from bot.runs.views import card
from bot.runs.views import card as details
from bot.runs.views.lists import Page
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Block, Message
from bot.status.rules import RUN_LISTS
from bot.status.views import help as help_views
from bot.status.views import status

DAG = Dag("sample", "sample_sales", "A made-up pipeline.", schedule="At 06:00")
URL = "https://example.com/airflow"
CAUSE = "ValueError: row 3 has no region"
TASKS = [Task(task_id="extract", state="success"), Task(task_id="load", state="failed", try_number=1)]
_ROOT = Step(dag_id="sample_orders", standing=StepStatus.FAILED, edge=Edge(via=Via.SENSOR), cause=CAUSE)
LINEAGE = Lineage(chain=Chain(steps=(Step(dag_id=DAG.dag_id, standing=StepStatus.WAITING), _ROOT)))
# One for each of Slack's input elements.
PARAMS = (
    Param(name="label", default="north", description="Any text."),
    Param(name="rows", default=10, json_schema={"type": "integer", "minimum": 1}),
    Param(name="dry_run", default=True, json_schema={"type": "boolean"}),
    Param(name="region", default="APAC", json_schema={"enum": ["AMER", "APAC", "EMEA"]}),
    Param(name="store", default=0, json_schema={"enum": list(range(150))}),
    Param(name="teams", default=["a"], json_schema={"type": "array", "items": {"enum": ["a", "b"]}}),
    Param(name="day", default="2026-01-05", json_schema={"type": "string", "format": "date"}),
    Param(name="at", default="06:00:00Z", json_schema={"type": "string", "format": "time"}),
    Param(
        name="since", default="2026-01-05T06:00:00Z", json_schema={"type": "string", "format": "date-time"}
    ),
    Param(name="extra", default={"a": 1}, json_schema={"type": "object"}),
)


def _no_label(_airflow: str) -> str:
    return ""


class Samples:
    """They mention nobody but `user_id`. No real row has the ID 0."""

    def __init__(self, user_id: str, commands: Commands) -> None:
        self.user_id, self.commands, self.now = user_id, commands, clock.now()
        self.running, self.failed = self._run(State.RUNNING), self._run(State.FAILED)
        self.days = DaySamples(DAG, user_id, self.now, CAUSE)
        self.pauses = MaintenanceSamples(DAG, user_id, self.now)
        self.runs = Page([self.running, self.failed], 2)
        self.subscription = Subscription(
            id=0,
            channel=user_id,
            user_id=user_id,
            selector=Selector("pattern", "sample_*"),
            options=AlertOptions(mentions=(user_id,)),
            maker_id=user_id,
            rights=KnownRights(is_active=False),
            since=self.now,
        )
        self.mute = Mute(id=0, channel=user_id, airflow="", dag_id="sample", user_id=user_id, until=self.now)
        still_failed = IncidentRun(
            run_pk=0, run_id="sample", origin=Origin.MANUAL, date=self.now, status=Status.FAILED, at=self.now
        )
        self.incident = Incident(
            id=0,
            channel=user_id,
            airflow=DAG.airflow,
            event=Event.FAILURE,
            subject=DAG.dag_id,
            dag_id=DAG.dag_id,
            subscriber_id=user_id,
            runs=(still_failed, still_failed),
            began_at=self.now,
            opened_at=self.now,
        )
        self.question = Question(
            run=self.running.run.ref, task=TASKS[1], subject="Publish it?", options=("Approve", "Reject")
        )

    def messages(self) -> dict[str, Message]:
        """By name. That of a stored message starts with its kind."""
        commands, row = self.commands, status.DagRow(DAG, "", self.failed.run)
        asked = TrackedQuestion(id=0, airflow="", run_pk=0, key="", question=self.question, is_open=True)
        note = outbox_views.note(card.following(self.user_id))
        report = status.DagReport(DAG, "", URL, self.runs.items, may_trigger=True, may_operate=True)
        return {
            "card": card.card(self.running),
            "notice": card.notice(self.failed, [self.user_id]),
            "task_failure": self._task_failure(),
            **deliverable_samples(self.failed, URL),
            "range": self.days.card(),
            "status of some days": self.days.status(),
            "maintenance": self.pauses.card(),
            **booking_messages(DAG, self.user_id, self.now),
            "approval": self._approval(),
            "chain": upstream_views.follow_up(
                upstream_views.LineageDisplay(LINEAGE, DAG.airflow, self.now.date())
            ),
            "question": question_views.question(asked, "", URL, [], without_details=False),
            "alert": alerts.alert(self.incident, "", self.failed, None, False, [self.user_id]),
            "repeat": alerts.repeat(self.failed, 2, ()),
            "storm": alerts.summary(
                0, [self._incident_of(f"sample_{number}") for number in range(5)], _no_label, ()
            ),
            **oncall_samples.messages(self.incident, self.now, CAUSE),
            "take_over": watch.needs_owner(self.subscription, ""),
            "removed subscription": watch.removed([self.subscription], [self.subscription], _no_label),
            "removal of all subscriptions": watch.remove_all([self.subscription] * 2, _no_label),
            "note": note,
            "copy for someone who is not in the channel": outbox_views.copied(note, "C00000000"),
            "copy that its reader may not view": outbox_views.mentioned_elsewhere("C00000000"),
            "note in a shared channel": outbox_views.for_shared_channel(note),
            "note that its channel refused": outbox_views.diverted(note, "C00000000"),
            "new subscription": watch.subscribed(
                self.subscription, _no_label, 1, [self.mute], is_new=True, elsewhere=False
            ),
            "status overview": status.overview({"mine": self.runs}, "", [], [], []),
            "list of runs": status.run_list("mine", self.runs, "mine", []),
            "list of DAGs": status.dag_list("sample_*", Page([row], 1), "sample_*", []),
            "suggested DAGs": status.suggestions("There is no DAG named “sample”.", [row]),
            "status of a DAG": status.dag_view(report),
            "status of a run": card.run_view(self.failed, is_incomplete=False),
            **preview_samples(DAG, self.failed, TASKS[1], CAUSE),
            "help": usage(commands.status, help_views.examples(RUN_LISTS, {}), []),
            "introduction": help_views.introduction(commands.trigger, commands.status, commands.watch),
        }

    def _task_failure(self) -> Message:
        failure = TaskFailure(
            id=0, airflow="", run_pk=0, ending_number=1, task=TASKS[1], standing=TryState.FAILED, cause=CAUSE
        )
        run = self.running.run.model_copy(
            update={"failing": Failing.of(TASKS), "causes": summarise([failure])}
        )
        return task_notice(self.running._replace(run=run), failure, [self.user_id])

    def edited_card(self) -> Message:
        return card.card(self.failed)

    def picture(self) -> bytes:
        graph = [GraphTask(task_id="extract", downstream=("load",)), GraphTask(task_id="load")]
        return picture.draw(DAG.dag_id, graph, TASKS)

    def views(self) -> dict[str, Block]:
        """Every modal, and the Home view."""
        log = LogExcerpt(CAUSE, f"checking the rows\n{CAUSE}", is_empty=False, is_partial=False)
        home = status.home(self.runs, [status.DagRow(DAG, "")], [self._approval()], self.commands, [], [])
        return {
            "DAG picker": form_views.picker_modal(None, _no_label, "There is no such DAG.", [DAG]),
            "form that is loading": form_views.loading_modal(None),
            "form that cannot open": form_views.problem_modal(None, "Airflow is not answering.", DAG.ref),
            "trigger form": form_views.form_modal(self._draft(), None),
            "answer form": question_modal(self.question, [], "sample", {}),
            "subscription list": watch.subscription_list(
                [(self.subscription, None)], [self.mute], _no_label, 0, self.user_id
            ),
            "subscription form": watch_form.subscription_form("sample_*", self.subscription.options, {}, {}),
            **oncall_samples.views(self.incident),
            "list of a storm": alerts.listing(0, [alerts.row(self.incident, "", self.failed)], 0, 1, None),
            "log": notice.log_modal(TASKS, 1, log, URL, "0:1", None, {}),
            "arguments": details.values_modal(DAG.dag_id, card.approval_values(self.running.run, [])),
            "preview of days": self.days.preview(),
            "pause form": self.pauses.pause_form(),
            "time of a pause": self.pauses.time_form(),
            "resume form": self.pauses.resume_form(),
            **booking_views(DAG, self.now),
            "task form": task_views.task_form(self.failed.run, "", {}),
            "task preview": task_views.preview_modal(
                self.failed.run, "", TaskPlan(verb=Verb.SKIP, task=TASKS[1]), "The source is empty.", "", {}
            ),
            "task change that was sent": task_views.sent_modal(needs_approval=False),
            "short text": details.text_modal("Log", "Reading the log…"),
            "Home view": {"type": "home", "blocks": home},
        }

    def _run(self, state: State) -> RunDisplay:
        has_ended = state is not State.RUNNING
        run = TrackedRun(
            id=0,
            airflow=DAG.airflow,
            dag_id=DAG.dag_id,
            run_id="manual__sample",
            state=state,
            started_at=self.now - timedelta(minutes=2),
            ended_at=self.now if has_ended else None,
            owner_id=self.user_id,
            triggered_by="sample",
            conf={"region": "APAC"},
            progress=Progress.of(TASKS if has_ended else [TASKS[0], Task(task_id="load", state="running")]),
            links=(Link("Output", "https://example.com/output"),),
            endings=int(has_ended),
            changed_at=self.now,
            created_at=self.now,
        )
        failed = FailedTasks.of(TASKS)
        ending = Ending(
            result=Result.FAILED,
            id=0,
            airflow="",
            run_pk=0,
            number=1,
            state=state,
            at=self.now,
            failed=failed,
            cause=CAUSE,
        )
        return RunDisplay(run, ending if has_ended else None, "", Link("Run in Airflow", URL), self.now)

    def _incident_of(self, dag_id: str) -> Incident:
        return self.incident.model_copy(update={"subject": dag_id, "dag_id": dag_id})

    def _approval(self) -> Message:
        request = Request(
            id=0,
            key="",
            action="trigger",
            outcome=Outcome.AWAITING_APPROVAL,
            airflow=DAG.airflow,
            dag_id=DAG.dag_id,
            user_id=self.user_id,
            user_name="",
            channel="",
            payload={},
            expires_at=self.now + timedelta(days=1),
            created_at=self.now,
        )
        return card.approval(request, Trigger.words, self.running.run, "", [], without_details=False)

    def _draft(self) -> Draft:
        declared = declare(PARAMS, None, {})
        fields = start_each(declared.fields, lambda field: started(field, declared.defaults[field.name]))
        return form_views.at_page(
            Draft(form_id="sample", dag=DAG, fields=fields + more_options(), signature="")
        )
