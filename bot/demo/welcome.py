"""The first message of the demo's channel. docs/a-day.md walks through the same things."""

from bot.demo.sandbox.server import Sandbox

THINGS_TO_TRY = """*Things to try.* Type these below, as in Slack.
*As an analyst*
• `/trigger survey_report` starts a report, and its result comes in the card's thread
• `/dag-status daily_orders` shows its days, with a failed one and a gap to fill
• `/trigger slow_export at 02:00` books a run for tonight
*On call*
• `/dag-status mart` traces a late table to its cause, and offers to retry that
• `/dag-watch fails_once` here and `/trigger fails_once` in #general give an alert to take
• `/dag-watch load_*` and `/trigger warehouse_outage` fail six DAGs; trigger it with “up”, then Retry all
*As the lead*
• `/dag-watch tag:demo digest 08:30` sends a summary each morning
• `/dag-status tag:sales` offers to pause those DAGs for maintenance"""


def welcome(sandbox: Sandbox) -> None:
    ada, channel = sandbox.workspace.find_user("ada.ops"), sandbox.workspace.find_channel("data-pipelines")
    assert ada and channel
    sandbox.run(sandbox.client.say(ada, channel, THINGS_TO_TRY))
