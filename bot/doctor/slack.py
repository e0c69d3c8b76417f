"""Slack's tokens and scopes, and the IDs that the rules name."""

from collections.abc import Iterator

from bot.core.security.access import MEMBERS
from bot.doctor.findings import Finding, failure, ok, warning
from bot.settings.load import Settings
from bot.slack.gateway import TOKEN_ERRORS, Gateway, SlackError, SlackRefused

REQUIRED_SCOPES = (
    *("commands", "chat:write", "im:write", "users:read"),
    *("channels:read", "groups:read", "im:read", "mpim:read"),
)
GROUPS_SCOPE = "usergroups:read"
# By what happens without them.
OPTIONAL_SCOPES = {
    "the bot must be invited to a public channel before it can post there": ("chat:write.public",),
    "user groups cannot be named in rules or alerts": (GROUPS_SCOPE,),
    "there are no pictures of graphs": ("files:write",),
    "a crash can post a message twice": ("channels:history", "groups:history", "im:history", "mpim:history"),
}
_ADD_SCOPES = "Add what is missing under OAuth & Permissions (see manifest.yaml), then reinstall the app."
_CHECK_NETWORK = "Check that this machine can reach SLACK_API_URL, then try again."


def check_slack(settings: Settings, slack: Gateway) -> Iterator[Finding]:
    yield _check_connection(settings, slack)
    try:
        identity = slack.identity
    except SlackError as error:
        fix = "Copy the Bot User OAuth Token from the app's OAuth & Permissions page."
        yield _token_failure("SLACK_BOT_TOKEN", error, fix)
        return
    yield ok(f"SLACK_BOT_TOKEN signs in as {identity.user_id} in workspace {identity.team_id}.")
    required = {*REQUIRED_SCOPES, *([GROUPS_SCOPE] if settings.policy.groups else [])}
    if missing := sorted(required - identity.scopes):
        yield failure(f"Required scopes are missing: {', '.join(missing)}.", _ADD_SCOPES)
    else:
        yield ok("The app has every required scope.")
    for loss, scopes in OPTIONAL_SCOPES.items():
        if absent := sorted(set(scopes) - identity.scopes - required):
            yield warning(f"Without {', '.join(absent)}, {loss}.", _ADD_SCOPES)
    if not missing:
        yield from _check_ids(settings, slack)


def _check_connection(settings: Settings, slack: Gateway) -> Finding:
    if not (token := settings.env.slack_app_token):
        return ok("HTTP mode. Only a request from Slack can show whether SLACK_SIGNING_SECRET is right.")
    try:
        slack.socket_url(token.get_secret_value())
    except SlackError as error:
        fix = "Under Basic Information, make an app-level token with the scope connections:write."
        return _token_failure("SLACK_APP_TOKEN", error, fix)
    return ok("SLACK_APP_TOKEN can open a Socket Mode connection.")


def _token_failure(name: str, error: SlackError, fix: str) -> Finding:
    if isinstance(error, SlackRefused) or error.code in TOKEN_ERRORS:
        return failure(f"Slack refused {name} ({error.code}).", fix)
    return failure(f"Slack did not answer about {name} ({error.code}).", _CHECK_NETWORK)


def _check_ids(settings: Settings, slack: Gateway) -> Iterator[Finding]:
    """A mistyped ID silently grants nothing."""
    named_by = {
        slack_id: rule.name for rule in settings.policy.rules for slack_id in (*rule.who, *rule.channels)
    }
    named_by.pop(MEMBERS, None)
    for slack_id, rule in named_by.items():
        readers = {"S": slack.group_members, "U": slack.user, "W": slack.user}
        try:
            readers.get(slack_id[0], slack.conversation)(slack_id)
        except SlackRefused as error:
            fix = "Copy the ID from Slack again. A private channel needs the bot as a member."
            yield warning(f"{rule} names {slack_id}, which Slack does not show the bot ({error.code}).", fix)
        except SlackError as error:
            yield warning(f"The IDs in the rules were not all checked ({error.code}).", _CHECK_NETWORK)
            return
