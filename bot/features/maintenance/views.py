"""A maintenance's message, its forms, and what /dag-status shows of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from bot.features.maintenance import rules
from bot.features.maintenance.rules import (
    AT_A_TIME,
    BY_HAND,
    HOLDING_STATES,
    MAX_REASON_LENGTH,
    PAUSING_STATES,
    Hold,
    HoldState,
    Maintenance,
    Preview,
)
from bot.forms.views import IN_DEVICE_ZONE
from bot.kernel import text
from bot.kernel.model.dags import Pause, Selector
from bot.kernel.outbox.views import details_button
from bot.runs.sections import DagPart
from bot.runs.views import buttons
from bot.runs.views.parts import button_blocks, paused, room_for
from bot.slack.blocks import Block, Priority, button, context, input_block, modal, option, section
from bot.slack.messages import Message
from bot.slack.size import CARD, Line, Size, blocks_of
from bot.slack.text import clip, code, dag_name, escape, mention, named, when

# Plain text.
ENDED = "That pause is over, or is being resumed."
ENDED_FIRST = "The pause ended first."
GAVE_UP = "I gave up."
# mrkdwn.
RESUME_DELAYED = "🕒 Airflow is not answering, so I have not resumed everything yet. I keep trying."
RIGHT_LOST = (
    "⚠️ The time of this pause is up, but I resumed nothing: the person who set it no longer has the "
    "“operate” right for all of its DAGs. Someone who has it can press Resume."
)
UNCHECKED = (
    "Airflow's audit log may not show me every pause, so I may not notice if someone unpauses a DAG "
    "and pauses it again."
)
WAS_UNCHECKED = (
    "Airflow's audit log may not show me every pause, so I cannot rule out that someone unpaused a DAG "
    "and paused it again meanwhile."
)
# With these, every line of the note that ends a pause fits one section.
_MAX_LIST_LENGTH, _MAX_NAME_LENGTH, _MAX_DETAILS = 300, 100, 3
_TITLES = {
    HoldState.RESUMED: "Resumed",
    HoldState.HANDED_OVER: "Left paused for another pause",
    HoldState.CHANGED: "Left alone",
    HoldState.ALREADY_PAUSED: "Paused before, so not mine to resume",
    HoldState.NOT_PAUSED: "⚠️ Not paused",
    HoldState.NOT_RESUMED: "⚠️ Not resumed",
    HoldState.UNKNOWN: "❔ Look in Airflow",
}
_WITH_ERRORS = (HoldState.NOT_PAUSED, HoldState.NOT_RESUMED)

PAUSE_FORM, TIME_FORM, RESUME_FORM = "pause_form", "pause_time_form", "resume_form"
REASON, UNTIL, TIME = "reason", "until", "time"
LIST_CHANGED = "⚠️ Other DAGs match now, so nothing was paused. Look the list over again."
SENT = modal("Pause", [section("The result will be in your DM with me.")])
_ENDS = {
    "1": "In 1 hour",
    "4": "In 4 hours",
    "24": "In 24 hours",
    AT_A_TIME: "At the time below",
    BY_HAND: "When someone presses Resume",
}
# Of a section's 3,000 characters.
_ROOM = 2700

MAX_SHOWN = 2


def names(dag_ids: Sequence[str], room: int = _MAX_LIST_LENGTH) -> str:
    """As many as fit."""
    shown = [code(dag_id, _MAX_NAME_LENGTH) for dag_id in dag_ids]
    used = most = 0
    while most < len(shown) and (used := used + len(shown[most]) + 2) <= room:
        most += 1
    return text.some(shown, max(1, most))


def _in(holds: Iterable[Hold], *states: HoldState) -> list[Hold]:
    return [hold for hold in holds if hold.state in states]


def _subject(maintenance: Maintenance, holds: Sequence[Hold], env_label: str) -> str:
    if not maintenance.selector:
        return dag_name(holds[0].dag_id, env_label)
    return f"{text.count(len(holds), 'DAG')} of {dag_name(maintenance.selector, env_label)}"


def _outcomes(holds: Sequence[Hold], states: Iterable[HoldState], with_errors: bool) -> list[str]:
    lines = []
    for state in states:
        by_detail: dict[str, list[str]] = defaultdict(list)
        for hold in _in(holds, state):
            detail = hold.detail if with_errors or state not in _WITH_ERRORS else ""
            # Airflow's refusal names its DAG, which would give each a line of its own.
            by_detail[detail if detail in by_detail or len(by_detail) < _MAX_DETAILS else ""].append(
                hold.dag_id
            )
        for detail, dag_ids in by_detail.items():
            why = f" ({escape(clip(detail.rstrip('.'), 200))})" if detail else ""
            lines.append(f"{_TITLES[state]}: {names(dag_ids, _MAX_LIST_LENGTH // len(by_detail))}{why}")
    return lines


def catch_up_warning(holds: Iterable[Hold], at: datetime, lead: str) -> str:
    """Empty where catch-up starts few runs."""

    def runs(count: int | None) -> str:
        if count is None:
            return "every run that it missed"
        return f"{count} runs or more" if count == rules.MAX_COUNTED_RUNS else f"about {count} runs"

    dags = [
        f"{code(dag_id, 80)} ({runs(count)})" for dag_id, count in rules.large_catch_ups(holds, at).items()
    ]
    return f"⚠️ {lead}: {text.some(dags)}." if dags else ""


def _headline(maintenance: Maintenance, holds: Sequence[Hold], env_label: str) -> str:
    who, until = (
        named(maintenance.user_name),
        f" until {when(maintenance.until)}" if maintenance.until else "",
    )
    if _in(holds, *PAUSING_STATES):
        return f"🕒 {who} is pausing {_subject(maintenance, holds, env_label)}{until}."
    paused = [hold for hold in holds if hold.paused_at and hold.state is not HoldState.NOT_PAUSED]
    if not paused:
        return f"{who} asked to pause {_subject(maintenance, holds, env_label)}, and I paused nothing."
    did = f"{who} paused {_subject(maintenance, paused, env_label)}"
    if maintenance.finished_at:
        return f"*Pause over* since {when(maintenance.finished_at)}. {did} {when(maintenance.created_at)}."
    if maintenance.resuming_since:
        return f"🕒 *Resuming.* {did} {when(maintenance.created_at)}."
    return f"⏸️ {did}{until or ' until someone presses Resume'}."


def card(
    message_pk: int,
    maintenance: Maintenance,
    holds: Sequence[Hold],
    env_label: str,
    without_details: bool,
    limit: Size = CARD,
) -> Message:
    headline, held = _headline(maintenance, holds, env_label), _in(holds, *HOLDING_STATES)
    # The reason is the person's own text, so it takes a line and none of the words.
    room = room_for(limit, without_details, headline, "" if without_details else "Why:")
    said = room.take(_card_lines(maintenance, holds, without_details))
    why = "" if without_details else f"Why: {code(maintenance.reason)}"
    offers = []
    if maintenance.is_active:
        retime = button("Change the time…", buttons.RETIME_PAUSE, str(maintenance.id))
        offers = [resume_button(maintenance), retime]
        promise = "If someone pauses or unpauses a DAG meanwhile, I leave it as they set it."
        doubt = Line(f"{promise} {UNCHECKED}", "I may not notice if someone pauses a DAG anew.")
        said += room.take_if_room([doubt if maintenance.is_unchecked else Line(promise)] if held else [])
    offers += [details_button(message_pk)] if room.is_cut else []
    return Message(headline, [*blocks_of([Line(headline), Line(why), *said]), *button_blocks(offers)])


def _card_lines(maintenance: Maintenance, holds: Sequence[Hold], without_details: bool) -> list[Line]:
    """The most important first."""
    held = _in(holds, *HOLDING_STATES)
    lines = [Line("⚠️ Airflow is not answering. I keep trying.")] if maintenance.is_delayed else []

    def outcome(state: HoldState) -> list[Line]:
        said = "\n".join(_outcomes(holds, [state], with_errors=not without_details))
        return [Line(said, f"{_TITLES[state]}: {text.count(len(_in(holds, state)), 'DAG')}")] if said else []

    troubles = (*_WITH_ERRORS, HoldState.UNKNOWN)
    lines += [line for state in troubles for line in outcome(state)]
    if gone := [hold.dag_id for hold in held if hold.detail == rules.NOT_LISTED]:
        lines.append(
            Line(f"⚠️ No longer in Airflow: {names(gone)}", f"⚠️ No longer in Airflow: {names(gone, 0)}")
        )
    if maintenance.is_active and maintenance.until:
        lead = "On resuming, Airflow will start the missed runs"
        if warning := catch_up_warning(held, maintenance.until, lead):
            lines.append(Line(warning, f"⚠️ {lead}."))
    if maintenance.selector and (listed := [hold.dag_id for hold in held if hold.dag_id not in gone]):
        lines.append(Line(f"Paused: {names(listed, 1500)}", f"Paused: {names(listed, 0)}"))
    return lines + [line for state in _TITLES if state not in troubles for line in outcome(state)]


def resume_button(maintenance: Maintenance, label: str = "Resume…") -> Block:
    return button(label, buttons.RESUME, str(maintenance.id), priority=Priority.FIRST)


def ended_notice(maintenance: Maintenance, holds: Sequence[Hold], env_label: str, now: datetime) -> str:
    """A shared channel may see it, so Airflow's errors are left to the card."""
    resumed = _in(holds, HoldState.RESUMED)
    what = dag_name(maintenance.selector or holds[0].dag_id, env_label)
    if maintenance.resumer_id:
        first = f"{named(maintenance.resumed_by)} ended the pause of {what}."
    else:
        first = f"{mention(maintenance.timer_user_id)} The time is up for the pause of {what}."
    states = (HoldState.RESUMED, HoldState.HANDED_OVER, HoldState.CHANGED, HoldState.NOT_RESUMED)
    lines = [
        ("▶️ " if resumed else "") + first,
        catch_up_warning(resumed, now, "Catch-up now starts missed runs"),
        WAS_UNCHECKED if resumed and maintenance.is_unchecked else "",
    ]
    lines[1:1] = _outcomes(holds, states, with_errors=False)
    return "\n".join(filter(None, lines))


