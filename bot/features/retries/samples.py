"""Samples of Retry all."""

from bot.features.retries import views
from bot.features.retries.model import PLAN_MESSAGE, MissedRuns, Plan, Stage, Step, StepState
from bot.kernel.samples import DAG, SampleContext, Samples


def build(context: SampleContext) -> Samples:
    step = Step(run_pk=0, dag_id=DAG.dag_id, run_id="sample", ending_token="")
    plan = Plan(
        id=0,
        airflow=DAG.airflow,
        user_id=context.user_id,
        user_name="sample",
        channel=None,
        alert_pk=None,
        steps=(step.to(StepState.PASSED), step.to(StepState.LEFT_ALONE, "The run has changed."), step),
        stage=Stage.RUNNING,
        gaps=(MissedRuns(dag_id=DAG.dag_id, runs=2, since=context.now, until=context.now),),
        changed_at=context.now,
    )
    return Samples(
        {PLAN_MESSAGE: views.plan_message(plan, False)},
        {"preview of Retry all": views.preview(plan, [DAG.dag_id], [], 1, 0)},
    )
