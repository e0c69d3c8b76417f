"""What comes after an answer of /dag-status: the chain upstream, for which that answer does not wait."""

from collections.abc import Callable
from contextlib import suppress

from bot.airflow.errors import AirflowError
from bot.core import clock
from bot.core.model.chains import Subject
from bot.core.model.runs import State
from bot.engine.chains.display import shown_to
from bot.engine.chains.facts import LiveFacts
from bot.engine.chains.tracing import read_chain, read_lineage
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.worker import report
from bot.slack.gateway import SlackError
from bot.slack.views.blocks import Message
from bot.slack.views.runs import chains as views
from bot.store import runs

# Later than this, the person has moved on.
LATEST_START_SECONDS = 60
RUNS_LOOKED_AT = 10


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
