"""/dag-status and the buttons of its answers, the Home tab, and DMs and mentions."""

import json
from contextlib import suppress

from bot.forms.handlers import show_when_ready
from bot.kernel import access, lookup
from bot.kernel.access import Actor, ControlRule, usable_message, usable_modal
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import words_of
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import wait_for_outcome
from bot.kernel.engine import Engine
from bot.kernel.help import help_for
from bot.kernel.listeners import Call, Listeners
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import TRIGGER_OR_RETRY, Right
from bot.runs.handlers import click_of
from bot.runs.sections import DagQuestion, FollowUp, StatusPages, run_button_rule
from bot.runs.service import pauses as pause
from bot.runs.service.display import tracked_run
from bot.runs.service.report import run_to_share
from bot.runs.views import buttons
from bot.runs.views.card import text_modal
from bot.slack.blocks import Block
from bot.slack.gateway import SlackError
from bot.status.service import answers
from bot.status.service.answers import StatusAnswer, dag_report, list_words, report_to_share
from bot.status.service.lists import Correction, publish_home
from bot.status.views import pages as views
from bot.status.views.dag import dag_view, details_modal

PAUSE_WAIT_SECONDS = 1.5


def register(listen: Listeners) -> None:
    listen.command("status", dag_status)
    for action_id in (buttons.STATUS, buttons.STATUS_BACK, buttons.STATUS_NEXT, buttons.OPEN_ROOT_DAG):
        listen.action(action_id, show_status)
    listen.action(buttons.SHOW_DAG, show_dag)
    listen.action(buttons.SHOW_RUN, show_run)
    listen.action(buttons.OPEN_ROOT_RUN, show_run)
    listen.action(buttons.UNPAUSE, unpause)
    listen.action(buttons.SHARE, share)
    listen.action(buttons.SHARE_RUN, share_run)
    listen.event("app_home_opened", open_home)
    listen.event("app_mention", answer_message)
    listen.event("message", answer_message)


def _reply(call: Call, answer: StatusAnswer, replace: bool = False) -> None:
    call.reply(usable_message(call.engine, call.actor, answer.message), replace)
    if answer.dag:
        for follow_up in call.engine.extensions(FollowUp):
            follow_up.send(call, answer.dag, answer.run_id)
    if answer.correct and (correction := answer.correct()):
        _send_correction(call, correction)


def _send_correction(call: Call, correction: Correction) -> None:
    message = usable_message(call.engine, call.actor, correction.message)
    # The first answer says how old it is, so it stays true if Slack takes no second one.
    with suppress(SlackError):
        if not call.edit_reply(message) and correction.is_news:
            call.reply_further(views.corrected(message))


def dag_status(call: Call) -> None:
    engine = call.engine
    if not call.asks_for_help:
        _reply(call, answers.answer(engine, call.actor, call.text))
        return
    about_dag = [example for one in engine.extensions(DagQuestion) for example in one.examples]
    examples = views.examples(list(dict.fromkeys(list_words(engine).values())), about_dag)
    call.reply(help_for(engine, call.actor, call.body["command"], examples, Right.VIEW))


def show_dag(call: Call) -> None:
    engine, dag = call.engine, call.engine.dag(buttons.read_dag_value(call.value))
    access.require(engine, call.actor, Right.VIEW, dag, "status")

    def build() -> Block:
        view = details_modal(dag_report(engine, call.actor, dag, listing=None), call.channel)
        return usable_modal(engine, call.actor, view)

    show_when_ready(call, build, loading=text_modal("Details", "⏳ Asking Airflow…"))


def show_status(call: Call) -> None:
    text, page = json.loads(call.value)
    is_paging = call.action["action_id"] in (buttons.STATUS_BACK, buttons.STATUS_NEXT)
    _reply(call, answers.answer(call.engine, call.actor, text, page), replace=is_paging)


def show_run(call: Call) -> None:
    run = click_of(call).run(call.engine, Right.VIEW, "show run")
    _reply(call, answers.run_status(call.engine, call.actor, run.ref))


def unpause(call: Call) -> None:
    engine = call.engine
    ref, seen_at = buttons.read_timed_dag_value(call.value)
    request = pause.unpause(engine, call.actor, ref, seen_at)
    label = engine.env_label(request.airflow)
    outcome = wait_for_outcome(engine, request, PAUSE_WAIT_SECONDS)
    if was_slow := outcome is Outcome.PENDING:
        call.reply(
            outbox_views.note(action_views.still_trying(request, words_of(engine, request), label)),
            replace=True,
        )
        outcome = wait_for_outcome(engine, request, pause.WATCH_SECONDS - PAUSE_WAIT_SECONDS)
    if outcome is Outcome.DONE:
        status = dag_view(dag_report(engine, call.actor, engine.dag(ref), listing=None))
        call.reply(usable_message(engine, call.actor, status), replace=True)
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


def share_run(call: Call) -> None:
    run = tracked_run(call.engine, buttons.numbers(call.value)[0])
    access.require(call.engine, call.actor, TRIGGER_OR_RETRY, call.engine.dag(run.dag), "share", run)
    call.share(
        f"{run.dag_id} {run.run_id}", lambda is_shared: run_to_share(call.engine, call.actor, run, is_shared)
    )


def open_home(call: Call) -> None:
    if call.body["event"].get("tab") == "home":
        publish_home(call.engine, call.actor, asks_airflow=True)


def answer_message(call: Call) -> None:
    _reply(call, answers.answer_message(call.engine, call.actor, call.text))


def _may_share(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
    return access.may(
        engine, actor, TRIGGER_OR_RETRY, lookup.known_or_bare(engine, buttons.read_dag_value(value))
    )


EXTENSIONS = (
    StatusPages(publish_home, lambda engine, actor, text: answers.answer(engine, actor, text).message),
    ControlRule([buttons.SHARE], _may_share),
    run_button_rule(buttons.SHARE_RUN, TRIGGER_OR_RETRY),
)
