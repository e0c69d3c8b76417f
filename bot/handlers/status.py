"""/dag-status, the buttons of its answers, and the Home tab."""

import json

from bot.core.model.requests import Outcome
from bot.core.security.access import TRIGGER_OR_RETRY
from bot.engine.reports.dag_report import dag_report, report_to_share
from bot.engine.reports.home import publish_home
from bot.engine.reports.status import Status
from bot.engine.requests import execute
from bot.engine.requests.actions import pause
from bot.engine.runtime import access
from bot.handlers.calls import Call
from bot.handlers.chains import reply_with_chain
from bot.handlers.listeners import Listeners
from bot.slack.views import actions as words
from bot.slack.views import buttons, notes
from bot.slack.views import help as help_views
from bot.slack.views.status import dag_view

PAUSE_WAIT_SECONDS = 1.5


def register(listen: Listeners, status: Status) -> None:
    def dag_status(call: Call) -> None:
        if call.asks_for_help:
            call.reply(
                help_views.usage(call.body["command"], help_views.STATUS, list(call.engine.environments))
            )
        else:
            reply_with_chain(call, *status.answer(call.actor, call.text))

    def show_status(call: Call) -> None:
        query, page = json.loads(call.value)
        is_paging = call.action["action_id"] in (buttons.STATUS_BACK, buttons.STATUS_NEXT)
        reply_with_chain(call, *status.answer(call.actor, query, page), replace=is_paging)

    listen.command("status", dag_status)
    for action_id in (buttons.STATUS, buttons.STATUS_BACK, buttons.STATUS_NEXT, buttons.OPEN_ROOT_DAG):
        listen.action(action_id, show_status)
    listen.action(buttons.UNPAUSE, unpause)
    listen.action(buttons.SHARE, share)
    listen.event("app_home_opened", open_home)


def unpause(call: Call) -> None:
    engine = call.engine
    ref, seen_at = buttons.read_timed_dag_value(call.value)
    request = pause.unpause(engine, call.actor, ref, seen_at)
    label = engine.env_label(request.airflow)
    outcome = execute.wait_for_outcome(engine, request, PAUSE_WAIT_SECONDS)
    if was_slow := outcome is Outcome.PENDING:
        call.reply(notes.note(words.still_trying(request, label)), replace=True)
        outcome = execute.wait_for_outcome(engine, request, pause.WATCH_SECONDS - PAUSE_WAIT_SECONDS)
    if outcome is Outcome.DONE:
        call.reply(dag_view(dag_report(engine, call.actor, engine.dag(ref), is_redraw=True)), replace=True)
    elif outcome is not Outcome.PENDING:
        call.tell(f"I could not {request.action} this DAG. Your DM with me says why.", replace=was_slow)


def share(call: Call) -> None:
    engine = call.engine
    dag = engine.dag(buttons.read_dag_value(call.value))
    access.require(engine, call.actor, TRIGGER_OR_RETRY, dag, "share")
    name = call.actor.person.name or call.user_id
    call.share(
        dag.dag_id, lambda is_shared: dag_view(report_to_share(engine, call.actor, dag, is_shared), name)
    )


def open_home(call: Call) -> None:
    if call.body["event"].get("tab") == "home":
        publish_home(call.engine, call.actor)
