"""People, groups and channels, remembered for short enough that lost access is soon noticed."""

import threading
import time
from collections.abc import Callable, Collection
from typing import Any, Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cachetools import TTLCache, cached

from bot.kernel.policy import Person
from bot.slack.gateway import Gateway, SlackRefused, SlackUnavailable
from bot.slack.rate_limits import RESERVED_USERS, USER

PEOPLE_SECONDS = 240
CHANNEL_SECONDS = 60
# Several refreshes in a row may fail before what is known of the groups is too old to use.
GROUP_REFRESH_SECONDS = 60
# Slack's own accounts, which it does not mark as bots.
SLACK_ACCOUNTS = ("USLACKBOT", "USLACK")
NO_WORKSPACE = "The app is installed organisation-wide but is in no workspace, so nobody counts as a member."

# The only refusals that say something about the person, or that show that there are no groups.
_NO_SUCH_USER = ("user_not_found", "user_not_visible")
_PLAN_HAS_NO_GROUPS = ("plan_upgrade_required", "paid_teams_only")

Value = TypeVar("Value")


class GroupsRefused(SlackUnavailable):
    """Slack will not list a group's members, as when a scope is missing. The group may still have some."""


class Channel(NamedTuple):
    can_post: bool
    # Shared with another organisation, or not known not to be.
    is_shared: bool
    # False if Slack will not describe it, so that `is_shared` is only a precaution.
    is_known: bool = True


class Group(NamedTuple):
    handle: str
    members: frozenset[str]


class Groups(NamedTuple):
    by_id: dict[str, Group]
    # Slack's error code, if some groups or members are missing from `by_id`.
    refusal: str = ""


class _Cached(Generic[Value]):
    def __init__(self, read: Callable[[str], Value], seconds: float, timer: Callable[[], float]) -> None:
        self._values: TTLCache[str, Value] = TTLCache(5000, seconds, timer)
        # The condition makes many threads that miss together share one call.
        self._lock = threading.Condition()
        self._read = cached(self._values, lambda key: key, condition=self._lock)(read)

    def __call__(self, key: str) -> Value:
        return self._read(key)

    def __contains__(self, key: str) -> bool:
        with self._lock:
            return key in self._values