def not_paused(maintenance: Maintenance, holds: Sequence[Hold]) -> str:
    failed = [hold.dag_id for hold in _in(holds, HoldState.NOT_PAUSED)]
    return f"⚠️ {mention(maintenance.user_id)} I could not pause {names(failed)}."


def retimed(name: str, until: datetime | None) -> str:
    end = f"ends {when(until)}" if until else "lasts until someone presses Resume"
    return f"🕒 {named(name)} changed the time: this pause now {end}."


def abandoned(maintenance: Maintenance, contact: str) -> str:
    return (
        f"⚠️ {mention(maintenance.timer_user_id)} I gave up on this pause, as I keep failing at it. "
        f"I will not resume its DAGs: look at them in Airflow, and tell {escape(contact)}."
    )


class Answers(NamedTuple):
    reason: str
    choice: str
    picked: datetime | None


def read_answers(values: Mapping[str, Any]) -> Answers:
    def entry(name: str) -> Block:
        found: Block = values.get(name, {}).get(name, {})
        return found

    picked = entry(TIME).get("selected_date_time")
    return Answers(
        " ".join((entry(REASON).get("value") or "").split()),
        (entry(UNTIL).get("selected_option") or {}).get("value", AT_A_TIME),
        datetime.fromtimestamp(picked, UTC) if picked else None,
    )


