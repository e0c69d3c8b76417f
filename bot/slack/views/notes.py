"""One-line records in a thread: who did what, and what came of it. Each is mrkdwn."""

from collections.abc import Sequence

from bot.core.model.conversations import is_direct
from bot.core.model.subscriptions import Event, Incident, Mute, Subscription
from bot.slack.views.blocks import Message, context, section
from bot.slack.views.run_parts import dag_name
from bot.slack.views.text import code, escape, mention, mentions, when
from bot.slack.views.watch import describe


def note(markup: str, detail: str = "") -> Message:
    text = f"{markup} {escape(detail)}".strip()
    return Message(text, [section(text)])


def diverted(message: Message, channel: str) -> Message:
    if is_direct(channel):
        return message
    return message._replace(
        blocks=[*message.blocks, context(f"Sent here because I cannot post in <#{channel}>.")]
    )


def following(user_id: str) -> str:
    return f"🔔 {mention(user_id)} will be told when this run ends."


def graph_asked(user_id: str) -> str:
    return f"🖼️ {mention(user_id)} asked for the graph."


def no_picture(user_id: str, dag: str) -> str:
    return f"{mention(user_id)} I could not put a picture of {dag} here."


def subscribed(subscription: Subscription, env_label: str) -> str:
    return (
        f"🔔 {mention(subscription.user_id)} turned on alerts here for {describe(subscription, env_label)}."
    )


def unsubscribed(subscription: Subscription, env_label: str, user_id: str) -> str:
    return f"🔕 {mention(user_id)} turned off alerts here for {describe(subscription, env_label)}."


def muted(mute: Mute, what: str) -> str:
    return f"🔇 {mention(mute.user_id)} muted {what} here until {when(mute.until)}."


def unmuted(user_id: str, what: str) -> str:
    return f"🔔 {mention(user_id)} ended the mute of {what}."


def mute_over(incidents: Sequence[Incident], env_label: str) -> str:
    first = incidents[0]
    ping = mentions(slack_id for incident in incidents for slack_id in incident.mentions)
    if len(incidents) > 1:
        state = f"{len(incidents):,} of these are still not over"
    elif first.event is Event.FAILURE:
        state = f"{dag_name(first.dag_id, env_label)} still fails"
    else:
        state = "this is still not over"
    return f"{ping} 🔔 The mute has ended, and {state}.".strip()


def recovered(incident: Incident, env_label: str, run_id: str, ping: Sequence[str]) -> str:
    dag = dag_name(incident.dag_id, env_label)
    return f"{mentions(ping)} ✅ {dag} has recovered: {code(run_id)} succeeded.".strip()


def storm_over(number: int) -> str:
    return f"✅ All {number:,} have recovered."


def also_concerns(ping: Sequence[str], dag: str) -> str:
    return f"{mentions(ping)} This now includes {dag}."
