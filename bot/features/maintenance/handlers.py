"""Pause, Pause these…, Resume and Change the time, with their forms."""

from datetime import datetime

from bot.features.maintenance import service, views
from bot.features.maintenance.rules import Preview, read_until
from bot.forms.handlers import show_when_ready
from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.listeners import Call, Listeners
from bot.kernel.model.dags import Selector
from bot.runs.views import buttons
from bot.slack.blocks import Block


def register(listen: Listeners) -> None:
    listen.action(buttons.PAUSE, open_pause_form)
    listen.action(buttons.PAUSE_THESE, open_pause_form)
    listen.view(views.PAUSE_FORM, pause)
    listen.action(buttons.RESUME, open_resume_form)
    listen.view(views.RESUME_FORM, resume)
    listen.action(buttons.RETIME_PAUSE, open_time_form)
    listen.view(views.TIME_FORM, retime_pause)


def _pause_form(call: Call, selector: Selector, preview: Preview, notice: str = "") -> Block:
    metadata = {"channel": call.channel, "selector": selector, "agreed": preview.digest}
    label = call.engine.env_label(selector.airflow)
    is_sensitive = any(map(call.engine.settings.is_sensitive, preview.chosen))
    return views.pause_form(selector, preview, label, metadata, notice, is_sensitive)


def open_pause_form(call: Call) -> None:
    if call.action["action_id"] == buttons.PAUSE:
        dag = buttons.read_dag_value(call.value)
        selector = Selector("dag", dag.dag_id, dag.airflow)
    else:
        selector = buttons.read_selector_value(call.value)
    call.show(_pause_form(call, selector, service.preview(call.engine, call.actor, selector)))


def _read(call: Call, needs_reason: bool) -> tuple[str, datetime | None] | None:
    """The reason and the end. None once the form has been told what is wrong."""
    answers, errors, until = views.read_answers(call.view["state"]["values"]), {}, None
    if needs_reason and not answers.reason:
        errors[views.REASON] = "Say why, for whoever finds it paused."
    try:
        until = read_until(answers.choice, answers.picked, clock.now())
    except Refusal as error:
        errors[views.TIME] = str(error)
    if errors:
        call.ack(response_action="errors", errors=errors)
    return None if errors else (answers.reason, until)


def pause(call: Call) -> None:
    selector = Selector(*call.metadata["selector"])
    preview = service.preview(call.engine, call.actor, selector)
    if not (answers := _read(call, needs_reason=True)):
        return
    if preview.digest != call.metadata["agreed"]:
        call.ack(response_action="update", view=_pause_form(call, selector, preview, views.LIST_CHANGED))
        return
    service.begin(call.engine, call.actor, call.view["id"], selector, preview, *answers)
    if call.channel:
        call.ack(response_action="clear")
    else:
        call.ack(response_action="update", view=views.SENT)


def open_resume_form(call: Call) -> None:
    maintenance, holds = service.require_active(call.engine, call.actor, int(call.value), "unpause")
    metadata, others = (
        {"channel": call.channel, "maintenance": maintenance.id},
        service.held_elsewhere(call.engine, maintenance),
    )
    show_when_ready(call, lambda: views.resume_form(maintenance, holds, others, clock.now(), metadata))


def resume(call: Call) -> None:
    service.resume(call.engine, call.actor, call.metadata["maintenance"])
    call.ack(response_action="clear")


def open_time_form(call: Call) -> None:
    maintenance, _ = service.require_active(call.engine, call.actor, int(call.value), "retime pause")
    call.show(views.time_form(maintenance, {"channel": call.channel, "maintenance": maintenance.id}))


def retime_pause(call: Call) -> None:
    pk = call.metadata["maintenance"]
    service.require_active(call.engine, call.actor, pk, "retime pause")
    if answers := _read(call, needs_reason=False):
        service.set_until(call.engine, call.actor, pk, call.view["id"], answers[1])
