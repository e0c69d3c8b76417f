"""A maintenance's message, its forms, and what /dag-status shows of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from bot.features.maintenance import rules
from bot.features.maintenance.model import HOLDING, UNSETTLED, Hold, HoldState, Maintenance
from bot.features.maintenance.rules import AT_A_TIME, BY_HAND, LONGEST_REASON, Preview
from bot.forms.views import IN_DEVICE_ZONE
from bot.kernel import text
from bot.kernel.model.dags import Pause, Selector
from bot.runs.views import buttons
from bot.runs.views.parts import paused
from bot.slack.blocks import Block, Message, actions, button, context, input_block, modal, option, section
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
_LONGEST_LIST, _LONGEST_NAME, _MAX_DETAILS = 300, 100, 3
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


def names(dag_ids: Sequence[str], room: int = _LONGEST_LIST) -> str:
    """As many as fit."""
    shown = [code(dag_id, _LONGEST_NAME) for dag_id in dag_ids]
    used = most = 0
    while most < len(shown) and (used := used + len(shown[most]) + 2) <= room:
        most += 1
    return text.some(shown, max(1, most))


def _in(holds: Iterable[Hold], *states: HoldState) -> list[Hold]:
    return [hold for hold in holds if hold.state in states]


def _subject(one: Maintenance, holds: Sequence[Hold], env_label: str) -> str:
    if not one.selector:
        return dag_name(holds[0].dag_id, env_label)
    return f"{text.count(len(holds), 'DAG')} of {dag_name(one.selector, env_label)}"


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
            lines.append(f"{_TITLES[state]}: {names(dag_ids, _LONGEST_LIST // len(by_detail))}{why}")
    return lines


def catch_up_warning(holds: Iterable[Hold], at: datetime, lead: str) -> str:
    """Empty where catch-up starts few runs."""

    def runs(count: int | None) -> str:
        if count is None:
            return "every run that it missed"
        return f"{count} runs or more" if count == rules.MOST else f"about {count} runs"

    heavy = [f"{code(dag_id, 80)} ({runs(count)})" for dag_id, count in rules.heavy(holds, at).items()]
    return f"⚠️ {lead}: {text.some(heavy)}." if heavy else ""


def _headline(one: Maintenance, holds: Sequence[Hold], env_label: str) -> str:
    who, until = named(one.user_name), f" until {when(one.until)}" if one.until else ""
    if _in(holds, *UNSETTLED):
        return f"🕒 {who} is pausing {_subject(one, holds, env_label)}{until}."
    paused = [hold for hold in holds if hold.paused_at and hold.state is not HoldState.NOT_PAUSED]
    if not paused:
        return f"{who} asked to pause {_subject(one, holds, env_label)}, and I paused nothing."
    did = f"{who} paused {_subject(one, paused, env_label)}"
    if one.finished_at:
        return f"*Pause over* since {when(one.finished_at)}. {did} {when(one.created_at)}."
    if one.resuming_since:
        return f"🕒 *Resuming.* {did} {when(one.created_at)}."
    return f"⏸️ {did}{until or ' until someone presses Resume'}."


def card(one: Maintenance, holds: Sequence[Hold], env_label: str, without_details: bool) -> Message:
    headline, held = _headline(one, holds, env_label), _in(holds, *HOLDING)
    lines = [headline, "The reason is left out here." if without_details else f"Why: {code(one.reason)}"]
    if one.is_delayed:
        lines.append("⚠️ Airflow is not answering. I keep trying.")
    if held and one.selector:
        lines.append(f"Paused: {names([hold.dag_id for hold in held], 1500)}")
    blocks = [section("\n".join(filter(None, lines)))]
    outcomes = (_outcomes(holds, [state], with_errors=not without_details) for state in _TITLES)
    blocks += [section("\n".join(told)) for told in outcomes if told]
    if not one.is_standing:
        return Message(headline, blocks)
    if one.until and (
        warning := catch_up_warning(held, one.until, "At that time, catch-up will start missed runs")
    ):
        blocks.append(section(warning))
    if held:
        blocks.append(
            context("Only a DAG that nobody has changed since is resumed. " + UNCHECKED * one.is_unchecked)
        )
    offers = [resume_button(one), button("Change the time…", buttons.RETIME_PAUSE, str(one.id))]
    return Message(headline, [*blocks, actions(offers)])


def resume_button(one: Maintenance, label: str = "Resume…") -> Block:
    return button(label, buttons.RESUME, str(one.id))


def over(one: Maintenance, holds: Sequence[Hold], env_label: str, now: datetime) -> str:
    """A shared channel may see it, so Airflow's errors are left to the card."""
    resumed = _in(holds, HoldState.RESUMED)
    what = dag_name(one.selector or holds[0].dag_id, env_label)
    if one.resumer_id:
        first = f"{named(one.resumed_by)} ended the pause of {what}."
    else:
        first = f"{mention(one.timer_user_id)} The time is up for the pause of {what}."
    told = (HoldState.RESUMED, HoldState.HANDED_OVER, HoldState.CHANGED, HoldState.NOT_RESUMED)
    lines = [
        ("▶️ " if resumed else "") + first,
        catch_up_warning(resumed, now, "Catch-up now starts missed runs"),
        WAS_UNCHECKED if resumed and one.is_unchecked else "",
    ]
    lines[1:1] = _outcomes(holds, told, with_errors=False)
    return "\n".join(filter(None, lines))


