"""What a run hands back, posted in its card's thread."""

from bot.features.results import service
from bot.kernel.feature import Feature
from bot.runs.hooks import OnDiagnosed

FEATURE = Feature(jobs=[service.FIND_RESULTS], extensions=[OnDiagnosed(service.queue_search)])
