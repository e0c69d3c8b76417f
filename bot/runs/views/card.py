"""A run's live card, the notice of its ending, its request for approval, and its modals."""

from collections.abc import Sequence
from datetime import datetime

from bot.kernel import text as words
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.views import Words, asked_for
from bot.kernel.facts import Fact
from bot.kernel.model.runs import ACTIVE, CancelStage, Result, State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.runs.views import buttons, offers, parts
from bot.runs.views.parts import NO_ADDITIONS, Additions, RunDisplay, as_of
from bot.slack import size
from bot.slack import text as text_slack
from bot.slack.blocks import (
    Block,
    Priority,
    actions,
    button,
    context,
    modal,
    plain_section,
    preformatted,
    section,
    unfolded_section,
)
from bot.slack.messages import Message
from bot.slack.size import Line, Room, blocks_of
from bot.slack.text import clip, code, escape, fenced, mention, mentions, named, when

APPROVAL_VALUES_LIMIT = 2900
# A DAG may publish many links. They all stay on the card, and must not crowd out why a run waits.
_COUNTED_LINKS = 3
_DECISIONS = {
    Outcome.PENDING: "✅ Approved by {}.",
    Outcome.DONE: "✅ Approved by {}.",
    Outcome.FAILED: "Approved by {}, but it could not be carried out.",
    Outcome.UNKNOWN: "Approved by {}. It is not known whether Airflow took it.",
    Outcome.REJECTED: "🚫 Rejected by {}.",
    Outcome.EXPIRED: "🚫 It expired.",
}


def _title(shown: RunDisplay) -> str:
    return parts.state_words(shown.run, shown.env_label) + parts.for_day(shown.day)


def _facts(shown: RunDisplay) -> list[str]:
    run = shown.run
    facts = [code(run.run_id), parts.who(run), *parts.timing(run, shown.now)]
    facts += [f"approved by {mention(run.approver_id)}"] if run.approver_id else []
    if run.cancelled_by and (run.cancel or run.state is State.CANCELLED):
        facts.append(f"cancelled by {named(run.cancelled_by_name)}")
    return facts


def _warnings(shown: RunDisplay) -> list[Line]:
    """What the run's state alone would not tell."""
    run, lines = shown.run, []
    if shown.stale_since and run.state in ACTIVE:
        lines.append(f"⚠️ This may be out of date: Airflow has not answered since {when(shown.stale_since)}.")
    if run.problem and run.state is State.NOT_STARTED and not shown.without_details:
        return [Line("", quote=run.problem)]
    if run.problem and run.state is State.REQUESTED and not shown.without_details:
        lines.append(escape(run.problem))
    if run.state in ACTIVE and run.cancel is CancelStage.TAKEN:
        lines.append("It ends once any clean-up tasks have run.")
    if run.state is State.UNCONFIRMED:
        lines.append("Airflow stopped answering, so I cannot tell yet whether it got this run.")
    return [Line(line) for line in lines]


def _activity(run: TrackedRun) -> list[str]:
    return [parts.at_work(run.progress), parts.usual_time(run.progress)] if run.state in ACTIVE else []


def _waiting(run: TrackedRun) -> list[Line]:
    return [Line(parts.waiting(run.progress))] if run.state in ACTIVE else []


def card(shown: RunDisplay, added: Additions = NO_ADDITIONS) -> Message:
    run, title, linked = shown.run, _title(shown), parts.links(shown)
    bar, (run_id, who, *times) = parts.progress_bar(run.progress, run.state), _facts(shown)
    closing = [run_id, who, parts.retry_code(shown)]
    room = parts.room_for(
        size.CARD, shown.without_details, title, bar, " ".join([*linked[:_COUNTED_LINKS], *closing])
    )
    why = parts.why_lines(shown)
    # The notice in the thread quotes the error of a run that has ended.
    why = why if run.state in ACTIVE else [line._replace(quote="") for line in why[:1]]
    problems = [*_warnings(shown), *why, *added.problems, *_waiting(run), *parts.mark_lines(shown)]
    said = room.take(problems)
    closing[2:2] = room.take_words(reversed(times))[::-1]
    progress = " · ".join(filter(None, [bar, *room.take_words(_activity(run) if bar else [])]))
    said += room.take_if_room([*(parts.further_lines(shown) if run.state in ACTIVE else []), *added.remarks])
    details = [offers.details_button(run)] if room.is_cut or why else []
    blocks = [
        *blocks_of([Line(title), Line(progress), *said]),
        *parts.argument_blocks(shown),
        *parts.footer_blocks(linked, closing, room),
        *parts.button_blocks([*added.buttons, *offers.run_buttons(shown), *details]),
    ]
    return Message(title, blocks)


