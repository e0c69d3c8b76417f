"""Tasks…: rerun, retry, mark or skip one task of a run."""

from bot.features.tasks import handlers, samples, service
from bot.kernel.feature import Feature
from bot.kernel.policy import Right
from bot.runs.sections import run_button_rule
from bot.runs.views import buttons

FEATURE = Feature(
    actions=[service.ChangeTask, service.RerunTask],
    handlers=[handlers.register],
    extensions=[run_button_rule(buttons.TASKS, Right.RETRY)],
    samples=samples.build,
)
