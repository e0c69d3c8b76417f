"""Who hears of an event: one audience for each channel, however many of its subscriptions match."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag, DagRef
from bot.core.model.subscriptions import Event, Mute, Subscription
from bot.core.security.access import Right
from bot.engine.runtime.engine import Engine
from bot.store import alerts


class Audience(NamedTuple):
    channel: str
    subscriber_id: str
    mentions: tuple[str, ...]
    is_muted: bool


def wanting(
    subscriptions: Iterable[Subscription], event: Event, at: datetime | None = None
) -> list[Subscription]:
    """With `at`, only those that were there by then."""
    return [one for one in subscriptions if event in one.options.events and (at is None or one.since <= at)]


def audiences(
    engine: Engine, subscriptions: Iterable[Subscription], dags: Sequence[Dag], ping_owners: bool = True
) -> list[Audience]:
    """For an event about these DAGs. Raises `SlackUnavailable` rather than guess at someone's rights."""
    by_channel: dict[str, list[tuple[Subscription, Dag]]] = defaultdict(list)
    for subscription in subscriptions:
        if matching := [dag for dag in dags if subscription.selector.matches(dag)]:
            person = engine.directory.person(subscription.user_id, certain=True)
            viewable = engine.settings.policy.viewable(person, subscription.channel, Right.VIEW)
            if dag := next(filter(viewable, matching), None):
                by_channel[subscription.channel].append((subscription, dag))
    found = []
    for channel, matches in by_channel.items():
        with engine.db.read() as db:
            mutes = alerts.active_mutes(db, channel)
        about_one = len(dags) == 1
        heard = [
            (one, dag) for one, dag in matches if not mute_of(mutes, dag.ref if about_one else None, [one])
        ]
        mentions = [slack_id for one, _ in heard for slack_id in one.options.mentions]
        # Nobody else can read a DM.
        if ping_owners and not is_direct(channel):
            mentions += [slack_id for _, dag in heard for slack_id in _owners(engine, dag)]
        found.append(
            Audience(channel, (heard or matches)[0][0].user_id, tuple(dict.fromkeys(mentions)), not heard)
        )
    return found


def mute_of(
    mutes: Iterable[Mute], dag: DagRef | None, subscriptions: Iterable[Subscription] = ()
) -> Mute | None:
    pks = {subscription.id for subscription in subscriptions}
    return next(
        (mute for mute in mutes if mute.subscription_pk in pks or (mute.airflow, mute.dag_id) == dag), None
    )


def _owners(engine: Engine, dag: Dag) -> list[str]:
    owners = {owner.lower() for owner in dag.owners}
    mapped = engine.settings.file.owners.items()
    return [
        slack_id for owner, slack_ids in mapped if owner.strip().lower() in owners for slack_id in slack_ids
    ]
