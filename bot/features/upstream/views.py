"""What a DAG or run waits for upstream, what it holds up, and its parent and children."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, time
from typing import NamedTuple

from bot.features.upstream.model import Chain, Lineage, Step, StepStatus, Via
from bot.kernel import text
from bot.kernel.facts import Gap
from bot.kernel.model.dags import Asset, Condition, DagRef
from bot.kernel.model.runs import RunRef
from bot.kernel.times.dates import data_date_words
from bot.runs.views import buttons
from bot.runs.views.failures import task_name
from bot.slack.blocks import Block, Priority, actions, button, section
from bot.slack.messages import Message
from bot.slack.size import Line, blocks_of
from bot.slack.text import code, escape, link, when

MAX_NAMED = 5
NAME_LIMIT = 100
NOTIFIED_LIMIT = 200
_UNNAMED = "a DAG that cannot be named here"
_WHICH_RUN = "Airflow does not show which run of it"


class LineageDisplay(NamedTuple):
    """A lineage that holds only what its reader may view."""

    lineage: Lineage
    airflow: str
    today: date
    # A run's address in Airflow; None until Airflow has answered once.
    url_of: Callable[[RunRef], str] | None = None
    may_retry_root: bool = True

    @property
    def chain(self) -> Chain | None:
        """None where nothing upstream is to blame."""
        chain = self.lineage.chain
        return chain if chain and chain.leads_upstream else None


def sentence(chain: Chain, today: date) -> str:
    """The whole chain, without the words of the root's log."""
    first = chain.steps[0]
    opening = "To run before its scheduled time, " if first.runs_by_time else "For its next run, "
    text = (opening if first.lacks else "") + _name(first.dag_id)
    for step, following in zip(chain.steps, chain.steps[1:], strict=False):
        text += f" {_leads_to(step, following, today)}"
    last = chain.steps[-1]
    if last.status not in (StepStatus.HIDDEN, StepStatus.UNKNOWN):
        text += f" {_status_words(last, chain.is_cut)}"
    until = f" {when(last.reason_until)}." if last.reason_until else ""
    is_due = last.status is StepStatus.NO_RUN and last.at
    remarks = [
        escape(last.reason) + until,
        f"Its next run is due {when(last.at)}." if is_due and last.at else "",
        "The chain goes on, but I follow five steps at most." if chain.is_cut else "",
        *(_still_runs(step) for step in chain.steps if step.runs_by_time),
        _unchecked(first.dag_id, chain.gap) if chain.gap else "",
    ]
    return " ".join(filter(None, [f"{text}.", *remarks]))


def _still_runs(step: Step) -> str:
    due = f", next due {when(step.at)}" if step.at else ""
    return f"{_name(step.dag_id)} will still run at its scheduled time{due}."


def _unchecked(dag_id: str, gap: Gap) -> str:
    return f"I could not check everything that {_name(dag_id)} waits for, because {gap}."


def unchecked(dag_id: str, gap: Gap) -> Message:
    line = _unchecked(dag_id, gap)
    return Message(line, [section(f"🔗 {line}")])


def idle_sentence(chain: Chain) -> str:
    """For a DAG that waits for its assets as it should."""
    own, producer = chain.steps[0], next(iter(chain.steps[1:]), None)
    assert own.lacks is not None
    name, needs = _name(own.dag_id), _condition(own.lacks)
    state = f"{name} is up to date. It" if own.is_up_to_date else name
    has = f" has {_listed([_name(asset) for asset in own.has], 'and')}, and" if own.has else ""
    sentences = [f"{state}{has} waits for the next update of {needs}."]
    if producer and producer.edge:
        due = f", and is next due {when(producer.at)}" if producer.at else ""
        sentences.append(f"{_name(producer.dag_id)} makes {_name(producer.edge.asset)}{due}.")
    return " ".join([*sentences, *([_still_runs(own)] if own.runs_by_time else [])])


def task_of(step: Step) -> str:
    """The step's task, by its copy's name if it has one. Empty if the step has no task."""
    if step.task is None:
        return ""
    return task_name(step.task, {step.task.label: step.map_label} if step.map_label else {})


def _name(text: str) -> str:
    return code(text, NAME_LIMIT)


