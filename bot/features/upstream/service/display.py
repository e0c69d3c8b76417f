"""Prepares a lineage for one reader."""

from collections.abc import Callable
from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.features.upstream import store, views
from bot.features.upstream.model import Lineage, Subject
from bot.features.upstream.service.tracing import LiveFacts, may_view, read_chain, read_lineage
from bot.features.upstream.views import LineageDisplay
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.jobs.runner import report
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering
from bot.kernel.policy import Right
from bot.runs.store import NOTICE_MESSAGE
from bot.runs.views.parts import Additions, RunDisplay
from bot.slack.blocks import Message
from bot.slack.gateway import SlackError
from bot.slack.text import is_direct

# Later than this, the person has moved on.
LATEST_START_SECONDS = 60
RUNS_LOOKED_AT = 10


def shown_to(engine: Engine, viewer: Actor, airflow: str, lineage: Lineage) -> LineageDisplay:
    shown = _display(engine, Reader(viewer), airflow, lineage.seen_by(may_view(engine, viewer, airflow)))
    chain = shown.lineage.chain
    root = known_or_bare(engine, DagRef(airflow, chain.root.dag_id)) if chain else None
    return shown._replace(may_retry_root=root is not None and access.may(engine, viewer, Right.RETRY, root))


def _display(engine: Engine, reader: Reader, airflow: str, seen: Lineage) -> LineageDisplay:
    if seen.chain:
        chain = seen.chain.without_causes(
            lambda dag_id: hides_details(engine, reader, DagRef(airflow, dag_id))
        )
        seen = seen.model_copy(update={"chain": chain})
    ui = engine.environment(airflow).ui
    return LineageDisplay(seen, airflow, clock.now().date(), ui.run if ui else None)


def _viewer(engine: Engine, user_id: str, channel: str) -> Actor:
    return Actor(engine.directory.person(user_id, certain=True), channel)


def may_name(engine: Engine, user_id: str, channel: str, airflow: str) -> Callable[[str], bool]:
    """A message shows what its person may view there: a card's owner, or an alert's subscriber.

    A subscription from the settings file has no person, so its `user_id` is empty. It
    names the DAGs that are declared for the channel, and those that
    are hidden from nobody.
    """
    if user_id:
        return may_view(engine, _viewer(engine, user_id, channel), airflow)
    declared = [one.selector for one in engine.settings.file.subscriptions if one.channel == channel]
    is_public = engine.settings.policy.viewable_by_all(channel)

    def is_named(dag_id: str) -> bool:
        dag = known_or_bare(engine, DagRef(airflow, dag_id))
        return is_public(dag) or any(selector.matches(dag) for selector in declared)

    return is_named


def shown_in(
    engine: Engine, message: Outgoing, about: TrackedRun | DagRef, reader: Reader
) -> LineageDisplay | None:
    """The stored lineage, for this message's person. It never asks Airflow."""
    run = about if isinstance(about, TrackedRun) else None
    with engine.db.read() as db:
        row = store.find(db, Subject(*(about.ref if isinstance(about, TrackedRun) else about)))
    user_id, airflow = message.user_id, message.airflow
    if row is None or user_id is None or not (lineage := row.current_for(run)).is_worth_showing:
        return None
    if user_id and is_direct(message.channel):
        return shown_to(engine, _viewer(engine, user_id, message.channel), airflow, lineage)
    # In a channel, whoever presses Retry is checked then.
    seen = lineage.seen_by(may_name(engine, user_id, message.channel, airflow))
    return _display(engine, reader, airflow, seen)


def follow_up(engine: Engine, actor: Actor, subject: Subject, send: Callable[[Message], None]) -> None:
    """Returns at once. `send` is called from another thread, and only if there is something to say."""
    if not _may_have_lineage(engine, subject):
        return
    env, asked_at = engine.environment(subject.airflow), clock.now()

    def read_and_send() -> None:
        try:
            with suppress(AirflowError, SlackError):
                if clock.since(asked_at) < LATEST_START_SECONDS:
                    facts = LiveFacts(env, prefetches=True)
                    lineage = read_lineage(engine, facts, subject, read_chain(engine, facts, subject))
                    if (shown := shown_to(engine, actor, env.name, lineage)).lineage.is_worth_showing:
                        send(views.follow_up(shown))
        except Exception as error:
            report(error, dag_id=subject.dag_id)

    env.after_answering(read_and_send)


def _may_have_lineage(engine: Engine, subject: Subject) -> bool:
    """A DAG whose latest runs all went well, and that no asset starts, costs no request."""
    dag = engine.known_dag(subject.dag)
    if subject.run_id or (dag and dag.is_started_by_assets):
        return True
    with engine.db.read() as db:
        latest = runs.latest(db, subject.dag, RUNS_LOOKED_AT)
    return any(run.state in (State.RUNNING, State.FAILED) for run in latest)


def card_additions(rendering: Rendering, display: RunDisplay) -> Additions:
    """The chain is on the card while the run goes on, and on its latest notice once it has ended."""
    run = display.run
    shown = shown_in(rendering.engine, rendering.addressed, run, rendering.reader)
    chain = Additions(problems=views.trouble_blocks(shown), first_buttons=views.root_buttons(shown))
    if rendering.message.kind != NOTICE_MESSAGE:
        return (chain if run.state in ACTIVE else Additions())._replace(context=views.family_blocks(shown))
    if display.ending and display.ending.number == run.endings and run.state not in ACTIVE:
        return chain._replace(last_buttons=views.notify_buttons(shown))
    return Additions()
