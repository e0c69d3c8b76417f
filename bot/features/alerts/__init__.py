"""/dag-watch: subscriptions, and the alerts that they bring."""

from bot.features.alerts import handlers, samples, sections
from bot.features.alerts.model import ALERT_MESSAGE, OVERFLOW_MESSAGE, REPEAT_MESSAGE, TAKE_OVER_MESSAGE
from bot.features.alerts.service import comparisons, conditions, deadlines, display, failures, groups, mutes
from bot.features.alerts.service.subscriptions import APPLY_DECLARED, CHECK_SUBSCRIBER
from bot.features.alerts.store import incidents, subscriptions
from bot.features.alerts.store.incidents import awaits_mentions
from bot.features.causes.service.task_failures import TaskWatchers
from bot.features.upstream.store import LINEAGES, LineageViewer
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox.render import Hold, MessageKind, Topics
from bot.runs.hooks import CardSection, NeedsPolling, OnEnding, OnStateChange
from bot.runs.service.lateness import MissedDeadlines

FEATURE = Feature(
    jobs=[
        failures.REVIEW,
        failures.REREAD,
        groups.PLACE_ALERT,
        comparisons.COMPARE,
        deadlines.START_CHECKS,
        deadlines.CHECK_DAG,
        deadlines.CHECK_RISK,
        deadlines.READ_NEXT_RUN,
        conditions.CHECK_RUN,
        conditions.ANNOUNCE_DAG,
        mutes.END_MUTE,
        CHECK_SUBSCRIBER,
        APPLY_DECLARED,
    ],
    polls=[
        Poll(conditions.poll_health, conditions.POLL_SECONDS),
        Poll(conditions.poll_import_errors, conditions.POLL_SECONDS),
    ],
    messages=[
        MessageKind(ALERT_MESSAGE, display.render_alert, display.subjects_of_alert, may_go_to_many=True),
        MessageKind(REPEAT_MESSAGE, display.render_repeat, may_go_to_many=True),
        MessageKind(OVERFLOW_MESSAGE, display.render_overflow, may_go_to_many=True),
        MessageKind(TAKE_OVER_MESSAGE, display.render_take_over, has_details=False),
    ],
    handlers=[handlers.register],
    on_change={
        LINEAGES: incidents.lineage_changed,
        tables.dags: subscriptions.dag_changed,
        tables.runs: incidents.run_changed,
        tables.endings: subscriptions.ending_changed,
        tables.task_failures: subscriptions.task_failure_changed,
        incidents.INCIDENTS: incidents.incident_changed,
        subscriptions.MUTES: incidents.mute_changed,
        subscriptions.SUBSCRIPTIONS: subscriptions.subscription_changed,
    },
    retention=(*incidents.RETENTION, *subscriptions.RETENTION),
    extensions=[
        *sections.SECTIONS,
        Hold(awaits_mentions),
        Topics(display.dags_reported, display.subscribers_waiting),
        NeedsPolling(subscriptions.is_watched, needs_dags=True),
        OnEnding(subscriptions.queue_review),
        OnStateChange(subscriptions.queue_checks),
        CardSection(display.mentions_on_success),
        LineageViewer(incidents.any_alert_shows),
        MissedDeadlines(display.missed_deadlines),
        TaskWatchers(subscriptions.watching_tasks),
    ],
    samples=samples.build,
)
