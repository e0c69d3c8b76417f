"""What the bot asks of its Slack app. A test keeps manifest.yaml equal to the default made here."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from bot.kernel.settings.file import Commands


class Option(NamedTuple):
    """A feature that is absent, and nothing worse, from an app that lacks these."""

    loss: str
    scopes: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


REQUIRED_SCOPES = (
    *("commands", "chat:write", "im:write", "users:read"),
    *("channels:read", "groups:read", "im:read", "mpim:read"),
)
REQUIRED_EVENTS = ("app_home_opened",)
GROUPS_SCOPE = "usergroups:read"
OPTIONS = (
    Option("the bot must be invited to a public channel before it can post there", ("chat:write.public",)),
    Option("user groups cannot be named in rules or alerts", (GROUPS_SCOPE,)),
    Option("there are no pictures of graphs or files of long results", ("files:write",)),
    Option(
        "a crash can post a message twice",
        ("channels:history", "groups:history", "im:history", "mpim:history"),
    ),
    Option("the bot does not answer when it is mentioned", ("app_mentions:read",), ("app_mention",)),
    Option("the bot does not answer a direct message", ("im:history",), ("message.im",)),
    Option(
        "the bot loses track of a private channel that gets shared with another organisation",
        ("groups:read",),
        ("channel_id_changed",),
    ),
)
# Asked for only where Airflow has a domain that Slack takes.
PREVIEWS = Option("links to Airflow get no preview", ("links:read", "links:write"), ("link_shared",))
MAX_DOMAINS = 5


def preview_domains(urls: Iterable[str]) -> list[str]:
    """The hosts that Slack lets an app claim: no IP address, and no name without a dot."""
    hosts = []
    for url in urls:
        with suppress(UnicodeError):
            hosts.append((urlsplit(url).hostname or "").rstrip(".").encode("idna").decode())
    return [host for host in dict.fromkeys(hosts) if re.fullmatch(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]+", host)]


def with_previews(app: dict[str, Any], domains: Sequence[str]) -> dict[str, Any]:
    """Adds to the manifest what previews of links to these domains need."""
    if domains:
        app["features"]["unfurl_domains"] = list(domains[:MAX_DOMAINS])
        app["oauth_config"]["scopes"]["bot"] += PREVIEWS.scopes
        app["settings"]["event_subscriptions"]["bot_events"] += PREVIEWS.events
    return app


def manifest(commands: Commands, request_url: str | None = None) -> dict[str, Any]:
    """With `request_url`, Slack sends everything there in place of a socket."""

    def address(*keys: str) -> dict[str, str]:
        return dict.fromkeys(keys, request_url) if request_url else {}

    def command(name: str, description: str, hint: str) -> dict[str, Any]:
        words = {"command": name, "description": description, "usage_hint": hint}
        return words | {"should_escape": False} | address("url")

    scopes = dict.fromkeys([*REQUIRED_SCOPES, *(scope for option in OPTIONS for scope in option.scopes)])
    events = [*REQUIRED_EVENTS, *(event for option in OPTIONS for event in option.events)]
    return {
        "display_information": {
            "name": "dagbot",
            "description": "Start Airflow pipelines and follow them, without leaving Slack.",
            "background_color": "#0b4f6c",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": "dagbot", "always_online": True},
            "slash_commands": [
                command(commands.trigger, "Start an Airflow pipeline", "[DAG] [name=value …] | help"),
                command(
                    commands.status,
                    "Is it done, and why not?",
                    "[DAG | failed | running | mine | tag:x | help]",
                ),
                command(
                    commands.watch,
                    "Get alerts here when pipelines fail",
                    "[DAG | pattern | tag:x | owner:x | help]",
                ),
            ],
        },
        "oauth_config": {"scopes": {"bot": list(scopes)}},
        "settings": {
            "event_subscriptions": {"bot_events": events, **address("request_url")},
            "interactivity": {"is_enabled": True, **address("request_url", "message_menu_options_url")},
            "socket_mode_enabled": not request_url,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }
