"""Who in a channel hears of an event, whom it mentions, and whose rights a subscription goes by."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from bot.features.alerts.model import KnownRights, Mute, Scope, Subscription
from bot.kernel.model.dags import Dag, DagRef, Selector
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, Policy, Right, Rights, Rule
from bot.kernel.settings.file import AlertOptions, Event
from bot.slack.text import is_direct

# A DAG's owners are mentioned for a problem with that DAG, not for good news or for all of Airflow.
_NOT_FOR_OWNERS = {Event.SUCCESS, Event.NEW_DAG, Event.OUTAGE}


class Change(Enum):
    NONE = auto()
    DEACTIVATED = auto()
    RIGHTS_CUT = auto()
    RIGHTS_BACK = auto()


class RightsCheck(NamedTuple):
    rights: KnownRights
    change: Change = Change.NONE


def is_private(channel: str, options: AlertOptions, user_id: str) -> bool:
    """Whether it reaches this person alone. People who are mentioned in a DM are sent a copy."""
    return is_direct(channel) and {*options.mentions, *options.escalate_to} <= {user_id}


def right_needed(is_view_enough: bool) -> Rights:
    return Right.VIEW if is_view_enough else TRIGGER_OR_RETRY


def _as_when_active(subscription: Subscription, person: Person) -> Person:
    """A channel's alerts outlive their subscriber's account, but never the rules that named it."""
    if person.is_active or is_direct(subscription.channel):
        return person
    known = subscription.rights or person
    return person._replace(is_active=True, is_member=known.is_member, groups=frozenset(known.groups))


def viewable(policy: Policy, subscription: Subscription, person: Person | None) -> Callable[[Dag], bool]:
    """With no `person`, as for a subscription that was added a moment ago, its known rights count."""
    if subscription.is_declared:
        return lambda dag: True
    if person is None:
        known = subscription.rights or KnownRights()
        person = Person(subscription.user_id, is_member=known.is_member, groups=frozenset(known.groups))
    right = right_needed(subscription.is_view_enough)
    return policy.viewable(_as_when_active(subscription, person), subscription.channel, right)


def rights_of(policy: Policy, person: Person, channel: str, is_view_enough: bool) -> KnownRights:
    rules = policy.rules_for(person, channel, right_needed(is_view_enough))
    scopes = tuple(
        Scope(dags=tuple(one.dags), tags=tuple(one.tags), airflows=tuple(one.airflows)) for one in rules
    )
    return KnownRights(
        scopes=scopes,
        groups=tuple(sorted(person.groups)),
        is_member=person.is_member,
        is_view_enough=is_view_enough,
    )


def check_rights(
    policy: Policy, subscription: Subscription, person: Person, dags: Iterable[Dag]
) -> RightsCheck:
    """`dags` are those that it matches, and are read only when the rules have changed."""
    granted = rights_of(
        policy, _as_when_active(subscription, person), subscription.channel, subscription.is_view_enough
    )
    known, rights = subscription.rights or granted, granted.model_copy(update={"is_active": person.is_active})
    if not rights.scopes or (rights.scopes != known.scopes and _loses_dags(known, rights, dags)):
        # What they had is kept, to notice when it comes back.
        cut = known.model_copy(update={"is_cut": True, "is_active": person.is_active})
        return RightsCheck(cut, Change.NONE if known.is_cut else Change.RIGHTS_CUT)
    if not person.is_active and (known.is_active or known.is_cut):
        return RightsCheck(rights, Change.DEACTIVATED)
    return RightsCheck(rights, Change.RIGHTS_BACK if known.is_cut else Change.NONE)


def _loses_dags(known: KnownRights, rights: KnownRights, dags: Iterable[Dag]) -> bool:
    before, after = ([Rule("", **scope.model_dump()) for scope in one.scopes] for one in (known, rights))
    return any(
        any(one.covers(dag) for one in before) and not any(one.covers(dag) for one in after) for dag in dags
    )


def twin(
    policy: Policy,
    here: Iterable[Subscription],
    selector: Selector,
    options: AlertOptions,
    dags: Sequence[Dag],
) -> Subscription | None:
    """One that already gives all that a new one would, which covers `dags`."""
    alike = (one for one in here if one.selector == selector and _includes(one.options, options))
    working = (one for one in alike if not (one.rights and one.rights.is_cut))
    return next((one for one in working if all(map(viewable(policy, one, None), dags))), None)


def since_after_edit(old: Subscription, selector: Selector, options: AlertOptions, now: datetime) -> datetime:
    """An edit that adds events or DAGs starts from now, so that it brings no old alerts."""
    asks_no_more = selector == old.selector and _has_events(old.options, options)
    return old.since if asks_no_more else now


def named(here: Iterable[Subscription], typed: Selector) -> list[Subscription]:
    """By name alone, so that the subscription of a DAG that is gone can be removed too."""
    return [
        one
        for one in here
        if (one.selector.kind, one.selector.text.lower()) == (typed.kind, typed.text.lower())
        and typed.airflow in ("", one.selector.airflow)
    ]


def _includes(existing: AlertOptions, wanted: AlertOptions) -> bool:
    def are_same(*names: str) -> bool:
        return all(getattr(existing, name) == getattr(wanted, name) for name in names)

    return (
        _has_events(existing, wanted)
        and set(wanted.mentions) <= set(existing.mentions)
        and (wanted.digest is None or are_same("digest", "digest_days", "zone"))
        and (not wanted.escalate_to or are_same("escalate_to", "escalate_minutes"))
    )


def _has_events(existing: AlertOptions, wanted: AlertOptions) -> bool:
    differing = {
        Event.SLOW: existing.slow_minutes != wanted.slow_minutes,
        Event.MISSED: existing.late_minutes != wanted.late_minutes,
        Event.DEADLINE: (existing.deadline, existing.zone) != (wanted.deadline, wanted.zone),
        Event.STALE: existing.stale_hours != wanted.stale_hours,
    }
    has_runs = wanted.scheduled_only or not existing.scheduled_only
    return all(has_runs and event in existing.events and not differing.get(event) for event in wanted.events)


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

    def of_run(self, is_scheduled: bool) -> "Audience":
        return Audience(
            tuple(one for one in self.listeners if one.subscription.options.wants_run(is_scheduled))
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
        unmuted = [one for one in self.listeners if not one.is_muted]
        named = [slack_id for one in unmuted for slack_id in one.subscription.options.mentions]
        return tuple(dict.fromkeys(named + [slack_id for one in unmuted for slack_id in one.owners]))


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
