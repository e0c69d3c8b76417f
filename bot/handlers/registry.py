"""Every listener of the bot."""

from slack_bolt import App

from bot.engine.reports.status import Status
from bot.engine.runtime.engine import Engine
from bot.handlers import (
    bookings,
    chains,
    channels,
    days,
    maintenance,
    mentions,
    ownership,
    previews,
    questions,
    runs,
    samples,
    status,
    tasks,
    trigger,
    watch,
)
from bot.handlers.listeners import Listeners


def register_all(app: App, engine: Engine, reader: Status) -> Listeners:
    listen = Listeners(app, engine)
    trigger.register(listen)
    status.register(listen, reader)
    mentions.register(listen, reader)
    previews.register(listen)
    runs.register(listen)
    chains.register(listen)
    tasks.register(listen)
    days.register(listen)
    bookings.register(listen, reader)
    maintenance.register(listen)
    watch.register(listen)
    ownership.register(listen)
    questions.register(listen)
    channels.register(listen)
    samples.register(listen)
    return listen
