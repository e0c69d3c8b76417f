"""The only way to register a listener, so that none can miss the gate."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from slack_bolt import App

from bot.engine.runtime.engine import Engine
from bot.handlers.calls import Call, gated

Handle = Callable[[Call], None]
Identifier = str | re.Pattern[str]


class Registered(NamedTuple):
    kind: str
    identifier: Identifier
    name: str


class Listeners:
    def __init__(self, app: App, engine: Engine) -> None:
        self._app, self._engine = app, engine
        self.registered: list[Registered] = []

    def command(self, which: Literal["trigger", "status", "watch"], handle: Handle) -> None:
        self._add("command", getattr(self._engine.settings.file.commands, which), handle)

    def action(self, action_id: Identifier, handle: Handle) -> None:
        self._add("action", action_id, handle)

    def options(self, action_id: Identifier, handle: Handle) -> None:
        self._add("options", action_id, handle)

    def view(self, callback_id: Identifier, handle: Handle) -> None:
        self._add("view", callback_id, handle)

    def view_closed(self, callback_id: Identifier, handle: Handle) -> None:
        self._add("view_closed", callback_id, handle)

    def event(self, event_type: str, handle: Handle) -> None:
        self._add("event", event_type, handle)

    def _add(self, kind: str, identifier: Identifier, handle: Handle) -> None:
        getattr(self._app, kind)(identifier)(gated(self._engine, handle))
        self.registered.append(Registered(kind, identifier, handle.__name__))
