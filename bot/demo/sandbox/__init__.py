"""A small local Slack for the demo and the tests. It refuses what Slack would."""

from typing import Any

Json = dict[str, Any]
