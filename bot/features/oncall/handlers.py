"""I'm on it, Hand to… and Resolve, on an alert or in a list of them."""

from collections.abc import Callable, Sequence

from bot.features.alerts.model import Incident
from bot.features.oncall import service, views
from bot.kernel.listeners import Call, Listeners
from bot.runs.sections import publish_home
from bot.runs.views import buttons
from bot.slack.blocks import Block


def register(listen: Listeners) -> None:
    # Someone whom an alert mentions may take or resolve it, even if no rule names them.
    listen.action(buttons.TAKE_ALERT, take_alert, any_member=True)
    listen.action(buttons.TAKE_ALERTS, take_alerts, any_member=True)
    listen.action(buttons.HAND_ALERT, ask_whom_to_hand_to)
    listen.action(buttons.RESOLVE_ALERT, ask_for_note, any_member=True)
    listen.view(views.HAND_FORM, hand_over_alert)
    listen.view(views.RESOLVE_FORM, resolve_alert, any_member=True)


def take_alert(call: Call) -> None:
    service.take(call.engine, call.actor, int(call.value))
    # On the alert itself, the edit is the answer.
    if not call.message_ts:
        call.tell(views.TAKEN)


def take_alerts(call: Call) -> None:
    service.take_listed(call.engine, call.actor, int(call.value))


def _ask(call: Call, action: str, form: Callable[[Sequence[Incident], str, str | None], Block]) -> None:
    allowed = service.open_incidents(call.engine, call.actor, int(call.value), action)
    call.show(form(allowed, call.engine.env_label(allowed[0].airflow), call.channel))


def ask_whom_to_hand_to(call: Call) -> None:
    _ask(call, service.HAND_OVER, views.hand_form)


def ask_for_note(call: Call) -> None:
    _ask(call, service.RESOLVE, views.resolve_form)


def hand_over_alert(call: Call) -> None:
    person = views.read_person(call.view["state"]["values"])
    service.hand_to(call.engine, call.actor, call.metadata["incident"], person)
    _close(call)


def resolve_alert(call: Call) -> None:
    note = views.read_note(call.view["state"]["values"])
    service.resolve(call.engine, call.actor, call.metadata["incident"], note)
    _close(call)


def _close(call: Call) -> None:
    call.ack()
    # Only the Home tab has no channel.
    if call.channel is None:
        publish_home(call.engine, call.actor)
