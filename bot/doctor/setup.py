"""`dagbot setup`: the link that creates the Slack app, and the steps after it. It needs no token."""

import json
from urllib.parse import quote, urlsplit

from bot.app.web import SLACK_PATH
from bot.kernel.settings.load import SettingsError, load_commands, load_environment, load_public_urls
from bot.kernel.settings.values import unquoted
from bot.slack.manifest import MAX_DOMAINS, manifest, preview_domains, with_previews

NEW_APP = "https://api.slack.com/apps?new_app=1&manifest_json="

_STEPS = """\
1. Open this link, choose your workspace, and create the app:

{link}

2. Under Install App, install it. Set SLACK_BOT_TOKEN to its Bot User OAuth Token (xoxb-…).
3. {connect}
4. Set AIRFLOW_URL, AIRFLOW_USERNAME and AIRFLOW_PASSWORD, or another sign-in of docs/airflow.md.
5. Say who may use the bot: DAGBOT_ALLOW=members, and your Slack member ID in DAGBOT_ADMINS.
6. Run `dagbot doctor --post-to YOUR_MEMBER_ID`, and fix what it names.
7. Run `dagbot serve`{verify}. Then type {trigger} in Slack.

{previews}
To update an app that exists, paste what `{again} --manifest` prints into its App Manifest page."""
_SOCKET_STEP = """Under Basic Information, generate an app-level token with the scope connections:write.
   Set SLACK_APP_TOKEN to it (xapp-…)."""
_HTTP_STEP = """Set SLACK_SIGNING_SECRET to the Signing Secret under Basic Information.
   Leave SLACK_APP_TOKEN unset. Forward {url} to port {port}, path {path}."""


def run(url: str | None, only_manifest: bool) -> str:
    env = load_environment()
    if url is None and env.slack_signing_secret and not env.slack_app_token:
        raise SettingsError(
            "The settings choose HTTP mode (SLACK_SIGNING_SECRET with no SLACK_APP_TOKEN). "
            "Add --url with the address at which Slack can reach the bot."
        )
    commands = load_commands(env)
    request_url = None if url is None else _request_url(url)
    domains = preview_domains(load_public_urls(env))
    app = with_previews(manifest(commands, request_url), domains)
    if only_manifest:
        return json.dumps(app, indent=2)
    http_step = _HTTP_STEP.format(url=request_url, port=env.dagbot_port, path=SLACK_PATH)
    return _STEPS.format(
        link=NEW_APP + quote(json.dumps(app, separators=(",", ":")), safe=""),
        connect=http_step if request_url else _SOCKET_STEP,
        verify=", and have Slack verify the Request URL under Event Subscriptions" if request_url else "",
        trigger=commands.trigger,
        previews=_about_previews(domains),
        again=f"dagbot setup --url {request_url}" if request_url else "dagbot setup",
    )


def _about_previews(domains: list[str]) -> str:
    if not domains:
        return (
            "For previews of pasted links, first set AIRFLOW_PUBLIC_URL or AIRFLOW_URL to an address with a\n"
            "domain name, and run this again."
        )
    others = ", ".join(domains[MAX_DOMAINS:])
    limit = others and f" Slack takes {MAX_DOMAINS} domains, so those to {others} get none."
    return f"Pasted links to {', '.join(domains[:MAX_DOMAINS])} get a preview.{limit}"


def _request_url(typed: str) -> str:
    text = unquoted(typed).strip()
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        is_public = "." in (parts.hostname or "") and parts.port != 0
    except ValueError:
        is_public = False
    if not is_public or parts.scheme != "https" or parts.query or parts.username or " " in text:
        raise SettingsError("--url should be a public https address, such as https://dagbot.example.com")
    return f"https://{parts.netloc}{parts.path.rstrip('/').removesuffix(SLACK_PATH)}{SLACK_PATH}"
