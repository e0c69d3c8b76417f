"""Queues the digests that are due. The next time is stored with the subscription, and moves on with each."""

from contextlib import suppress
from datetime import datetime, timedelta

from bot.airflow.errors import AirflowError, Unavailable
from bot.core import clock
from bot.core.alerts.audience import active_mute
from bot.core.digests import entries, schedule
from bot.core.model.digests import Digest, Entry
from bot.core.model.subscriptions import Subscription
from bot.engine.alerts.audience import viewable_by
from bot.engine.digests.reading import Reader
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.worker import report
from bot.store import alerts, digests

# For this long a digest waits for an Airflow that does not answer. Then it says what it could not read.
PATIENCE = timedelta(minutes=10)
TRY_AGAIN_SECONDS = 30


class Digests:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        # By subscription: when it first failed, and when it is tried again.
        self._failing: dict[int, tuple[datetime, datetime]] = {}

    def send_due(self) -> None:
        with self._engine.db.read() as db:
            due = digests.due(db, clock.now())
        for subscription in due:
            began_at, try_at = self._failing.get(subscription.id, (clock.now(), clock.now()))
            if clock.now() < try_at:
                continue
            try:
                self._send(subscription, may_wait=clock.now() - began_at < PATIENCE)
                self._failing.pop(subscription.id, None)
            except Exception as error:
                report(error, job="digest")
                self._failing[subscription.id] = began_at, clock.after(TRY_AGAIN_SECONDS)

    def _send(self, subscription: Subscription, may_wait: bool) -> None:
        engine = self._engine
        with engine.db.read() as db:
            mutes = alerts.mutes_in(db, subscription.channel)
        is_muted = active_mute(mutes, clock.now(), subscription_pk=subscription.id)
        is_skipped = is_muted or schedule.is_superseded(subscription.options, clock.now())
        digest = None if is_skipped else compose(engine, subscription, may_wait)
        with engine.adding_work() as db:
            # From now, and not from when it was due, so that an outage leaves no backlog.
            digests.queue(db, subscription, digest, schedule.next_time(subscription.options, clock.now()))


def compose(engine: Engine, subscription: Subscription, may_wait: bool) -> Digest:
    """With `may_wait` it raises where Airflow does not answer."""
    now, selector, viewable = clock.now(), subscription.selector, viewable_by(engine, subscription)
    since = schedule.covers_since(subscription.digest_sent_at, now)
    tolerated = () if may_wait else (AirflowError,)
    chosen = [env for env in engine.environments.values() if selector.airflow in ("", env.name)]
    if (lacks_list := not all(env.catalog.is_loaded.is_set() for env in chosen)) and may_wait:
        raise Unavailable("The list of DAGs has not been read yet.")
    readers = {env.name: Reader(engine, env, subscription, since) for env in chosen}
    found: list[Entry | None] = []
    covered = past_limit = 0
    for env in chosen:
        dags = [dag for dag in env.catalog.snapshot() if selector.matches(dag) and viewable(dag)]
        covered += len(dags)
        with suppress(*tolerated):
            some = readers[env.name].within_limit(dags)
            past_limit += len(dags) - len(some)
            for facts in readers[env.name].facts(some) if some else ():
                found.append(entries.entry_of(facts, subscription.options, since, env.api.now()))
    shown, left_out = entries.most_urgent(filter(None, found), now)
    with suppress(*tolerated):
        for place, entry in enumerate(shown):
            shown[place] = readers[entry.dag.airflow].explained(entry)
    return Digest(
        about=str(selector) if covered or selector.kind != "dag" else "",
        zone=subscription.options.zone,
        since=since,
        at=now,
        dags=covered,
        entries=tuple(shown),
        left_out=left_out,
        unanswered=covered - past_limit - len(found),
        past_limit=past_limit,
        lacks_list=lacks_list,
    )
