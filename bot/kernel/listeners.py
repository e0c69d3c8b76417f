"""The only way to register a listener, so that none can miss the gate."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from slack_bolt import App, BoltResponse

from bot.kernel.calls import Call, gated
from bot.kernel.engine import Engine
from bot.slack import menus

Handle = Callable[[Call], None]
Identifier = str | re.Pattern[str]


class Registered(NamedTuple):
    kind: str
    identifier: Identifier
    name: str


def _unfold_menu(body: dict[str, Any], next_: Callable[[], BoltResponse]) -> BoltResponse:
    """A choice in a message's menu reaches its listener as a press of the button that it stands for."""
    for action in body.get("actions") or ():
        if action["action_id"] == menus.MORE:
            action["action_id"], _, action["value"] = action["selected_option"]["value"].partition(" ")
    return next_()


class Listeners:
    def __init__(self, app: App, engine: Engine) -> None:
        self._app, self._engine = app, engine
        self.registered: list[Registered] = []
        app.use(_unfold_menu)

    def command(self, which: Literal["trigger", "status", "watch"], handle: Handle) -> None:
        self._add("command", getattr(self._engine.settings.file.commands, which), handle)

    def action(self, action_id: Identifier, handle: Handle, any_member: bool = False) -> None:
        self._add("action", action_id, handle, any_member)

    def options(self, action_id: Identifier, handle: Handle) -> None:
        self._add("options", action_id, handle)

    def view(self, callback_id: Identifier, handle: Handle, any_member: bool = False) -> None:
        self._add("view", callback_id, handle, any_member)

    def view_closed(self, callback_id: Identifier, handle: Handle) -> None:
        self._add("view_closed", callback_id, handle)

    def event(self, event_type: str, handle: Handle) -> None:
        self._add("event", event_type, handle)

    def workspace_event(self, event_type: str, handle: Callable[[Engine, dict[str, Any]], None]) -> None:
        """For a change that Slack itself reports. No person acts, so there is nobody's access to check."""

        def listener(event: dict[str, Any]) -> None:
            handle(self._engine, event)

        self._app.event(event_type)(listener)

    def _add(self, kind: str, identifier: Identifier, handle: Handle, any_member: bool = False) -> None:
        getattr(self._app, kind)(identifier)(gated(self._engine, handle, any_member))
        self.registered.append(Registered(kind, identifier, handle.__name__))
