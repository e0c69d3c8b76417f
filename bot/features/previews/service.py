"""Previews of pasted links to Airflow. A link that is unknown, or not the sharer's to show, gets silence."""

from collections.abc import Sequence
from contextlib import suppress

from bot.airflow.errors import AirflowError, NotFound
from bot.airflow.links import Target, airflows_at, read_link
from bot.features.causes.service import task_failures
from bot.features.previews import views
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline, Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import RunRef, State
from bot.kernel.policy import TRIGGER_OR_RETRY
from bot.runs.service.display import shown
from bot.runs.service.report import read_run
from bot.runs.views.parts import RunDisplay
from bot.slack.messages import Message

MAX_LINKS = 5
# Slack sets no deadline for a preview, but later than this the conversation has moved on.
READING_SECONDS = 20


def previews(engine: Engine, actor: Actor, addresses: Sequence[str]) -> dict[str, Message]:
    """By address, as it was given."""
    targets = {address: found for address in addresses if (found := _target(engine, address))}
    if not (targets and actor.channel):
        return {}
    # Also true of a conversation that the bot cannot see into, such as a DM between people.
    reader = Reader(is_shared=engine.directory.channel(actor.channel).is_shared)
    deadline, made = Deadline(READING_SECONDS), dict[str, Message]()
    for address, (env, target) in targets.items():
        if len(made) == MAX_LINKS or not deadline.left:
            break
        with suppress(Refusal):
            dag = engine.dag(DagRef(env.name, target.dag_id), deadline.left)
            access.require(engine, actor, TRIGGER_OR_RETRY, dag, "preview link")
            made[address] = _Previewer(engine, env, reader, deadline).preview(dag, target)
            with engine.db.write() as db:
                actor.record(db, "preview link", "done", dag.ref, target.run_id)
    return made


def _target(engine: Engine, address: str) -> tuple[Environment, Target] | None:
    # Slack may report a link as it stores it, escaped.
    address = address.replace("&amp;", "&")
    with suppress(ValueError):
        owners = airflows_at(address, engine.settings.airflows)
        if len(owners) == 1 and (target := read_link(address)):
            return engine.environment(owners[0]), target
    return None


class _Previewer:
    """Raises `AirflowError` for what Airflow does not have, or does not tell in time."""

    def __init__(self, engine: Engine, env: Environment, reader: Reader, deadline: Deadline) -> None:
        self._engine, self._env, self._reader, self._deadline = engine, env, reader, deadline

    def preview(self, dag: Dag, target: Target) -> Message:
        env, run_id = self._env, target.run_id
        if not run_id and target.logical_date:
            asked = env.ask(env.api.dependencies.run_for, dag.dag_id, target.logical_date)
            if not (dated := asked.wait(self._deadline.left)):
                raise NotFound("No run has that date.")
            run_id = dated.ref.run_id
        if not run_id:
            return self._of_dag(dag)
        display = self._run(RunRef(*dag.ref, run_id))
        return self._of_task(display, target) if target.task_id else views.run_preview(display)

    def _run(self, ref: RunRef) -> Fact[RunDisplay]:
        read = read_run(self._engine, ref, self._deadline.left)
        with self._engine.db.read() as db:
            return read.map(lambda run: shown(self._engine, db, run, self._reader))

    def _of_dag(self, dag: Dag) -> Message:
        engine, env, asked_at = self._engine, self._env, clock.now()
        fetching, listing = (
            env.ask(env.catalog.fetch, dag.dag_id),
            env.ask(env.api.latest_runs, dag.dag_id, 1),
        )
        dag, newest = fetching.wait(self._deadline.left), listing.wait(self._deadline.left)
        latest = self._run(newest[0].ref) if newest else Complete(None, asked_at)
        label, is_hidden = engine.env_label(env.name), hides_details(engine, self._reader, dag.ref)
        return views.dag_preview(dag, label, latest, is_hidden)

    def _of_task(self, display: Fact[RunDisplay], target: Target) -> Message:
        engine, env, run = self._engine, self._env, known(display).run
        tasks = env.ask(env.api.tasks, (run.ref,)).wait(self._deadline.left)[run.ref]
        copies = [
            task
            for task in tasks
            if task.task_id == target.task_id and target.map_index in (-1, task.map_index)
        ]
        if not copies:
            # Airflow 2 puts a group's ID where a task's would be, and its API does not list groups.
            if env.api.version()[0] == 2:
                return views.run_preview(display)
            raise NotFound("The run has no such task.")
        failed, cause = [task for task in copies if task.state in ("failed", "up_for_retry")], ""
        # The failed tasks of a cancelled run are those that the cancel stopped.
        if failed and not known(display).without_details and run.state is not State.CANCELLED:
            with suppress(AirflowError):
                reading = env.ask(
                    lambda: task_failures.find_cause(engine, env, run, env.api.run(run.ref), failed[0])
                )
                cause, _ = reading.wait(self._deadline.left)
        return views.task_preview(display, copies, cause)
