"""One-line records in a thread: who did what, and what came of it. Each is mrkdwn."""

from bot.core.model.conversations import is_direct
from bot.slack.views.blocks import Message, context, section
from bot.slack.views.text import escape, mention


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
