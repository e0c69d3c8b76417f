"""Checks Slack's tokens, scopes, socket and the IDs in the rules, and explains what one person may do."""

import json
import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from http.client import HTTPConnection, HTTPException
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from slack_sdk.socket_mode.builtin.connection import Connection, ConnectionState

from bot.doctor import Finding, failure, note, ok, warning
from bot.doctor.database import is_in_use
from bot.kernel import text
from bot.kernel.model.dags import Dag
from bot.kernel.policy import MEMBERS, TRIGGER_OR_RETRY, Person, Policy, Right, Rule, quoted
from bot.kernel.settings.load import Environment, Settings
from bot.slack.directory import NO_WORKSPACE, Directory, GroupsRefused
from bot.slack.gateway import TOKEN_ERRORS, Gateway, SlackError, SlackRefused
from bot.slack.manifest import (
    GROUPS_SCOPE,
    MAX_DOMAINS,
    OPTIONS,
    PREVIEWS,
    REQUIRED_SCOPES,
    Option,
    preview_domains,
)

TIMEOUT_SECONDS = 5
_NETWORK_FIX = (
    "Let this machine open WebSockets (wss, port 443) to *.slack.com, set HTTPS_PROXY to a proxy that "
    "allows them, or use HTTP mode."
)

ADD_SCOPES = "Add what is missing under OAuth & Permissions, as Bot Token Scopes, then reinstall the app."
CHECK_NETWORK = "Check that this machine can reach SLACK_API_URL, then try again."
# Each replica reads each workspace's user groups once a minute, and Slack allows 20 such calls.
MAX_WORKSPACES = 10


class SocketFailed(Exception):
    pass


def check_socket(env: Environment, slack: Gateway, url: str) -> Iterator[Finding]:
    if is_in_use(env.dagbot_database_url.get_secret_value()):
        health = _health_of_local_bot(env)
        if health == "ok":
            yield ok("The running bot says that its socket is open, so no second one was opened.")
            return
        if not health.startswith("Not connected"):
            yield note(
                "A bot is running on this database, so no socket was opened: it could take a command from "
                "that bot. That bot's /healthz says whether its own is open."
            )
            return
        yield warning("The running bot says that it is not connected to Slack.", "Its log names the cause.")
    try:
        hello, *others = _greeting(slack, url)
    except SocketFailed as error:
        yield failure(f"Slack gave an address for the socket, but {error}.", _NETWORK_FIX)
        return
    yield ok("A socket to Slack was opened, and closed again at Slack's greeting.")
    if (number := hello.get("num_connections", 1) - 1) > 0:
        yield warning(
            f"Slack counts {text.count(number, 'other open socket')} of this app, and shares commands among "
            "all. Anyone whose command came to ours in that moment saw it fail, and must send it again.",
            "Run this with the running bot's database, and it opens none. A bot with another database "
            "needs a Slack app of its own.",
        )
    elif any("envelope_id" in frame for frame in others):
        yield note("A command, click or event came meanwhile. As no bot is connected, it got no answer.")


def _health_of_local_bot(env: Environment) -> str:
    host = "127.0.0.1" if env.dagbot_host in (None, "0.0.0.0", "::", "*") else env.dagbot_host
    connection = HTTPConnection(host, env.dagbot_port, timeout=TIMEOUT_SECONDS)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().read(200).decode(errors="replace").strip()
    except (OSError, HTTPException):
        return ""
    finally:
        connection.close()


def _greeting(slack: Gateway, url: str) -> list[dict[str, Any]]:
    """Slack's first frame, and any that came with it. None is acknowledged, so none passes for handled."""
    frames: list[dict[str, Any]] = []
    state = ConnectionState()  # type: ignore[no-untyped-call]

    def stop() -> None:
        state.terminated = True

    def receive(text: str) -> None:
        frames.append(json.loads(text))
        stop()

    # The SDK tells why a handshake failed only to its logger.
    logger, complaints = logging.Logger("socket", logging.WARNING), BufferingHandler(100)
    logger.addHandler(complaints)
    proxy = None if proxy_bypass(urlsplit(url).netloc) else slack.client.proxy
    connection = Connection(url, logger, proxy, on_message_listener=receive, ssl_context=slack.client.ssl)
    connection.connect()
    if not connection.is_active():
        raise SocketFailed(_cause(" ".join(record.getMessage() for record in complaints.buffer)))
    timer = threading.Timer(TIMEOUT_SECONDS, stop)
    timer.start()
    try:
        connection.run_until_completion(state)
    finally:
        timer.cancel()
        connection.close()
    if not frames:
        raise SocketFailed("no greeting came through it")
    if frames[0].get("type") != "hello":
        raise SocketFailed(f"closed it at once ({frames[0].get('reason')})")
    return frames


