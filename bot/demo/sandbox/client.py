"""What Slack's client does when a person types, clicks or submits. The page and the tests both use it."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from bot.demo.sandbox import Json
from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.controls import Control, client_errors, listed_options, state_values
from bot.demo.sandbox.delivery import Delivery
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State
from bot.demo.sandbox.unfurls import COMPOSING, POSTED, claimed_links
from bot.demo.sandbox.views import View
from bot.demo.sandbox.workspace import (
    APP_ID,
    BOT_USER_ID,
    ENTERPRISE_ID,
    TEAM_ID,
    Channel,
    Message,
    Unfurl,
    User,
)

DEFAULT_QUERY_LENGTH = 3
EVENT_SCOPES = {
    "message.im": "im:history",
    "app_mention": "app_mentions:read",
    "link_shared": "links:read",
    "channel_id_changed": "groups:read",
}

Surface = View | Message | Unfurl


class Impossible(Exception):
    """Slack's client would not let the person do this."""


@dataclass
class Outcome:
    # What the app was sent; None when the client had nothing to send.
    payload: Json | None = None
    # None when the app did not acknowledge in time.
    ack: Json | None = None
    # Shown under a form's fields, by block ID.
    errors: dict[str, str] = field(default_factory=dict)


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


class Client:
    def __init__(self, state: State, delivery: Delivery) -> None:
        self._state = state
        self._delivery = delivery
        state.on_post.append(self._echo)

    def _echo(self, channel: Channel, message: Message) -> None:
        """An app that listens to its DMs hears its own messages too."""
        if channel.scope_family == "im" and self._delivery.connected:
            self._delivery.in_background(self._report(channel, message))

    async def say(self, user: User, channel: Channel, text: str, thread_ts: str | None = None) -> Message:
        message = self._state.messages.add(
            channel, user.id, _escape(text), thread_ts=thread_ts, formatting={"link_names": True}
        )
        self._state.journal.changed()
        return message

    async def write(self, user: User, channel: Channel, text: str, thread_ts: str | None = None) -> Message:
        """Says it, and tells the app if it is in its DM, mentions it, or links to one of its domains."""
        message = await self.say(user, channel, text, thread_ts)
        await self._report(channel, message)
        if links := claimed_links(text, self._state.app.unfurl_domains):
            await self._report_links(channel, message, links)
        return message

    async def _report_links(self, channel: Channel, message: Message, links: list[Json]) -> None:
        """Once for the paste, which names no channel, and once for the message. Neither has its text."""
        message.links = [link["url"] for link in links]
        posted = {"channel": channel.id, "message_ts": message.ts}
        posted |= {"thread_ts": message.thread_ts} if message.thread_ts else {}
        for source in (COMPOSING, POSTED):
            unfurl_id = self._state.workspace.new_id("unfurl")
            self._state.unfurlable[unfurl_id, source] = message
            event = {
                "type": "link_shared",
                "user": message.user_id,
                "links": links,
                "source": source,
                "unfurl_id": unfurl_id,
                "is_bot_user_member": source == POSTED and channel.has_bot,
                **(posted if source == POSTED else {"channel": "COMPOSER", "message_ts": unfurl_id}),
            }
            await self._notify("link_shared", event)

    async def _report(self, channel: Channel, message: Message) -> None:
        app = self._state.app
        event = message.as_json() | {"channel": channel.id, "event_ts": message.ts}
        event["text"] = re.sub(rf"(?<!\w)@{re.escape(app.name)}\b", f"<@{BOT_USER_ID}>", message.text)
        if channel.has_bot and channel.scope_family == "im":
            await self._notify("message.im", event | {"channel_type": "im"})
        elif BOT_USER_ID in message.pings:
            await self._notify("app_mention", event | {"type": "app_mention"})

    async def command(self, user: User, channel: Channel, typed: str) -> Outcome:
        name, *rest = typed.split(maxsplit=1)
        name = name.lower()
        if name not in self._state.app.commands or user.team_id != TEAM_ID:
            raise Impossible(f"{name} is not a valid command.")
        try:
            self._state.app.use_scope("commands")
        except Refusal as refusal:
            raise Impossible(f"{name} needs the commands scope.") from refusal
        trigger_id = self._state.views.new_trigger(user.id)
        key = self._state.messages.new_response_key(user.id, channel, trigger_id)
        payload = {
            "command": name,
            "text": _escape("".join(rest)),
            "team_id": TEAM_ID,
            "team_domain": "sandbox",
            "channel_id": channel.id,
            "channel_name": "privategroup" if channel.scope_family == "groups" else channel.name,
            "user_id": user.id,
            "user_name": user.name,
            "api_app_id": APP_ID,
            "is_enterprise_install": "false",
            "trigger_id": trigger_id,
            "response_url": self._response_url(key),
        }
        ack = await self._delivery.send("slash_commands", payload)
        if ack and ack.get("response_type") == "in_channel":
            await self.say(user, channel, typed)
        if ack and (ack.get("text") or ack.get("blocks")):
            try:
                self._state.messages.answer(key, ack)
            except Refusal as refusal:
                self._state.journal.violation("invalid_ack", f"{name}: {refusal}")
        self._state.journal.changed()
        return Outcome(payload, ack)

    async def use(
        self, user: User, surface: Surface, control: Control, value: Any = None, *, quietly: bool = False
    ) -> Outcome:
        """Presses a button, or gives an element a value. Typing without pressing Enter is quiet."""
        block_id, action_id = control.ids
        action = {"type": control.kind, "block_id": block_id, "action_id": action_id}
        if control.holds_value:
            action |= control.state(value)
            if isinstance(surface, View):
                surface.enter(block_id, action_id, control.state(value))
                self._state.journal.changed()
        elif control.kind == "overflow":
            action["selected_option"] = value
        else:
            action |= {
                key: control.element[key]
                for key in ("text", "value", "style", "url")
                if key in control.element
            }
        if quietly or not control.sends_actions:
            return Outcome()

        inside = (
            surface.stack if isinstance(surface, View) and surface.definition["type"] == "modal" else None
        )
        trigger_id = self._state.views.new_trigger(user.id, inside)
        payload = {
            "type": "block_actions",
            **self._place(surface, with_state=True),
            "trigger_id": trigger_id,
            "actions": [{**action, "action_ts": self._state.workspace.new_ts()}],
        }
        if isinstance(surface, Message):
            channel = self._state.workspace.channels[surface.channel_id]
            key = self._state.messages.new_response_key(user.id, channel, trigger_id, surface)
            entered = {block_id: {action_id: control.state(value)}} if control.holds_value else {}
            payload["state"] = {"values": state_values(surface.blocks, entered)}
            payload["response_url"] = self._response_url(key)
        elif isinstance(surface, Unfurl):
            channel = self._state.workspace.channels[surface.message.channel_id]
            key = self._state.messages.new_response_key(user.id, channel, trigger_id)
            payload["response_url"] = self._response_url(key)
        return await self.interact(user, payload)

    async def options(self, user: User, surface: Surface, control: Control, query: str) -> list[Json] | None:
        """What a menu offers for the typed text, as option groups; None when the app failed to answer."""
        if control.kind == "multi_users_select":
            people = [each for each in list(self._state.workspace.users.values()) if not each.deleted]
            menu = {
                "options": [{"text": {"type": "plain_text", "text": p.name}, "value": p.id} for p in people]
            }
            return _filtered(menu, query)
        if "external" not in control.kind:
            return _filtered(control.element, query)
        if len(query) < control.element.get("min_query_length", DEFAULT_QUERY_LENGTH):
            return []
        block_id, action_id = control.ids
        request = {"type": "block_suggestion", "block_id": block_id, "action_id": action_id, "value": query}
        ack = (await self.interact(user, request | self._place(surface, with_state=False))).ack
        if ack is None:
            return None
        if ack and (found := problems("options", ack)):
            self._state.journal.violation("invalid_ack", f"options for {action_id}: {'; '.join(found)}")
            return None
        return _filtered(ack, "")

    async def submit(self, user: User, view: View) -> Outcome:
        if "submit" not in view.definition:
            raise Impossible("This modal has no submit button.")
        view.errors = client_errors(view.blocks, view.values)
        if view.errors:
            self._state.journal.changed()
            return Outcome(errors=view.errors)
        return await self.send_submission(user, view, view.as_json())

    async def send_submission(self, user: User, view: View, submitted: Json) -> Outcome:
        trigger_id = self._state.views.new_trigger(user.id, view.stack)
        payload = {
            "type": "view_submission",
            "view": submitted,
            "trigger_id": trigger_id,
            "response_urls": [],
        }
        outcome = await self.interact(user, payload)
        if outcome.ack is not None:
            try:
                outcome.errors = self._follow_submission(view, submitted, outcome.ack)
            except Refusal as refusal:
                # The app never hears of this; the person sees a connection error.
                self._state.journal.violation("invalid_ack", f"view_submission: {refusal}")
                outcome.ack = None
        self._state.journal.changed()
        return outcome

    async def close(self, user: User, view: View, *, whole_stack: bool = False) -> Outcome:
        """The close button leaves one view; the corner X leaves them all."""
        whole_stack = whole_stack or view.definition.get("clear_on_close", False)
        reported = view.stack[0] if whole_stack and view.stack else view
        payload = {"type": "view_closed", "view": reported.as_json(), "is_cleared": whole_stack}
        self._state.views.close(view, whole_stack=whole_stack)
        self._state.journal.changed()
        return await self.interact(user, payload) if reported.definition.get("notify_on_close") else Outcome()

    async def open_app(self, user: User, tab: str = "home") -> Outcome:
        workspace = self._state.workspace
        event: Json = {
            "type": "app_home_opened",
            "user": user.id,
            "channel": workspace.direct_channel(user.id, BOT_USER_ID).id,
            "tab": tab,
            "event_ts": workspace.new_ts(),
        }
        if tab == "home" and (home := self._state.views.homes.get(user.id)):
            event["view"] = home.as_json()
        return await self._notify("app_home_opened", event)

    async def share_externally(self, channel: Channel) -> None:
        workspace, old_id = self._state.workspace, channel.id
        workspace.share_externally(channel)
        self._state.journal.changed()
        if channel.id != old_id and channel.has_bot:
            event = {"type": "channel_id_changed", "old_channel_id": old_id, "new_channel_id": channel.id}
            await self._notify("channel_id_changed", event | {"event_ts": workspace.new_ts()})

    async def _notify(self, subscription: str, event: Json) -> Outcome:
        """An event goes only to an app that subscribes to it and has its scope."""
        app, scope = self._state.app, EVENT_SCOPES.get(subscription)
        if subscription not in app.events or (scope and scope not in app.scopes):
            return Outcome()
        if scope:
            app.use_scope(scope)
        payload = {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event": event,
            "event_id": self._state.workspace.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [{"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True}],
        }
        return Outcome(payload, await self._delivery.send("events_api", payload))

    async def interact(self, user: User, fields: Json) -> Outcome:
        is_org_wide = self._state.app.org_teams is not None
        payload = {
            "user": {"id": user.id, "username": user.name, "name": user.name, "team_id": user.team_id},
            "team": None if is_org_wide else {"id": TEAM_ID, "domain": "sandbox"},
            "api_app_id": APP_ID,
            "enterprise": {"id": ENTERPRISE_ID, "name": "Sandbox"} if is_org_wide else None,
            "is_enterprise_install": is_org_wide,
            **fields,
        }
        return Outcome(payload, await self._delivery.send("interactive", payload))

    async def improvise(self, user: User, channel: Channel | None, fields: Json) -> Outcome:
        """Any interaction, with a real trigger ID and, in a channel, a real response URL."""
        given: Json = {"trigger_id": self._state.views.new_trigger(user.id)}
        if channel:
            key = self._state.messages.new_response_key(user.id, channel, given["trigger_id"])
            given |= {
                "channel": {"id": channel.id, "name": channel.name},
                "response_url": self._response_url(key),
            }
        return await self.interact(user, given | fields)

    def _response_url(self, key: str) -> str:
        return f"{self._state.url}/respond/{key}"

    def _place(self, surface: Surface, *, with_state: bool) -> Json:
        if isinstance(surface, View):
            container = {"type": "view", "view_id": surface.id}
            return {"container": container, "view": surface.as_json(with_state=with_state)}
        if isinstance(surface, Unfurl):
            place = self._place(surface.message, with_state=with_state)
            unfurl = {"app_unfurl_url": surface.url, "is_app_unfurl": True}
            return {
                "container": place["container"] | unfurl | {"type": "message_attachment"},
                "channel": place["channel"],
                "app_unfurl": unfurl | {"blocks": surface.blocks},
            }
        channel = self._state.workspace.channels[surface.channel_id]
        return {
            "container": {
                "type": "message",
                "message_ts": surface.ts,
                "channel_id": channel.id,
                "is_ephemeral": surface.only_for is not None,
                **({"thread_ts": surface.thread_ts} if surface.thread_ts else {}),
            },
            "channel": {"id": channel.id, "name": channel.name},
            # Slack does not store an ephemeral message, so it cannot send one back.
            **({} if surface.only_for else {"message": surface.as_json()}),
        }

    def _follow_submission(self, view: View, submitted: Json, ack: Json) -> dict[str, str]:
        views = self._state.views
        action = ack.get("response_action")
        if action == "errors":
            view.errors = _checked_errors(submitted, ack.get("errors"))
            return view.errors
        if ack and action not in ("update", "push", "clear"):
            raise Refusal("invalid_response_action", str(ack))
        if view.id not in views.open_views:
            return {}
        if action == "update":
            views.update(view, ack.get("view"))
        elif action == "push":
            views.push_onto(view, ack.get("view"))
        else:
            views.close(view, whole_stack=action == "clear")
        return {}


def _checked_errors(submitted: Json, errors: Any) -> dict[str, str]:
    if not errors or not isinstance(errors, dict):
        raise Refusal("invalid_errors", "errors must map block IDs to text")
    inputs = {block["block_id"] for block in submitted["blocks"] if block["type"] == "input"}
    for block_id, text in errors.items():
        if block_id not in inputs:
            raise Refusal("invalid_errors", f"{block_id} is not an input block")
        if not text or not isinstance(text, str):
            raise Refusal("invalid_errors", f"the error for {block_id} is not text")
    return errors


def _filtered(menu: Json, query: str) -> list[Json]:
    groups = [
        {
            "label": group.get("label"),
            "options": [
                each for each in listed_options(group) if query.lower() in each["text"]["text"].lower()
            ],
        }
        for group in menu.get("option_groups", [menu])
    ]
    return [group for group in groups if group["options"]]
