"""Acting on one task: the form, its preview, and the record in the thread."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from bot.forms.model import key_of
from bot.forms.views import search_menu
from bot.kernel.actions.model import Request
from bot.kernel.model.run_graph import key
from bot.kernel.model.runs import Task
from bot.kernel.model.task_plans import TaskPlan, Verb
from bot.kernel.model.tracking import AT_WORK, TrackedRun
from bot.runs.views.actions import WAITS_FOR_UNPAUSE, code_remark, sentences, task_names
from bot.runs.views.failures import MapLabels
from bot.runs.views.parts import skipped_too
from bot.slack.blocks import (
    Block,
    context,
    input_block,
    modal,
    option,
    plain_section,
    present,
    section,
)
from bot.slack.text import code, dag_name, escape

FORM, PREVIEW, TASK, VERB = "task_form", "task_preview", "task_pick", "verb"
LONGEST_REASON = 400
# For each list of a preview. Copies of a mapped task count as one.
MAX_NAMED = 60
_PIECE = 2900


class VerbWords(NamedTuple):
    choice: str
    effect: str
    # These take the task's label.
    term: str
    did: str
    # For the task's note in Airflow.
    noted: str


VERBS = {
    Verb.RETRY_NOW: VerbWords(
        "Retry", "It runs now, and so do the tasks that it blocked", "Retry {} now.", "retried {}", "Retried"
    ),
    Verb.RERUN: VerbWords(
        "Run it again", "The tasks after it stay as they are", "Run {} again.", "ran {} again", "Run again"
    ),
    Verb.RERUN_DOWNSTREAM: VerbWords(
        "Run it again, with what follows",
        "Also the tasks after it that have finished",
        "Run {} again, with what follows.",
        "ran {} again, with what follows",
        "Run again",
    ),
    Verb.MARK_SUCCESS: VerbWords(
        "Mark as success",
        "It counts as done without running",
        "Mark {} as a success.",
        "marked {} as a success",
        "Marked as a success",
    ),
    Verb.SKIP: VerbWords(
        "Skip", "Tasks that need it may be skipped too", "Skip {}.", "skipped {}", "Skipped"
    ),
}
_STATES = {
    "none": "not started",
    "success": "succeeded",
    "upstream_failed": "blocked by a failure before it",
    "up_for_retry": "failed, and will be retried",
    "up_for_reschedule": "waiting",
    "deferred": "waiting",
    "awaiting_input": "waiting for an answer",
}


class Choice(NamedTuple):
    task_key: str
    verb: Verb
    reason: str


def option_key(task: Task) -> str:
    """A task's ID may be longer than Slack allows for an option's value."""
    return key_of(f"{task.task_id}[{task.map_index}]{task.loop_pass or ''}")


def task_option(task: Task, labels: MapLabels) -> Block:
    """The preview names a mapped copy by its number, so that stays. Its name is in the description."""
    # Names that are alike tend to differ at the end.
    label = task.label if len(task.label) <= 75 else f"…{task.label[-70:]}"
    about = " · ".join(filter(None, [labels.get(task.label), _STATES.get(task.state, task.state)]))
    return option(label, option_key(task), about)


def _run_line(run: TrackedRun, env_label: str) -> Block:
    return context(f"{dag_name(run.dag_id, env_label)} · {code(run.run_id)}")


def task_form(
    run: TrackedRun,
    env_label: str,
    metadata: Mapping[str, Any],
    task: Task | None = None,
    offered: Collection[Verb] = (),
) -> Block:
    """It asks for the task first, and then offers the actions that fit that task."""
    picker = search_menu(TASK, "Search") | present(initial_option=task and task_option(task, {}))
    blocks = [
        _run_line(run, env_label),
        input_block(TASK, "Task", picker, "Failed ones come first.", dispatch=True),
    ]
    if task and offered:
        verbs = [option(words.choice, verb, words.effect) for verb, words in VERBS.items() if verb in offered]
        choice = {"type": "radio_buttons", "action_id": VERB, "options": verbs}
        blocks.append(input_block(_verb_block(option_key(task)), "Action", choice))
    elif task:
        state = _STATES.get(task.state, task.state)
        blocks.append(plain_section(f"No action that you may take fits this task. Its state: {state}."))
    if any(verb.mark for verb in offered):
        reason = {"type": "plain_text_input", "action_id": "reason", "max_length": LONGEST_REASON}
        hint = "Needed to mark or skip. It goes into the thread and to Airflow."
        blocks.append(input_block("reason", "Reason", reason, hint, optional=True))
    return modal("Act on a task", blocks, FORM, "Preview", metadata, close="Cancel")


def _verb_block(task_key: str) -> str:
    """Slack keeps what was chosen in a block of the same ID, so each task's actions get their own."""
    return f"{VERB}:{task_key}"


