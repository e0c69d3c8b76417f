"""Prepares a lineage for one reader."""

from bot.core import clock
from bot.core.model.chains import Lineage, Subject
from bot.core.model.conversations import is_direct
from bot.core.model.dags import DagRef
from bot.core.model.messages import Outgoing
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Right
from bot.engine.chains.tracing import may_view
from bot.engine.dags.lookup import known_or_bare
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.chains import LineageDisplay
from bot.store import lineages


def shown_to(engine: Engine, viewer: Actor, airflow: str, lineage: Lineage) -> LineageDisplay:
    seen, ui = lineage.seen_by(may_view(engine, viewer, airflow)), engine.environment(airflow).ui
    root = known_or_bare(engine, DagRef(airflow, seen.chain.root.dag_id)) if seen.chain else None
    may_retry = root is not None and access.may(engine, viewer, Right.OPERATE, root)
    return LineageDisplay(seen, airflow, clock.now().date(), ui.run if ui else None, may_retry_root=may_retry)


def viewer_of(engine: Engine, message: Outgoing) -> Actor:
    """A message shows what its person may view there: a card's owner, or an alert's subscriber."""
    return Actor(engine.directory.person(message.user_id or "", certain=True), message.channel)


def shown_in(
    engine: Engine, message: Outgoing, about: TrackedRun | DagRef, is_shared: bool
) -> LineageDisplay | None:
    """The stored lineage, for this message's person. It never asks Airflow."""
    run = about if isinstance(about, TrackedRun) else None
    with engine.db.read() as db:
        row = lineages.find(db, Subject(*(about.ref if isinstance(about, TrackedRun) else about)))
    if row is None or not message.user_id or not (lineage := row.current_for(run)).is_worth_showing:
        return None
    shown = shown_to(engine, viewer_of(engine, message), message.airflow, lineage)
    # In a channel, whoever presses Retry is checked then.
    may_retry = shown.may_retry_root or not is_direct(message.channel)
    return shown._replace(is_shared=is_shared, may_retry_root=may_retry)
