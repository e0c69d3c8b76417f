"""Samples of a task's failure, its log, and the picture of a run."""

from bot.features.causes import views
from bot.features.causes.rules.logs import LogExcerpt
from bot.features.causes.rules.task_failures import summarise
from bot.kernel.facts import Complete
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Failing, TaskFailure, TryState
from bot.kernel.samples import CAUSE, DAG, URL, SampleContext, Samples
from bot.runs.samples import TASKS, sample_run


def build(context: SampleContext) -> Samples:
    running = sample_run(context, State.RUNNING)
    failure = TaskFailure(
        id=0, airflow="", run_pk=0, ending_number=1, task=TASKS[1], state=TryState.FAILED, cause=CAUSE
    )
    run = running.run.model_copy(update={"failing": Failing.of(TASKS), "causes": summarise([failure])})
    log = Complete(LogExcerpt(CAUSE, f"checking the rows\n{CAUSE}"), context.now)
    graph = [GraphTask(task_id="extract", downstream=("load",)), GraphTask(task_id="load")]
    return Samples(
        {"task_failure": views.task_notice(running._replace(run=run), failure, [context.user_id])},
        {"log": views.log_modal(TASKS, 1, log, URL, "0:1", None, {})},
        {"A picture": ("sample.png", views.draw(DAG.dag_id, graph, TASKS))},
    )
