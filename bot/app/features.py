"""The one list of what the bot is made of."""

from slack_bolt import App

from bot import forms, runs, status
from bot.features import (
    alerts,
    bookings,
    causes,
    days,
    digests,
    maintenance,
    oncall,
    previews,
    questions,
    results,
    retries,
    tasks,
    upstream,
)
from bot.kernel import samples
from bot.kernel.actions import store as requests
from bot.kernel.actions.service import BACKGROUND_REQUEST, REQUEST
from bot.kernel.database import tables
from bot.kernel.engine import Engine
from bot.kernel.feature import Feature
from bot.kernel.jobs import housekeeping
from bot.kernel.listeners import Listeners
from bot.kernel.outbox import copies, render
from bot.kernel.outbox.send import FIND_DUPLICATES, REMOVE_DUPLICATE

_KERNEL = Feature(
    jobs=[
        REQUEST,
        BACKGROUND_REQUEST,
        housekeeping.PRUNE,
        housekeeping.REPORT_FAILING,
        copies.SEND_COPIES,
        FIND_DUPLICATES,
        REMOVE_DUPLICATE,
    ],
    messages=[render.NOTE, copies.COPY],
    handlers=[samples.register, render.register],
    on_change={tables.requests: requests.request_changed},
    retention=housekeeping.RETENTION,
    samples=samples.build,
)
FEATURES = (
    _KERNEL,
    runs.FEATURE,
    forms.FEATURE,
    causes.FEATURE,
    results.FEATURE,
    upstream.FEATURE,
    days.FEATURE,
    alerts.FEATURE,
    questions.FEATURE,
    tasks.FEATURE,
    oncall.FEATURE,
    retries.FEATURE,
    maintenance.FEATURE,
    bookings.FEATURE,
    digests.FEATURE,
    previews.FEATURE,
    status.FEATURE,
)


def register_all(app: App, engine: Engine) -> Listeners:
    listen = Listeners(app, engine)
    for feature in engine.features:
        for register in feature.handlers:
            register(listen)
    listen.other_actions()
    return listen
