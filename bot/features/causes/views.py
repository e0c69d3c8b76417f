"""The notice of a task that failed while its run goes on, the log modal, and the picture of a graph."""

import html
import re
import threading
from collections.abc import Sequence

from bot.features.causes.rules.graph import Node, fold
from bot.features.causes.rules.logs import LogExcerpt
from bot.kernel.facts import Fact, Gap, Partial, known
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import TaskFailure, TryState
from bot.runs.views import buttons, failures, offers, parts
from bot.runs.views.card import long_text
from bot.runs.views.failures import MapLabels, cause_block, task_name
from bot.runs.views.parts import RunDisplay
from bot.slack import size, text
from bot.slack.blocks import Block, Priority, actions, button, context, modal, option, plain, section
from bot.slack.messages import Message
from bot.slack.size import Line, blocks_of
from bot.slack.text import code, link, mention, mentions, named

_SINCE = {TryState.PAST: " It has been retried or marked since.", TryState.FIXED: " A retry fixed it."}


def task_notice(shown: RunDisplay, failure: TaskFailure, ping: Sequence[str]) -> Message:
    run, dag = shown.run, text.dag_name(shown.run.dag_id, shown.env_label)
    if not run.can_retry_tasks(failure):
        labels = (
            {failure.task.label: failure.map_label} if failure.map_label and not shown.without_details else {}
        )
        task = code(failures.task_name(failure.task, labels), 120)
        past = f"Task {task} of {dag} failed while the run was going on.{_SINCE.get(failure.state, '')}"
        run_id = [context(shown.run_id)] if shown.run_id else []
        return Message(past, [section(f"{mentions(ping)} {past}".strip()), *run_id])
    which = "a task has" if run.failing.failed.total == 1 else "tasks have"
    title = f"{mentions(ping)} ⚠️ {dag} is still running, but {which} failed.".strip()
    value = f"{buttons.run_value(run)}:{failure.id}:{buttons.checksum(run.failing.failed)}"
    retry = button("Retry", buttons.RETRY_TASKS, value, "primary", priority=Priority.FIRST)
    footer = "  ·  ".join(filter(None, [shown.run_id, parts.code_version(run.progress.retry_code)]))
    room = parts.room_for(size.NOTICE, shown.without_details, title, footer)
    said = [*room.take(parts.why_lines(shown)), *room.take_if_room(parts.further_lines(shown))]
    details = [offers.details_button(run)] if room.is_cut else []
    blocks = [*blocks_of([Line(title), *said]), *([context(footer)] if footer else [])]
    return Message(
        parts.with_cause(title, shown), [*blocks, actions([retry, offers.log_button(run), *details])]
    )


def log_modal(
    failed: Sequence[Task],
    index: int,
    log: Fact[LogExcerpt],
    url: str | None,
    value: str,
    channel: str | None,
    labels: MapLabels,
) -> Block:
    task, log_excerpt = failed[index], known(log)
    blocks = [section(f"Task {code(task_name(task, labels))}, try {task.try_number}")]
    if len(failed) > 1:
        options = [
            option(task_name(other, labels)[-75:], f"{value}:{place}") for place, other in enumerate(failed)
        ]
        menu = {"type": "static_select", "action_id": buttons.OTHER_LOG, "options": options}
        blocks.append(actions([menu | {"placeholder": plain("Another failed task")}]))
    if log_excerpt.is_empty:
        blocks.append(section(log_excerpt.cause))
    else:
        blocks += [
            cause_block(log_excerpt.cause, "*Cause*"),
            section("*From the log*"),
            *long_text(log_excerpt.excerpt),
        ]
    notes = ["Passwords and tokens are removed."]
    if isinstance(log, Partial) and not log_excerpt.is_empty:
        is_too_long = log.gap is Gap.LIMIT
        notes.append(
            "The log is too long to read whole here." if is_too_long else "I could not read all of it."
        )
    notes += [link(url, "Whole log in Airflow")] if url else []
    return modal("Log", [*blocks, context(" ".join(notes))], metadata={"channel": channel})


FONT = "DejaVu Sans"
LINE_LENGTH = 18
MAX_LINES = 4

