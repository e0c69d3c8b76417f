"""Everything that one sandbox holds: the installed app and its workspace."""

import secrets
from collections.abc import Callable
from pathlib import Path

import yaml

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Clock, Journal, Refusal
from bot.demo.sandbox.messages import Messages
from bot.demo.sandbox.unfurls import claimed_domains
from bot.demo.sandbox.views import Views
from bot.demo.sandbox.workspace import Channel, Message, Workspace


class App:
    """The app as its manifest installs it."""

    def __init__(self, manifest: Json) -> None:
        features = manifest["features"]
        self.name: str = features["bot_user"]["display_name"]
        self.commands: dict[str, Json] = {
            each["command"]: each for each in features.get("slash_commands", [])
        }
        self.events: list[str] = manifest["settings"].get("event_subscriptions", {}).get("bot_events", [])
        self.unfurl_domains = claimed_domains(manifest)
        self.tabs: Json = features.get("app_home", {})
        self._declared_scopes = frozenset(manifest["oauth_config"]["scopes"]["bot"])
        self.scopes = set(self._declared_scopes)
        self.scopes_used: set[str] = set()
        # For an organisation-wide install: the workspaces that the app was added to.
        self.org_teams: list[str] | None = None
        self.bot_token = f"xoxb-sandbox-{secrets.token_hex(12)}"
        self.app_token = f"xapp-sandbox-{secrets.token_hex(12)}"
        self.signing_secret = secrets.token_hex(16)

    def use_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            # An operator may take a scope away; needing one that was never asked for is a mistake.
            raise Refusal(
                "missing_scope",
                malformed=scope not in self._declared_scopes,
                needed=scope,
                provided=",".join(sorted(self.scopes)),
            )
        self.scopes_used.add(scope)


class State:
    def __init__(self, manifest: Path | Json) -> None:
        self.url = ""
        self.app = App(yaml.safe_load(manifest.read_bytes()) if isinstance(manifest, Path) else manifest)
        self.clock = Clock()
        self.journal = Journal()
        self.workspace = Workspace(self.app.name)
        self.views = Views(self.workspace, self.clock)
        self.messages = Messages(self.workspace, self.clock)
        # By the `unfurl_id` and `source` of a `link_shared` event.
        self.unfurlable: dict[tuple[str, str], Message] = {}
        # For the page: an address on this machine, and the one with a domain name by which Slack knows it.
        self.public_names: dict[str, str] = {}
        self.uploads_disabled = False
        self.on_post: list[Callable[[Channel, Message], None]] = []
