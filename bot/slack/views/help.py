"""What the bot answers to `help`."""

from collections.abc import Sequence

from bot.slack.views.blocks import Message, section
from bot.slack.views.text import code, escape

STATUS = {
    "": "what is running, what failed lately, and your runs",
    "running": "or `failed`, or `mine`: each list in full",
    "paused": "or `late`: the DAGs that are paused, or whose scheduled run has not started",
    "incidents": "the alerts that are open, and who is on each",
    "failed tag:finance": "any list, for only some DAGs",
    "sales_daily": "one DAG: its schedule, its calendar, its last runs, and buttons",
    "sales_daily yesterday": "or `2026-12-29`, or `last week`: what those days have",
    "RUN_ID": "one run, and why it waits or failed; also after its DAG's name, or as an Airflow address",
    "sales_*": "or `tag:finance`, or `owner:data`: the DAGs that match",
}
WATCH = {
    "sales_*": "get failures and recoveries here; also for a DAG, `tag:finance` or `owner:data`",
    "": "list, add, edit, mute and remove the subscriptions here, and choose more events",
    "remove sales_*": "or `off`: stop one subscription here, or all",
    "tag:finance digest 08:30 weekdays": "one message a day on how those DAGs stand; `digest off` stops it",
    "all": "for admins: every subscription and mute",
}


def usage(command: str, examples: dict[str, str], airflows: Sequence[str]) -> Message:
    lines = [f"{code(f'{command} {words}')} {meaning}" for words, meaning in examples.items()]
    if len(airflows) > 1:
        lines.append(
            f"Name an Airflow with {code(f'env:{airflows[0]}')} or {code(f'{airflows[0]}/sales_daily')}. "
            f"There are: {escape(', '.join(airflows))}."
        )
    return Message(f"How to use {escape(command)}", [section("\n".join(lines))])


def introduction(trigger: str, status: str, watch: str) -> Message:
    lines = [
        "I start Airflow pipelines and follow them. Write me a DAG's name to see how it is doing, or type:",
        f"{code(trigger)} to start a run",
        f"{code(status)} to see what is running, what failed, and why",
        f"{code(watch)} to get alerts in a channel",
        f"Add {code('help')} to any of them for examples. Slack takes no commands inside a thread.",
    ]
    return Message("What I can do", [section("\n".join(lines))])
