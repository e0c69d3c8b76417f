"""The forms that begin a maintenance, change its time and end it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from bot.core.forms.hints import IN_DEVICE_ZONE
from bot.core.maintenance.terms import AT_A_TIME, BY_HAND, LONGEST_REASON, Preview
from bot.core.model.maintenance import Hold, Maintenance
from bot.core.model.selectors import Selector
from bot.slack.views.blocks import Block, context, input_block, modal, option, section
from bot.slack.views.maintenance.card import UNCHECKED, catch_up_warning, names
from bot.slack.views.runs.run_parts import dag_name
from bot.slack.views.text import code, named, when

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
