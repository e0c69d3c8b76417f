"""The buttons of a run, wherever it is shown."""

from bot.kernel.actions import service as approvals
from bot.kernel.actions.model import Outcome
from bot.kernel.listeners import Call, Listeners
from bot.kernel.policy import Right
from bot.runs.sections import publish_home
from bot.runs.service import actions
from bot.runs.service.actions import Click
from bot.runs.service.report import arguments_report, terms_report
from bot.runs.views import buttons
from bot.slack.text import is_direct


def register(listen: Listeners) -> None:
    listen.action(buttons.RETRY, retry)
    listen.action(buttons.CANCEL, cancel)
    listen.action(buttons.NOTIFY, notify_me)
    listen.action(buttons.SHOW_VALUES, show_values)
    listen.action(buttons.SHOW_TERMS, show_terms)
    listen.action(buttons.APPROVE, approve)
    listen.action(buttons.REJECT, reject)


def click_of(call: Call) -> Click:
    run_pk, endings, *_ = buttons.numbers(call.value)
    return Click(call.actor, run_pk, endings, call.message_ts)


def _confirm(call: Call, text: str) -> None:
    """A click on a message that others see is answered in its thread; any other needs a word here."""
    if call.in_modal or not call.message_ts:
        call.tell(text, replace=True)


def retry(call: Call) -> None:
    if request := actions.retry(call.engine, click_of(call)):
        waits = request.outcome is Outcome.AWAITING_APPROVAL
        _confirm(
            call,
            ("The retry needs a second person's approval." if waits else "Retrying its failed tasks.")
            + " I will ping you when the run ends.",
        )


def cancel(call: Call) -> None:
    actions.cancel(call.engine, click_of(call))
    _confirm(call, "Cancelling the run.")


def notify_me(call: Call) -> None:
    card = actions.notify(call.engine, click_of(call))
    if card.user_id == call.user_id or not call.message_ts:
        where = "here" if card.channel == call.channel else "under its card"
        call.tell(f"I will ping you {'in your DM' if is_direct(card.channel) else where} when this run ends.")


def show_values(call: Call) -> None:
    run = click_of(call).run(call.engine, Right.VIEW, "show arguments")
    call.show(arguments_report(call.engine, run, call.actor))


def show_terms(call: Call) -> None:
    call.show(terms_report(call.engine, call.actor, int(call.value)))


def approve(call: Call) -> None:
    approvals.approve(call.engine, call.actor, int(call.value))
    _refresh_home(call)


def reject(call: Call) -> None:
    approvals.reject(call.engine, call.actor, int(call.value))
    _refresh_home(call)


def _refresh_home(call: Call) -> None:
    if call.view.get("type") == "home":
        publish_home(call.engine, call.actor)
