"""One run for one person: its status, its arguments and its log."""

from collections.abc import Callable
from concurrent.futures import wait
from functools import partial
from typing import TypeVar

from bot.airflow.errors import AirflowError, Forbidden
from bot.airflow.load import submit
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, require_details
from bot.kernel.actions import store as requests
from bot.kernel.actions.model import Outcome
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import TIMEOUT_SECONDS, Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import Complete, Fact, Gap, Partial, known
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, ENDED, RunRef
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import Right
from bot.runs import store
from bot.runs.hooks import RunStatusSection
from bot.runs.service import diagnose, display, progress, reconcile
from bot.runs.service.display import shown
from bot.runs.views import card
from bot.runs.views.card import run_view, shared_run_view
from bot.slack.blocks import Block
from bot.slack.messages import Message
from bot.slack.text import dag_name

Result = TypeVar("Result")


def run_report(engine: Engine, ref: RunRef, actor: Actor) -> Message:
    read = read_run(engine, ref)
    with engine.db.read() as db:
        display = shown(engine, db, known(read), Reader(actor))
        sections = [one.blocks(db, display) for one in engine.extensions(RunStatusSection) if one.blocks]
    message = run_view(display, read, [block for blocks in sections for block in blocks])
    return outbox_views.for_sensitive_dag(message) if display.without_details else message


def run_to_share(engine: Engine, actor: Actor, run: TrackedRun, is_shared: bool) -> Message:
    read = read_run(engine, run.ref)
    with engine.db.write() as db:
        actor.record(db, "share", "done", run.dag, run.run_id)
        display = shown(engine, db, known(read), Reader(is_shared=is_shared))
    message = shared_run_view(display, read, actor.person.name)
    return outbox_views.for_sensitive_dag(message) if display.without_details and not is_shared else message


def read_run(engine: Engine, ref: RunRef, seconds: float = TIMEOUT_SECONDS) -> Fact[TrackedRun]:
    """The run as Airflow has it now, or as it is stored if Airflow does not tell in time."""
    env, error, asked_at = engine.environment(ref.airflow), None, clock.now()
    try:
        env.ask(_read_run, engine, env, ref).wait(seconds)
    except AirflowError as raised:
        error = raised
    with engine.db.read() as db:
        run, polled_at = runs.find(db, ref), environments.state(db, ref.airflow).read_at
    if run and error:
        gap = Gap.NO_RIGHT if isinstance(error, Forbidden) else Gap.ERROR
        return Partial(run, max(run.changed_at, polled_at or run.changed_at), gap)
    if run:
        return Complete(run, asked_at)
    raise error or Refusal(
        f"{ref.dag_id} has no run “{ref.run_id[:250]}”. Type the DAG's name alone to see its runs."
    )


def with_details(env: Environment, ref: RunRef, read: Callable[[RunRef], Result]) -> Result:
    """Has the DAG's details cached meanwhile: nothing of a run is shown before they say what is secret."""
    details = submit(env.catalog.details, ref.dag_id)
    result = read(ref)
    wait([details])
    return result


def _read_run(engine: Engine, env: Environment, ref: RunRef) -> None:
    live = with_details(env, ref, partial(reconcile.reread, engine, env))
    with engine.db.read() as db:
        if (run := runs.find(db, ref)) is None:
            return
        ending = store.numbered(db, run.id, run.endings)
    if run.state in ACTIVE and not progress.is_kept_current(run):
        display.describe(engine, env, run, live)
        progress.refresh(engine, env, [run.id])
    elif (
        run.state in ENDED
        and ending
        and (run.conf is None or not run.is_classified or (ending.failed_tasks and not ending.cause))
    ):
        diagnose.examine(engine, env, ending, live)
    if run.state in ACTIVE:
        for section in engine.extensions(RunStatusSection):
            section.read(engine, env, run)


def _require_values(engine: Engine, actor: Actor, dag: DagRef, owner_id: str | None, is_asked: bool) -> None:
    """While approval `is_asked` for, an approver reads the values even of a sensitive DAG."""
    if not (is_asked and access.may(engine, actor, Right.APPROVE, engine.dag(dag))):
        require_details(engine, actor, dag, owner_id, "show arguments")


def arguments_report(engine: Engine, run: TrackedRun, actor: Actor) -> Block:
    with engine.db.read() as db:
        waiting = requests.awaiting_approval(db, run.id)
    _require_values(engine, actor, run.dag, run.owner_id, bool(waiting))
    env = engine.environment(run.airflow)
    described = env.ask(lambda: display.describe(engine, env, run)).wait()
    with engine.db.read() as db:
        described = display.with_titles(engine, db, described)
    terms = [term for request in waiting for term in request.terms]
    name = dag_name(run.dag_id, engine.env_label(run.airflow))
    return card.values_modal(name, card.approval_values(described, terms))


def terms_report(engine: Engine, actor: Actor, pk: int) -> Block:
    """All that an approver is asked to agree to."""
    with engine.db.read() as db:
        if (request := requests.rows.get(db, pk)) is None:
            raise Refusal("That request is long over.")
        run = runs.rows.get(db, request.run_pk)
        run = run and display.with_titles(engine, db, run)
    access.require(engine, actor, Right.VIEW, engine.dag(request.dag), "show arguments", run)
    # Asking to retry someone else's run does not make its values one's own.
    owner_id = run.owner_id if run else request.user_id
    _require_values(engine, actor, request.dag, owner_id, request.outcome is Outcome.AWAITING_APPROVAL)
    name = dag_name(request.dag_id, engine.env_label(request.airflow))
    return card.values_modal(name, card.approval_values(run, request.terms))
