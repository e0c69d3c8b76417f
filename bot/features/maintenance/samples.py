"""The samples of pauses."""

from datetime import datetime, timedelta

from bot.features.maintenance import views
from bot.features.maintenance.model import CatchUp, Hold, HoldState, Maintenance
from bot.features.maintenance.rules import Preview
from bot.kernel.model.dags import Dag, Selector
from bot.slack.blocks import Block, Message


class MaintenanceSamples:
    def __init__(self, dag: Dag, user_id: str, now: datetime) -> None:
        self.now, self.selector = now, Selector("tag", "sample", dag.airflow)
        self.maintenance = Maintenance(
            id=0,
            airflow=dag.airflow,
            selector=str(self.selector),
            user_id=user_id,
            user_name="sample",
            reason="The warehouse is being upgraded",
            until=now + timedelta(hours=4),
            timer_user_id=user_id,
            created_at=now,
        )
        self.hold = Hold(
            id=0,
            airflow=dag.airflow,
            maintenance_pk=0,
            dag_id=dag.dag_id,
            state=HoldState.HELD,
            paused_at=now,
            catch_up=CatchUp(timetable="*/10 * * * *", first_due=now - timedelta(hours=1)),
        )

    def card(self) -> Message:
        return views.card(self.maintenance, [self.hold], "", without_details=False)

    def pause_form(self) -> Block:
        return views.pause_form(self.selector, Preview([self.hold.dag_id], [], [], []), "", {})

    def time_form(self) -> Block:
        return views.time_form(self.maintenance, {})

    def resume_form(self) -> Block:
        return views.resume_form(self.maintenance, [self.hold], (), self.now, {})