def _cause(complaint: str) -> str:
    if status := re.search(r"status: (\d+)", complaint):
        return f"the handshake was answered with HTTP {status[1]}"
    error = re.search(r"error: (.*)\)", complaint)
    return f"it did not open ({error[1] if error else 'no reason was given'})"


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
    yield ok(f"The install is organisation-wide: “members” are those of {text.count(count, 'workspace')}.")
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
    domains = preview_domains(one.public_url or one.url for one in settings.airflows.values())[:MAX_DOMAINS]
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
        by_id, refusal = directory.groups()
        if group_id not in by_id:
            raise GroupsRefused(refusal) if refusal else SlackRefused("no_such_subteam")

    readers: dict[str, Callable[[str], object]] = {"S": find_group, "U": slack.user, "W": slack.user}
    for slack_id, rule in named_by.items():
        try:
            readers.get(slack_id[0], slack.conversation)(slack_id)
        except GroupsRefused as error:
            found = f"{rule} names {slack_id}, but Slack will not list the user groups ({error.code})."
            yield warning(found, f"The app needs the scope {GROUPS_SCOPE}. {ADD_SCOPES}")
        except SlackRefused as error:
            fix = (
                "Copy the ID from Slack again. A private channel needs the bot as a member, "
                "and gets a new ID when it is shared with another organisation."
            )
            yield warning(f"{rule} names {slack_id}, which Slack does not show the bot ({error.code}).", fix)
        except SlackError as error:
            yield warning(f"The IDs in the rules were not all checked ({error.code}).", CHECK_NETWORK)
            return


def explain_access(
    policy: Policy,
    slack: Gateway,
    dags: Sequence[Dag],
    who: str | None,
    dag_id: str | None,
    channel: str | None,
) -> Iterator[Finding | str]:
    user_id, channel_id = slack_id(who, "UW"), slack_id(channel, "CGD")
    if not user_id:
        yield failure("--person needs a Slack user ID.", "In their profile, choose “Copy member ID”.")
        return
    if channel and not channel_id:
        yield failure("--channel needs a Slack channel ID.", "Copy it from the end of the channel's details.")
        return
    try:
        slack.user(user_id)
        person = Directory(slack, policy.groups).person(user_id, certain=True)
    except SlackError as error:
        text = f"Slack did not say who {user_id} is ({error.code}), so the bot would refuse them."
        yield failure(text, "Check the ID, and the findings about Slack above.")
        return
    yield ok(_describe(person))
    chosen: Sequence[Dag | None] = _named(dags, dag_id) if dag_id else [None]
    if dag_id:
        yield from check_dag_exists(dags, dag_id)
    several = len({dag.airflow for dag in dags}) > 1
    for dag in chosen:
        subject = (dag.dag_id + (f" in {dag.airflow}" if several else "")) if dag else "at least one DAG"
        yield f"For {subject}, {f'in channel {channel_id}' if channel_id else 'outside any channel'}:"
        yield from _rights(policy, person, dag, channel_id)
        yield from (f"  {rule.name} {_fit(rule, person, dag, channel_id)}." for rule in policy.rules)


def check_dag_exists(dags: Sequence[Dag], dag_id: str) -> Iterator[Finding]:
    if not _named(dags, dag_id):
        near = text.rank(dag_id, [text.simplify(dag.dag_id) for dag in dags], 1)
        fix = f"Did you mean {dags[near[0]].dag_id}?" if near else "Check the name, and the findings above."
        yield failure(f"No Airflow shows the bot a DAG named {dag_id}.", fix)


def slack_id(text: str | None, initials: str) -> str | None:
    """As copied from Slack: bare, or as a mention."""
    match = re.fullmatch(rf"<?[@#]?([{initials}](?=\w*\d)\w+)(\|.*)?>?", (text or "").strip().upper())
    return match[1] if match else None


def _named(dags: Sequence[Dag], dag_id: str) -> list[Dag]:
    name = dag_id.strip()
    exact = [dag for dag in dags if dag.dag_id == name]
    return exact or [dag for dag in dags if dag.dag_id.lower() == name.lower()]


def _describe(person: Person) -> str:
    kind = "a member" if person.is_member else "a guest, a bot or from another workspace"
    groups = f", in {', '.join(sorted(person.groups))}" if person.groups else ""
    return f"{person.name} ({person.id}) is {kind if person.is_active else 'deactivated'}{groups}."


def _rights(policy: Policy, person: Person, dag: Dag | None, channel: str | None) -> Iterator[str]:
    for right in Right:
        decision = policy.decide(person, right, dag, channel)
        answer = "yes" if decision.allowed else "no"
        if not decision.allowed and (own := policy.decide(person, right, dag, channel, own_run=True)).allowed:
            answer, decision = "only their own runs", own
        reason = decision.reason if decision.allowed else f"They are told: {decision.reason}"
        yield f"  {right}: {answer}. {reason}"
    may_post = "yes" if policy.decide(person, TRIGGER_OR_RETRY, dag, channel).allowed else "no"
    yield (
        f"  Subscribing a channel, sharing, and taking any alert: {may_post}. "
        f"These need {quoted(TRIGGER_OR_RETRY)}."
    )
    if dag and policy.needs_second_person(dag):
        yield "  A run of this DAG needs a second person's approval."


def _fit(rule: Rule, person: Person, dag: Dag | None, channel: str | None) -> str:
    if dag and not rule.covers(dag):
        return "does not cover this DAG"
    if not rule.who:
        return "asks for a second person"
    if not rule.names(person):
        return "does not name them"
    if not rule.holds_in(channel):
        return f"holds only in {', '.join(rule.channels)}"
    return f"grants them {', '.join(rule.allow)}"
