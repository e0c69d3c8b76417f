"""Who in a channel hears of an event, and whom it mentions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag, DagRef
from bot.core.model.subscriptions import Event, Mute, Subscription

# A DAG's owners are mentioned for trouble with that DAG, not for good news or for all of Airflow.
_NOT_FOR_OWNERS = {Event.SUCCESS, Event.NEW_DAG, Event.OUTAGE}


class Listener(NamedTuple):
    subscription: Subscription
    owners: tuple[str, ...]
    is_muted: bool


class Audience(NamedTuple):
    """The subscriptions of one channel that cover a DAG."""

    listeners: tuple[Listener, ...] = ()

    def wanting(self, *events: Event, at: datetime | None = None) -> "Audience":
        return Audience(
            tuple(
                one._replace(owners=()) if _NOT_FOR_OWNERS.issuperset(events) else one
                for one in self.listeners
                if wanting([one.subscription], *events, at=at)
            )
        )

    @property
    def is_muted(self) -> bool:
        return all(one.is_muted for one in self.listeners)

    @property
    def subscriber_id(self) -> str:
        return min(
            self.listeners, key=lambda one: (one.is_muted, one.subscription.is_declared)
        ).subscription.user_id

    @property
    def mentions(self) -> tuple[str, ...]:
        heard = [one for one in self.listeners if not one.is_muted]
        named = [slack_id for one in heard for slack_id in one.subscription.options.mentions]
        return tuple(dict.fromkeys(named + [slack_id for one in heard for slack_id in one.owners]))


def wanting(
    subscriptions: Iterable[Subscription], *events: Event, at: datetime | None = None
) -> list[Subscription]:
    """Those that ask for any of these events. With `at`, only those that were there by then."""
    return [
        one
        for one in subscriptions
        if any(map(one.options.wants, events)) and (at is None or one.since <= at)
    ]


def active_mute(
    mutes: Iterable[Mute], now: datetime, dag: DagRef | None = None, subscription_pk: int | None = None
) -> Mute | None:
    """Of a channel's mutes, the one that now silences this DAG or this subscription."""
    return next(
        (
            mute
            for mute in active_mutes(mutes, now)
            if (mute.dag == dag if mute.subscription_pk is None else mute.subscription_pk == subscription_pk)
        ),
        None,
    )


def active_mutes(mutes: Iterable[Mute], now: datetime) -> list[Mute]:
    return [mute for mute in mutes if mute.until > now]


def audiences(
    subscriptions: Iterable[Subscription],
    dags: Sequence[Dag],
    viewable: Callable[[Subscription], Callable[[Dag], bool]],
    mutes: Sequence[Mute],
    owners: Mapping[str, Sequence[str]],
    now: datetime,
) -> dict[str, Audience]:
    """By channel, for an event about these DAGs. `owners` maps Airflow's owners to Slack's IDs."""
    by_channel: dict[str, list[Listener]] = defaultdict(list)
    for subscription in subscriptions:
        matching = [dag for dag in dags if subscription.selector.matches(dag)]
        if not matching or (dag := next(filter(viewable(subscription), matching), None)) is None:
            continue
        channel = subscription.channel
        here = (mute for mute in mutes if mute.channel == channel)
        mute = active_mute(here, now, dag.ref if len(dags) == 1 else None, subscription.id)
        # Nobody else can read a DM.
        mentioned = () if is_direct(channel) else _owners_of(dag, owners)
        by_channel[channel].append(Listener(subscription, mentioned, mute is not None))
    return {channel: Audience(tuple(listeners)) for channel, listeners in by_channel.items()}


def _owners_of(dag: Dag, owners: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    names = {owner.lower() for owner in dag.owners}
    return tuple(
        one for owner, slack_ids in owners.items() if owner.strip().lower() in names for one in slack_ids
    )
