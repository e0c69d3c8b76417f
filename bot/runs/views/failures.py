"""Which tasks failed, why, and what is known of that from earlier runs."""

from collections.abc import Mapping

from bot.kernel import text
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import CauseGroup, Causes, FailedTasks, Failing, History
from bot.slack.blocks import Block, context, section, unfolded_section
from bot.slack.text import code, fenced

# From `map_index_template`, by a task's label. A shared channel gets none, as they can quote arguments.
MapLabels = Mapping[str, str]
_TIMES = {1: "once", 2: "twice"}


def task_name(task: Task, labels: MapLabels) -> str:
    return f"{task.task_id}[{labels[task.label]}]" if task.label in labels else task.label


def _names(failed: FailedTasks, labels: MapLabels) -> list[str]:
    """A mapped task's copies one by one, or as a count if they are many."""
    names = []
    for task_id, number in failed.counts.items():
        copies = [task for task in failed.first if task.task_id == task_id]
        if number > 3 or len(copies) < number:
            names.append(code(task_id, 120) + (f" ({number:,} of its copies)" if number > 1 else ""))
        else:
            names.extend(code(task_name(task, labels), 120) for task in copies)
    return names


def failed_words(failed: FailedTasks, labels: MapLabels | None = None) -> str:
    names, first = _names(failed, labels or {}), failed.first[0]
    tries = f" on try {first.try_number}" if first.try_number else ""
    if failed.total == 1:
        return f"Task {names[0]} failed{tries}."
    first_name = code(task_name(first, labels or {}), 120)
    return f"{failed.total:,} tasks failed: {text.some(names, 4)}. The first was {first_name}{tries}."


def failing_lines(failing: Failing, labels: MapLabels) -> list[str]:
    lines = [f"❌ {failed_words(failing.failed, labels)}"] if failing.failed.total else []
    names = text.some(_names(failing.retrying, labels), 4)
    if failing.retrying.total == 1:
        lines.append(f"🔁 Task {names} awaits a retry.")
    elif failing.retrying.total:
        lines.append(f"🔁 {failing.retrying.total:,} tasks await a retry: {names}.")
    return lines


def failing_blocks(failing: Failing, causes: Causes, without_details: bool) -> list[Block]:
    """For a run that goes on."""
    if not failing.total:
        return []
    known = Causes() if without_details else causes
    return [section("\n".join(failing_lines(failing, known.map_labels))), *cause_blocks(known, failing.total)]


def failing_summary(failing: Failing, causes: Causes, without_details: bool) -> str:
    """For a list: the tasks, and the commonest cause."""
    known = Causes() if without_details else causes
    lines = failing_lines(failing, known.map_labels)
    for group in known.groups[:1]:
        lines += [_heading(group, known.map_labels)] * (failing.total > 1) + [fenced(group.cause)]
    return "\n".join(lines)


def cause_block(cause: str, heading: str = "") -> Block:
    """Whole and unfolded: a cause is short, and its last line is often its root."""
    return unfolded_section(f"{heading}\n{fenced(cause)}".lstrip())


def cause_blocks(causes: Causes, total: int) -> list[Block]:
    """`total` is how many tasks failed, whether or not their logs were read."""
    if not causes.groups:
        return []
    blocks = [
        cause_block(group.cause, _heading(group, causes.map_labels) if total > 1 else "")
        for group in causes.groups
    ]
    notes = [_coverage(causes, total)] if total > 1 else []
    if causes.history:
        subject = code(causes.groups[0].example.task_id, 120) if total > 1 else "this task"
        notes.append(_history(causes.history, subject))
    return blocks + ([context(" ".join(notes))] if notes else [])


def _heading(group: CauseGroup, labels: MapLabels) -> str:
    example = code(task_name(group.example, labels), 120)
    if sum(group.counts.values()) == 1:
        return f"{example}:"
    is_mapped = {group.example.task_id} if group.example.map_index >= 0 else set()
    members = [
        f"{number:,} of {code(task_id, 120)}" if number > 1 or task_id in is_mapped else code(task_id, 120)
        for task_id, number in group.counts.items()
    ]
    return text.some(members, 4) + (f", such as {example}:" if group.varies else ":")


def _coverage(causes: Causes, total: int) -> str:
    found = causes.logs_read - causes.logs_missing
    read = f"all {total:,} logs" if found >= total else f"{found or 'none'} of the {total:,} logs"
    others = causes.logs_read - sum(sum(group.counts.values()) for group in causes.groups)
    return f"I read {read}." + (f" {others:,} of them failed in other ways." if others else "")


def _history(history: History, subject: str) -> str:
    if history.runs == 1:
        runs = "the one run before this that I know of"
    else:
        runs = f"{history.failed} of the {history.runs} runs before this one that I know of"
    times = _TIMES.get(history.fixed_by_retry, f"{history.fixed_by_retry} times")
    fixed = f", and a retry fixed it {times}" if history.fixed_by_retry else ""
    return f"I saw {subject} fail the same way in {runs}{fixed}."
