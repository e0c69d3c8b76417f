"""The samples of link previews. They are posted as messages, which take the same blocks."""

from bot.features.previews import views
from bot.features.results.views import result_of_sensitive_dag
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import Task
from bot.kernel.outbox import views as outbox_views
from bot.runs.views import card
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Message


def preview_samples(dag: Dag, failed: RunDisplay, task: Task, cause: str) -> dict[str, Message]:
    shared = card.shared_run_view(failed._replace(without_details=True), False, "sample")
    return {
        "preview of a link to a DAG": views.dag_preview(dag, "", failed, failed.now, without_details=False),
        "preview of a link to a run": views.run_preview(failed),
        "preview of a link to a task": views.task_preview(failed, [task], cause),
        "status of a run that was shared": outbox_views.for_unseen_channel(shared),
        "status of a sensitive DAG": outbox_views.for_sensitive_dag(shared),
        "result of a sensitive DAG": result_of_sensitive_dag(outbox_views.note("1,250 rows"), "C00000000"),
    }
