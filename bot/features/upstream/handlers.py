"""A chain after a status, and its buttons. These act on another DAG, so each answer names it."""

from bot.features.upstream import views
from bot.kernel.actions.model import Outcome
from bot.kernel.listeners import Call, Listeners
from bot.runs.service import actions as following
from bot.runs.service.actions import Click, retry
from bot.runs.views import buttons


def register(listen: Listeners) -> None:
    listen.action(buttons.RETRY_ROOT, retry_root)
    listen.action(buttons.NOTIFY_NEXT, notify_of_next_run)


def retry_root(call: Call) -> None:
    run_pk, endings = buttons.numbers(call.value)
    # With no message, so that the retry is told in the root's own thread.
    if request := retry(call.engine, Click(call.actor, run_pk, endings, None)):
        call.tell(views.retrying(request.dag_id, request.outcome is Outcome.AWAITING_APPROVAL))


def notify_of_next_run(call: Call) -> None:
    dag = buttons.read_dag_value(call.value)
    following.follow_next_run(call.engine, call.actor, dag)
    call.tell(views.will_notify(dag.dag_id))
