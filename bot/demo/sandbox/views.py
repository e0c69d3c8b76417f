"""Modal stacks, Home tabs, and the trigger IDs that open modals."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from bot.demo.sandbox import Json
from bot.demo.sandbox.blockkit import VIEW_TOO_LARGE, problems
from bot.demo.sandbox.controls import state_values, with_ids
from bot.demo.sandbox.journal import Clock, Refusal
from bot.demo.sandbox.workspace import APP_ID, BOT_ID, TEAM_ID, Workspace

TRIGGER_SECONDS = 3
STACK_DEPTH = 3


@dataclass(eq=False)
class View:
    id: str
    user_id: str
    # The stack that a modal is in, bottom first. It is no longer in it once closed.
    stack: list["View"] = field(default_factory=list, repr=False)
    # The definition and its values change together, so that another thread never sees half an update.
    content: tuple[Json, Json] = field(default_factory=lambda: ({}, {}))
    hash: str = ""
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def definition(self) -> Json:
        return self.content[0]

    @property
    def values(self) -> Json:
        return self.content[1]

    @property
    def blocks(self) -> list[Json]:
        return list(self.definition["blocks"])

    def enter(self, block_id: str, action_id: str, state: Json) -> None:
        block = {**self.values.get(block_id, {}), action_id: state}
        self.content = self.definition, {**self.values, block_id: block}
        self.errors = {key: error for key, error in self.errors.items() if key != block_id}

    def as_json(self, *, with_state: bool = True) -> Json:
        below = self.stack[: self.stack.index(self)] if self in self.stack else []
        return {
            "private_metadata": "",
            "callback_id": "",
            "external_id": "",
            **self.definition,
            "id": self.id,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "hash": self.hash,
            "state": {"values": self.values if with_state else {}},
            "root_view_id": below[0].id if below else self.id,
            "previous_view_id": below[-1].id if below else None,
        }


@dataclass
class Trigger:
    id: str
    user_id: str
    issued_at: float
    # The modal stack that the person acted in, if any.
    inside: list[View] | None
    used: bool = False
    # Its payload came again after a reconnect, so it may have expired through no fault of the app.
    redelivered: bool = False
    opened: list[View] | None = None


class Views:
    def __init__(self, workspace: Workspace, clock: Clock) -> None:
        self._workspace = workspace
        self._clock = clock
        self.triggers: dict[str, Trigger] = {}
        self.open_views: dict[str, View] = {}
        self.homes: dict[str, View] = {}

    def new_trigger(self, user_id: str, inside: list[View] | None = None) -> str:
        trigger = Trigger(
            f"{self._workspace.new_ts()}.{secrets.token_hex(8)}", user_id, self._clock.now(), inside
        )
        self.triggers[trigger.id] = trigger
        return trigger.id

    def expired(self, trigger: Trigger) -> bool:
        return self._clock.now() - trigger.issued_at > TRIGGER_SECONDS

    def newest_stack(self, user_id: str) -> list[View] | None:
        """A person can have several, as on several devices."""
        views = reversed(list(self.open_views.values()))
        return next((view.stack for view in views if view.user_id == user_id and view.stack), None)

    def open(self, trigger_id: str, definition: Any) -> View:
        self._check("modal", definition)
        trigger = self._spend(trigger_id)
        view = self._add(trigger.user_id, [], definition)
        trigger.opened = view.stack
        return view

    def push(self, trigger_id: str, definition: Any) -> View:
        self._check("modal", definition)
        trigger = self._spend(trigger_id)
        if trigger.inside is None:
            raise Refusal("invalid_trigger_id", "views.push needs a trigger from a modal", malformed=True)
        if not trigger.inside:
            raise Refusal("not_found")
        return self._add(trigger.user_id, trigger.inside, definition)

    def push_onto(self, view: View, definition: Any) -> None:
        self._check("modal", definition)
        self._add(view.user_id, view.stack, definition)

    def update(self, view: View, definition: Any, expected_hash: str | None = None) -> View:
        self._check(view.definition["type"], definition, replacing=view)
        if expected_hash and expected_hash != view.hash:
            raise Refusal("hash_conflict")
        self._write(view, definition)
        return view

    def publish(self, user_id: str, definition: Any, expected_hash: str | None) -> View:
        if user_id in self.homes:
            return self.update(self.homes[user_id], definition, expected_hash)
        self._check("home", definition)
        view = View(self._workspace.new_id("V"), user_id)
        self._write(view, definition)
        self.homes[user_id] = self.open_views[view.id] = view
        return view

    def close(self, view: View, *, whole_stack: bool = False) -> None:
        for closing in list(view.stack) if whole_stack else [view]:
            if self.open_views.pop(closing.id, None):
                closing.stack.remove(closing)

    def by_external_id(self, external_id: str) -> View | None:
        views = self.open_views.values()
        return next((view for view in views if view.definition.get("external_id") == external_id), None)

    def _check(self, surface: str, definition: Any, replacing: View | None = None) -> None:
        if found := problems(surface, definition):
            error = VIEW_TOO_LARGE if found[0].startswith(VIEW_TOO_LARGE) else "invalid_arguments"
            raise Refusal(error, *found, malformed=True)
        external_id = definition.get("external_id")
        if external_id and self.by_external_id(external_id) not in (None, replacing):
            raise Refusal("duplicate_external_id")

    def _spend(self, trigger_id: str) -> Trigger:
        trigger = self.triggers.get(trigger_id)
        if trigger is None:
            raise Refusal("invalid_trigger_id", malformed=True)
        if trigger.used:
            raise Refusal("exchanged_trigger_id")
        if self.expired(trigger):
            raise Refusal("expired_trigger_id", malformed=not trigger.redelivered)
        trigger.used = True
        return trigger

    def _add(self, user_id: str, stack: list[View], definition: Json) -> View:
        if len(stack) >= STACK_DEPTH:
            raise Refusal("push_limit_reached", malformed=True)
        view = View(self._workspace.new_id("V"), user_id, stack)
        self._write(view, definition)
        stack.append(view)
        self.open_views[view.id] = view
        return view

    def _write(self, view: View, definition: Json) -> None:
        blocks = with_ids(definition["blocks"])
        view.content = {**definition, "blocks": blocks}, state_values(blocks, view.values)
        view.hash = f"{self._workspace.new_ts()}.{secrets.token_hex(4)}"
        view.errors = {}
