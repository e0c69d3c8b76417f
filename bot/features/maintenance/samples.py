"""Samples of pauses."""

from datetime import timedelta

from bot.features.maintenance import views
from bot.features.maintenance.rules import CatchUp, Hold, HoldState, Maintenance, Preview
from bot.kernel.model.dags import Selector
from bot.kernel.samples import DAG, SampleContext, Samples


def build(context: SampleContext) -> Samples:
    now, user_id, selector = context.now, context.user_id, Selector("tag", "sample", DAG.airflow)
    maintenance = Maintenance(
        id=0,
        airflow=DAG.airflow,
        selector=str(selector),
        user_id=user_id,
        user_name="sample",
        reason="The warehouse is being upgraded",
        until=now + timedelta(hours=4),
        timer_user_id=user_id,
        created_at=now,
    )
    hold = Hold(
        id=0,
        airflow=DAG.airflow,
        maintenance_pk=0,
        dag_id=DAG.dag_id,
        state=HoldState.HELD,
        paused_at=now,
        catch_up=CatchUp(timetable="*/10 * * * *", first_due=now - timedelta(hours=1)),
    )
    return Samples(
        {"maintenance": views.card(0, maintenance, [hold], "", without_details=False)},
        {
            "pause form": views.pause_form(selector, Preview([hold.dag_id], [], [], []), "", {}),
            "time of a pause": views.time_form(maintenance, {}),
            "resume form": views.resume_form(maintenance, [hold], (), now, {}),
        },
    )
