"""The DAG catalog, polling, how a run ended, its card and notice, Retry and Cancel."""

from bot.airflow.load import Priority
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox.model import APPROVAL_MESSAGE, CARD_MESSAGE
from bot.kernel.outbox.render import MessageKind
from bot.kernel.policy import Right
from bot.runs import handlers
from bot.runs.hooks import NeedsPolling, OnStateChange
from bot.runs.model import NOTICE_MESSAGE
from bot.runs.sections import run_button_rule
from bot.runs.service import (
    cancel,
    catalog,
    diagnose,
    following,
    messages,
    poller,
    progress,
    reconcile,
    retry,
    unpause,
)
from bot.runs.store import endings, followers
from bot.runs.views import buttons

FEATURE = Feature(
    actions=[retry.Retry, cancel.Cancel, unpause.Pause, unpause.Unpause],
    jobs=[
        diagnose.FAILURE,
        diagnose.ENDING,
        progress.READ,
        progress.POLL,
        reconcile.REREAD,
        following.ATTACH_FOLLOWER,
        poller.LOOK_UP_CHANNEL,
    ],
    polls=[
        Poll(catalog.poll_dags, 1, on_every_replica=True),
        Poll(poller.poll_young_runs, poller.YOUNG_RUN_SECONDS, Priority.POLL_YOUNG),
        Poll(poller.poll_finished_runs, 0.25, Priority.POLL_ENDINGS),
        Poll(poller.poll_unfinished_runs, 1),
    ],
    messages=[
        MessageKind(CARD_MESSAGE, messages.render_card),
        MessageKind(NOTICE_MESSAGE, messages.render_notice, is_for_followers=True),
        MessageKind(APPROVAL_MESSAGE, messages.render_approval, messages.subjects_of_approval),
    ],
    handlers=[handlers.register],
    on_change={tables.runs: endings.run_changed, tables.endings: endings.ending_changed},
    extensions=[
        run_button_rule(buttons.RETRY, Right.RETRY),
        run_button_rule(buttons.CANCEL, Right.OPERATE),
        NeedsPolling(followers.has_followers),
        OnStateChange(followers.wake),
    ],
    retention=followers.RETENTION,
)
