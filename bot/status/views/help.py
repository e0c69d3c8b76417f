"""What the bot answers to `help`."""

from bot.slack.blocks import Message, section
from bot.slack.text import code

TRIGGER = {
    "": "search the DAGs",
    "sales_daily": "open its form",
    "sales_daily region=APAC": "the form, filled in",
}
STATUS = {
    "": "what runs, what failed, and your runs",
    "sales_daily": "is it done, and why not?",
    "sales_daily yesterday": "that day",
    "RUN_ID": "one run; a link from Airflow works too",
    "tag:finance": "or `sales_*`, or `owner:data`: those DAGs",
    "failed": "or `running`, `mine`, `late`, `paused`, `incidents`, `later`: that list",
    "failed tag:finance": "a list, for some DAGs",
}
WATCH = {
    "sales_*": "or a DAG, `tag:finance`, `owner:data`: get failures and recoveries here. "
    "In a channel, this needs the `trigger` or `retry` right.",
    "tag:finance digest 08:30": "one summary a day",
    "": "edit or mute the alerts here, and choose more events",
    "remove sales_*": "or `off`: stop them",
    "all": "for admins: every subscription and mute",
}


def introduction(trigger: str, status: str, watch: str) -> Message:
    lines = [
        "I start Airflow pipelines and follow them. Write me a DAG's name to see how it is doing, or type:",
        f"{code(trigger)} to start a run",
        f"{code(status)} to see what is running, what failed, and why",
        f"{code(watch)} to get alerts in a channel",
        f"Add {code('help')} to any of them for examples. Slack takes no commands inside a thread.",
    ]
    return Message("What I can do", [section("\n".join(lines))])
