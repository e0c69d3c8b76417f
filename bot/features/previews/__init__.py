"""Previews of pasted links to Airflow."""

from bot.features.previews import handlers, samples
from bot.kernel.feature import Feature

FEATURE = Feature(
    handlers=[handlers.register],
    samples=samples.build,
)