def notice(shown: RunDisplay, ping: Sequence[str], added: Additions = NO_ADDITIONS) -> Message:
    """It stands on its own, as it may have to go somewhere other than the card's thread."""
    run, ending = shown.run, shown.ending
    assert ending is not None
    emoji = parts.result_status(ending.result).emoji
    title = f"{mentions([*ping, *added.mentions])} {emoji} {_what_happened(shown, ending)}".strip()
    offered = []
    if ending.number == run.endings and ending.state is not State.CANCELLED:
        tasks = [buttons.TASKS] if run.can_retry else []
        offered = offers.only(
            offers.run_buttons(shown), buttons.RETRY, buttons.SHOW_LOG, buttons.NEW_RUN, *tasks
        )
    linked = parts.links(shown)[:2] if ending.state is State.SUCCESS else []
    closing = [shown.run_id, *linked, parts.retry_code(shown) if offered else ""]
    room = parts.room_for(size.NOTICE, shown.without_details, title, " ".join(closing).strip())
    has_problem = ending.result is Result.NOT_STARTED and not shown.without_details
    why = [Line("", quote=run.problem)] if has_problem else parts.why_lines(shown)
    said = room.take([*why, *added.problems, *parts.mark_lines(shown)])
    said += room.take_if_room([*parts.further_lines(shown), *added.remarks])
    details = [offers.details_button(run)] if room.is_cut or ending.state is State.FAILED else []
    blocks = [
        *blocks_of([Line(title), *said]),
        *([context("  ·  ".join(filter(None, closing)))] if any(closing) else []),
        *parts.button_blocks([*added.buttons, *offered, *details]),
    ]
    on_phone = f"{title} {escape(run.problem)}" if has_problem else parts.with_cause(title, shown)
    return Message(on_phone, blocks)


def _what_happened(shown: RunDisplay, ending: Ending) -> str:
    dag = text_slack.dag_name(shown.run.dag_id, shown.env_label) + parts.for_day(shown.day)
    took = "" if ending.seconds is None else words.duration(ending.seconds)
    within, after = took and f" in {took}", took and f" after {took}"
    by = ending.ended_by and f" by {named(ending.ended_by)}"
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
        Result.NOT_STARTED: f"{dag} did not start.",
        Result.UNKNOWN: f"{dag} ended as a success, which I could not confirm.",
    }[ending.result]


def approval(
    request: Request,
    words: Words,
    run: TrackedRun | None,
    env_label: str,
    approvers: Sequence[str],
    without_details: bool,
    day: str = "",
    is_in_thread: bool = False,
) -> Message:
    """In a run's thread, the card above has the run's ID."""
    what = asked_for(request, words, env_label) + parts.for_day(day)
    who, is_open = named(request.user_name), request.outcome is Outcome.AWAITING_APPROVAL
    title = f"✋ *Approval needed* · {who} wants to {what}." if is_open else f"✋ {who} asked to {what}."
    blocks = [section(title), *([context(code(run.run_id))] if run and not is_in_thread else [])]
    values = approval_values(run, request.terms)
    markup = fenced(values)
    # A code block cannot hold a backtick, and the modal can.
    is_whole = not without_details and "`" not in values and clip(markup, APPROVAL_VALUES_LIMIT) == markup
    if is_whole:
        blocks.append(unfolded_section(markup))
    elif is_open:
        blocks.append(section("Press *Show values* to read them first."))
    if not is_open:
        decision = _DECISIONS[request.outcome].format(mention(request.decided_by or ""))
        return Message(
            title, [*blocks, section(f"🚫 {who} withdrew it." if request.is_withdrawn else decision)]
        )
    choices = [
        button("Approve", buttons.APPROVE, str(request.id), "primary"),
        button("Reject", buttons.REJECT, str(request.id), "danger"),
        *([] if is_whole else [button("Show values", buttons.SHOW_TERMS, str(request.id))]),
    ]
    return Message(title, [*blocks, _deadline(approvers, request.expires_at), actions(choices)])


def _deadline(approvers: Sequence[str], expires_at: datetime) -> Block:
    return section(
        f"{mentions(approvers)} It needs one approval, from someone else, by {when(expires_at)}.".strip()
    )


def approval_values(run: TrackedRun | None, terms: Sequence[str]) -> str:
    """Each value exactly as Airflow will get it."""
    lines = parts.exact_values(parts.arguments(run) if run else {})
    return "\n".join(
        [
            *(lines or (["No values."] if run or not terms else [])),
            *(" ".join(term.split()) for term in terms),
        ]
    )


def _whole_run(shown: RunDisplay) -> Message:
    """All that is known of a run, for Details and for a run's status."""
    run, title = shown.run, _title(shown)
    progress = [parts.progress_bar(run.progress, run.state), *_activity(run)]
    lines = [Line(title), Line(" · ".join(filter(None, progress))), *_warnings(shown), *_waiting(run)]
    lines += [*parts.mark_lines(shown), *parts.why_lines(shown), *parts.further_lines(shown)]
    blocks = [
        *blocks_of(lines),
        *parts.argument_blocks(shown),
        *parts.footer_blocks(parts.links(shown), _facts(shown), Room(size.CARD)),
    ]
    return Message(parts.with_cause(title, shown), blocks)


def run_view(shown: RunDisplay, read: Fact[object], sections: Sequence[Block] = ()) -> Message:
    message = _whole_run(shown)
    share = button("Share to channel", buttons.SHARE_RUN, buttons.run_value(shown.run), priority=Priority.LOW)
    footer = context("  ·  ".join(filter(None, [as_of(read), parts.retry_code(shown)])))
    blocks = [*message.blocks, *sections, footer, actions([*offers.run_buttons(shown), share])]
    return message._replace(blocks=blocks)


def shared_run_view(shown: RunDisplay, read: Fact[object], shared_by: str) -> Message:
    """The copy that a whole channel sees. It has no buttons, and does not ping the run's approver."""
    message = _whole_run(shown._replace(run=shown.run.model_copy(update={"approver_id": None})))
    return message.with_footer(f"Shared by {named(shared_by)}  ·  {as_of(read)}")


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
    return modal("Values", [section(dag_name), *long_text(values)])
