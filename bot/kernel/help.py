"""What a command answers to `help`."""

from collections.abc import Sequence

from bot.slack.blocks import Message, section
from bot.slack.text import code, escape


def usage(command: str, examples: dict[str, str], airflows: Sequence[str]) -> Message:
    lines = [f"{code(f'{command} {words}')} {meaning}" for words, meaning in examples.items()]
    if len(airflows) > 1:
        lines.append(
            f"Name an Airflow with {code(f'env:{airflows[0]}')} or {code(f'{airflows[0]}/sales_daily')}. "
            f"There are: {escape(', '.join(airflows))}."
        )
    return Message(f"How to use {escape(command)}", [section("\n".join(lines))])
