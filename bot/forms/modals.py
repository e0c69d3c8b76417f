"""Opens a modal that may take long to build."""

import threading
from collections.abc import Callable
from contextlib import suppress

from bot.forms.views import trigger
from bot.kernel.calls import Call, explain
from bot.slack.blocks import Block
from bot.slack.gateway import SlackError

# A view that takes longer is preceded by a placeholder, as the right to open a modal soon expires.
PLACEHOLDER_SECONDS = 0.18


def show_when_ready(
    call: Call, build: Callable[[], Block], replace: bool = False, loading: Block | None = None
) -> None:
    """One call to Slack when the view is ready in time; else a placeholder first."""
    placeholder: list[Block | None] = []

    def hold_place() -> None:
        with suppress(SlackError):
            view = loading or trigger.loading_modal(call.channel)
            placeholder.append(call.show(view, replace, becomes_form=loading is None))

    timer = threading.Timer(PLACEHOLDER_SECONDS, hold_place)
    timer.start()
    try:
        try:
            view = build()
        finally:
            timer.cancel()
            timer.join()
    except Exception as error:
        if not placeholder and not replace:
            raise
        view = trigger.problem_modal(call.channel, explain(call.engine, error))
    if not placeholder:
        call.show(view, replace)
    elif shown := placeholder[0]:
        call.engine.slack.update_view(shown["id"], view, shown["hash"])
