"""What a run hands back, posted in its card's thread."""

from bot.features.results import samples, service
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import Hold, MessageKind
from bot.runs.hooks import OnDiagnosed

FEATURE = Feature(
    jobs=[service.FIND_RESULTS],
    messages=[MessageKind(service.RESULT_MESSAGE, send=service.send)],
    extensions=[Hold(service.awaits_notice), OnDiagnosed(service.queue_search)],
    samples=samples.build,
)
