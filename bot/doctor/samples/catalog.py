"""One sample of every message and view, drawn by the real views from made-up rows.

`dagbot doctor --post-to` tries them on real Slack, and the tests on the sandbox. A test fails for a function
in `bot.slack.views` that makes a message or a modal and is not used here.
"""

from datetime import timedelta

from bot.core import clock
from bot.core.diagnosis.failure import LogReading
from bot.core.diagnosis.task_failures import summarise
from bot.core.forms.declaring.declaration import declare
from bot.core.forms.declaring.fields import started
from bot.core.forms.draft import Draft
from bot.core.forms.form import start_each
from bot.core.forms.options import more_options
from bot.core.model.chains import Chain, Edge, Lineage, Standing, Step, Via
from bot.core.model.dags import Dag, GraphTask, Param
from bot.core.model.failures import TaskFailure, TryState
from bot.core.model.incidents import Incident, IncidentRun, Origin, Status
from bot.core.model.requests import Outcome, Request
from bot.core.model.results import Result
from bot.core.model.runs import Link, Question, State, Task
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Event, KnownRights, Mute, Subscription
from bot.core.model.tracking import Ending, FailedTasks, Failing, Progress, TrackedQuestion, TrackedRun
from bot.core.runs.task_plans import TaskPlan, Verb
from bot.doctor.samples import oncall as oncall_samples
from bot.doctor.samples.bookings import booking_messages, booking_views
from bot.doctor.samples.days import DaySamples
from bot.doctor.samples.deliverables import deliverable_samples
from bot.doctor.samples.maintenance import MaintenanceSamples
from bot.doctor.samples.previews import preview_samples
from bot.settings.file import Commands
from bot.slack.views import help as help_views
from bot.slack.views import notes, status
from bot.slack.views.alerting import alerts, storms, watch, watch_form, watch_notes
from bot.slack.views.blocks import Block, Message
from bot.slack.views.form import pages, picker, trigger
from bot.slack.views.form.question import question_modal
from bot.slack.views.runs import card, chains, details, picture, questions, tasks
from bot.slack.views.runs.run_parts import RunDisplay
from bot.slack.views.runs.task_notice import task_notice

DAG = Dag("sample", "sample_sales", "A made-up pipeline.", schedule="At 06:00")
URL = "https://example.com/airflow"
CAUSE = "ValueError: row 3 has no region"
TASKS = [Task(task_id="extract", state="success"), Task(task_id="load", state="failed", try_number=1)]
_ROOT = Step(dag_id="sample_orders", standing=Standing.FAILED, edge=Edge(via=Via.SENSOR), cause=CAUSE)
LINEAGE = Lineage(chain=Chain(steps=(Step(dag_id=DAG.dag_id, standing=Standing.WAITING), _ROOT)))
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
        self.runs = status.Page([self.running, self.failed], 2)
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
        """By name. That of a stored message starts with its `Kind`."""
        commands, row = self.commands, status.DagRow(DAG, "", self.failed.run)
        asked = TrackedQuestion(id=0, airflow="", run_pk=0, key="", question=self.question, is_open=True)
        note = notes.note(notes.following(self.user_id))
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
            "chain": chains.follow_up(chains.LineageDisplay(LINEAGE, DAG.airflow, self.now.date())),
            "question": questions.question(asked, "", URL, [], without_details=False),
            "alert": alerts.alert(self.incident, "", self.failed, None, False, [self.user_id]),
            "repeat": alerts.repeat(self.failed, 2, ()),
            "storm": storms.summary(
                0, [self._incident_of(f"sample_{number}") for number in range(5)], _no_label, ()
            ),
            **oncall_samples.messages(self.incident, self.now, CAUSE),
            "take_over": watch_notes.needs_owner(self.subscription, ""),
            "removed subscription": watch.removed([self.subscription], [self.subscription], _no_label),
            "removal of all subscriptions": watch.remove_all([self.subscription] * 2, _no_label),
            "note": note,
            "copy for someone who is not in the channel": notes.copied(note, "C00000000"),
            "copy that its reader may not view": notes.mentioned_elsewhere("C00000000"),
            "note in a shared channel": notes.for_shared_channel(note),
            "note that its channel refused": notes.diverted(note, "C00000000"),
            "new subscription": watch.subscribed(
                self.subscription, _no_label, 1, [self.mute], is_new=True, elsewhere=False
            ),
            "status overview": status.overview({"mine": self.runs}, "", []),
            "list of runs": status.run_list("mine", self.runs, "mine", []),
            "list of DAGs": status.dag_list("sample_*", status.Page([row], 1), "sample_*", []),
            "suggested DAGs": status.suggestions("There is no DAG named “sample”.", [row]),
            "status of a DAG": status.dag_view(report),
            "status of a run": status.run_view(self.failed, is_incomplete=False),
            **preview_samples(DAG, self.failed, TASKS[1], CAUSE),
            "help": help_views.usage(commands.status, help_views.STATUS, []),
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
        log = LogReading(CAUSE, f"checking the rows\n{CAUSE}", is_empty=False, is_partial=False)
        home = status.home(self.runs, [status.DagRow(DAG, "")], [self._approval()], self.commands)
        return {
            "DAG picker": picker.picker_modal(None, _no_label, "There is no such DAG.", [DAG]),
            "form that is loading": picker.loading_modal(None),
            "form that cannot open": picker.problem_modal(None, "Airflow is not answering.", DAG.ref),
            "trigger form": trigger.form_modal(self._draft(), None),
            "answer form": question_modal(self.question, [], "sample", {}),
            "subscription list": watch.subscription_list(
                [(self.subscription, None)], [self.mute], _no_label, 0, self.user_id
            ),
            "subscription form": watch_form.subscription_form("sample_*", self.subscription.options, {}, {}),
            **oncall_samples.views(self.incident),
            "list of a storm": storms.listing(0, [storms.row(self.incident, "", self.failed)], 0, 1, None),
            "log": details.log_modal(TASKS, 1, log, URL, "0:1", None, {}),
            "arguments": details.values_modal(DAG.dag_id, card.approval_values(self.running.run, [])),
            "preview of days": self.days.preview(),
            "pause form": self.pauses.pause_form(),
            "time of a pause": self.pauses.time_form(),
            "resume form": self.pauses.resume_form(),
            **booking_views(DAG, self.now),
            "task form": tasks.task_form(self.failed.run, "", {}),
            "task preview": tasks.preview_modal(
                self.failed.run, "", TaskPlan(verb=Verb.SKIP, task=TASKS[1]), "The source is empty.", "", {}
            ),
            "task change that was sent": tasks.sent_modal(needs_approval=False),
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
        return card.approval(request, self.running.run, "", [], without_details=False)

    def _draft(self) -> Draft:
        declared = declare(PARAMS, None, {})
        fields = start_each(declared.fields, lambda field: started(field, declared.defaults[field.name]))
        return pages.turned_to(Draft(form_id="sample", dag=DAG, fields=fields + more_options(), signature=""))
