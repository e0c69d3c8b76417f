"""The message of a maintenance, and the notes in its thread."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from bot.core.maintenance import catch_up
from bot.core.model.maintenance import HOLDING, UNSETTLED, Hold, HoldState, Maintenance
from bot.core.text import words
from bot.slack.views import buttons
from bot.slack.views.blocks import Block, Message, actions, button, context, section
from bot.slack.views.runs.run_parts import dag_name
from bot.slack.views.text import clip, code, escape, mention, named, when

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
_LONGEST_LIST, _LONGEST_NAME, _MOST_DETAILS = 300, 100, 3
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


def names(dag_ids: Sequence[str], room: int = _LONGEST_LIST) -> str:
    """As many as fit."""
    shown = [code(dag_id, _LONGEST_NAME) for dag_id in dag_ids]
    used = most = 0
    while most < len(shown) and (used := used + len(shown[most]) + 2) <= room:
        most += 1
    return words.some(shown, max(1, most))


def _in(holds: Iterable[Hold], *states: HoldState) -> list[Hold]:
    return [hold for hold in holds if hold.state in states]


def _subject(one: Maintenance, holds: Sequence[Hold], env_label: str) -> str:
    if not one.selector:
        return dag_name(holds[0].dag_id, env_label)
    return f"{words.count(len(holds), 'DAG')} of {dag_name(one.selector, env_label)}"


def _outcomes(holds: Sequence[Hold], states: Iterable[HoldState], with_errors: bool) -> list[str]:
    lines = []
    for state in states:
        by_detail: dict[str, list[str]] = defaultdict(list)
        for hold in _in(holds, state):
            detail = hold.detail if with_errors or state not in _WITH_ERRORS else ""
            # Airflow's refusal names its DAG, which would give each a line of its own.
            by_detail[detail if detail in by_detail or len(by_detail) < _MOST_DETAILS else ""].append(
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
        return f"{count} runs or more" if count == catch_up.MOST else f"about {count} runs"

    heavy = [f"{code(dag_id, 80)} ({runs(count)})" for dag_id, count in catch_up.heavy(holds, at).items()]
    return f"⚠️ {lead}: {words.some(heavy)}." if heavy else ""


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
