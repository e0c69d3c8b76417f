"""Retry all: the failed runs of an alert, one first and then the rest, and the gaps that are left."""

from bot.features.retries import actions, handlers, samples, service, store
from bot.features.retries.model import PLAN_MESSAGE
from bot.kernel.access import ControlRule
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import MessageKind
from bot.runs.views import buttons

FEATURE = Feature(
    actions=[actions.RetryAll],
    jobs=[service.ADVANCE, service.FIND_GAPS],
    messages=[MessageKind(PLAN_MESSAGE, service.render_plan, service.subjects_of_plan, notifies=False)],
    handlers=[handlers.register],
    on_change={store.PLANS: store.plan_changed},
    retention=store.RETENTION,
    extensions=[ControlRule([buttons.RETRY_ALL], service.may_retry_all)],
    samples=samples.build,
)
