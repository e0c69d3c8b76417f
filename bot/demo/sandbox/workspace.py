"""The people, conversations, messages and files of the one workspace."""

import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.demo.sandbox import Json

TEAM_ID = "T0SANDBOX"
OTHER_TEAM_ID = "T0PARTNER"
ENTERPRISE_ID = "E0SANDBOX"
APP_ID = "A0SANDBOX"
BOT_ID = "B0SANDBOX"
BOT_USER_ID = "U0SANDBOT"


@dataclass
class User:
    id: str
    name: str
    real_name: str
    zone: str | None
    team_id: str = TEAM_ID
    guest: bool = False
    deleted: bool = False
    # Where it differs from `zone`, which is the profile's.
    device_zone: str | None = None
    # On Enterprise Grid: the workspaces of the organisation that they belong to.
    grid_teams: tuple[str, ...] = ()


@dataclass
class Group:
    id: str
    handle: str
    members: set[str]
    team_id: str = TEAM_ID


@dataclass(eq=False)
class File:
    id: str
    name: str
    length: int
    title: str = ""
    alt_text: str = ""
    content: bytes | None = field(default=None, repr=False)
    completed: bool = False
    processed: bool = False

    @property
    def is_picture(self) -> bool:
        return self.name.endswith((".png", ".jpg", ".jpeg", ".gif"))


@dataclass(eq=False)
class Message:
    channel_id: str
    ts: str
    user_id: str
    text: str
    blocks: list[Json]
    thread_ts: str | None = None
    broadcast: bool = False
    # The one person who sees an ephemeral message.
    only_for: str | None = None
    # `mrkdwn`, `link_names` and `parse`, which decide how `text` is read.
    formatting: Json = field(default_factory=dict)
    metadata: Json | None = None
    files: list[File] = field(default_factory=list)
    # The mentions that reached someone when it was posted: only members hear one, and an edit sends none.
    pings: frozenset[str] = frozenset()
    # The people whose phones showed it: those whom `pings` reached, and everyone in a DM.
    notified: frozenset[str] = frozenset()
    # The trigger ID of the command or click that it answers.
    answers: str | None = None
    # The links that the app was told of, and the blocks with which it answered for some.
    links: list[str] = field(default_factory=list)
    unfurls: dict[str, list[Json]] = field(default_factory=dict)
    edits: int = 0
    deleted: bool = False

    def as_json(self, *, whole_metadata: bool = True) -> Json:
        found: Json = {"type": "message", "ts": self.ts, "user": self.user_id, "text": self.text}
        if self.user_id == BOT_USER_ID:
            found |= {"bot_id": BOT_ID, "app_id": APP_ID, "team": TEAM_ID}
        metadata = self.metadata
        if metadata and not whole_metadata:
            metadata = {"event_type": metadata["event_type"]}
        optional = {
            "blocks": self.blocks,
            "thread_ts": self.thread_ts,
            "subtype": self.broadcast and "thread_broadcast",
            "metadata": metadata,
            "files": [{"id": file.id, "name": file.name, "title": file.title} for file in self.files],
        }
        return found | {key: value for key, value in optional.items() if value}


@dataclass(frozen=True)
class Unfurl:
    """The preview of one link, under a person's message."""

    message: Message
    url: str

    @property
    def blocks(self) -> list[Json]:
        return self.message.unfurls[self.url]


@dataclass
class Channel:
    id: str
    name: str
    members: set[str]
    private: bool = False
    direct: bool = False
    shared: bool = False
    archived: bool = False
    messages: dict[str, Message] = field(default_factory=dict, repr=False)

    @property
    def has_bot(self) -> bool:
        return BOT_USER_ID in self.members

    @property
    def scope_family(self) -> str:
        if self.direct:
            return "im" if len(self.members) <= 2 else "mpim"
        return "groups" if self.private else "channels"

    def visible(self, user_id: str | None = None) -> list[Message]:
        """Oldest first, replies included; with a user, their ephemeral messages too."""
        messages = list(self.messages.values())
        return [each for each in messages if not each.deleted and each.only_for in (None, user_id)]

    def stored(self, ts: str | None) -> Message | None:
        message = self.messages.get(ts or "")
        return message if message and not message.deleted and not message.only_for else None


