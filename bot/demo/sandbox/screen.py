"""Everything that one person can see, as JSON for the page to draw."""

from copy import deepcopy
from dataclasses import asdict

from bot.demo.sandbox import Json
from bot.demo.sandbox.blockkit import objects
from bot.demo.sandbox.controls import controls, state_values
from bot.demo.sandbox.markup import Reader, Span
from bot.demo.sandbox.state import State
from bot.demo.sandbox.views import View
from bot.demo.sandbox.workspace import BOT_USER_ID, TEAM_ID, Channel, File, Message, User

MAX_MESSAGES = 500
FILE_START_BYTES, FILE_START_LINES = 600, 5
_MARKED_UP = ("mrkdwn", "rich_text_section", "rich_text_preformatted")


class Screen:
    def __init__(self, state: State, user: User) -> None:
        self._state = state
        self._workspace = state.workspace
        self._reader = Reader(state.workspace)
        self._user = user

    def as_json(self) -> Json:
        views, user_id = self._state.views, self._user.id
        self._workspace.direct_channel(user_id, BOT_USER_ID)
        channels = [each for each in list(self._workspace.channels.values()) if user_id in each.members]
        stack = views.newest_stack(user_id)
        return {
            "version": self._state.journal.version,
            "me": user_id,
            "app": self._state.app.name,
            "commands": list(self._state.app.commands.values()),
            "people": [self._person(each) for each in list(self._workspace.users.values())],
            "channels": [self._channel(each) for each in channels],
            "home": self._view(views.homes[user_id]) if user_id in views.homes else None,
            "modal": self._view(stack[-1]) if stack else None,
            "violations": [each.detail for each in self._state.journal.violations],
        }

    def _person(self, user: User) -> Json:
        groups = [f"@{each.handle}" for each in self._workspace.groups.values() if user.id in each.members]
        standing = "other organisation" if user.team_id != TEAM_ID else "guest" if user.guest else "member"
        return {
            "id": user.id,
            "name": user.real_name,
            "is_app": user.id == BOT_USER_ID,
            "standing": ", ".join(groups) or standing,
        }

    def _channel(self, channel: Channel) -> Json:
        others = [self._workspace.users[each].real_name for each in sorted(channel.members - {self._user.id})]
        return {
            "id": channel.id,
            "name": ", ".join(others) if channel.direct else channel.name,
            "direct": channel.direct,
            "private": channel.private,
            "shared": channel.shared,
            "has_app": channel.has_bot,
            "messages": [self._message(each) for each in channel.visible(self._user.id)[-MAX_MESSAGES:]],
        }

    def _message(self, message: Message) -> Json:
        place = {"channel": message.channel_id, "ts": message.ts}
        return {
            "place": place,
            "ts": message.ts,
            "edits": message.edits,
            "user": message.user_id,
            "thread_ts": message.thread_ts,
            "broadcast": message.broadcast,
            "ephemeral": message.only_for is not None,
            "notified_me": self._user.id in message.notified,
            "spans": self._spans(self._reader.top_level(message)),
            "blocks": self._blocks(message.blocks, state_values(message.blocks, {})),
            "unfurls": [
                {"place": place | {"unfurl": url}, "blocks": self._blocks(blocks, {})}
                for url, blocks in message.unfurls.items()
            ],
            "files": [self._file(file) for file in message.files],
        }

    def _spans(self, spans: list[Span]) -> list[Json]:
        return [asdict(span) | {"url": span.url and self._reachable(span.url)} for span in spans]

    def _reachable(self, url: str) -> str:
        for local, public in self._state.public_names.items():
            if url.startswith(f"{public}/"):
                return local + url.removeprefix(public)
        return url

    def _file(self, file: File) -> Json:
        shown: Json = {"id": file.id, "name": file.name, "title": file.title, "alt": file.alt_text}
        if file.is_picture:
            return shown
        lines = (file.content or b"")[:FILE_START_BYTES].decode("utf-8-sig", "ignore").splitlines()
        return shown | {"bytes": file.length, "start": "\n".join(lines[:FILE_START_LINES])}

    def _view(self, view: View) -> Json:
        return {
            **view.definition,
            "place": {"view": view.id},
            "blocks": self._blocks(view.blocks, view.values),
            "errors": view.errors,
            "depth": len(view.stack),
        }

    def _blocks(self, blocks: list[Json], values: Json) -> list[Json]:
        """Markup is read here and gains `spans`, so the page parses nothing. Inputs gain `current`."""
        blocks = deepcopy(blocks)
        for text in [each for each in objects(blocks) if each.get("type") in _MARKED_UP]:
            text["spans"] = self._spans(self._reader.text(text))
        for control in controls(blocks):
            if control.holds_value:
                control.element["current"] = control.value(values)
        return blocks
