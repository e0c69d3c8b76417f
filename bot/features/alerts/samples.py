"""Samples of alerts and subscriptions."""

from bot.features.alerts.model import (
    Finding,
    Incident,
    IncidentRun,
    KnownRights,
    Mute,
    Origin,
    Ownership,
    Status,
    Subscription,
)
from bot.features.alerts.views import alerts, form, groups, watch
from bot.kernel.model.dags import Selector
from bot.kernel.model.runs import State
from bot.kernel.samples import DAG, SampleContext, Samples, no_label
from bot.kernel.settings.file import AlertOptions, Event
from bot.kernel.times.dates import DAY, midnight
from bot.runs.samples import sample_run


def build(context: SampleContext) -> Samples:
    failed = sample_run(context, State.FAILED)
    user_id, incident = context.user_id, sample_incident(context)
    subscription = Subscription(
        id=0,
        channel=user_id,
        user_id=user_id,
        selector=Selector("pattern", "sample_*"),
        options=AlertOptions(mentions=(user_id,)),
        maker_id=user_id,
        rights=KnownRights(is_active=False),
        since=context.now,
    )
    mute = Mute(id=0, channel=user_id, airflow="", dag_id="sample", user_id=user_id, until=context.now)
    single = incident.model_copy(update={"runs": incident.runs[:1]})
    taken = single.model_copy(update={"ownership": Ownership(owner_id=user_id, owner_name="sample")})
    missed = {"event": Event.DEADLINE, "runs": (), "finding": Finding(deadline=context.now, zone="UTC")}
    late = incident.model_copy(update=missed)
    many = [single.model_copy(update={"subject": f"sample_{n}", "dag_id": f"sample_{n}"}) for n in range(5)]
    group = groups.GroupDisplay(many, "", "ConnectionError: connection to sample.invalid refused")
    top, row = (
        groups.introduction(group, alerts.NO_EXTRAS),
        groups.run_row(incident, incident.runs[0], failed),
    )
    return Samples(
        {
            "alert": alerts.alert(0, alerts.AlertDisplay(single, "", failed), [user_id]),
            "alert, of several runs": alerts.alert(0, alerts.AlertDisplay(incident, "", failed), ()),
            "alert, taken": alerts.alert(0, alerts.AlertDisplay(taken, "", failed), ()),
            "alert, of a deadline": alerts.alert(0, alerts.AlertDisplay(late), ()),
            "repeat": alerts.repeat(failed, 2, ()),
            "shared alert": groups.alert(0, group, (), alerts.NO_EXTRAS),
            "overflow": groups.overflow(0, many, no_label, ()),
            "alert that has joined another": groups.moved(incident, "", ""),
            "take_over": watch.needs_owner(subscription, ""),
            "new subscription": watch.subscribed(
                subscription, no_label, 1, [mute], is_new=True, elsewhere=False
            ),
            "removed subscription": watch.removed([subscription], [subscription], no_label),
            "removal of all subscriptions": watch.remove_all([subscription] * 2, no_label),
        },
        {
            "subscription list": watch.subscription_list(
                [(subscription, None)], [mute], no_label, 0, user_id
            ),
            "subscription form": form.subscription_form("sample_*", subscription.options, {}, {}),
            "details of an alert": groups.listing(
                0, top, [row, alerts.row(incident, "", failed)], 0, 2, None
            ),
        },
    )


def sample_incident(context: SampleContext) -> Incident:
    runs = [
        IncidentRun(
            run_pk=0,
            run_id="sample",
            origin=Origin.SCHEDULE,
            date=context.now,
            data_date=midnight(context.now.date() - days_ago * DAY),
            status=Status.FAILED,
            at=context.now,
        )
        for days_ago in (2, 1)
    ]
    return Incident(
        id=0,
        channel=context.user_id,
        airflow=DAG.airflow,
        event=Event.FAILURE,
        subject=DAG.dag_id,
        dag_id=DAG.dag_id,
        subscriber_id=context.user_id,
        runs=tuple(runs),
        began_at=context.now,
        opened_at=context.now,
    )