def not_paused(one: Maintenance, holds: Sequence[Hold]) -> str:
    failed = [hold.dag_id for hold in _in(holds, HoldState.NOT_PAUSED)]
    return f"⚠️ {mention(one.user_id)} I could not pause {names(failed)}."


def retimed(name: str, until: datetime | None) -> str:
    end = f"ends {when(until)}" if until else "lasts until someone presses Resume"
    return f"🕒 {named(name)} changed the time: this pause now {end}."


def abandoned(one: Maintenance, contact: str) -> str:
    return (
        f"⚠️ {mention(one.timer_user_id)} I gave up on this pause, as I keep failing at it. "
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
    reason = {"type": "plain_text_input", "action_id": REASON, "max_length": LONGEST_REASON}
    blocks += [
        context("Tasks that are running or queued finish. No other task or run starts."),
        input_block(REASON, "Why", reason, hint),
        *_until_inputs(),
    ]
    return modal("Pause", blocks, PAUSE_FORM, "Pause", metadata, "Cancel")


def _about(one: Maintenance) -> str:
    until = f"until {when(one.until)}" if one.until else "until someone presses Resume"
    return f"{named(one.user_name)} paused this {until}.\nWhy: {code(one.reason)}"


def time_form(one: Maintenance, metadata: Mapping[str, Any]) -> Block:
    blocks = [section(_about(one)), *_until_inputs()]
    return modal("Change the time", blocks, TIME_FORM, "Change", metadata, "Cancel")


def resume_form(
    one: Maintenance,
    holds: Sequence[Hold],
    held_elsewhere: Collection[str],
    now: datetime,
    metadata: Mapping[str, Any],
) -> Block:
    mine = [hold for hold in holds if hold.dag_id not in held_elsewhere]
    blocks = [section(_about(one))]
    blocks += _lists(
        ("To be resumed, unless changed since", [hold.dag_id for hold in mine]),
        ("Left paused for another pause", [hold.dag_id for hold in holds if hold.dag_id in held_elsewhere]),
    )
    if warning := catch_up_warning(mine, now, "Catch-up will start missed runs"):
        blocks.append(section(warning))
    blocks += [context(UNCHECKED)] if one.is_unchecked else []
    return modal("Resume", blocks, RESUME_FORM, "Resume", metadata, "Not now")


class PauseReport(NamedTuple):
    """Of one DAG."""

    pause: Pause | None = None
    holding: Sequence[Maintenance] = ()
    without_details: bool = False

    @property
    def is_its_own(self) -> bool:
        """One pause holds this DAG and no other, so that Resume does all that Unpause would."""
        return len(self.holding) == 1 and not self.holding[0].selector and self.holding[0].is_standing


def pause_blocks(report: PauseReport, may_operate: bool) -> list[Block]:
    pause, holding, without_details = report
    if not holding:
        return [section(f"It has been {paused(pause)}.")] if pause and pause.at else []
    blocks = []
    for one in holding[-MAX_SHOWN:]:
        among = f", with the others of {code(one.selector)}" if one.selector else ""
        label = "Resume all…" if one.selector else "Resume…"
        offer = resume_button(one, label) if may_operate and one.is_standing else None
        blocks.append(section(f"It is {paused(one.pause, without_details)}{among}.", offer))
    return blocks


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
