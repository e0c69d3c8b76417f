"""Looks for the changes of which neither Slack nor Airflow tells: lost rights, and deleted runs."""

import random

from sqlalchemy import Connection

from bot.features.alerts.model import NOBODY, TAKE_OVER_MESSAGE, Status, Subscription
from bot.features.alerts.rules import audience
from bot.features.alerts.rules.audience import Change
from bot.features.alerts.service.subscriptions import changing, matched, say
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.alerts.views import watch
from bot.kernel import clock
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.model.runs import RunRef
from bot.kernel.outbox import store as outbox
from bot.kernel.settings.subscriptions import Event, SubscriptionSettings
from bot.runs.service import reconcile

RUNS_AT_ONCE = 10


def check_rights(engine: Engine) -> None:
    if not all(env.catalog.is_loaded.is_set() for env in engine.environments.values()):
        return
    with engine.db.read() as db:
        subscriptions = [one for one in alerts.subscriptions.where(db) if not one.is_declared]
    # Slack's budget may not reach to all of them in one round, and none must always be last.
    random.shuffle(subscriptions)
    for one in (one for one in subscriptions if engine.directory.is_at_hand(one.user_id)):
        person = engine.directory.person(one.user_id, certain=True)
        rights, change = audience.check_rights(
            engine.settings.policy, one, person, matched(engine, one.selector)
        )
        if rights == one.rights:
            continue
        with changing(engine, one.channel) as db:
            if alerts.subscriptions.get(db, one.id) != one:
                continue
            alerts.set_rights(db, one.id, one.user_id, rights)
            if change is Change.RIGHTS_BACK:
                say(
                    db,
                    one.channel,
                    one.user_id,
                    watch.rights_back(one, engine.env_label(one.selector.airflow)),
                )
            elif change is not Change.NONE:
                key = f"take-over:{one.id}:{clock.now().timestamp()}"
                outbox.add(db, key, TAKE_OVER_MESSAGE, "", one.channel, subject_pk=one.id)


class FailedRuns:
    """A deleted run shows in no list, so the runs that alerts call still failed are asked for in turn."""

    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._left: list[RunRef] = []

    def reread_some(self) -> None:
        if not self._left:
            with self._engine.db.read() as db:
                standing = incidents.open_about(db, self._env.name, Event.FAILURE)
            self._left = list(
                {RunRef(*one.dag, run.run_id) for one in standing for run in one.having(Status.FAILED)}
            )
        some, self._left = self._left[:RUNS_AT_ONCE], self._left[RUNS_AT_ONCE:]
        for ref in some:
            reconcile.reread(self._engine, self._env, ref)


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
                since = audience.since_after_edit(old, selector, options, clock.now())
                alerts.change_subscription(db, old.id, selector, options, since)
                self._say(db, "changed the", alerts.subscriptions.one(db, old.id))
            else:
                self._say(db, "turned on", alerts.subscribe(db, channel, NOBODY, selector, options))
        for gone in outdated:
            alerts.unsubscribe(db, gone.id)
            self._say(db, "turned off", gone)

    def _say(self, db: Connection, did: str, subscription: Subscription) -> None:
        label = self._engine.env_label(subscription.selector.airflow)
        say(db, subscription.channel, NOBODY, watch.declared(did, subscription, label))
