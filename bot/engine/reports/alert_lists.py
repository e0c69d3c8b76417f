"""The lists behind /dag-watch and a storm's summary."""

from bot.core.errors import Refusal
from bot.engine.alerts import incidents, subscriptions
from bot.engine.alerts.audience import mute_of
from bot.engine.runs.display import shown
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.alerts import STORM_PAGE, storm_list
from bot.slack.views.blocks import Block
from bot.slack.views.watch import subscription_list
from bot.store import alerts, messages, runs


def subscriptions_report(engine: Engine, actor: Actor, page: int) -> Block:
    channel = subscriptions.conversation_of(engine, actor)
    with engine.db.read() as db:
        mutes = alerts.active_mutes(db, channel)
    listed = subscriptions.listed(engine, actor, channel)
    rows = [(one, engine.env_label(one.selector.airflow), mute_of(mutes, None, [one])) for one in listed]
    return subscription_list(rows, page, channel)


def storm_report(engine: Engine, actor: Actor, pk: int, page: int) -> Block:
    viewable, rows = access.permitted(engine, actor), []
    with engine.db.read() as db:
        if (storm := messages.rows.get(db, pk)) is None:
            raise Refusal("That summary is too old for the bot to remember.")
        told = [
            one for one in alerts.told_by(db, storm) if any(map(viewable, incidents.dags_of(engine, db, one)))
        ]
        for incident in told[page * STORM_PAGE : (page + 1) * STORM_PAGE]:
            run = runs.rows.get(db, incident.run_pk)
            rows.append(
                (incident, engine.env_label(incident.airflow), shown(engine, db, run) if run else None)
            )
    return storm_list(pk, rows, page, len(told), actor.channel)
