"""Notes in a thread, and the footers that say why a message went elsewhere or leaves something out."""

from collections.abc import Sequence

from bot.slack.blocks import Block, Priority, button, modal, section
from bot.slack.messages import Message, keep
from bot.slack.text import code, escape, is_direct

MAX_JOBS_LISTED = 8
SHOW_WHOLE = "show_whole"


def note(markup: str, detail: str = "") -> Message:
    text = f"{markup} {escape(detail)}".strip()
    return Message(text, [section(text)])


def details_button(message_pk: int) -> Block:
    return button("Details", SHOW_WHOLE, str(message_pk), priority=Priority.LOW)


def details_modal(whole: Message) -> Block:
    """It is only for reading: the buttons are on the message."""
    return modal("Details", keep(whole.blocks, lambda _action_id, _value: False))


def diverted(message: Message, channel: str) -> Message:
    if is_direct(channel):
        return message
    return message.with_footer(f"Sent here because I cannot post in <#{channel}>.")


def _elsewhere(channel: str) -> str:
    return "someone else's DM with me" if is_direct(channel) else f"<#{channel}>"


def copied(message: Message, channel: str) -> Message:
    return message.with_footer(
        f"Sent here because it names you in {_elsewhere(channel)}, and you might miss it there."
    )


def mentioned_elsewhere(channel: str) -> Message:
    return note(
        f"You were mentioned in {_elsewhere(channel)}, about DAGs that you may not view. "
        "Ask someone there whether you need to act."
    )


def too_many_absent(limit: int) -> str:
    return (
        f"More than {limit} of the people named here might not see this conversation. "
        f"I tell {limit} of them by DM, which is my limit. The rest are not told."
    )


SHARED = "Values and errors are hidden in a channel shared with another organisation."
SENSITIVE = "Sensitive DAG: values and errors are private, and need the “logs” right."


def for_shared_channel(message: Message, is_known: bool = True) -> Message:
    return message.with_footer(SHARED) if is_known else for_unseen_channel(message)


def for_sensitive_dag(message: Message) -> Message:
    return message.with_footer(SENSITIVE)


def for_unseen_channel(message: Message) -> Message:
    return message.with_footer("Values and errors are hidden: I cannot tell who reads here.")


def failing_jobs(jobs: Sequence[tuple[str, str, str]]) -> str:
    """Each job is given as its name, its Airflow's label and its last error."""
    lines = [
        f"• {code(name)}{f' on {escape(airflow)}' if airflow else ''}: {escape(error)}"
        for name, airflow, error in jobs[:MAX_JOBS_LISTED]
    ]
    if len(jobs) > MAX_JOBS_LISTED:
        lines.append(f"…and {len(jobs) - MAX_JOBS_LISTED:,} more.")
    heading = "⚠️ Some of my background work keeps failing. I am still trying, and my log has the details."
    return "\n".join([heading, *lines])
