"""Looks for the changes of which neither Slack nor Airflow tells: lost rights, and deleted runs."""

import random

from bot.core import clock
from bot.core.alerts import subscribers
from bot.core.alerts.subscribers import Change
from bot.core.model.incidents import Status
from bot.core.model.messages import Kind
from bot.core.model.runs import RunRef
from bot.core.model.subscriptions import Event
from bot.engine.alerts.subscriptions import changing, matched, say
from bot.engine.runs import reconcile
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views.alerting import watch_notes
from bot.store import alerts, incidents, messages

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
        rights, change = subscribers.check_rights(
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
                    watch_notes.rights_back(one, engine.env_label(one.selector.airflow)),
                )
            elif change is not Change.NONE:
                key = f"take-over:{one.id}:{clock.now().timestamp()}"
                messages.add(db, key, Kind.TAKE_OVER, "", one.channel, subject_pk=one.id)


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
