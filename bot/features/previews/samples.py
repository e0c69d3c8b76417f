"""Samples of link previews. They are posted as messages, which take the same blocks."""

from bot.features.previews import views
from bot.kernel.facts import Complete
from bot.kernel.model.runs import State
from bot.kernel.samples import CAUSE, DAG, SampleContext, Samples
from bot.runs.samples import TASKS, sample_run


def build(context: SampleContext) -> Samples:
    failed = Complete(sample_run(context, State.FAILED), context.now)
    return Samples(
        {
            "preview of a link to a DAG": views.dag_preview(DAG, "", failed, without_details=False),
            "preview of a link to a run": views.run_preview(failed),
            "preview of a link to a task": views.task_preview(failed, [TASKS[1]], CAUSE),
        }
    )
