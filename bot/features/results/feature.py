"""What a run hands back, posted in its card's thread."""

from bot.kernel.feature import Feature

FEATURE = Feature()
