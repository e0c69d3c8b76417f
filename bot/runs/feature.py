"""The DAG catalog, polling, how a run ended, its card and notice, Retry and Cancel."""

from functools import partial

from bot.airflow.load import Priority
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox import routes
from bot.kernel.outbox.model import APPROVAL_MESSAGE
from bot.kernel.outbox.render import MessageKind
from bot.runs import handlers
from bot.runs.hooks import NeedsPolling
from bot.runs.model import CARD_MESSAGE, NOTICE_MESSAGE
from bot.runs.service import cancel, catalog, diagnose, following, messages, poller, progress, retry, unpause
from bot.runs.store import endings, followers

FEATURE = Feature(
    actions=[retry.Retry, cancel.Cancel, unpause.Pause, unpause.Unpause],
    jobs=[diagnose.FAILURE, diagnose.ENDING],
    polls=[
        Poll(lambda engine, env: engine.instance(catalog.CatalogSync, env).sync(), 1, on_every_replica=True),
        Poll(
            lambda engine, env: engine.instance(poller.Poller, env).poll_young_runs(),
            0.25,
            Priority.POLL_YOUNG,
        ),
        Poll(
            lambda engine, env: engine.instance(poller.Poller, env).poll_feed(), 0.25, Priority.POLL_ENDINGS
        ),
        Poll(lambda engine, env: engine.instance(poller.Poller, env).sweep(), 1),
        Poll(partial(progress.refresh_due, first=True), 0.5, Priority.NORMAL),
        Poll(partial(progress.refresh_due, first=False), 0.5),
        Poll(following.attach_followers, 1, Priority.NORMAL),
        Poll(routes.prefetch, 1, Priority.LOW),
    ],
    messages=[
        MessageKind(CARD_MESSAGE, messages.render_card),
        MessageKind(NOTICE_MESSAGE, messages.render_notice),
        MessageKind(APPROVAL_MESSAGE, messages.render_approval, messages.subjects_of_approval),
    ],
    handlers=[handlers.register],
    on_change={tables.runs: endings.run_changed, tables.endings: endings.ending_changed},
    extensions=[NeedsPolling(followers.has_followers)],
    retention=followers.RETENTION,
)
