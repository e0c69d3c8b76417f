"""The actions that a run offers in its present state, and the dialog of Run again."""

from collections.abc import Sequence

from bot.kernel.model.runs import ACTIVE, ENDED, Result, State
from bot.kernel.model.tracking import TrackedRun
from bot.runs.rules import PAUSED
from bot.runs.views import buttons, parts
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Block, Priority, button, confirmation, modal, section

CANCEL_EFFECTS = (
    "Waiting tasks are skipped, but clean-up tasks still run. Running tasks are told to stop, which can take "
    "over a minute, and work that they started elsewhere may go on."
)
STILL_STOPPING = (
    "This run was stopped a moment ago, and its tasks may not have ended yet. "
    "A task that is retried now could run twice at once. Waiting a minute or two avoids that."
)


def log_button(run: TrackedRun) -> Block:
    """While a run goes on, it names the ending that is to come."""
    value = buttons.run_value(run, run.endings + (run.state in ACTIVE))
    return button("Show log", buttons.SHOW_LOG, value, priority=Priority.HIGH)


def details_button(run: TrackedRun) -> Block:
    return button("Details", buttons.SHOW_RUN, buttons.run_value(run), priority=Priority.LOW)


def _has_failed_tasks(shown: RunDisplay) -> bool:
    return bool(shown.ending and shown.ending.failed_tasks)


def _has_only_unrun_tasks(shown: RunDisplay) -> bool:
    is_blocked = shown.run.result is Result.FAILED and shown.run.progress.number("upstream_failed") > 0
    return not _has_failed_tasks(shown) and (is_blocked or shown.run.result is Result.UNKNOWN)


def _retry_button(shown: RunDisplay) -> Block:
    stopping_until = shown.ending.tasks_may_run_until if shown.ending else None
    warning = confirmation("Retry already?", STILL_STOPPING, "Retry now", "Wait")
    return button(
        "Run the rest" if _has_only_unrun_tasks(shown) else "Retry",
        buttons.RETRY,
        buttons.run_value(shown.run),
        "primary",
        warning if stopping_until and shown.now < stopping_until else None,
        Priority.FIRST,
    )


def run_buttons(shown: RunDisplay) -> list[Block]:
    run, value = shown.run, buttons.run_value(shown.run)
    is_active, is_in_airflow = run.state in ACTIVE, run.state in ACTIVE + ENDED
    ask = confirmation("Cancel this run?", CANCEL_EFFECTS, "Cancel the run", "Keep it running")
    # Beside Retry, it would be hard to tell which of the two to press.
    again = Priority.LOW if run.can_retry else Priority.NORMAL
    graph = Priority.NORMAL if is_active else Priority.LOW
    # The DAG's status says who paused it, and has Unpause for those who may.
    of_dag = buttons.status_value(buttons.dag_value(run.dag))
    offers = [
        (run.can_retry, _retry_button(shown)),
        (bool(run.failing.total) or (run.can_retry and _has_failed_tasks(shown)), log_button(run)),
        (is_active and run.progress.waiting == PAUSED, button("Show status", buttons.STATUS, of_dag)),
        (is_active, button("Notify me", buttons.NOTIFY, value)),
        (
            run.state in (*ENDED, State.DELETED),
            button("Run again", buttons.RUN_AGAIN, value, priority=again),
        ),
        (run.state is State.NOT_STARTED, button("Edit and try again", buttons.NEW_RUN, value, "primary")),
        (
            is_in_airflow and not shown.without_details,
            button("Show graph", buttons.SHOW_GRAPH, value, priority=graph),
        ),
        (is_active and not run.cancel, button("Cancel", buttons.CANCEL, value, "danger", ask)),
        (
            is_in_airflow and run.result is not Result.SUCCEEDED and not (is_active and run.cancel),
            button("Tasks…", buttons.TASKS, value, priority=Priority.LOW),
        ),
        (
            parts.arguments_are_cut(run),
            button("Show values", buttons.SHOW_VALUES, value, priority=Priority.LOW),
        ),
    ]
    return [element for offered, element in offers if offered]


def only(offers: Sequence[Block], *action_ids: str) -> list[Block]:
    return [one for one in offers if one["action_id"] in action_ids]


def ways_to_run_again(shown: RunDisplay) -> list[Block]:
    """A row for each way that fits the run, with its button."""
    run, value = shown.run, buttons.run_value(shown.run)
    was_cut_short = run.state is State.CANCELLED or _has_only_unrun_tasks(shown)
    what = "Only what did not finish" if was_cut_short else "Only what failed"
    kept = "The tasks that failed or never ran start now. Finished work is kept."
    day = f" Unless you choose a day there, it is not for {shown.day}." if shown.day else ""
    ways = [
        (run.can_retry, f"*{what}*\n{kept} {parts.retry_code(shown)}", _retry_button(shown)),
        (
            run.state in ENDED and run.logical_date is not None,
            "*Everything*\nEvery task of this run starts again, with the same day and values. "
            "You see a preview first.",
            button("Everything…", buttons.RERUN_DAY, value),
        ),
        (
            True,
            f"*A new run with these values*\nOpens the form, filled in. This run stays as it is.{day}",
            button("New run…", buttons.NEW_RUN, value),
        ),
        (
            run.state in ENDED,
            "*One task*\nChoose a task of this run. You see a preview first.",
            button("Tasks…", buttons.TASKS, value),
        ),
    ]
    return [section(words.strip(), offer) for fits, words, offer in ways if fits]


def run_again_modal(
    shown: RunDisplay, ways: Sequence[Block], channel: str | None, message_ts: str | None
) -> Block:
    """`message_ts` is of the message that was clicked, whose thread reports what comes of the choice."""
    title = parts.state_words(shown.run, shown.env_label) + parts.for_day(shown.day)
    metadata = {"channel": channel, "chosen_for": message_ts}
    return modal("Run again", [section(f"{title}\nWhat should run?"), *ways], metadata=metadata)
