"""/dag-watch: subscriptions, and the alerts that they bring."""

from bot.airflow.load import Priority
from bot.features.alerts import handlers, samples, sections
from bot.features.alerts.model import ALERT_MESSAGE, REPEAT_MESSAGE, STORM_MESSAGE, TAKE_OVER_MESSAGE
from bot.features.alerts.service import conditions, failures, messages, mutes, rechecks, retry_all
from bot.features.alerts.service.incidents import place_waiting
from bot.features.alerts.store import incidents, subscriptions
from bot.features.alerts.store.messages import awaits_mentions
from bot.features.causes.service import TaskWatchers
from bot.features.upstream.store import LINEAGES, LineageViewer
from bot.kernel.database import tables
from bot.kernel.engine import Engine
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox.render import Hold, MessageKind, Topics
from bot.runs.hooks import CardSection, NeedsPolling, OnEnding


def _declared(engine: Engine, _env: object) -> rechecks.Declared:
    return rechecks.Declared(engine)


FEATURE = Feature(
    actions=[retry_all.RetryAll],
    polls=[
        Poll(
            lambda engine, env: engine.instance(failures.RunAlerts, env).review_changed(), 0.3, Priority.HIGH
        ),
        Poll(place_waiting, 0.3, Priority.NORMAL),
        Poll(lambda engine, env: engine.instance(conditions.Conditions, env).check(), 5),
        Poll(lambda engine, env: engine.instance(rechecks.FailedRuns, env).reread_some(), 20),
        Poll(lambda engine, _env: mutes.end_mutes(engine), 2),
        Poll(lambda engine, _env: rechecks.check_rights(engine), 5),
        Poll(lambda engine, env: engine.instance(_declared, env).apply(), 5),
    ],
    messages=[
        MessageKind(ALERT_MESSAGE, messages.render_alert, messages.subjects_of_alert, may_go_to_many=True),
        MessageKind(REPEAT_MESSAGE, messages.render_repeat, may_go_to_many=True),
        MessageKind(STORM_MESSAGE, messages.render_storm, may_go_to_many=True),
        MessageKind(TAKE_OVER_MESSAGE, messages.render_take_over, has_details=False),
    ],
    handlers=[handlers.register],
    on_change={
        LINEAGES: incidents.lineage_changed,
        tables.runs: incidents.run_changed,
        incidents.INCIDENTS: incidents.incident_changed,
        subscriptions.MUTES: incidents.mute_changed,
        subscriptions.SUBSCRIPTIONS: subscriptions.subscription_changed,
    },
    retention=(*incidents.RETENTION, *subscriptions.RETENTION),
    extensions=[
        *sections.SECTIONS,
        Hold(awaits_mentions),
        Topics(messages.dags_reported, messages.subscribers_waiting),
        NeedsPolling(subscriptions.is_watched, needs_dags=True),
        OnEnding(subscriptions.queue_alerts),
        CardSection(messages.mentions_on_success),
        LineageViewer(incidents.any_alert_shows),
        TaskWatchers(subscriptions.watching_tasks),
    ],
    samples=samples.build,
)
