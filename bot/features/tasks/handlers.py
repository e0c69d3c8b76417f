"""The Tasks… button of a run: its form, and the preview that follows it."""

from bot.features.tasks import service, views
from bot.features.tasks.views import Choice
from bot.forms.model import MAX_OPTIONS, key_of
from bot.kernel.actions.model import Outcome
from bot.kernel.listeners import Call, Listeners
from bot.kernel.model.task_plans import Verb
from bot.runs.service.actions import Click
from bot.runs.views import buttons
from bot.slack.blocks import Block


def register(listen: Listeners) -> None:
    listen.action(buttons.TASKS, open_task_form)
    listen.options(views.TASK, search_tasks)
    listen.action(views.TASK, choose_task)
    listen.view(views.FORM, preview_task_change)
    listen.view(views.PREVIEW, confirm_task_change)


def _click(call: Call) -> Click:
    return Click(call.actor, call.metadata["run"], 0, call.metadata["message_ts"])


def open_task_form(call: Call) -> None:
    engine, run_pk = call.engine, buttons.numbers(call.value)[0]
    run = service.changeable_run(engine, Click(call.actor, run_pk, 0, call.message_ts))
    service.prefetch_tasks(engine, run)
    metadata = {"channel": call.channel, "run": run_pk, "message_ts": call.message_ts}
    call.show(views.task_form(run, engine.env_label(run.airflow), metadata), replace=call.is_in_chooser)


def _form_for(call: Call, task_key: str) -> Block:
    engine, run = call.engine, service.changeable_run(call.engine, _click(call))
    task, verbs = service.actions_for(engine, call.actor, run, task_key)
    return views.task_form(run, engine.env_label(run.airflow), call.metadata, task, verbs)


def choose_task(call: Call) -> None:
    if call.value:
        call.engine.slack.update_view(call.view["id"], _form_for(call, call.value), call.view["hash"])


def search_tasks(call: Call) -> None:
    run = service.changeable_run(call.engine, _click(call))
    found = service.search_tasks(call.engine, run, call.body["value"], MAX_OPTIONS)
    labels = service.names_of_copies(call.engine, call.actor, run)
    call.ack(options=[views.task_option(task, labels) for task in found])


def preview_task_change(call: Call) -> None:
    values = call.view["state"]["values"]
    if (choice := views.read_task_form(values)) is None:
        call.answer_slowly("update", lambda: _form_for(call, views.chosen_task(values)))
        return
    service.changeable_run(call.engine, _click(call), choice.verb)
    if choice.verb.mark and not choice.reason:
        call.ack(
            response_action="errors", errors={"reason": "Say why, for whoever reads about this run later."}
        )
    else:
        call.answer_slowly("push", lambda: _next_step(call, choice, agreed=""))


def confirm_task_change(call: Call) -> None:
    task_key, verb, reason = call.metadata["choice"]
    service.changeable_run(call.engine, _click(call), Verb(verb))
    call.answer_slowly(
        "update", lambda: _next_step(call, Choice(task_key, Verb(verb), reason), call.metadata["agreed"])
    )


def _next_step(call: Call, choice: Choice, agreed: str) -> Block:
    """Records the request if its preview is still the one that the person agreed to, and else shows that."""
    engine, click = call.engine, _click(call)
    run = service.changeable_run(engine, click, choice.verb)
    plan, reason = service.preview(engine, call.actor, run, choice.task_key, choice.verb, choice.reason)
    digest = key_of(" ".join([plan.fingerprint, *views.terms(plan, reason)]))
    if digest == agreed:
        request = service.change_task(engine, click, run, plan, reason)
        return views.sent_modal(bool(request and request.outcome is Outcome.AWAITING_APPROVAL), plan)
    notice = "⚠️ The run has changed, so nothing was done. Look this over again." if agreed else ""
    metadata = call.metadata | {"choice": choice._replace(reason=reason), "agreed": digest}
    return views.preview_modal(run, engine.env_label(run.airflow), plan, reason, notice, metadata)
