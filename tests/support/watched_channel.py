"""One channel's alerts on the bot in process. The test decides what the bot reads, and when."""

import json
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from bot.features.alerts.model import ALERT_MESSAGE, MUTE_JOB, OVERFLOW_MESSAGE, REVIEW_JOB
from bot.features.alerts.service import subscriptions
from bot.features.alerts.service.failures import REVIEW, EndingReader
from bot.features.alerts.service.mutes import END_MUTE
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.causes.service import task_failures
from bot.kernel.database import environments, runs
from bot.kernel.jobs.runner import JobRunner
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import CancelStage, State
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE
from bot.kernel.outbox.render import render
from bot.kernel.policy import Person
from bot.kernel.settings.load import DEFAULT_AIRFLOW
from bot.runs.service import reconcile
from tests.support.harness.bot import BotInProcess
from tests.support.harness.clock import Clock
from tests.support.memory_airflow import Dag, MemoryAirflow, Task
from tests.support.plain_model import DAGS, START
from tests.support.slack import Slack

SUBSCRIBER, SAM, ADA = "U0JANEDOE", "U00SAMLEE", "U00ADAOPS"


@contextmanager
def watched_channel(folder):
    with ExitStack() as stack:
        # Drawing pictures would take most of the time.
        for module in ("bot.features.alerts.service.incidents", "bot.runs.service.reconcile"):
            stack.enter_context(patch(f"{module}.add_picture"))
        clock = stack.enter_context(Clock(START).injected())
        slack = stack.enter_context(Slack())
        airflow = stack.enter_context(MemoryAirflow(*(Dag(dag_id, Task("load")) for dag_id in DAGS)))
        airflow.state.is_scheduler_alive = False
        # The test alone decides when the bot learns that a run was deleted.
        stack.enter_context(patch("bot.features.alerts.service.failures.REREAD_SECONDS", 10**9))
        # No log is read here, so no failure is to wait for its cause.
        stack.enter_context(patch("bot.features.alerts.service.groups.CAUSE_WAIT_SECONDS", 0))
        bot = stack.enter_context(BotInProcess(folder, slack, airflow, clock).running(listens=False))
        bot.run_due()
        yield WatchedChannel(bot)
        assert not slack.violations