# The word, the fill, and the colour of the border and the word.
_WAITING = ("#f1f3f5", "#596069")
_BUSY = ("#dbeafe", "#1d4ed8")
_WARNING = ("#ffedd5", "#9a3412")
_STYLES = {
    "success": ("succeeded", "#dcfce7", "#166534"),
    "failed": ("FAILED", "#fecaca", "#b91c1c"),
    "upstream_failed": ("blocked", *_WARNING),
    "up_for_retry": ("will retry", *_WARNING),
    "running": ("running", *_BUSY),
    "deferred": ("waiting", *_BUSY),
    "up_for_reschedule": ("waiting", *_BUSY),
    "awaiting_input": ("needs an answer", *_BUSY),
    "none": ("not started", *_WAITING),
}

# Graphviz keeps its state in globals.
_drawing = threading.Lock()


def draw(title: str, graph: Sequence[GraphTask], tasks: Sequence[Task]) -> bytes:
    # Loaded for the first picture, as it takes time and memory that most processes never need.
    import pygraphviz

    source = dot_source(title, graph, tasks)
    with _drawing:
        picture = pygraphviz.AGraph(string=source)
        try:
            return bytes(picture.draw(format="png", prog="dot"))
        finally:
            picture.close()


def dot_source(title: str, graph: Sequence[GraphTask], tasks: Sequence[Task]) -> str:
    folded = fold(graph, tasks)
    return "\n".join(
        [
            "digraph {",
            f'graph [label=<<b>{_lines(title, 2 * LINE_LENGTH)}</b><br/> >, labelloc=t, fontname="{FONT}",',
            f"rankdir={'LR' if folded.is_wide else 'TB'},",
            'fontsize=15, size="12,28", dpi=130, pad=0.3, nodesep=0.2, ranksep=0.35];',
            f'node [shape=box, style="rounded,filled", fontname="{FONT}", fontsize=14, margin="0.15,0.08"];',
            'edge [color="#868e96", arrowsize=0.7];',
            *(f"{index} [{_attributes(node)}];" for index, node in enumerate(folded.nodes)),
            *(f"{above} -> {below};" for above, below in folded.edges),
            "}",
        ]
    )


def _style(state: str) -> tuple[str, str, str]:
    return _STYLES.get(state, (state.replace("_", " "), *_WAITING))


def _attributes(node: Node) -> str:
    has_many = sum(number for _, number in node.states) > 1
    rows = [_lines(node.label, LINE_LENGTH)]
    for state, number in node.states:
        word, _, colour = _style(state)
        text = _lines(f"{number:,} {word}" if has_many else word, 2 * LINE_LENGTH)
        rows.append(f'<font color="{colour}" point-size="12"><b>{text}</b></font>')
    state = node.states[0][0]
    _, fill, colour = _style(state)
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return (
        f'label=<<table border="0" cellspacing="0" cellpadding="1">{cells}</table>>, fillcolor="{fill}", '
        f'color="{colour}", penwidth={3 if state == "failed" else 1}, peripheries={2 if has_many else 1}'
    )


def _lines(text: str, length: int) -> str:
    """Wrapped after a space, dot, dash or underscore where there is one, and escaped."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    lines = re.findall(rf".{{1,{length}}}$|.{{{length // 3},{length - 1}}}[ ._-]|.{{{length}}}", text)
    if len(lines) > MAX_LINES:
        # Names that are alike tend to differ at the end.
        lines = [*lines[: MAX_LINES - 2], "…", text[-length:]]
    # Graphviz reads a backslash as the start of a placeholder, even in HTML.
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines) or " "


def graph_asked(name: str) -> str:
    return f"🖼️ {named(name)} asked for the graph."


def picture_needs_logs(user_id: str, dag: str) -> str:
    return f"{mention(user_id)} {dag} is marked as sensitive, so you need the “logs” right to see its graph."


def no_picture(user_id: str, dag: str) -> str:
    return f"{mention(user_id)} I could not put a picture of {dag} here."


def picture_in_dm(is_shared: bool, is_sensitive: bool) -> str:
    if is_shared:
        reason = "this channel is shared with another organisation"
    else:
        reason = "the DAG is marked as sensitive" if is_sensitive else "I am not a member here"
    return f"🖼️ The graph went by DM to the person who asked for it, as {reason}."
