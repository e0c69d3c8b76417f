"""A run's live card, the notice of its ending, its request for approval, and its modals."""

from collections.abc import Sequence
from datetime import datetime

from bot.kernel import text as words
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.views import Words, asked_for
from bot.kernel.facts import Fact
from bot.kernel.model.runs import ACTIVE, CancelStage, Result, State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.runs.views import buttons, parts
from bot.runs.views.parts import NO_ADDITIONS, Additions, RunDisplay, as_of
from bot.slack import text as text_slack
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    context,
    modal,
    plain_section,
    preformatted,
    section,
    unfolded_section,
)
from bot.slack.text import clip, code, escape, fenced, mention, mentions, named, when

APPROVAL_VALUES_LIMIT = 2900
_DECISIONS = {
    Outcome.PENDING: "✅ Approved by {}.",
    Outcome.DONE: "✅ Approved by {}.",
    Outcome.FAILED: "Approved by {}, but it could not be carried out.",
    Outcome.UNKNOWN: "Approved by {}. It is not known whether Airflow took it.",
    Outcome.REJECTED: "🚫 Rejected by {}.",
    Outcome.EXPIRED: "🚫 It expired.",
}


def card(shown: RunDisplay, with_failure: bool = False, added: Additions = NO_ADDITIONS) -> Message:
    """`with_failure` is for where no notice stands beside it."""
    run = shown.run
    title = parts.state_words(run, shown.env_label) + parts.for_day(shown.day)
    facts = [parts.who(run), *parts.timing(run, shown.now)]
    facts += [f"approved by {mention(run.approver_id)}"] if run.approver_id else []
    if run.cancelled_by and (run.cancel or run.state is State.CANCELLED):
        facts.append(f"cancelled by {named(run.cancelled_by_name)}")
    lines = [title, *parts.progress_lines(run.progress, run.state), *parts.mark_lines(shown)]
    if run.problem and run.state in (State.REQUESTED, State.NOT_STARTED):
        lines += [] if shown.without_details else [escape(run.problem)]
    if run.state in ACTIVE and run.cancel is CancelStage.TAKEN:
        lines.append("It ends once any teardown tasks have run.")
    if run.state is State.UNCONFIRMED:
        lines.append("Airflow stopped answering, so I cannot tell yet whether it got this run.")
    if shown.stale_since and run.state in ACTIVE:
        lines.append(f"⚠️ This may be out of date: Airflow has not answered since {when(shown.stale_since)}.")
    blocks = [
        section("\n".join(lines)),
        *(parts.failure_blocks(shown) if with_failure or run.state in ACTIVE else []),
        *added.problems,
        context(f"{code(run.run_id)}\n{' · '.join(facts)}"),
        *added.context,
        *parts.argument_blocks(shown),
        *parts.link_blocks(shown),
        *parts.retry_code_blocks(shown),
        *parts.button_blocks([*added.first_buttons, *parts.run_buttons(shown), *added.last_buttons]),
    ]
    return Message(title, blocks)


def notice(shown: RunDisplay, ping: Sequence[str], added: Additions = NO_ADDITIONS) -> Message:
    """It stands on its own, as it may have to go somewhere other than the card's thread."""
    run, ending = shown.run, shown.ending
    assert ending is not None
    emoji = parts.result_status(ending.result).emoji
    title = f"{mentions([*ping, *added.mentions])} {emoji} {_what_happened(shown, ending)}".strip()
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
        *added.problems,
        context("  ·  ".join(footer)),
        *added.context,
        *parts.retry_code_blocks(shown),
        *parts.button_blocks([*added.first_buttons, *offers, *added.last_buttons]),
    ]
    return Message(parts.with_cause(title, shown), blocks)