class Directory:
    def __init__(
        self, slack: Gateway, groups: Collection[str], timer: Callable[[], float] = time.monotonic
    ) -> None:
        self._slack = slack
        self._named_groups = groups
        self._user = _Cached(self._read_user, PEOPLE_SECONDS, timer)
        self._workspaces = _Cached(self._read_workspaces, PEOPLE_SECONDS, timer)
        self.channel_members = _Cached(self._read_channel_members, CHANNEL_SECONDS, timer)
        self.channel = _Cached(self._read_channel, CHANNEL_SECONDS, timer)
        self.dm = _Cached(slack.open_dm, 24 * 3600, timer)
        self._group_cache = TTLCache[str, Groups](1, PEOPLE_SECONDS, timer)
        self._group_lock = threading.Condition()
        self.groups = cached(self._group_cache, lambda: "all", condition=self._group_lock)(self._read_groups)

    def person(self, user_id: str, certain: bool = False) -> Person:
        """Where their groups cannot be read, the person is marked so; with `certain`, it raises instead."""
        return self.with_groups(self._user(user_id), certain)

    def can_look_up(self, user_id: str) -> bool:
        """Whether background work may ask for this person now, and leave commands their share of Slack."""
        return user_id in self._user or self._slack.budgets.has_room(USER, RESERVED_USERS)

    def with_groups(self, person: Person, certain: bool) -> Person:
        if not self._named_groups:
            return person._replace(groups=frozenset())
        try:
            by_id, refusal = self.groups()
        except SlackUnavailable:
            if certain:
                raise
            return person._replace(has_unread_groups=True)
        theirs = frozenset(
            one for one in self._named_groups if one in by_id and person.id in by_id[one].members
        )
        may_be_in_more = bool(refusal) and person.is_member and theirs != set(self._named_groups)
        if may_be_in_more and certain:
            raise GroupsRefused(refusal)
        return person._replace(groups=theirs, has_unread_groups=may_be_in_more)

    def refresh_groups(self) -> None:
        """Run in the background, so that no command has to wait for the groups."""
        if self._named_groups:
            groups = self._read_groups(is_for_person=False)
            with self._group_lock:
                self._group_cache["all"] = groups

    def people_in(self, slack_id: str) -> frozenset[str]:
        """A person, or all members of a group. Raises `SlackUnavailable` if they cannot all be read."""
        if not slack_id.startswith("S"):
            return frozenset([slack_id])
        by_id, refusal = self.groups()
        if refusal:
            raise GroupsRefused(refusal)
        return by_id[slack_id].members if slack_id in by_id else frozenset()

    def group_handles(self) -> dict[str, str]:
        """For labels and menus: a group that is missing here may still exist."""
        return {group_id: group.handle for group_id, group in self.groups().by_id.items()}

    def _read_user(self, user_id: str) -> Person:
        try:
            user = self._slack.user(user_id)
        except SlackRefused as error:
            if error.code not in _NO_SUCH_USER:
                raise SlackUnavailable(error.code, "the person could not be looked up") from error
            return Person(user_id, is_active=False)
        return Person(
            id=user_id,
            name=user.get("name") or "",
            real_name=user.get("real_name") or (user.get("profile") or {}).get("real_name") or "",
            zone=_zone(user.get("tz")),
            is_member=self._is_ours(user)
            and user_id not in SLACK_ACCOUNTS
            and not any(map(user.get, ("is_restricted", "is_ultra_restricted", "is_bot"))),
            is_active=not user.get("deleted"),
        )

    def _is_ours(self, user: dict[str, Any]) -> bool:
        # On Enterprise Grid a person's home workspace may be another one of those that they belong to.
        theirs = {user.get("team_id"), *((user.get("enterprise_user") or {}).get("teams") or ())}
        return not theirs.isdisjoint(self._workspaces(""))

    def _read_workspaces(self, _key: str) -> list[str]:
        try:
            return self._slack.workspaces()
        except SlackRefused as error:
            # With an empty list, every member would lose their rights, and the work that needs them.
            raise SlackUnavailable(error.code, "the workspaces could not be listed") from error

    def _read_groups(self, is_for_person: bool = True) -> Groups:
        found: dict[str, Group] = {}
        refusal = ""
        for workspace in self._workspaces(""):
            try:
                listed = self._slack.groups(workspace, is_for_person)
            except SlackRefused as error:
                if error.code not in _PLAN_HAS_NO_GROUPS:
                    refusal = error.code
                continue
            for group in listed:
                # A group of the whole organisation is listed in each of its workspaces.
                known = found[group["id"]].members if group["id"] in found else frozenset()
                members = known.union(group.get("users") or ())
                found[group["id"]] = Group(group.get("handle") or group["id"], members)
        return Groups(found, refusal)

    def _read_channel_members(self, channel_id: str) -> frozenset[str] | None:
        """None when Slack will not say."""
        try:
            return frozenset(self._slack.channel_members(channel_id))
        except SlackRefused:
            return None

    def _read_channel(self, channel_id: str) -> Channel:
        try:
            channel = self._slack.conversation(channel_id)
        except SlackRefused:
            return Channel(can_post=False, is_shared=True, is_known=False)
        is_shared = channel.get("is_ext_shared") or channel.get("is_pending_ext_shared")
        return Channel(can_post=not channel.get("is_archived"), is_shared=bool(is_shared))

    def can_post(self, channel_id: str) -> bool:
        """Asked afresh: the person may have just invited the bot."""
        return self._read_channel(channel_id).can_post


def _zone(name: str | None) -> str:
    try:
        return ZoneInfo(name or "UTC").key
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"
