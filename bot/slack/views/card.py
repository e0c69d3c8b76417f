"""A run's live card, the notice of its ending, and its request for approval."""

import json
from collections.abc import Sequence
from datetime import datetime

from bot.core.model.requests import Outcome, Request
from bot.core.model.runs import ACTIVE, State
from bot.core.model.tracking import TrackedRun
from bot.core.text import words
from bot.slack.views import buttons
from bot.slack.views import run_parts as parts
from bot.slack.views.actions import wish
from bot.slack.views.blocks import Block, Message, actions, button, context, section, unfolded_section
from bot.slack.views.run_parts import RunDisplay
from bot.slack.views.text import clip, code, escape, fenced, mention, mentions, when

APPROVAL_VALUES_LIMIT = 2900
_DECISIONS = {
    Outcome.PENDING: "✅ Approved by {}.",
    Outcome.DONE: "✅ Approved by {}.",
    Outcome.FAILED: "Approved by {}, but Airflow did not take it.",
    Outcome.REJECTED: "🚫 Rejected by {}.",
    Outcome.EXPIRED: "🚫 It expired.",
}


def card(shown: RunDisplay, with_failure: bool = False) -> Message:
    """`with_failure` is for where no notice stands beside it."""
    run = shown.run
    title = parts.state_words(run.state, shown.env_label, run.dag_id)
    if run.state is State.SUCCESS and parts.has_failed_tasks(shown):
        title = f"⚠️ *Succeeded, with failed tasks* · {parts.dag_name(run.dag_id, shown.env_label)}"
    facts = [parts.who(run), *parts.timing(run, shown.now)]
    facts += [f"approved by {mention(run.approver_id)}"] if run.approver_id else []
    facts += (
        [f"cancelled by {mention(run.cancelled_by)}"]
        if run.state is State.CANCELLED and run.cancelled_by
        else []
    )
    title += parts.for_day(shown.day)
    lines = [title, *parts.progress_lines(run.progress, run.state), *parts.mark_lines(shown)]
    if run.problem and run.state in (State.REQUESTED, State.NOT_STARTED):
        lines += [] if shown.is_shared else [escape(run.problem)]
    if shown.stale_since and run.state in ACTIVE:
        lines.append(f"⚠️ This may be out of date: Airflow has not answered since {when(shown.stale_since)}.")
    blocks = [
        section("\n".join(lines)),
        *(parts.failure_blocks(shown) if with_failure and run.state not in ACTIVE else []),
        context(f"{code(run.run_id)}\n{' · '.join(facts)}"),
        *parts.argument_blocks(shown),
        *parts.link_blocks(shown),
        *parts.button_blocks(parts.run_buttons(shown)),
    ]
    return Message(title, blocks)


def notice(shown: RunDisplay, ping: Sequence[str]) -> Message:
    """It stands on its own, as it may have to go somewhere other than the card's thread."""
    run, ending = shown.run, shown.ending
    assert ending is not None
    dag = parts.dag_name(run.dag_id, shown.env_label) + parts.for_day(shown.day)
    took = "" if ending.seconds is None else words.duration(ending.seconds)
    has_failures = parts.has_failed_tasks(shown)
    match ending.state:
        case State.SUCCESS if has_failures:
            result = f"⚠️ {dag} succeeded{took and ' in ' + took}, but not every task did."
        case State.SUCCESS:
            result = f"✅ {dag} succeeded{took and ' in ' + took}."
        case State.FAILED:
            result = f"❌ {dag} failed{took and ' after ' + took}."
        case State.CANCELLED:
            result = f"🛑 {dag} was cancelled by {mention(ending.cancelled_by or '')}."
        case State.DELETED:
            result = f"🗑️ This run of {dag} was deleted in Airflow before it ended."
        case _:
            result = f"🚫 {dag} did not start." + ("" if shown.is_shared else f" {escape(run.problem)}")
    title = f"{mentions(ping)} {result}".strip()
    offers = []
    if ending.number == run.endings and ending.state is not State.CANCELLED:
        wanted = (
            buttons.RETRY,
            buttons.SHOW_LOG,
            buttons.TASKS,
            *([buttons.RUN_AGAIN] if run.state is State.NOT_STARTED else []),
        )
        offers = [element for element in parts.run_buttons(shown) if element["action_id"] in wanted]
    footer = [code(run.run_id), *(parts.links(shown)[:2] if ending.state is State.SUCCESS else [])]
    blocks = [
        section("\n".join([title, *parts.mark_lines(shown)])),
        *parts.failure_blocks(shown),
        context("  ·  ".join(footer)),
        *parts.button_blocks(offers),
    ]
    return Message(parts.with_cause(title, shown), blocks)


def approval(
    request: Request,
    run: TrackedRun | None,
    env_label: str,
    approvers: Sequence[str],
    is_shared: bool,
    day: str = "",
) -> Message:
    what = wish(request, env_label) + parts.for_day(day)
    title = f"✋ *Approval needed* · {mention(request.user_id)} wants to {what}."
    blocks = [section(title), *([context(code(run.run_id))] if run else [])]
    values = approval_values(run, request.terms)
    markup = fenced(values)
    # A code block cannot hold a backtick, and the modal can.
    is_whole = not is_shared and "`" not in values and clip(markup, APPROVAL_VALUES_LIMIT) == markup
    if is_whole:
        blocks.append(unfolded_section(markup))
    else:
        blocks.append(section("Press *All arguments* to read its values first."))
    if request.outcome is not Outcome.AWAITING_APPROVAL:
        return Message(
            title, [*blocks, section(_DECISIONS[request.outcome].format(mention(request.decided_by or "")))]
        )
    offers = [
        button("Approve", buttons.APPROVE, str(request.id), "primary"),
        button("Reject", buttons.REJECT, str(request.id), "danger"),
        *([] if is_whole else [button("All arguments", buttons.SHOW_TERMS, str(request.id))]),
    ]
    return Message(title, [*blocks, _deadline(approvers, request.expires_at), actions(offers)])


def _deadline(approvers: Sequence[str], expires_at: datetime) -> Block:
    return section(
        f"{mentions(approvers)} A second person can approve this until {when(expires_at)}.".strip()
    )


def approval_values(run: TrackedRun | None, terms: Sequence[str]) -> str:
    """Exactly what Airflow will get, one argument a line, in JSON so that types and spaces show."""
    lines = [
        f"{parts.value_text(name)} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in (parts.arguments(run) if run else {}).items()
    ]
    return "\n".join(
        [
            *(lines or (["No arguments."] if run or not terms else [])),
            *(" ".join(term.split()) for term in terms),
        ]
    )
