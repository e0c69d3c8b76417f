"""Show log, Show graph, and Retry for a run that goes on."""

from bot.features.causes.service.pictures import ask_for_graph
from bot.features.causes.service.retry import retry_tasks
from bot.features.causes.service.task_failures import log_report
from bot.forms.handlers import show_when_ready
from bot.kernel.listeners import Call, Listeners, explain
from bot.kernel.policy import Right
from bot.runs.handlers import click_of
from bot.runs.views import buttons
from bot.runs.views.card import text_modal
from bot.slack.blocks import Block, modal, plain_section


def register(listen: Listeners) -> None:
    listen.action(buttons.RETRY_TASKS, retry_while_running)
    listen.action(buttons.SHOW_GRAPH, show_graph)
    listen.action(buttons.SHOW_LOG, show_log)
    listen.action(buttons.OTHER_LOG, show_log)


def retry_while_running(call: Call) -> None:
    _, _, failure_pk, *shown = buttons.numbers(call.value)
    retry_tasks(call.engine, click_of(call), failure_pk, shown[0] if shown else None)


def show_graph(call: Call) -> None:
    if ask_for_graph(call.engine, click_of(call)):
        call.tell("The picture is on its way to your DM with me.")


def show_log(call: Call) -> None:
    engine, click = call.engine, click_of(call)
    run = click.run(engine, Right.LOGS, "show log")
    index = (buttons.numbers(call.value)[2:] or [0])[0]

    def build() -> Block:
        try:
            return log_report(engine, call.actor, run, click.endings, index)
        except Exception as error:
            return text_modal("Log", explain(engine, error))

    loading = modal("Log", [plain_section("Reading the log…")], metadata={"channel": call.channel})
    show_when_ready(call, build, call.action["action_id"] == buttons.OTHER_LOG, loading)
