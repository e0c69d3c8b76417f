"""Why a task failed: its cause from the log, a picture of the graph, and a notice while the run goes on."""

from bot.features.causes import handlers, samples, service, store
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
    actions=[service.RetryTasks],
    jobs=[service.TASK_LOG, service.POLL_UNFOLLOWED, service.READ_TASKS],
    messages=[
        MessageKind(PICTURE_MESSAGE, send=service.send, is_upload=True),
        MessageKind(TASK_FAILURE_MESSAGE, service.render_task_failure, is_for_followers=True),
    ],
    handlers=[handlers.register],
    on_change={tables.task_failures: store.task_failure_changed},
    retention=store.RETENTION,
    extensions=[
        run_button_rule(buttons.SHOW_LOG, Right.LOGS),
        Hold(service.awaits_causes),
        FailureReader(service.observe, service.observe_ended, service.find_cause),
        RunStatusSection(service.read_first),
    ],
    samples=samples.build,
)
