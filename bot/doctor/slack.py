"""Slack's tokens and scopes, and the IDs that the rules name."""

from collections.abc import Callable, Iterator

from bot.core.security.access import MEMBERS
from bot.core.text import words
from bot.doctor.findings import Finding, failure, note, ok, warning
from bot.doctor.socket_mode import check_socket
from bot.settings.load import Settings
from bot.slack.directory import NO_WORKSPACE, Directory
from bot.slack.gateway import TOKEN_ERRORS, Gateway, SlackError, SlackRefused
from bot.slack.manifest import (
    GROUPS_SCOPE,
    MOST_DOMAINS,
    OPTIONS,
    PREVIEWS,
    REQUIRED_SCOPES,
    Option,
    preview_domains,
)

ADD_SCOPES = "Add what is missing under OAuth & Permissions, as Bot Token Scopes, then reinstall the app."
CHECK_NETWORK = "Check that this machine can reach SLACK_API_URL, then try again."
# Each replica reads each workspace's user groups once a minute, and Slack allows 20 such calls.
MAX_WORKSPACES = 10


def check_slack(settings: Settings, slack: Gateway) -> Iterator[Finding]:
    yield from _check_connection(settings, slack)
    try:
        identity = slack.identity
    except SlackError as error:
        fix = "Copy the Bot User OAuth Token from the app's OAuth & Permissions page."
        yield _token_failure("SLACK_BOT_TOKEN", error, fix)
        return
    place = "organisation" if identity.is_org_wide else "workspace"
    yield ok(f"SLACK_BOT_TOKEN signs in as {identity.user_id} in {place} {identity.team_id}.")
    if identity.is_org_wide:
        yield from _check_workspaces(slack)
    required = {*REQUIRED_SCOPES, *([GROUPS_SCOPE] if settings.policy.groups else [])}
    if missing := sorted(required - identity.scopes):
        yield failure(f"Required scopes are missing: {', '.join(missing)}.", ADD_SCOPES)
    else:
        yield ok("The app has every required scope.")
    for option in OPTIONS:
        yield from _check_option(option, identity.scopes | required)
    yield from _check_previews(settings, identity.scopes)
    if not missing:
        yield from _check_ids(settings, slack)


def _check_workspaces(slack: Gateway) -> Iterator[Finding]:
    try:
        count = len(slack.workspaces())
    except SlackError as error:
        yield failure(
            f"Slack did not list the workspaces of this organisation-wide install ({error.code}), "
            "so nobody's access can be checked.",
            "Try again, or install the app in one workspace and use that token.",
        )
        return
    if not count:
        yield failure(NO_WORKSPACE, "Ask an organisation admin to add the app to a workspace.")
        return
    yield ok(f"The install is organisation-wide: “members” are those of {words.count(count, 'workspace')}.")
    if count > MAX_WORKSPACES:
        yield warning(
            "Slack's rate limit may keep the bot from reading the user groups of so many workspaces.",
            f"Add the app to {MAX_WORKSPACES} workspaces at most, or name people in place of user groups.",
        )


def _check_option(option: Option, granted: frozenset[str]) -> Iterator[Finding]:
    events = ", ".join(option.events)
    add_events = f"Add {events} under Event Subscriptions, as a bot event." if events else ""
    if absent := sorted(set(option.scopes) - granted):
        yield warning(f"Without {', '.join(absent)}, {option.loss}.", f"{add_events} {ADD_SCOPES}".strip())
    elif events:
        yield note(f"Slack does not tell whether {events} is on. If {option.loss}, it is off. {add_events}")


def _check_previews(settings: Settings, granted: frozenset[str]) -> Iterator[Finding]:
    domains = preview_domains(one.public_url or one.url for one in settings.airflows.values())[:MOST_DOMAINS]
    fix = "Paste what `dagbot setup --manifest` prints into the App Manifest page, then reinstall the app."
    if not domains:
        yield note("Slack previews no link to an IP address or a bare host, so links to Airflow get none.")
    elif absent := sorted(set(PREVIEWS.scopes) - granted):
        # No warning: an app made from manifest.yaml is set up rightly, and lacks them.
        yield note(f"Without {', '.join(absent)}, {PREVIEWS.loss}. {fix}")
    else:
        needs = ", ".join([*PREVIEWS.events, *domains])
        yield note(f"Slack does not tell whether the app has {needs}. If {PREVIEWS.loss}, it has not. {fix}")


def _check_connection(settings: Settings, slack: Gateway) -> Iterator[Finding]:
    if not (token := settings.env.slack_app_token):
        yield note("HTTP mode. Only a request from Slack can show whether SLACK_SIGNING_SECRET is right.")
        return
    try:
        url = slack.socket_url(token.get_secret_value())
    except SlackError as error:
        fix = "Under Basic Information, make an app-level token with the scope connections:write."
        yield _token_failure("SLACK_APP_TOKEN", error, fix)
        return
    yield ok("Slack accepts SLACK_APP_TOKEN.")
    yield from check_socket(settings.env, slack, url)


def _token_failure(name: str, error: SlackError, fix: str) -> Finding:
    if isinstance(error, SlackRefused) or error.code in TOKEN_ERRORS:
        return failure(f"Slack refused {name} ({error.code}).", fix)
    return failure(f"Slack did not answer about {name} ({error.code}).", CHECK_NETWORK)


def _check_ids(settings: Settings, slack: Gateway) -> Iterator[Finding]:
    """A mistyped ID silently grants nothing, or tells nobody."""
    named_by = {
        slack_id: rule.name for rule in settings.policy.rules for slack_id in (*rule.who, *rule.channels)
    }
    for number, one in enumerate(settings.file.subscriptions, 1):
        named_by |= dict.fromkeys((one.channel, *one.mentions, *one.escalate_to), f"subscription {number}")
    named_by.pop(MEMBERS, None)
    directory = Directory(slack, ())

    def find_group(group_id: str) -> None:
        if group_id not in directory.group_handles():
            raise SlackRefused("no_such_subteam")

    readers: dict[str, Callable[[str], object]] = {"S": find_group, "U": slack.user, "W": slack.user}
    for slack_id, rule in named_by.items():
        try:
            readers.get(slack_id[0], slack.conversation)(slack_id)
        except SlackRefused as error:
            fix = (
                "Copy the ID from Slack again. A private channel needs the bot as a member, "
                "and gets a new ID when it is shared with another organisation."
            )
            yield warning(f"{rule} names {slack_id}, which Slack does not show the bot ({error.code}).", fix)
        except SlackError as error:
            yield warning(f"The IDs in the rules were not all checked ({error.code}).", CHECK_NETWORK)
            return
