"""Retry all, its preview, and Stop."""

from bot.features.retries import service, views
from bot.kernel.listeners import Call, Listeners
from bot.runs.views import buttons


def register(listen: Listeners) -> None:
    listen.action(buttons.RETRY_ALL, preview_retries)
    listen.view(views.PREVIEW, start_retries)
    listen.action(buttons.STOP_RETRIES, stop_retries)


def preview_retries(call: Call) -> None:
    call.show(service.preview(call.engine, call.actor, buttons.numbers(call.value)[0], call.message_ts))


def start_retries(call: Call) -> None:
    service.start(call.engine, call.actor, call.metadata["plan"])
    call.ack()


def stop_retries(call: Call) -> None:
    service.stop(call.engine, call.actor, int(call.value))
