"""The preview of Retry all, its message in the alert's thread, and its line on the alert."""

from collections.abc import Sequence

from bot.features.causes.rules.matching import headline
from bot.features.retries.model import UNDER_WAY, Plan, Stage, Step, StepState, span_of
from bot.features.retries.rules import AT_ONCE
from bot.kernel import text
from bot.kernel.model.dags import DagRef
from bot.kernel.model.tracking import TrackedRun
from bot.runs.views import buttons
from bot.slack.blocks import Block, actions, button, context, modal, section
from bot.slack.messages import Message
from bot.slack.text import code, escape, mention, named, when

PREVIEW = "retry_all_preview"
UNKNOWN = "I could not tell whether Airflow took the retry."
IS_PAUSED = "Its DAG is paused, so it will wait."
_RUNS_A_SECTION = 10
_MAX_NAMED = 5
_MAX_GAPS = 10


def _run(run: Step | TrackedRun) -> str:
    return f"{code(run.dag_id, 100)} {code(run.run_id, 100)}"


def _listed(heading: str, listed: Sequence[Step | TrackedRun]) -> list[Block]:
    lines = [f"*{heading}*", *map(_run, listed)] if listed else []
    return [
        section("\n".join(lines[at : at + _RUNS_A_SECTION])) for at in range(0, len(lines), _RUNS_A_SECTION)
    ]


def preview(
    plan: Plan, paused: Sequence[str], not_allowed: Sequence[TrackedRun], hidden: int, beyond_limit: int
) -> Block:
    """`paused` are DAG IDs. `hidden` counts the runs of DAGs that the person may not view."""
    first, *rest = plan.steps
    blocks = _listed("First" + (", once a second person approves" if first.needs_approval else ""), [first])
    then = f"Then, if its failed task gets through, {AT_ONCE} at a time"
    blocks += _listed(then, [step for step in rest if not step.needs_approval])
    blocks += _listed("Then, once a second person approves", [step for step in rest if step.needs_approval])
    blocks += _listed("Left alone, as you may not retry them", not_allowed[: 10 * _RUNS_A_SECTION])
    if names := [code(dag_id, 100) for dag_id in paused]:
        blocks.append(section(f"⏸️ Paused: {text.some(names, 20)}. A retry waits until its DAG is unpaused."))
    notes = ["Failed tasks run again, and so does the work that they cut short."]
    if unnamed := hidden + len(not_allowed[10 * _RUNS_A_SECTION :]):
        notes.append(f"I leave alone {text.count(unnamed, 'other run')} that you may not retry.")
    if beyond_limit:
        notes.append(f"Press Retry all again afterwards for the other {beyond_limit:,}.")
    metadata = {"channel": plan.channel, "plan": plan.id}
    submit = f"Retry {text.count(len(plan.steps), 'run')}"
    return modal("Retry all", [*blocks, context(" ".join(notes))], PREVIEW, submit, metadata, close="Not now")


def _why_stopped(plan: Plan) -> str:
    first = plan.having(StepState.FAILED)[0]
    again = f"{code(first.dag_id, 100)} failed again"
    return f"{again}, so the cause is still there" if first.has_same_cause else again


def progress_line(plan: Plan) -> str:
    """For the alert. Empty once there is nothing to add to the states of its runs."""
    if plan.stage is Stage.FIRST_FAILED:
        return f"⛔ Retry all stopped {when(plan.changed_at)}: {_why_stopped(plan)}."
    if plan.stage is not Stage.RUNNING:
        return ""
    if passed := plan.having(StepState.PASSED):
        return (
            f"🔁 Retrying: the failed task has now succeeded in {len(passed):,} of {len(plan.steps):,} runs"
        )
    first = next(iter(plan.having(*UNDER_WAY) or plan.having(StepState.WAITING)), plan.steps[0])
    is_unapproved = first.needs_approval and first.state is not StepState.RETRIED
    waits = (
        ", once approved" if is_unapproved else ", once it is unpaused" if first.remark == IS_PAUSED else ""
    )
    return f"🔁 Retrying {code(first.dag_id, 100)} first{waits}"


def _outcome(plan: Plan) -> str:
    waiting = text.count(len(plan.having(StepState.WAITING)), "run")
    match plan.stage:
        case Stage.FIRST_FAILED:
            return f"⛔ {_why_stopped(plan)}." + f" I left {waiting} alone." * bool(
                plan.having(StepState.WAITING)
            )
        case Stage.STOPPED:
            return f"🛑 {named(plan.stopped_by or '')} stopped it, with {waiting} not retried."
        case Stage.EXPIRED:
            return f"⛔ It made no progress, so I stopped, with {waiting} not retried."
        case Stage.DONE:
            passed, runs = len(plan.having(StepState.PASSED)), text.count(len(plan.steps), "run")
            return f"The tasks that had failed succeeded in {passed:,} of {runs}."
    return progress_line(plan).removeprefix("🔁 ")


def needs_attention(plan: Plan) -> str:
    """For whoever pressed the button. Empty if all went well."""
    is_well = plan.stage is Stage.DONE and len(plan.having(StepState.PASSED)) == len(plan.steps)
    return "" if is_well else f"{mention(plan.user_id)} Retry all is over. {_outcome(plan)}"


def plan_message(plan: Plan, without_details: bool) -> Message:
    title = f"🔁 {named(plan.user_name)} pressed Retry all for {text.count(len(plan.steps), 'run')}."
    blocks = [section(f"{title}\n{_outcome(plan)}")]
    labels = {StepState.FAILED: "Failed again", StepState.LEFT_ALONE: "Left alone", StepState.PAUSED: "Waits"}
    for state, label in labels.items():
        steps = plan.having(state)
        lines = [
            f"{label}: {_run(step)}{'' if without_details else _why(step)}" for step in steps[:_MAX_NAMED]
        ]
        lines += [f"and {len(steps) - _MAX_NAMED:,} more"] if steps[_MAX_NAMED:] else []
        blocks += [section("\n".join(lines))] if lines else []
    remarks = dict.fromkeys(
        step.remark for step in plan.having(StepState.RETRIED, StepState.PASSED) if step.remark
    )
    blocks += (
        [context(escape(" ".join(list(remarks)[:_MAX_NAMED])))] if remarks and not without_details else []
    )
    for gap in plan.gaps[:_MAX_GAPS]:
        value = buttons.days_value(DagRef(plan.airflow, gap.dag_id), span_of(gap.since, gap.until))
        missed = f"⬜ {code(gap.dag_id, 100)} missed {text.count(gap.runs, 'scheduled run')} meanwhile."
        blocks.append(section(missed, button("Fill the gaps", buttons.FILL_GAPS, value)))
    if others := [code(gap.dag_id, 100) for gap in plan.gaps[_MAX_GAPS:]]:
        blocks.append(context(f"These missed runs too: {text.some(others, 20)}."))
    if plan.stage is Stage.RUNNING:
        blocks.append(actions([button("Stop retrying", buttons.STOP_RETRIES, str(plan.id))]))
    return Message(title, blocks)


def _why(step: Step) -> str:
    said = headline(step.remark) if step.state is StepState.FAILED else step.remark
    return f" · {code(said, 200)}" if said else ""


def cut_short(reason: str, moved: int, asked: int) -> str:
    """Plain text."""
    return (
        f"{reason} Of the {asked:,} runs, {moved:,} had been retried or changed by then." if moved else reason
    )


def unfollowed(error: str) -> str:
    """Plain text."""
    return f"It was retried, but I cannot read it any more. {error}"
