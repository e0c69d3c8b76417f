"""Which tasks failed, why, and what is known of that from earlier runs."""

from collections.abc import Mapping

from bot.kernel import text
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import CauseGroup, Causes, FailedTasks, Failing, History
from bot.slack.blocks import Block
from bot.slack.size import Line, blocks_of
from bot.slack.text import code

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


def failed_line(failed: FailedTasks, causes: Causes, cause: str = "") -> Line:
    """Which tasks failed, and the commonest cause. `cause` is quoted if the logs were not compared."""
    said = failed_words(failed, causes.map_labels)
    if failed.total == 1:
        short = f"Task {_names(failed, causes.map_labels)[0]} failed."
        return Line(said, short, causes.groups[0].cause if causes.groups else cause)
    if not causes.groups:
        first = code(task_name(failed.first[0], causes.map_labels), 120)
        return Line(said, f"{failed.total:,} tasks failed, first {first}.", cause)
    group = causes.groups[0]
    short = f"{failed.total:,} tasks failed. {_heading(group, causes.map_labels, 1)}"
    return Line(f"{said} {_heading(group, causes.map_labels)}", short, group.cause)


def failing_lines(failing: Failing, causes: Causes, without_details: bool) -> list[Line]:
    """For a run that goes on. The first line has the commonest cause."""
    known = Causes() if without_details else causes
    states = []
    if failing.failed.total:
        states.append(_with_sign("❌", failed_line(failing.failed, Causes(map_labels=known.map_labels))))
    names, waiting = text.some(_names(failing.retrying, known.map_labels), 4), failing.retrying.total
    if waiting:
        short = f"🔁 {waiting:,} tasks await a retry"
        states.append(
            Line(f"🔁 Task {names} awaits a retry.")
            if waiting == 1
            else Line(f"{short}: {names}.", f"{short}.")
        )
    if not (states and known.groups):
        return states
    if not waiting:
        return [_with_sign("❌", failed_line(failing.failed, known))]
    if failing.total == 1:
        return [states[0]._replace(quote=known.groups[0].cause)]
    return [*states, _group_line(known.groups[0], known.map_labels)]


def _with_sign(sign: str, line: Line) -> Line:
    return Line(f"{sign} {line.markup}", f"{sign} {line.short}", line.quote)


def cause_block(cause: str, heading: str = "") -> Block:
    return blocks_of([Line(heading, quote=cause)])[0]


def _group_line(group: CauseGroup, labels: MapLabels) -> Line:
    return Line(_heading(group, labels), _heading(group, labels, 1), group.cause)


def further_lines(causes: Causes, total: int) -> list[Line]:
    """The other causes, and what earlier runs showed. `total` counts the failed tasks, read or not."""
    if not causes.groups:
        return []
    lines = [_group_line(group, causes.map_labels) for group in causes.groups[1:]]
    if total > 1:
        lines.append(Line(_coverage(causes, total)))
    if history := causes.history:
        subject = code(causes.groups[0].example.task_id, 120) if total > 1 else "this task"
        short = f"Seen in {text.count(history.failed, 'earlier run')}{_fixed_by_retry(history)}."
        lines.append(Line(_history(history, subject), short))
    return lines


def _heading(group: CauseGroup, labels: MapLabels, most: int = 4) -> str:
    example = code(task_name(group.example, labels), 120)
    if sum(group.counts.values()) == 1:
        return f"{example}:"
    is_mapped = {group.example.task_id} if group.example.map_index >= 0 else set()
    members = [
        f"{number:,} of {code(task_id, 120)}" if number > 1 or task_id in is_mapped else code(task_id, 120)
        for task_id, number in group.counts.items()
    ]
    return text.some(members, most) + (f", such as {example}:" if group.varies else ":")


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
    return f"I saw {subject} fail the same way in {runs}{_fixed_by_retry(history)}."


def _fixed_by_retry(history: History) -> str:
    times = _TIMES.get(history.fixed_by_retry, f"{history.fixed_by_retry} times")
    return f", and a retry fixed it {times}" if history.fixed_by_retry else ""
