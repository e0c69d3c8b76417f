"""Gathers from the store how a range stands."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.days.ranges import Phase, Range, RangeRun, updated
from bot.core.errors import Refusal
from bot.core.security.access import Right
from bot.engine.runs.poller import STALE_SECONDS
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.privacy import Reader, hides_details
from bot.slack.views import notes
from bot.slack.views.blocks import Message
from bot.slack.views.days.range_card import RangeDisplay, range_card
from bot.store import environments, ranges


def viewable_range(engine: Engine, actor: Actor, pk: int) -> Range:
    """The range that a button names."""
    with engine.db.read() as db:
        if (range_ := ranges.rows.get(db, pk)) is None:
            raise Refusal("That range is too old for the bot to remember. Look it up in Airflow.")
    access.require(engine, actor, Right.VIEW, engine.dag(range_.dag), "show range")
    return range_


def range_report(engine: Engine, actor: Actor, range_: Range) -> Message:
    is_hidden = hides_details(engine, Reader(actor), range_.dag, range_.user_id)
    with engine.db.read() as db:
        card = range_card(shown_range(engine, db, range_, is_hidden))
    return notes.for_sensitive_dag(card) if is_hidden else card


def current_runs(db: Connection, range_: Range, stored: list[RangeRun]) -> list[RangeRun]:
    """With the latest that the bot has heard of each. A range that is over stays as it ended."""
    if range_.finished_at:
        return stored
    heard = ranges.readings(db, range_)
    return [
        updated(run, *heard[run.run_id]) if run.phase is Phase.STARTED and run.run_id in heard else run
        for run in stored
    ]


def shown_range(engine: Engine, db: Connection, range_: Range, without_details: bool = False) -> RangeDisplay:
    ui, dag = engine.environment(range_.airflow).ui, engine.known_dag(range_.dag)
    down_since = environments.state(db, range_.airflow).down_since
    return RangeDisplay(
        range_,
        current_runs(db, range_, ranges.runs_of(db, range_.id)),
        engine.env_label(range_.airflow),
        ui and ui.dag(range_.dag_id),
        clock.now(),
        bool(dag and dag.holds_runs),
        without_details,
        down_since if down_since and clock.since(down_since) >= STALE_SECONDS else None,
        ranges.user_name(db, range_),
    )
