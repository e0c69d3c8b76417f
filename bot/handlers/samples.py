"""The controls on the samples that `dagbot doctor --post-to` sends."""

import re

from bot.handlers.calls import Call
from bot.handlers.listeners import Listeners
from bot.slack.views import sample


def register(listen: Listeners) -> None:
    listen.action(re.compile(f"^{sample.ACTION}"), click_sample)


def click_sample(call: Call) -> None:
    call.tell(sample.CLICKED)
