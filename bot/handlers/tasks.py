"""The Tasks… button of a run: its form, and the preview that follows it."""

from bot.core.forms.model import MOST_OPTIONS, key_of
from bot.core.model.requests import Outcome
from bot.core.runs.task_plans import Verb
from bot.engine.requests.actions import change_task
from bot.engine.requests.clicks import Click
from bot.handlers.calls import Call
from bot.handlers.listeners import Listeners
from bot.slack.views import buttons
from bot.slack.views.blocks import Block
from bot.slack.views.runs import tasks
from bot.slack.views.runs.tasks import Choice


def register(listen: Listeners) -> None:
    listen.action(buttons.TASKS, open_task_form)
    listen.options(tasks.TASK, search_tasks)
    listen.view(tasks.FORM, preview_task_change)
    listen.view(tasks.PREVIEW, confirm_task_change)


def _click(call: Call) -> Click:
    return Click(call.actor, call.metadata["run"], 0, call.metadata["message_ts"])


def open_task_form(call: Call) -> None:
    engine, run_pk = call.engine, buttons.numbers(call.value)[0]
    run = change_task.changeable_run(engine, Click(call.actor, run_pk, 0, call.message_ts))
    change_task.prefetch_tasks(engine, run)
    metadata = {"channel": call.channel, "run": run_pk, "message_ts": call.message_ts}
    verbs = change_task.verbs_for(engine, call.actor, run)
    call.show(tasks.task_form(run, engine.env_label(run.airflow), metadata, verbs))


def search_tasks(call: Call) -> None:
    run = change_task.changeable_run(call.engine, _click(call))
    found = change_task.search_tasks(call.engine, run, call.body["value"], MOST_OPTIONS)
    call.ack(options=[tasks.task_option(task) for task in found])


def preview_task_change(call: Call) -> None:
    choice = tasks.read_task_form(call.view["state"]["values"])
    change_task.changeable_run(call.engine, _click(call), choice.verb)
    if choice.verb.mark and not choice.reason:
        call.ack(
            response_action="errors", errors={"reason": "Say why, for whoever reads about this run later."}
        )
    else:
        call.answer_slowly("push", lambda: _next_step(call, choice, agreed=""))


def confirm_task_change(call: Call) -> None:
    task_key, verb, reason = call.metadata["choice"]
    change_task.changeable_run(call.engine, _click(call), Verb(verb))
    call.answer_slowly(
        "update", lambda: _next_step(call, Choice(task_key, Verb(verb), reason), call.metadata["agreed"])
    )


def _next_step(call: Call, choice: Choice, agreed: str) -> Block:
    """Records the request if its preview is still the one that the person agreed to, and else shows that."""
    engine, click = call.engine, _click(call)
    run = change_task.changeable_run(engine, click, choice.verb)
    plan, reason = change_task.preview(engine, call.actor, run, choice.task_key, choice.verb, choice.reason)
    digest = key_of(" ".join([plan.fingerprint, *tasks.terms(plan, reason)]))
    if digest == agreed:
        request = change_task.change_task(engine, click, run, plan, reason)
        return tasks.sent_modal(bool(request and request.outcome is Outcome.AWAITING_APPROVAL))
    notice = "⚠️ The run has changed, so nothing was done. Look this over again." if agreed else ""
    metadata = call.metadata | {"choice": choice._replace(reason=reason), "agreed": digest}
    return tasks.preview_modal(run, engine.env_label(run.airflow), plan, reason, notice, metadata)
