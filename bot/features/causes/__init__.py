"""Why a task failed: its cause from the log, a picture of the graph, and a notice while the run goes on."""

from bot.features.causes import handlers, samples, store
from bot.features.causes.service import pictures, retry, task_failures
from bot.features.causes.store import TASK_FAILURE_MESSAGE
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import Hold, MessageKind
from bot.kernel.policy import Right
from bot.runs.hooks import FailureReader, RunStatusSection
from bot.runs.sections import run_button_rule
from bot.runs.store import PICTURE_MESSAGE
from bot.runs.views import buttons

FEATURE = Feature(
    actions=[retry.RetryTasks],
    jobs=[task_failures.TASK_LOG, task_failures.POLL_UNFOLLOWED, task_failures.READ_TASKS],
    messages=[
        MessageKind(PICTURE_MESSAGE, send=pictures.send, is_upload=True),
        MessageKind(TASK_FAILURE_MESSAGE, task_failures.render_task_failure, is_for_followers=True),
    ],
    handlers=[handlers.register],
    on_change={tables.task_failures: store.task_failure_changed},
    retention=store.RETENTION,
    extensions=[
        run_button_rule(buttons.SHOW_LOG, Right.LOGS),
        Hold(pictures.awaits_causes),
        FailureReader(task_failures.observe, task_failures.observe_ended, task_failures.find_cause),
        RunStatusSection(task_failures.read_first),
    ],
    samples=samples.build,
)
