"""The DAG picker, and the form that starts a run."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bot.forms.model import IF_PAUSED, LOGICAL_DATE, Control, Draft, digest, key_of
from bot.forms.rules.options import PAUSED, IfPaused
from bot.forms.rules.prefill import Recent
from bot.forms.sections import FormSection, Wording
from bot.forms.views.inputs import LONGEST, State, distinct, field_blocks, search_menu
from bot.kernel.actions.model import EXPIRY_SECONDS, Request
from bot.kernel.actions.views import Words, unknown
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import Run
from bot.kernel.text import duration
from bot.runs.rules.names import instantiator_in
from bot.runs.views import buttons
from bot.runs.views.parts import run_type_words, state_status
from bot.slack.blocks import (
    Block,
    actions,
    button,
    context,
    input_block,
    modal,
    option,
    plain,
    plain_section,
    present,
    section,
)
from bot.slack.text import clip, dag_name, escape, mention

TITLE = "Trigger a DAG"
PICKER = "form_picker"
PICK = "form_pick"
# Buttons that open a form in this modal's place. Their value is a `dag_value`.
REOPEN = "form_reopen"

# From an Airflow's name to the name to show, which is empty where there is only one.
EnvOf = Callable[[str], str]

FORM = "form"
BACK = "form_back"
MORE = "form_more"
RECENT = "form_recent"
# These are plain text, and the functions that take a request give mrkdwn.
STILL_TRYING = f"I will keep trying for {duration(EXPIRY_SECONDS)}."
TWIN_UNCHECKED = "Airflow did not list this DAG's other runs, so I cannot tell if one has the same values."
_PAUSED_TERMS = {
    "unpause": "The DAG is unpaused too, which resumes its schedule.",
    "drain": "It runs although the DAG is paused, and so do the DAG's other waiting runs.",
}


def option_value(dag: DagRef) -> str:
    """A DAG's ID may be longer than an option's value."""
    value = buttons.dag_value(dag)
    return value if len(value) <= LONGEST else f"#{digest(value)}"


def dag_options(dags: Sequence[Dag], env_of: EnvOf) -> list[Block]:
    labels = distinct([" · ".join(filter(None, [dag.dag_id, env_of(dag.airflow)])) for dag in dags])
    return [
        option(label, option_value(dag.ref), " ".join(["(paused)"] * dag.is_paused + dag.description.split()))
        for label, dag in zip(labels, dags, strict=True)
    ]


def picker_block(block_id: str, chosen: Block | None = None) -> Block:
    return input_block(
        f"dag:{block_id}",
        "DAG",
        search_menu(PICK, "Type to search") | present(initial_option=chosen),
        dispatch=True,
    )


def picked_in(state: State) -> str:
    held = next((inputs[PICK] for inputs in state.values() if PICK in inputs), {})
    return str((held.get("selected_option") or {}).get("value", ""))


def picker_modal(
    channel: str | None, env_of: EnvOf, problem: str = "", nearest: Sequence[Dag] = (), airflow: str = ""
) -> Block:
    """If `airflow` is given, only its DAGs are searched."""
    blocks = [plain_section(problem)] if problem else []
    if nearest:
        offers = [
            button(one["text"]["text"], f"{REOPEN}:{index}", buttons.dag_value(dag.ref))
            for index, (dag, one) in enumerate(zip(nearest, dag_options(nearest, env_of), strict=True))
        ]
        blocks += [context("Did you mean:"), actions(offers[:25])]
    return modal(
        TITLE,
        [*blocks, picker_block("first")],
        PICKER,
        "Next",
        {"channel": channel, "airflow": airflow},
        "Cancel",
    )


def loading_modal(channel: str | None) -> Block:
    return modal(TITLE, [section("⏳ Asking Airflow for the form…")], metadata={"channel": channel})


def problem_modal(channel: str | None, problem: str, dag: DagRef | None = None, env_label: str = "") -> Block:
    """This modal has no input, and so no submit button."""
    blocks = [section(f"⚠️ The form of {dag_name(dag.dag_id, env_label)} cannot be opened.")] if dag else []
    again = [button("Try again", f"{REOPEN}:again", buttons.dag_value(dag))] if dag else []
    blocks += [plain_section(problem), actions([*again, search_menu(PICK, "Choose a DAG")])]
    return modal(TITLE, blocks, metadata={"channel": channel})


def form_modal(draft: Draft, channel: str | None, sections: Sequence[FormSection] = ()) -> Block:
    wording = Wording(_submit_label(draft))
    for one in sections:
        wording = one.reword(draft, wording) if one.reword else wording
    blocks = _confirmation(draft, wording) if draft.cautions else _page(draft, wording, sections)
    label = wording.submit_label if draft.page.is_last else "Next"
    metadata = {"channel": channel, "draft": draft.key}
    return modal(TITLE, blocks, FORM, label, metadata, "Cancel") | {"notify_on_close": True}


def _page(draft: Draft, wording: Wording, sections: Sequence[FormSection]) -> list[Block]:
    watched = (name for one in sections for name in one.watched)
    followed = {LOGICAL_DATE, *watched, *(field.parent for field in draft.fields)}
    blocks = _heading(draft, wording)
    for previous, field in zip([None, *draft.on_page], draft.on_page, strict=False):
        blocks += field_blocks(draft.form_id, field, previous, field.name in followed)
    return blocks + _foot(draft, wording, sections)


def _confirmation(draft: Draft, wording: Wording) -> list[Block]:
    """A step of its own, because a warning among the fields could be out of sight when the person submits."""
    title, sign = wording.confirmation_title, wording.confirmation_sign
    return [
        section(f"*{title}* · {dag_name(draft.dag.dag_id, draft.env_label)}"),
        plain_section("\n\n".join(f"{sign}{text}" for text in draft.cautions.values())),
        actions([button("Back to the form", BACK)]),
    ]


def _submit_label(draft: Draft) -> str:
    if draft.needs_approval:
        return "Request anyway" if draft.cautions else "Request approval"
    return "Trigger anyway" if draft.cautions else "Trigger"


def _heading(draft: Draft, wording: Wording) -> list[Block]:
    dag, page = draft.dag, draft.page
    notices = list(draft.notices)
    if page.number > 1:
        blocks = [context(f"{dag_name(dag.dag_id, draft.env_label)}  ·  Page {page.number} of {page.of}")]
    else:
        picker = picker_block(draft.form_id, dag_options([dag], lambda _: draft.env_label)[0])
        blocks = [section(wording.heading) if wording.heading else picker]
        if dag.description.strip():
            blocks.append({"type": "context", "elements": [plain(dag.description.strip(), 1000)]})
        if _has_fields(draft):
            blocks.append(
                actions([search_menu(RECENT, "Start from a recent run")], f"recent:{draft.form_id}")
            )
        if page.of > 1:
            blocks.append(context("  ·  ".join(filter(None, [f"Page 1 of {page.of}", wording.about_pages]))))
        if (
            dag.holds_runs
            and wording.warns_of_pause
            and not any(field.name == IF_PAUSED for field in draft.fields)
        ):
            notices.append(f"⏸️ {PAUSED['paused']}")
    if notices:
        blocks.append(plain_section("\n".join(clip(notice, 700) for notice in notices)))
    if draft.retry and page.number == 1:
        blocks.append(actions([button("Retry failed tasks", buttons.RETRY, draft.retry, "primary")]))
    return blocks


def _foot(draft: Draft, wording: Wording, sections: Sequence[FormSection]) -> list[Block]:
    page = draft.page
    takes_date = any(field.name in one.date_fields for one in sections for field in draft.fields)
    notes = {
        "This DAG has nothing to fill in.": not (_has_fields(draft) or takes_date),
        f"A second person has to approve {wording.to_approve}.": draft.needs_approval and page.is_last,
    }
    offers = [button("Back", BACK)] if page.number > 1 else []
    if page.is_last and not draft.has_more_options:
        offers.append(button("More options", MORE))
    return [context(note) for note, applies in notes.items() if applies] + (
        [actions(offers)] if offers else []
    )


def _has_fields(draft: Draft) -> bool:
    return any(field.control is not Control.HIDDEN for field in draft.declared)


def run_options(rows: Sequence[Recent], zone: str) -> list[Block]:
    return [
        option(_run_label(row.run, zone), key_of(row.run.ref.run_id), row.summary or "The DAG's defaults")
        for row in rows
    ]


def _run_label(run: Run, zone: str) -> str:
    moment = run.started_at or run.due_at or run.logical_date
    who = instantiator_in(run.ref.run_id) or run_type_words(run.run_type)
    when = f"{moment.astimezone(ZoneInfo(zone)):%-d %b %H:%M:%S}" if moment else ""
    return " · ".join(filter(None, [when, state_status(run.state).word, who]))


def unconfirmed(request: Request, words: Words, env_label: str) -> str:
    advice = "Do not start it again yet: I will tell you once Airflow can say."
    return f"{unknown(request, words, env_label)} {advice}"


def trigger_terms(logical_date: datetime | None, if_paused: IfPaused, note: str) -> list[str]:
    terms = [
        logical_date and f"Logical date: {logical_date.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        _PAUSED_TERMS.get(if_paused),
        note and f"Note: {note}",
    ]
    return [term for term in terms if term]


def late_twin(request: Request, caution: str) -> str:
    return f"⚠️ {mention(request.user_id)} Airflow was too slow for me to warn you first. {escape(caution)}"