def _until_inputs() -> list[Block]:
    ends = [option(label, value) for value, label in _ENDS.items()]
    return [
        input_block(UNTIL, "Resume", {"type": "radio_buttons", "action_id": UNTIL, "options": ends}),
        input_block(
            TIME, "Time", {"type": "datetimepicker", "action_id": TIME}, IN_DEVICE_ZONE, optional=True
        ),
    ]


def _lists(*lists: tuple[str, Sequence[str]]) -> list[Block]:
    return [section(f"*{title}* ({len(ids):,})\n{names(ids, _ROOM)}") for title, ids in lists if ids]


def pause_form(
    selector: Selector,
    preview: Preview,
    env_label: str,
    metadata: Mapping[str, Any],
    notice: str = "",
    is_sensitive: bool = False,
) -> Block:
    blocks = [section(notice)] if notice else []
    if selector.kind == "dag":
        blocks.append(section(f"Pause {dag_name(selector.text, env_label)}?"))
        if preview.paused:
            blocks.append(section("It seems to be paused already. If so, I leave it and will not resume it."))
        elif preview.held:
            blocks.append(section("Another pause holds it already. It is resumed when both are over."))
    else:
        blocks.append(section(f"Pause the DAGs of {dag_name(str(selector), env_label)}?"))
        blocks += _lists(
            ("To be paused", preview.active),
            ("In another pause too, and resumed when both are over", preview.held),
            ("Paused already, so not mine to resume", preview.paused),
            ("Left out, as you lack the “operate” right", preview.forbidden),
        )
    hint = (
        "Left out of the channel, as a DAG is sensitive. People with the “logs” right see it in private."
        if is_sensitive
        else "Posted with your name, and shown to whoever asks for the status."
    )
    reason = {"type": "plain_text_input", "action_id": REASON, "max_length": MAX_REASON_LENGTH}
    blocks += [
        context("Tasks that are running or queued finish. No other task or run starts."),
        input_block(REASON, "Why", reason, hint),
        *_until_inputs(),
    ]
    return modal("Pause", blocks, PAUSE_FORM, "Pause", metadata, "Cancel")