class Workspace:
    """Test threads read this while the server writes, so loops run over copies."""

    def __init__(self, bot_name: str) -> None:
        self.users = {BOT_USER_ID: User(BOT_USER_ID, bot_name, bot_name, None)}
        self.groups: dict[str, Group] = {}
        self.channels: dict[str, Channel] = {}
        self.files: dict[str, File] = {}
        self._numbers = itertools.count(1)
        self._last_microsecond = 0
        self._seed()

    def new_id(self, prefix: str) -> str:
        return f"{prefix}0{next(self._numbers):08d}"

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06d}".format(*divmod(self._last_microsecond, 1_000_000))

    def add_user(
        self,
        name: str,
        zone: str | None = "UTC",
        *,
        real_name: str | None = None,
        guest: bool = False,
        outsider: bool = False,
        id: str | None = None,
    ) -> User:
        """A member joins every channel, a guest the first one, an outsider the shared ones."""
        real_name = real_name or name.replace(".", " ").title()
        team_id = OTHER_TEAM_ID if outsider else TEAM_ID
        user = User(id or self.new_id("U"), name, real_name, zone, team_id, guest)
        self.users[user.id] = user
        channels = [each for each in list(self.channels.values()) if not each.direct]
        for channel in channels[:1] if guest else channels:
            if channel.shared or not outsider:
                channel.members.add(user.id)
        return user

    def add_channel(
        self, name: str, *, private: bool = False, with_bot: bool = True, shared: bool = False
    ) -> Channel:
        members = {
            user.id
            for user in list(self.users.values())
            if not user.guest and (shared or user.team_id == TEAM_ID) and (with_bot or user.id != BOT_USER_ID)
        }
        channel = Channel(self.new_id("C"), name, members, private=private, shared=shared)
        self.channels[channel.id] = channel
        return channel

    def share_externally(self, channel: Channel) -> None:
        """A private channel gets a new ID, and the old one stops working."""
        channel.shared = True
        if channel.private:
            del self.channels[channel.id]
            channel.id = self.new_id("C")
            self.channels[channel.id] = channel
            for message in list(channel.messages.values()):
                message.channel_id = channel.id

    def add_group(self, handle: str, members: Iterable[str], *, id: str | None = None) -> Group:
        group = Group(id or self.new_id("S"), handle, set(members))
        self.groups[group.id] = group
        return group

    def direct_channel(self, *user_ids: str) -> Channel:
        channel_id = "D" + "".join(sorted(user_id[1:] for user_id in user_ids))
        channel = Channel(channel_id, "directmessage", set(user_ids), private=True, direct=True)
        return self.channels.setdefault(channel_id, channel)

    def find_user(self, name_or_id: str) -> User | None:
        named = (each for each in list(self.users.values()) if each.name == name_or_id)
        return self.users.get(name_or_id) or next(named, None)

    def find_group(self, handle_or_id: str) -> Group | None:
        named = (each for each in list(self.groups.values()) if each.handle == handle_or_id)
        return self.groups.get(handle_or_id) or next(named, None)

    def find_channel(self, name_or_id: str) -> Channel | None:
        name = name_or_id.removeprefix("#")
        named = (each for each in list(self.channels.values()) if each.name == name and not each.direct)
        return self.channels.get(name_or_id) or next(named, None)

    def _seed(self) -> None:
        self.add_channel("data-pipelines")
        self.add_channel("general", with_bot=False)
        self.add_channel("data-private", private=True)
        self.add_channel("leadership", private=True, with_bot=False)
        self.add_channel("partner-connect", shared=True)
        jane = self.add_user("jane.doe", "America/Los_Angeles", id="U0JANEDOE")
        sam = self.add_user("sam.lee", "Europe/Madrid", id="U00SAMLEE")
        ada = self.add_user("ada.ops", "Europe/London", id="U00ADAOPS")
        self.add_user("gus.guest", "America/New_York", guest=True, id="U000GUEST")
        self.add_user("olga.outsider", None, outsider=True, id="U0OUTSIDE")
        self.add_group("data-team", {jane.id, ada.id}, id="S0DATATEAM")
        self.direct_channel(jane.id, sam.id)