class WatchedChannel:
    def __init__(self, bot):
        self.bot, self.engine, self.id = bot, bot.engine, bot.slack.channel().id
        self.env = self.engine.environment(DEFAULT_AIRFLOW)
        self._posts_seen = 0
        self._runners = {kind.name: JobRunner(self.engine, [kind]) for kind in (END_MUTE, REVIEW)}

    def tick(self, seconds=1):
        self.bot.skip_time(seconds)
        return self.bot.clock.now()

    def put_in_airflow(self, truth):
        state, (_, dag_id, run_id) = self.bot.airflow.state, truth.ref
        state.runs.pop((dag_id, run_id), None)
        state.events = [event for event in state.events if event["run_id"] != run_id]
        if truth.fate == "deleted":
            return
        shown, evidence = truth.as_airflow_shows_it()
        run = state.add_run(
            state.dags[dag_id].declared, run_id, shown.run_type, shown.logical_date, shown.due_at
        )
        run.state, run.start_date, run.end_date = shown.state, shown.started_at, shown.ended_at
        [instance], [task] = run.instances, evidence.tasks
        instance.state, instance.try_number = task.state, task.try_number
        instance.start_date, instance.end_date = task.started_at, task.ended_at
        if mark := evidence.mark:
            state.log_event("patch_dag_run", dag_id, run_id, json.dumps({"state": mark.state}))
            state.events[-1]["when"] = mark.at

    def read(self, truth, asked_at):
        """The bot gets this answer, which may be out of date."""
        if truth.fate == "deleted":
            reconcile.mark_deleted(self.engine, [truth.ref], asked_at)
        else:
            reconcile.observe(self.engine, self.env, [truth.as_airflow_shows_it()[0]], asked_at)

    def fail_task(self, ref):
        self.bot.airflow.state.runs[ref[1:]].instances[0].set_state("failed")
        with self.engine.db.read() as db:
            stored = runs.find(db, ref)
        task_failures.observe(self.engine, self.env, stored, self.env.api.tasks([ref])[ref])

    def add_card(self, ref):
        """As for a run that is started from this channel."""
        with self.engine.db.write() as db:
            run = runs.add_requested(db, ref, State.QUEUED, Person(SUBSCRIBER), None, {}, ())
            outbox.add(db, ref.run_id, CARD_MESSAGE, ref.airflow, self.id, user_id=SUBSCRIBER, run_pk=run.id)

    def note_cancel(self, ref):
        with self.engine.db.write() as db:
            runs.set_cancel(db, runs.find(db, ref).id, CancelStage.TAKEN)

    def subscribe(self, selector, options):
        with subscriptions.changing(self.engine, self.id) as db:
            return alerts.subscribe(db, self.id, SUBSCRIBER, selector, options)

    def edit(self, old, options):
        with subscriptions.changing(self.engine, self.id) as db:
            alerts.change_subscription(db, old.id, old.selector, options, old.since)

    def unsubscribe(self, subscription):
        with subscriptions.changing(self.engine, self.id) as db:
            alerts.unsubscribe(db, subscription.id)

    def mute_until(self, until, dag_id="", subscription_pk=None):
        with self.engine.db.write() as db:
            for mute in alerts.mutes_in(db, self.id):
                if mute.subscription_pk == subscription_pk:
                    alerts.remove_mute(db, mute.id)
            alerts.add_mute(db, self.id, DagRef(DEFAULT_AIRFLOW, dag_id), subscription_pk, SUBSCRIBER, until)
        self._run_jobs(MUTE_JOB)

    def review(self, is_polled=True):
        """`is_polled` says that the bot has just read every run that has ended."""
        with self.engine.db.write() as db:
            if is_polled:
                cursor = environments.state(db, self.env.name).cursor
                environments.set_ended_runs_read(db, self.env.name, cursor, self.tick(0))
        self._run_jobs(REVIEW_JOB)

    def _run_jobs(self, name):
        """Only the due jobs of one kind, so that the bot reads nothing that the test has not chosen."""
        runner = self._runners[name]
        while True:
            with self.engine.db.read() as db:
                due = runner.take(db)
            if not due:
                return
            for pk in due:
                runner.run(pk)

    def restart(self):
        self.engine._instances.pop((EndingReader, self.env.name), None)

    def send(self):
        """Returns the text of each new post in the channel."""
        for _ in range(60):
            if not any(one.is_unsent for one in self.messages()):
                break
            self.tick()
            self.bot.jobs.empty_queues()
        else:
            raise AssertionError(f"A message is not sent:\n{self.bot.log}")
        posts = self.bot.slack.calls_to("chat.postMessage")[self._posts_seen :]
        self._posts_seen += len(posts)
        return [post.arguments["text"] for post in posts if post.arguments["channel"] == self.id]

    def messages(self):
        with self.engine.db.read() as db:
            return outbox.rows.where(db, outbox.c.channel == self.id)

    def roots(self):
        return [
            one
            for one in self.messages()
            if one.kind in (ALERT_MESSAGE, OVERFLOW_MESSAGE) and not one.is_gone
        ]

    def incidents(self):
        with self.engine.db.read() as db:
            return incidents.rows.where(db)

    def reported_by(self, message):
        with self.engine.db.read() as db:
            return incidents.reported_by(db, message)

    def render(self, message):
        return render(self.engine, message, is_shared=False)

    def alert_of(self, incident):
        """A row of an overflow list has the same heading and lines."""
        with patch("bot.features.alerts.service.display._reported", return_value=[incident]):
            return self.render(self.messages()[0].model_copy(update={"kind": ALERT_MESSAGE}))
