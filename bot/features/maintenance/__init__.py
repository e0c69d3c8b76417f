"""Pausing DAGs from Slack, with a reason and a time to resume."""

from bot.features.maintenance import handlers, samples, sections, service, store
from bot.features.maintenance.rules import MAINTENANCE_MESSAGE
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import MessageKind
from bot.runs.service.pauses import PauseHolder

FEATURE = Feature(
    jobs=[service.MAINTENANCE],
    messages=[MessageKind(MAINTENANCE_MESSAGE, service.render_maintenance, service.subjects_of_maintenance)],
    handlers=[handlers.register],
    on_change={store.MAINTENANCES: store.maintenance_changed},
    retention=store.RETENTION,
    extensions=[*sections.SECTIONS, PauseHolder(store.pauses_of, store.held_since, store.release_for)],
    samples=samples.build,
)
