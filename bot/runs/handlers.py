"""The buttons of a run, wherever it is shown."""

from bot.features.causes.service.retry_tasks import retry_tasks
from bot.features.upstream.handlers import reply_with_chain
from bot.features.upstream.model import Subject
from bot.kernel.actions import approvals
from bot.kernel.actions.model import Outcome
from bot.kernel.calls import Call, explain
from bot.kernel.listeners import Listeners
from bot.kernel.model.conversations import is_direct
from bot.kernel.policy import Right
from bot.runs.modals import show_when_ready
from bot.runs.service import cancel as cancelling
from bot.runs.service import following
from bot.runs.service import retry as retrying
from bot.runs.service.clicks import Click
from bot.runs.service.report import arguments_report, log_report, run_report, terms_report
from bot.runs.views import buttons
from bot.runs.views.details import text_modal
from bot.slack.blocks import Block, modal, plain_section
from bot.status.service.home import publish_home


def register(listen: Listeners) -> None:
    listen.action(buttons.RETRY, retry)
    listen.action(buttons.RETRY_TASKS, retry_while_running)
    listen.action(buttons.CANCEL, cancel)
    listen.action(buttons.NOTIFY, notify_me)
    listen.action(buttons.SHOW_RUN, show_run)
    listen.action(buttons.OPEN_ROOT_RUN, show_run)
    listen.action(buttons.SHOW_GRAPH, show_graph)
    listen.action(buttons.SHOW_VALUES, show_values)
    listen.action(buttons.SHOW_LOG, show_log)
    listen.action(buttons.OTHER_LOG, show_log)
    listen.action(buttons.SHOW_TERMS, show_terms)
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
    if request := retrying.retry(call.engine, _click(call)):
        waits = request.outcome is Outcome.AWAITING_APPROVAL
        _confirm(
            call,
            ("The retry needs a second person's approval." if waits else "Retrying its failed tasks.")
            + " I will ping you when the run ends.",
        )


def retry_while_running(call: Call) -> None:
    _, _, failure_pk, *shown = buttons.numbers(call.value)
    retry_tasks(call.engine, _click(call), failure_pk, shown[0] if shown else None)


def cancel(call: Call) -> None:
    cancelling.cancel(call.engine, _click(call))
    _confirm(call, "Cancelling the run.")


def notify_me(call: Call) -> None:
    card = following.notify(call.engine, _click(call))
    if card.user_id == call.user_id or not call.message_ts:
        where = "here" if card.channel == call.channel else "under its card"
        call.tell(f"I will ping you {'in your DM' if is_direct(card.channel) else where} when this run ends.")


def show_run(call: Call) -> None:
    ref = _click(call).run(call.engine, Right.VIEW, "show run").ref
    reply_with_chain(call, run_report(call.engine, ref, call.actor), Subject(*ref))


def show_graph(call: Call) -> None:
    if following.ask_for_graph(call.engine, _click(call)):
        call.tell("The picture is on its way to your DM with me.")


def show_values(call: Call) -> None:
    run = _click(call).run(call.engine, Right.VIEW, "show arguments")
    call.show(arguments_report(call.engine, run, call.actor))


def show_terms(call: Call) -> None:
    call.show(terms_report(call.engine, call.actor, int(call.value)))


def show_log(call: Call) -> None:
    engine, click = call.engine, _click(call)
    run = click.run(engine, Right.LOGS, "show log")
    index = (buttons.numbers(call.value)[2:] or [0])[0]

    def build() -> Block:
        try:
            return log_report(engine, call.actor, run, click.endings, index)
        except Exception as error:
            return text_modal("Log", explain(engine, error))

    loading = modal("Log", [plain_section("Reading the log…")], metadata={"channel": call.channel})
    show_when_ready(call, build, call.action["action_id"] == buttons.OTHER_LOG, loading)


def approve(call: Call) -> None:
    approvals.approve(call.engine, call.actor, int(call.value))
    _refresh_home(call)


def reject(call: Call) -> None:
    approvals.reject(call.engine, call.actor, int(call.value))
    _refresh_home(call)


def _refresh_home(call: Call) -> None:
    if call.view.get("type") == "home":
        publish_home(call.engine, call.actor)