def _what_happened(shown: RunDisplay, ending: Ending) -> str:
    dag = text_slack.dag_name(shown.run.dag_id, shown.env_label) + parts.for_day(shown.day)
    took = "" if ending.seconds is None else words.duration(ending.seconds)
    within, after = took and f" in {took}", took and f" after {took}"
    by = ending.ended_by and f" by {named(ending.ended_by)}"
    problem = "" if shown.without_details else f" {escape(shown.run.problem)}"
    return {
        Result.SUCCEEDED: f"{dag} succeeded{within}.",
        Result.SUCCEEDED_WITH_FAILURES: f"{dag} succeeded{within}, but not every task did.",
        Result.NOTHING_RAN: f"Nothing ran in {dag}.",
        Result.FAILED: f"{dag} failed{after}.",
        Result.TIMED_OUT: f"{dag} timed out{after}.",
        Result.MARKED_FAILED: f"{dag} was marked as failed in Airflow.",
        Result.MARKED_SUCCESS: f"{dag} was marked as a success in Airflow.",
        Result.CANCELLED: f"{dag} was cancelled{by}.",
        Result.REJECTED: f"{dag} was rejected{by}.",
        Result.DELETED: f"This run of {dag} was deleted in Airflow before it ended.",
        Result.NOT_STARTED: f"{dag} did not start.{problem}",
        Result.UNKNOWN: f"{dag} ended{after}. Airflow shows a success, which I could not confirm.",
    }[ending.result]


def approval(
    request: Request,
    words: Words,
    run: TrackedRun | None,
    env_label: str,
    approvers: Sequence[str],
    without_details: bool,
    day: str = "",
) -> Message:
    what = asked_for(request, words, env_label) + parts.for_day(day)
    who, is_open = named(request.user_name), request.outcome is Outcome.AWAITING_APPROVAL
    title = f"✋ *Approval needed* · {who} wants to {what}." if is_open else f"✋ {who} asked to {what}."
    blocks = [section(title), *([context(code(run.run_id))] if run else [])]
    values = approval_values(run, request.terms)
    markup = fenced(values)
    # A code block cannot hold a backtick, and the modal can.
    is_whole = not without_details and "`" not in values and clip(markup, APPROVAL_VALUES_LIMIT) == markup
    if is_whole:
        blocks.append(unfolded_section(markup))
    elif is_open:
        blocks.append(section("Press *All arguments* to read its values first."))
    if not is_open:
        decision = _DECISIONS[request.outcome].format(mention(request.decided_by or ""))
        return Message(
            title, [*blocks, section(f"🚫 {who} withdrew it." if request.is_withdrawn else decision)]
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
    """Exactly what Airflow will get."""
    lines = parts.exact_values(parts.arguments(run) if run else {})
    return "\n".join(
        [
            *(lines or (["No arguments."] if run or not terms else [])),
            *(" ".join(term.split()) for term in terms),
        ]
    )


def run_view(shown: RunDisplay, read: Fact[object], sections: Sequence[Block] = ()) -> Message:
    message = card(shown, with_failure=True)
    content, offers = _without_buttons(message)
    share = button("Share to channel", buttons.SHARE_RUN, buttons.run_value(shown.run))
    blocks = [*content, actions([*offers, share]), *sections]
    return message._replace(blocks=blocks).with_footer(as_of(read))


def shared_run_view(shown: RunDisplay, read: Fact[object], shared_by: str) -> Message:
    """The copy that a whole channel sees. It has no buttons, and does not ping the run's approver."""
    message = card(shown._replace(run=shown.run.model_copy(update={"approver_id": None})), with_failure=True)
    footer = f"Shared by {named(shared_by)}  ·  {as_of(read)}"
    return message._replace(blocks=_without_buttons(message)[0]).with_footer(footer)


def _without_buttons(message: Message) -> tuple[list[Block], list[Block]]:
    rows = [block for block in message.blocks if block["type"] == "actions"]
    others = [block for block in message.blocks if block not in rows]
    return others, [element for row in rows for element in row["elements"]]


def following(name: str) -> str:
    return f"🔔 {named(name)} will be told when this run ends."


# Half of Slack's limit, as a character may count twice.
_PIECE = 1500
_MAX_PIECES = 70


def long_text(text: str) -> list[Block]:
    pieces = [""]
    for line in text.splitlines(keepends=True):
        for start in range(0, len(line), _PIECE):
            if len(pieces[-1]) + len(line[start : start + _PIECE]) > _PIECE:
                pieces.append("")
            pieces[-1] += line[start : start + _PIECE]
    rest = [context("The rest is too long for Slack.")] if len(pieces) > _MAX_PIECES else []
    return [preformatted(piece.rstrip("\n")) for piece in pieces[:_MAX_PIECES]] + rest


def text_modal(title: str, text: str) -> Block:
    return modal(title, [plain_section(text)])


def values_modal(dag_name: str, values: str) -> Block:
    return modal("Arguments", [section(dag_name), *long_text(values)])
