"""Prepares a lineage for one reader."""

from collections.abc import Callable

from bot.core import clock
from bot.core.model.chains import Lineage, Subject
from bot.core.model.conversations import is_direct
from bot.core.model.dags import DagRef
from bot.core.model.messages import Outgoing
from bot.core.model.subscriptions import NOBODY
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Right
from bot.engine.chains.tracing import may_view
from bot.engine.dags.lookup import known_or_bare
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.privacy import Reader, hides_details
from bot.slack.views.runs.chains import LineageDisplay
from bot.store import lineages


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

    A declared subscription has none. It names the DAGs that are declared for the channel, and those that
    are hidden from nobody.
    """
    if user_id != NOBODY:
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
        row = lineages.find(db, Subject(*(about.ref if isinstance(about, TrackedRun) else about)))
    user_id, airflow = message.user_id, message.airflow
    if row is None or user_id is None or not (lineage := row.current_for(run)).is_worth_showing:
        return None
    if user_id != NOBODY and is_direct(message.channel):
        return shown_to(engine, _viewer(engine, user_id, message.channel), airflow, lineage)
    # In a channel, whoever presses Retry is checked then.
    seen = lineage.seen_by(may_name(engine, user_id, message.channel, airflow))
    return _display(engine, reader, airflow, seen)