def chosen_task(values: Mapping[str, Any]) -> str:
    return str(values[TASK][TASK]["selected_option"]["value"])


def read_task_form(values: Mapping[str, Any]) -> Choice | None:
    """None if the form does not yet show the actions of the chosen task."""
    if not (action := values.get(_verb_block(chosen_task(values)))):
        return None
    reason = values.get("reason", {}).get("reason", {}).get("value") or ""
    return Choice(
        chosen_task(values), Verb(action[VERB]["selected_option"]["value"]), " ".join(reason.split())
    )


def terms(plan: TaskPlan, reason: str) -> list[str]:
    """Plain text, for the preview and for an approver."""
    lists = {
        "Will run again": plan.will_run,
        "Will be skipped": plan.will_skip,
        "Will stay blocked": plan.stay_blocked,
        "Will stay skipped": plan.stay_skipped,
        "Will not run, as a question before it was not approved": plan.held_back,
    }
    lines = [VERBS[plan.verb].term.format(plan.task.label)]
    if plan.verb.mark and plan.task.state in AT_WORK:
        lines.append("It is under way. Airflow stops it, which can take a minute.")
    if plan.verb.mark:
        # Blocked tasks have never run, so "again" would be wrong.
        lists = {"Will run": lists.pop("Will run again"), **lists}
    lines += [f"{title}: {task_names(tasks, MAX_NAMED)}." for title, tasks in lists.items() if tasks]
    if len(lines) == 1:
        lines.append("No other task runs again or is skipped.")
    if any(task.state == "skipped" and key(task) != key(plan.task) for task in plan.will_run):
        lines.append("A branch may skip some of these once more.")
    return list(
        filter(None, [*lines, code_remark(plan.code), _wait_remark(plan), reason and f"Reason: {reason}"])
    )


def _wait_remark(plan: TaskPlan) -> str:
    return WAITS_FOR_UNPAUSE if plan.is_paused else ""


def preview_modal(
    run: TrackedRun, env_label: str, plan: TaskPlan, reason: str, notice: str, metadata: Mapping[str, Any]
) -> Block:
    title, *lines = terms(plan, reason)
    blocks = [
        _run_line(run, env_label),
        *([plain_section(notice)] if notice else []),
        section(f"*{escape(title)}*"),
        *(plain_section(line[at : at + _PIECE]) for line in lines for at in range(0, len(line), _PIECE)),
    ]
    submit = "Run again" if plan.verb in (Verb.RERUN, Verb.RERUN_DOWNSTREAM) else VERBS[plan.verb].choice
    return modal("Preview", blocks, PREVIEW, submit, metadata, close="Back")


def sent_modal(needs_approval: bool, plan: TaskPlan) -> Block:
    approval = "This needs a second person's approval, so I have asked for it." if needs_approval else ""
    text = sentences(approval, _wait_remark(plan)) or "I am on it."
    blocks = [
        plain_section(
            f"{text} The run's thread will say what came of it, and I will ping you when the run ends."
        )
    ]
    return modal("Act on a task", blocks, close="Done") | {"clear_on_close": True}


def done(request: Request, plan: TaskPlan) -> str:
    did = VERBS[plan.verb].did.format(code(plan.task.label, 120))
    others = skipped_too([task.label for task in plan.will_skip]) if plan.verb.mark else ""
    return sentences(f"🛠️ {code(request.user_name)} {did}.{others}", _wait_remark(plan))
