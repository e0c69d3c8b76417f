"""Who is on an alert: taking it, handing it over, escalation and runbooks."""

from bot.features.alerts.store import incidents, subscriptions
from bot.features.oncall import handlers, samples, sections, service
from bot.kernel.feature import Feature

FEATURE = Feature(
    jobs=[service.EXTEND_OWNERSHIP, service.ESCALATE, service.FIND_RUNBOOK],
    on_change={
        incidents.INCIDENTS: service.incident_changed,
        subscriptions.SUBSCRIPTIONS: service.subscription_changed,
        subscriptions.MUTES: service.mute_changed,
    },
    handlers=[handlers.register],
    extensions=[*sections.SECTIONS],
    samples=samples.build,
)
