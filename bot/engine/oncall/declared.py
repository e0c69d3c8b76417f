"""Brings the stored subscriptions into line with `[[subscriptions]]` in the settings file."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts import subscribers
from bot.core.model.subscriptions import NOBODY, Subscription
from bot.engine.alerts.subscriptions import changing, say
from bot.engine.runtime.engine import Engine
from bot.settings.subscriptions import SubscriptionSettings
from bot.slack.views.alerting import watch_notes
from bot.store import alerts


class Declared:
    """Once for each start, so that two replicas with different files do not undo each other for ever."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._is_done = engine, False

    def apply(self) -> None:
        if self._is_done:
            return
        engine, wanted = self._engine, self._engine.settings.file.subscriptions
        with engine.db.read() as db:
            channels = {one.channel for one in alerts.subscriptions.where(db) if one.is_declared}
        for channel in channels | {one.channel for one in wanted}:
            with changing(engine, channel) as db:
                self._bring_into_line(db, channel, [one for one in wanted if one.channel == channel])
        self._is_done = True

    def _bring_into_line(self, db: Connection, channel: str, wanted: list[SubscriptionSettings]) -> None:
        """One that is only changed keeps its row, and so its mute and its place in time."""
        stored = {
            (one.selector, one.options): one
            for one in alerts.subscriptions_in(db, channel)
            if one.is_declared
        }
        declared = dict.fromkeys((one.selector, one.options) for one in wanted)
        outdated = [one for key, one in stored.items() if key not in declared]
        for selector, options in (key for key in declared if key not in stored):
            if old := next((one for one in outdated if one.selector == selector), None):
                outdated.remove(old)
                since = subscribers.since_after_edit(old, selector, options, clock.now())
                alerts.change_subscription(db, old.id, selector, options, since)
                self._say(db, "changed the", alerts.subscriptions.one(db, old.id))
            else:
                self._say(db, "turned on", alerts.subscribe(db, channel, NOBODY, selector, options))
        for gone in outdated:
            alerts.unsubscribe(db, gone.id)
            self._say(db, "turned off", gone)

    def _say(self, db: Connection, did: str, subscription: Subscription) -> None:
        label = self._engine.env_label(subscription.selector.airflow)
        say(db, subscription.channel, NOBODY, watch_notes.declared(did, subscription, label))
