"""Samples of a task's question."""

from bot.features.questions import views
from bot.kernel.model.runs import Question, State
from bot.kernel.model.tracking import TrackedQuestion
from bot.kernel.samples import URL, SampleContext, Samples
from bot.runs.samples import TASKS, sample_run


def build(context: SampleContext) -> Samples:
    run = sample_run(context, State.RUNNING).run
    question = Question(run=run.ref, task=TASKS[1], subject="Publish it?", options=("Approve", "Reject"))
    asked = TrackedQuestion(id=0, airflow="", run_pk=0, key="", question=question, is_open=True)
    return Samples(
        {"question": views.question(asked, "", URL, [], without_details=False)},
        {"answer form": views.question_modal(question, [], "sample", {})},
    )