def _about(maintenance: Maintenance) -> str:
    until = f"until {when(maintenance.until)}" if maintenance.until else "until someone presses Resume"
    return f"{named(maintenance.user_name)} paused this {until}.\nWhy: {code(maintenance.reason)}"


def time_form(maintenance: Maintenance, metadata: Mapping[str, Any]) -> Block:
    blocks = [section(_about(maintenance)), *_until_inputs()]
    return modal("Change the time", blocks, TIME_FORM, "Change", metadata, "Cancel")


def resume_form(
    maintenance: Maintenance,
    holds: Sequence[Hold],
    held_elsewhere: Collection[str],
    now: datetime,
    metadata: Mapping[str, Any],
) -> Block:
    mine = [hold for hold in holds if hold.dag_id not in held_elsewhere]
    blocks = [section(_about(maintenance))]
    blocks += _lists(
        ("To be resumed, unless changed since", [hold.dag_id for hold in mine]),
        ("Left paused for another pause", [hold.dag_id for hold in holds if hold.dag_id in held_elsewhere]),
    )
    if warning := catch_up_warning(mine, now, "Catch-up will start missed runs"):
        blocks.append(section(warning))
    blocks += [context(UNCHECKED)] if maintenance.is_unchecked else []
    return modal("Resume", blocks, RESUME_FORM, "Resume", metadata, "Not now")


class PauseReport(NamedTuple):
    """Of one DAG."""

    pause: Pause | None = None
    holding: Sequence[Maintenance] = ()
    without_details: bool = False

    @property
    def is_its_own(self) -> bool:
        """One pause holds this DAG and no other, so that Resume does all that Unpause would."""
        return len(self.holding) == 1 and not self.holding[0].selector and self.holding[0].is_active


def pause_part(report: PauseReport, may_operate: bool) -> DagPart:
    pause, holding, without_details = report
    lines = [Line(f"It has been {paused(pause)}.")] if pause and pause.at and not holding else []
    rows, offers = blocks_of(lines), []
    for maintenance in holding[-MAX_SHOWN:]:
        among = f", with the others of {code(maintenance.selector)}" if maintenance.selector else ""
        said = f"It is {paused(maintenance.pause, without_details)}{among}."
        label = "Resume all…" if maintenance.selector else "Resume…"
        offer = resume_button(maintenance, label) if may_operate and maintenance.is_active else None
        lines.append(Line(said, f"It is {paused(maintenance.pause, without_details=True)}."))
        rows.append(section(said, offer))
        # Of two pauses, only the rows under Details show which button is for which.
        offers = [offer] if offer and len(holding) == 1 else []
    return DagPart(rows, lines, buttons=offers, replaces_unpause=report.is_its_own)


def pause_offers(selector: Selector, counts: Mapping[str, int], with_names: bool) -> list[Block]:
    """By Airflow, how many of the DAGs the reader may pause. One pause never spans two Airflows."""
    return [
        section(
            f"You may pause {count:,} of these" + (f" in *{escape(airflow)}*." if with_names else "."),
            button(
                "Pause these…",
                buttons.PAUSE_THESE,
                buttons.selector_value(selector._replace(airflow=airflow)),
            ),
        )
        for airflow, count in list(counts.items())[:5]
    ]
