"""Tasks…: rerun, retry, mark or skip one task of a run."""

from bot.features.tasks import handlers, service
from bot.kernel.feature import Feature

FEATURE = Feature(
    actions=[service.ChangeTask, service.RerunTask],
    handlers=[handlers.register],
)
