"""/dag-status, the Home tab and DMs."""

from bot.kernel.feature import Feature
from bot.status import handlers, samples

FEATURE = Feature(
    handlers=[handlers.register],
    extensions=handlers.EXTENSIONS,
    samples=samples.build,
)
