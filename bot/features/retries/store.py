"""The plans of Retry all."""

from collections.abc import Collection

from sqlalchemy import JSON, Column, Connection, Integer

from bot.features.retries.model import ADVANCE_JOB, PLAN_MESSAGE, Plan, Stage, Step
from bot.kernel import clock
from bot.kernel.database import staleness
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs

PLANS = new_table(
    "retry_plans",
    required("user_id", SafeText),
    required("user_name", SafeText),
    Column("channel", SafeText),
    Column("alert_pk", Integer),
    required("steps", JSON),
    required("stage", SafeText, Stage.PREVIEWED),
    Column("stopped_by", SafeText),
    required("gaps", JSON, []),
    required("changed_at", UtcDateTime),
)
rows = Records(PLANS, Plan)
c = PLANS.c


def plan_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == PLAN_MESSAGE), redraw)


def save(db: Connection, plan: Plan) -> Plan:
    plan = plan.model_copy(update={"changed_at": clock.now()})
    redraw = Redraw.LEISURELY if plan.stage is Stage.RUNNING else Redraw.SOON
    rows.update(db, plan.id, redraw, **plan.model_dump(exclude={"id"}))
    return plan


def update_steps(db: Connection, pk: int, steps: Collection[Step]) -> None:
    plan = save(db, rows.one(db, pk).with_steps(steps))
    jobs.add(db, ADVANCE_JOB, plan.airflow, pk)


def running(db: Connection, airflow: str) -> list[Plan]:
    return rows.where(db, c.airflow == airflow, c.stage == Stage.RUNNING)


RETENTION = (Retention(PLANS, lambda _now, old: c.changed_at < old),)
