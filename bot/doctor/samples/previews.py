"""The samples of link previews. They are posted as messages, which take the same blocks."""

from bot.core.model.dags import Dag
from bot.core.model.runs import Task
from bot.slack.views import notes, previews, status
from bot.slack.views.blocks import Message
from bot.slack.views.runs.run_parts import RunDisplay


def preview_samples(dag: Dag, failed: RunDisplay, task: Task, cause: str) -> dict[str, Message]:
    shared = status.shared_run_view(failed._replace(without_details=True), False, "sample")
    return {
        "preview of a link to a DAG": previews.dag_preview(
            dag, "", failed, failed.now, without_details=False
        ),
        "preview of a link to a run": previews.run_preview(failed),
        "preview of a link to a task": previews.task_preview(failed, [task], cause),
        "status of a run that was shared": notes.for_unseen_channel(shared),
        "status of a sensitive DAG": notes.for_sensitive_dag(shared),
        "result of a sensitive DAG": notes.result_of_sensitive_dag(notes.note("1,250 rows"), "C00000000"),
    }