def _leads_to(step: Step, following: Step, today: date) -> str:
    """From the step's verb up to, but without, the following step's."""
    assert following.edge is not None
    edge, is_hidden = following.edge, following.status is StepStatus.HIDDEN
    name = _UNNAMED if is_hidden else _name(following.dag_id)
    day = f" (for {_day(following, today)})" if following.date else ""
    if step.lacks:
        if is_hidden:
            return f"{_assets(step)}. {_name(edge.asset)} comes from {name}"
        if len(step.lacks.assets()) == 1:
            return f"{_assets(step)}, which {name} makes. {name}{day}"
        return f"{_assets(step)}. {name}{day}, which makes {_name(edge.asset)},"
    verb = "waits for" if step.status is StepStatus.WAITING else "failed waiting for"
    if is_hidden:
        return f"{verb} {name}"
    if following.status is StepStatus.UNKNOWN:
        return f"{verb} {name}. {_WHICH_RUN}"
    if edge.unknown_group:
        which = "latest run" if edge.is_latest else "whole run"
        group = f"the task group {_name(edge.unknown_group)} of {name}"
        return f"{verb} {group}. Airflow does not show which tasks are in that group; the {which}{day}"
    if edge.is_latest:
        return f"{verb} {name}. {_WHICH_RUN}; the latest{day}"
    return f"{verb} {'its run of ' if edge.via is Via.TRIGGER else ''}{name}{day}, which"


def _day(step: Step, today: date) -> str:
    """A sensor wants one exact time, so any but midnight is said."""
    assert step.date is not None
    return data_date_words(
        step.date, today, with_time=step.date.astimezone(UTC).time() != time(), local_day=step.local_day
    )


def _status_words(step: Step, is_cut: bool) -> str:
    task = _name(task_of(step)) if step.task else ""
    at = f" {when(step.at)}" if step.at else ""
    ended = "was rejected" if step.is_rejected else "succeeded"
    if step.lacks:
        return _assets(step) + ("" if is_cut else ", for which Airflow names no producer")
    return {
        StepStatus.FAILED: f"failed{at}{task and ' in ' + task}",
        StepStatus.TASK_FAILED: f"had its task {task} fail{at}" if task else "had a task fail",
        StepStatus.CANCELLED: f"was cancelled{at}",
        StepStatus.NO_DAG: "does not exist in Airflow",
        StepStatus.NO_TASK: f"has no task {task}",
        StepStatus.BROKEN_FILE: "is in a file that does not import",
        StepStatus.PAUSED: "is paused",
        StepStatus.SKIPPED: f"skipped its task {task}{at}",
        StepStatus.CYCLE: "is earlier in this chain, so the waiting goes in a circle",
        StepStatus.PASSED_OVER: "has no run for that date, and whose schedule is past it",
        StepStatus.NO_RUN: "has no run for that date yet" if step.date else "is not running",
        StepStatus.WAITING: "waits too",
        StepStatus.QUEUED: "is queued",
        StepStatus.RUNNING: f"is running{task and ', now at ' + task}",
        StepStatus.UNREADABLE: "is closed to the bot's Airflow account",
        StepStatus.SUCCEEDED: f"finished {task}{at}" if task else f"{ended}{at}",
    }[step.status]


def _assets(step: Step) -> str:
    assert step.lacks is not None
    has = f"has {_listed([_name(name) for name in step.has], 'and')}, but " if step.has else ""
    return f"{has}lacks {_condition(step.lacks)}"


def _condition(condition: Condition | Asset, is_nested: bool = False) -> str:
    if isinstance(condition, Asset):
        return _name(condition.name)
    if len(condition.members) == 1:
        return _condition(condition.members[0], is_nested)
    members = [_condition(member, is_nested=True) for member in condition.members]
    text = _listed(members, "and") if condition.needs_all else f"either {_listed(members, 'or')}"
    return f"({text})" if is_nested else text


def _listed(names: Sequence[str], conjunction: str) -> str:
    if len(names) > MAX_NAMED:
        names = [*names[: MAX_NAMED - 1], f"{len(names) - MAX_NAMED + 1:,} more"]
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if len(names) > 1 else names[0]


def with_chain(text: str, shown: LineageDisplay | None) -> str:
    """For a message's top-level text, which is all that a phone shows."""
    if not (shown and (chain := shown.chain)):
        return text
    cause = chain.steps[-1].cause
    return "\n".join(
        filter(None, [text, sentence(chain, shown.today), cause and code(cause, NOTIFIED_LIMIT)])
    )


def trouble_lines(shown: LineageDisplay | None, subject: str = "This") -> list[Line]:
    """What it waits for, and what it holds up."""
    lines = []
    if shown and (chain := shown.chain):
        whole = f"🔗 {sentence(chain, shown.today)}"
        lines.append(Line(whole, f"🔗 {_short_sentence(chain, shown.today)}", chain.steps[-1].cause))
    if shown and (held_up := [_name(dag_id) for dag_id in shown.lineage.held_up]):
        more = ", and maybe others" if shown.lineage.holds_up_more else ""
        short = f"⏳ {subject} holds up {text.some(held_up, 1)}{more}."
        lines.append(Line(f"⏳ {subject} holds up {_listed(held_up, 'and')}{more}.", short))
    return lines


