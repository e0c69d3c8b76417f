"""/dag-status and the buttons of its answers, the Home tab, and DMs and mentions."""

import json

from bot.features.upstream.handlers import reply_with_chain
from bot.kernel import access, help, lookup
from bot.kernel.actions import execute
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import words_of
from bot.kernel.actions.model import Outcome
from bot.kernel.calls import Call
from bot.kernel.listeners import Listeners
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import TRIGGER_OR_RETRY
from bot.runs.service import unpause as pause
from bot.runs.views import buttons
from bot.status.rules import DAG_LISTS, RUN_LISTS, status_query
from bot.status.service.answers import Status
from bot.status.service.dag_report import dag_report, report_to_share
from bot.status.service.home import publish_home
from bot.status.views import help as help_views
from bot.status.views.help import introduction
from bot.status.views.status import dag_view

PAUSE_WAIT_SECONDS = 1.5


def register(listen: Listeners) -> None:
    def dag_status(call: Call) -> None:
        if call.asks_for_help:
            call.reply(help.usage(call.body["command"], help_views.STATUS, list(call.engine.environments)))
        else:
            reply_with_chain(call, *Status(call.engine).answer(call.actor, call.text))

    def show_status(call: Call) -> None:
        query, page = json.loads(call.value)
        is_paging = call.action["action_id"] in (buttons.STATUS_BACK, buttons.STATUS_NEXT)
        reply_with_chain(call, *Status(call.engine).answer(call.actor, query, page), replace=is_paging)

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
        call.reply(
            outbox_views.note(action_views.still_trying(request, words_of(engine, request), label)),
            replace=True,
        )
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


def register_mentions(listen: Listeners) -> None:
    def answer_message(call: Call) -> None:
        dag_ids = [dag.dag_id for dag in lookup.visible(call.engine, call.actor)]
        query = status_query(call.text, dag_ids, RUN_LISTS + DAG_LISTS)
        if query is None:
            commands = call.engine.settings.file.commands
            call.reply(introduction(commands.trigger, commands.status, commands.watch))
        else:
            reply_with_chain(call, *Status(call.engine).answer(call.actor, query))

    listen.event("app_mention", answer_message)
    listen.event("message", answer_message)
