"""A subscription's summary of its DAGs, at a set time."""

from bot.features.alerts.store import subscriptions
from bot.features.digests import samples, service
from bot.features.digests.model import DIGEST_MESSAGE
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import MessageKind

FEATURE = Feature(
    jobs=[service.SEND_DIGEST],
    on_change={subscriptions.SUBSCRIPTIONS: service.subscription_changed},
    messages=[MessageKind(DIGEST_MESSAGE, service.render_digest)],
    samples=samples.build,
)