def _short_sentence(chain: Chain, today: date) -> str:
    """Only the far end of the chain. Where that is a guess or unknown, it names no culprit."""
    last = chain.steps[-1]
    is_guess = any(step.edge and (step.edge.is_latest or step.edge.unknown_group) for step in chain.steps)
    if (
        last is chain.steps[0]
        or last.lacks
        or is_guess
        or last.status in (StepStatus.HIDDEN, StepStatus.UNKNOWN)
    ):
        return "It depends on work upstream: see Details."
    day = f" (for {_day(last, today)})" if last.date else ""
    state = _status_words(last.model_copy(update={"at": None}), chain.is_cut)
    return f"Upstream, {_name(last.dag_id)}{day} {state}."


def family_lines(shown: LineageDisplay | None) -> list[Line]:
    if shown is None:
        return []
    url_of, parent = shown.url_of, shown.lineage.parent

    def named(ref: RunRef) -> str:
        return link(url_of(ref), ref.dag_id) if url_of else _name(ref.dag_id)

    said = [f"Triggered by a run of {named(parent)}"] if parent else []
    if children := shown.lineage.children:
        said.append(f"Triggered {text.some([named(child) for child in children], MAX_NAMED)}")
    return [Line(" · ".join(said))] if said else []


def root_buttons(shown: LineageDisplay | None) -> list[Block]:
    """For the chain's root, where that is another DAG or run."""
    if not (shown and (chain := shown.chain)):
        return []
    root = chain.root
    if root is chain.steps[0] or root.status in (
        StepStatus.HIDDEN,
        StepStatus.NO_DAG,
        StepStatus.UNREADABLE,
    ):
        return []
    if root.run_pk is None:
        query = buttons.status_value(buttons.dag_value(DagRef(shown.airflow, root.dag_id)))
        return [button(f"Open {root.dag_id}", buttons.OPEN_ROOT_DAG, query)]
    value = f"{root.run_pk}:{root.endings}"
    retry = button(f"Retry {root.dag_id}", buttons.RETRY_ROOT, value, "primary", priority=Priority.FIRST)
    return [
        *([retry] if root.can_retry and shown.may_retry_root else []),
        button(f"Open {root.dag_id}", buttons.OPEN_ROOT_RUN, value),
    ]


def notify_buttons(shown: LineageDisplay | None) -> list[Block]:
    """For a message that has no Notify me of its own."""
    if not (shown and (chain := shown.chain)):
        return []
    own, root = chain.steps[0], chain.root
    if own.run_pk is None:
        return [
            button("Notify me", buttons.NOTIFY_NEXT, buttons.dag_value(DagRef(shown.airflow, own.dag_id)))
        ]
    if own.status is StepStatus.WAITING:
        return [button("Notify me", buttons.NOTIFY, f"{own.run_pk}:{own.endings}")]
    if root.run_pk and root.status in (StepStatus.QUEUED, StepStatus.RUNNING, StepStatus.WAITING):
        return [button(f"Notify me of {root.dag_id}", buttons.NOTIFY, f"{root.run_pk}:{root.endings}")]
    return []


def follow_up(shown: LineageDisplay, dag_id: str = "") -> Message:
    """What comes after an answer of /dag-status. It names its DAG, as other answers may come between."""
    chain, family = shown.lineage.chain, blocks_of(family_lines(shown))
    if chain and chain.is_idle:
        line = idle_sentence(chain)
        return Message(line, [section(f"🔗 {line}"), *family, actions(notify_buttons(shown))])
    blocks = [*blocks_of(trouble_lines(shown, _name(dag_id) if dag_id else "This")), *family]
    if chain and chain.gap and not chain.leads_upstream:
        blocks.insert(0, section(f"🔗 {_unchecked(chain.steps[0].dag_id, chain.gap)}"))
    offers = [*root_buttons(shown), *notify_buttons(shown)]
    text = with_chain("", shown) or "Related DAGs"
    return Message(text, [*blocks, *([actions(offers)] if offers else [])])


def retrying(dag_id: str, needs_approval: bool) -> str:
    """Plain text."""
    if needs_approval:
        return f"The retry of {dag_id} needs a second person's approval. I will ping you when its run ends."
    return f"Retrying the failed tasks of {dag_id}. I will ping you when its run ends."


def will_notify(dag_id: str) -> str:
    """Plain text."""
    return f"I will ping you when the next run of {dag_id} ends."
