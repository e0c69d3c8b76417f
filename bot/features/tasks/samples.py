"""Samples of the forms that change a task."""

from bot.features.tasks import views
from bot.kernel.model.runs import State
from bot.kernel.model.task_plans import TaskPlan, Verb, fitting_verbs
from bot.kernel.samples import SampleContext, Samples
from bot.runs.samples import TASKS, sample_run


def build(context: SampleContext) -> Samples:
    run, plan = sample_run(context, State.FAILED).run, TaskPlan(verb=Verb.SKIP, task=TASKS[1])
    return Samples(
        views={
            "task form": views.task_form(run, "", {}, TASKS[1], fitting_verbs(TASKS[1], [])),
            "task preview": views.preview_modal(run, "", plan, "The source is empty.", "", {}),
            "task change that was sent": views.sent_modal(False, plan),
        }
    )
