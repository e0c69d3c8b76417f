"""Notes in a thread, and the footers that say why a message went elsewhere or leaves something out."""

from collections.abc import Sequence

from bot.slack.blocks import Message, section
from bot.slack.text import code, escape, is_direct

MAX_JOBS_LISTED = 8


def note(markup: str, detail: str = "") -> Message:
    text = f"{markup} {escape(detail)}".strip()
    return Message(text, [section(text)])


def diverted(message: Message, channel: str) -> Message:
    if is_direct(channel):
        return message
    return message.with_footer(f"Sent here because I cannot post in <#{channel}>.")


def _elsewhere(channel: str) -> str:
    return "someone else's DM with me" if is_direct(channel) else f"<#{channel}>"


def copied(message: Message, channel: str) -> Message:
    return message.with_footer(
        f"Sent here because it names you in {_elsewhere(channel)}, where you might not see it."
    )


def mentioned_elsewhere(channel: str) -> Message:
    return note(
        f"A message in {_elsewhere(channel)} names you. "
        "It is not shown here, as it tells of DAGs that you may not view."
    )


def too_many_absent(limit: int) -> str:
    return (
        f"More than {limit} of the people named here might not see this conversation. "
        f"I tell {limit} of them by DM, which is my limit. The rest are not told."
    )


def for_shared_channel(message: Message, is_known: bool = True) -> Message:
    if not is_known:
        return for_unseen_channel(message)
    return message.with_footer(
        "Arguments, errors, results, questions and output links are left out here, "
        "as this channel is shared with another organisation."
    )


SENSITIVE = (
    "Arguments, errors, results, questions and output links of a sensitive DAG are left out. "
    "People with the “logs” right can see them in private."
)


def for_sensitive_dag(message: Message) -> Message:
    return message.with_footer(SENSITIVE)


def for_unseen_channel(message: Message) -> Message:
    return message.with_footer(
        "Arguments, errors, results, questions and output links are left out here, "
        "as I cannot tell whether this conversation is shared with another organisation."
    )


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
