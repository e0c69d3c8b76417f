"""What the bot answers to `help`."""

from collections.abc import Mapping, Sequence

from bot.slack.blocks import Message, section
from bot.slack.text import code


def examples(list_names: Sequence[str], after_dag: Mapping[str, str]) -> dict[str, str]:
    """What to type after /dag-status, and what it gives. Features offer `after_dag`."""
    others = ", ".join(code(name) for name in list_names if name != "failed")
    return {
        "": "what runs, what failed, and your runs",
        "sales_daily": "is it done, and why not?",
        **after_dag,
        "RUN_ID": "one run; a link from Airflow works too",
        "tag:finance": "or `sales_*`, or `owner:data`: those DAGs",
        "failed": f"or {others}: that list",
        "failed tag:finance": "a list, for some DAGs",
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
