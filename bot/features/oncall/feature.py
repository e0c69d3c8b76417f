"""Who is on an alert: taking it, handing it over, escalation and runbooks."""

from bot.features.alerts.store import incidents, subscriptions
from bot.features.oncall import handlers, jobs, samples, sections
from bot.kernel.feature import Feature

FEATURE = Feature(
    jobs=[jobs.ESCALATE, jobs.FIND_RUNBOOK],
    on_change={
        incidents.INCIDENTS: jobs.incident_changed,
        subscriptions.SUBSCRIPTIONS: jobs.subscription_changed,
        subscriptions.MUTES: jobs.mute_changed,
    },
    handlers=[handlers.register],
    extensions=[*sections.SECTIONS],
    samples=samples.build,
)
