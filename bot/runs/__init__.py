"""The DAG catalog, polling, how a run ended, its card and notice, Retry and Cancel."""

from bot.airflow.load import Priority
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox.model import APPROVAL_MESSAGE, CARD_MESSAGE
from bot.kernel.outbox.render import MessageKind
from bot.kernel.policy import Right
from bot.runs import handlers, samples, store
from bot.runs.hooks import NeedsPolling, OnStateChange
from bot.runs.sections import run_button_rule
from bot.runs.service import actions, diagnose, display, pauses, poller, progress, reconcile
from bot.runs.store import NOTICE_MESSAGE
from bot.runs.views import buttons

FEATURE = Feature(
    actions=[actions.Retry, actions.Cancel, pauses.PauseDag, pauses.Unpause],
    jobs=[
        diagnose.FAILURE,
        diagnose.ENDING,
        progress.READ,
        progress.POLL,
        reconcile.REREAD,
        actions.ATTACH_FOLLOWER,
        poller.LOOK_UP_CHANNEL,
    ],
    polls=[
        Poll(poller.poll_dags, 1, on_every_replica=True),
        Poll(poller.poll_young_runs, poller.YOUNG_RUN_SECONDS, Priority.POLL_YOUNG),
        Poll(poller.poll_finished_runs, 0.25, Priority.POLL_ENDINGS),
        Poll(poller.poll_unfinished_runs, 1),
    ],
    messages=[
        MessageKind(CARD_MESSAGE, display.render_card),
        MessageKind(NOTICE_MESSAGE, display.render_notice, is_for_followers=True),
        MessageKind(APPROVAL_MESSAGE, display.render_approval, display.subjects_of_approval),
    ],
    handlers=[handlers.register],
    on_change={tables.runs: store.run_changed, tables.endings: store.ending_changed},
    extensions=[
        run_button_rule(buttons.RETRY, Right.RETRY),
        run_button_rule(buttons.NEW_RUN, Right.TRIGGER),
        run_button_rule(buttons.CANCEL, Right.OPERATE),
        NeedsPolling(store.has_followers),
        OnStateChange(store.wake_followers),
    ],
    retention=store.RETENTION,
    samples=samples.build,
)
