"""`--post-to`: sends the samples to one person, and reports what Slack makes of each."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from bot.doctor import Finding, failure, note, ok, warning
from bot.doctor.slack import ADD_SCOPES, CHECK_NETWORK, slack_id
from bot.kernel import clock
from bot.kernel.feature import Feature
from bot.kernel.samples import SampleContext, Samples, as_sample
from bot.kernel.settings.file import Commands
from bot.slack.gateway import Gateway, SlackBusy, SlackError, SlackRefused

Result = TypeVar("Result")

MAX_WAITS = 5
# Slack answers an upload first and shares the file later. These are the seconds before each look for it.
ARRIVAL_PAUSES = (0.5, 1, 2, 4, 8, 15)
_FIXES = {
    "missing_scope": ADD_SCOPES,
    "messages_tab_disabled": "Under App Home, turn on the Messages tab.",
    "user_not_found": "In their profile, choose “Copy member ID”.",
    "cannot_dm_bot": "Give a person's member ID.",
    "user_disabled": "Give the ID of an active member.",
    "file_uploads_disabled": "Ask a workspace admin to allow uploads. All else works without files.",
    "restricted_action": "Ask a workspace admin to let the app post.",
    "edit_window_closed": "Ask a workspace admin to let messages be edited at any time.",
    "invalid_attachments": "Report it. Meanwhile the bot sends a result's table as text.",
    "ratelimited": "Wait a minute, and run this again.",
}
_OUR_FAULT = "This is a fault of dagbot's, not of your set-up. Report it with the line above."


def all_samples(features: Sequence[Feature], user_id: str, commands: Commands) -> Samples:
    context = SampleContext(user_id, commands, clock.now())
    built = [feature.samples(context) for feature in features if feature.samples]
    return Samples(
        {name: message for one in built for name, message in one.messages.items()},
        {name: view for one in built for name, view in one.views.items()},
        {name: file for one in built for name, file in one.files.items()},
    )


def post_samples(
    slack: Gateway, who: str, commands: Commands, features: Sequence[Feature]
) -> Iterator[Finding]:
    if not (user_id := slack_id(who, "UW")):
        yield failure("--post-to needs a Slack user ID.", _FIXES["user_not_found"])
        return
    try:
        channel = _patiently(partial(slack.open_dm, user_id))
    except SlackError as error:
        yield _failure(f"A direct message to {user_id}", error)
        return
    samples = all_samples(features, user_id, commands)
    yield from _Conversation(slack, channel, samples).findings()
    for name, view in samples.views.items():
        yield _attempt(f"View: {name}", partial(slack.validate_view, view))


class _Conversation:
    def __init__(self, slack: Gateway, channel: str, samples: Samples) -> None:
        self._slack, self._channel, self._samples = slack, channel, samples
        self._key, self._since = f"sample:{secrets.token_hex(8)}", clock.now()

    def findings(self) -> Iterator[Finding]:
        slack, channel, messages = self._slack, self._channel, dict(self._samples.messages)
        first = as_sample(messages.pop("card"), "card")
        try:
            ts = _patiently(partial(slack.post, channel, first, self._key, None, False))
        except SlackError as error:
            yield _failure("Message: card (so the other messages were not tried)", error)
            return
        yield ok("Message: card.")
        edited = as_sample(messages.pop("card, edited"), "card, edited")
        yield _attempt("An edit of the card", partial(slack.edit, channel, ts, edited))
        for name, message in messages.items():
            thread_ts = ts if name == "notice" else None
            post = partial(
                slack.post, channel, as_sample(message, name), f"{self._key}:{name}", thread_ts, False
            )
            yield _attempt(f"Message: {name}" + (", in the card's thread" if thread_ts else ""), post)
        yield from self._files(ts)
        yield self._find(ts)

    def _files(self, thread_ts: str) -> Iterator[Finding]:
        if "files:write" not in self._slack.identity.scopes:
            yield warning("Files were not tried, as the app lacks files:write.", ADD_SCOPES)
            return
        for kind, (name, content) in self._samples.files.items():
            yield self._file(kind, thread_ts, name, content)

    def _file(self, kind: str, thread_ts: str, name: str, content: bytes) -> Finding:
        slack, what = self._slack, f"{kind} in the card's thread"
        try:
            file = _patiently(partial(slack.upload, name, f"Sample, not real: {name}", content))
            _patiently(partial(slack.share, file, self._channel, thread_ts))
        except SlackError as error:
            return _failure(what, error)
        unconfirmed = f"{what}: Slack accepted it, but doctor could not confirm that it arrived"
        if "im:history" not in slack.identity.scopes:
            return note(f"{unconfirmed}, as the app lacks im:history. Look in the thread.")
        try:
            for pause in ARRIVAL_PAUSES:
                time.sleep(pause)
                if _patiently(partial(slack.shows, file, self._channel, thread_ts, self._since)):
                    return ok(f"{what}: it arrived.")
        except SlackError as error:
            return note(f"{unconfirmed} ({error.code}). Look in the thread.")
        return failure(
            f"{what}: Slack accepted it, but it had not arrived after {sum(ARRIVAL_PAUSES):.0f} seconds.",
            "Look in the thread. If it is missing and your admins allow such files, report it.",
        )

    def _find(self, ts: str) -> Finding:
        what = "Finding the card again by its metadata"
        if "im:history" not in self._slack.identity.scopes:
            return warning(f"{what} was not tried, as the app lacks im:history.", ADD_SCOPES)
        try:
            found = _patiently(partial(self._slack.find, self._channel, None, self._key, self._since))
        except SlackError as error:
            return _failure(what, error)
        if found != ts:
            fix = "Check this machine's clock. If that is right, report it: a crash can post a message twice."
            return failure(f"{what}: Slack's history did not show it.", fix)
        return ok(f"{what}.")


def _attempt(what: str, call: Callable[[], object]) -> Finding:
    try:
        _patiently(call)
    except SlackError as error:
        return _failure(what, error)
    return ok(f"{what}.")


def _failure(what: str, error: SlackError) -> Finding:
    if isinstance(error, SlackRefused | SlackBusy):
        return failure(f"{what}: Slack said {error}", _FIXES.get(error.code, _OUR_FAULT))
    return failure(f"{what}: Slack did not take it ({error}).", f"See the findings above. {CHECK_NETWORK}")


def _patiently(call: Callable[[], Result]) -> Result:
    """Slack takes one message a second in a conversation."""
    for _ in range(MAX_WAITS):
        try:
            return call()
        except SlackBusy as busy:
            time.sleep(busy.seconds)
    return call()
