"""The buttons of a run, wherever it is shown."""

import json

from bot.core.model.conversations import is_direct
from bot.core.model.tracking import Outcome
from bot.core.security.access import Right
from bot.engine.reports.home import publish_home
from bot.engine.reports.status import run_view
from bot.engine.requests import approvals, controls
from bot.engine.requests.controls import Click
from bot.engine.runs import diagnose, outputs
from bot.engine.runs.display import shown
from bot.handlers.calls import Call, explain
from bot.handlers.listeners import Listeners
from bot.slack.views import buttons
from bot.slack.views.card import approval_values
from bot.slack.views.details import log_modal, text_modal, values_modal
from bot.slack.views.run_parts import dag_name
from bot.store import requests


def register(listen: Listeners) -> None:
    listen.action(buttons.RETRY, retry)
    listen.action(buttons.CANCEL, cancel)
    listen.action(buttons.NOTIFY, notify_me)
    listen.action(buttons.SHOW_RUN, show_run)
    listen.action(buttons.SHOW_GRAPH, show_graph)
    listen.action(buttons.SHOW_VALUES, show_values)
    listen.action(buttons.SHOW_LOG, show_log)
    listen.action(buttons.OTHER_LOG, show_log)
    listen.action(buttons.APPROVE, approve)
    listen.action(buttons.REJECT, reject)


def _click(call: Call) -> Click:
    run_pk, endings, *_ = buttons.numbers(call.value)
    return Click(call.actor, run_pk, endings, call.message_ts)


def _confirm(call: Call, text: str) -> None:
    """A click on a message that others see is answered in its thread; any other needs a word here."""
    if not call.message_ts:
        call.tell(text, replace=True)


def retry(call: Call) -> None:
    if request := controls.retry(call.engine, _click(call)):
        waits = request.outcome is Outcome.AWAITING_APPROVAL
        _confirm(
            call,
            ("The retry needs a second person's approval." if waits else "Retrying its failed tasks.")
            + " I will ping you when the run ends.",
        )


def cancel(call: Call) -> None:
    controls.cancel(call.engine, _click(call))
    _confirm(call, "Cancelling the run.")


def notify_me(call: Call) -> None:
    card = controls.notify(call.engine, _click(call))
    if card.user_id == call.user_id or not call.message_ts:
        where = "here" if card.channel == call.channel else "under its card"
        call.tell(f"I will ping you {'in your DM' if is_direct(card.channel) else where} when this run ends.")


def show_run(call: Call) -> None:
    run, _ = controls.clicked_run(call.engine, _click(call), Right.VIEW, "show run")
    call.reply(run_view(call.engine, run.ref))


def show_graph(call: Call) -> None:
    if controls.ask_for_graph(call.engine, _click(call)):
        call.tell("The picture is on its way to your DM with me.")


def show_values(call: Call) -> None:
    engine = call.engine
    run, _ = controls.clicked_run(engine, _click(call), Right.VIEW, "show arguments")
    env = engine.environment(run.airflow)
    described = env.in_time(lambda: outputs.describe(engine, env, run))
    with engine.db.read() as db:
        terms = [term for request in requests.awaiting_approval(db, run.id) for term in request.terms]
        values = approval_values(shown(engine, db, described), terms)
    call.show(values_modal(dag_name(run.dag_id, engine.env_label(run.airflow)), values))


def show_log(call: Call) -> None:
    engine, click = call.engine, _click(call)
    run, dag = controls.clicked_run(engine, click, Right.OPERATE, "show log")
    index = (buttons.numbers(call.value)[2:] or [0])[0]
    # A log can take longer than the click's three seconds.
    waiting = text_modal("Log", "Reading the log…") | {
        "private_metadata": json.dumps({"channel": call.channel})
    }
    if (opened := call.show(waiting, replace=call.action["action_id"] == buttons.OTHER_LOG)) is None:
        return
    try:
        with engine.db.write() as db:
            call.actor.record(db, "show log", "done", dag.ref, run.run_id)
        env = engine.environment(run.airflow)
        failed, reading = diagnose.failed_task_log(engine, env, run, click.endings, index)
        url = env.ui and env.ui.task(run.ref, failed[index])
        view = log_modal(failed, index, reading, url, buttons.run_value(run, click.endings), call.channel)
    except Exception as error:
        view = text_modal("Log", explain(error))
    engine.slack.update_view(opened["id"], view)


def approve(call: Call) -> None:
    approvals.approve(call.engine, call.actor, int(call.value))
    _refresh_home(call)


def reject(call: Call) -> None:
    approvals.reject(call.engine, call.actor, int(call.value))
    _refresh_home(call)


def _refresh_home(call: Call) -> None:
    if call.view.get("type") == "home":
        publish_home(call.engine, call.actor)
